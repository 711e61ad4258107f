"""Finding the labelled cases of an atlas set on disk."""

import csv
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from shapeseg.atlas.cases import AtlasSet, Case, named_structures
from shapeseg.errors import ShapeSegError
from shapeseg.imaging.image import Image
from shapeseg.io.files import PathLike
from shapeseg.io.scans import read_image, scan_name

_FOLDER_PAIRS = (("images", "labels"), ("imagesTr", "labelsTr"))
_COLUMNS = ("subject", "image", "labels")
_LARGEST_LABEL = np.iinfo(np.uint16).max
_Entry = tuple[str, str, Path, Path]  # name, subject, image, labels


def read_atlases(source: PathLike, structures: Sequence[int] | None = None) -> AtlasSet:
    """An atlas folder or CSV table.

    The structures are the given values, else those that ``dataset.json`` names, else all.
    """
    path = Path(source)
    if not path.exists():
        raise ShapeSegError(f"{path} does not exist. Give an atlas folder or CSV table.")
    entries = _folder_entries(path) if path.is_dir() else _table_entries(path)
    cases = [
        Case(name, subject, partial(read_image, image), partial(read_labels, labels))
        for name, subject, image, labels in entries
    ]
    description = (path if path.is_dir() else path.parent) / "dataset.json"
    names = _names(description)
    values = (
        structures
        or names
        or sorted(
            {int(value) for case in cases for value in np.unique(case.read_labels().array)} - {0}
        )
    )
    chosen = {value: names.get(value, f"Structure {value}") for value in values}
    if not chosen:
        raise ShapeSegError(f"The label maps of {path} are empty. Label at least one structure.")
    if not all(0 < value <= _LARGEST_LABEL for value in chosen):
        raise ShapeSegError(f"Structure values go from 1 to {_LARGEST_LABEL}, not {list(chosen)}.")
    files = (path, description, *(file for entry in entries for file in entry[2:]))
    return AtlasSet(tuple(cases), named_structures(chosen), files)


def read_labels(path: PathLike) -> Image:
    labels = read_image(path)
    with np.errstate(invalid="ignore"):
        whole = labels.array.round().astype(np.uint16)
    if not np.abs(labels.array - whole).max() < 1e-3:
        raise ShapeSegError(
            f"{path} is not a label map: its values are not all whole numbers from 0 to "
            f"{_LARGEST_LABEL}. If it was resampled, do so again with nearest neighbours."
        )
    return labels.with_array(whole)


def _folder_entries(root: Path) -> list[_Entry]:
    for pair in _FOLDER_PAIRS:
        if all((root / name).is_dir() for name in pair):
            break
    else:
        raise ShapeSegError(
            f"{root} has no images and labels folders (or imagesTr and labelsTr). "
            "Put each scan and its label map into them under the same name."
        )
    images, labels = (_scans_in(root / name) for name in pair)
    images = {
        name if name in labels else name.removesuffix("_0000"): p for name, p in images.items()
    }
    for name in sorted(images.keys() ^ labels.keys()):
        found, other = (images[name], pair[1]) if name in images else (labels[name], pair[0])
        raise ShapeSegError(
            f"{found} has no partner of the same name in {root / other}. Add it, or move this away."
        )
    return [(name, name, images[name], labels[name]) for name in sorted(images)]


def _scans_in(folder: Path) -> dict[str, Path]:
    scans: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        name = scan_name(path)
        if name and scans.setdefault(name, path) != path:
            raise ShapeSegError(f"{scans[name]} and {path} name the same case. Keep one of them.")
    return scans


def _table_entries(table: Path) -> list[_Entry]:
    lines = _text(table).splitlines()
    for delimiter in ",;\t":
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter)]
        headers = [n for n, row in enumerate(rows) if set(_COLUMNS) <= {c.lower() for c in row}]
        if headers:
            break
    else:
        raise ShapeSegError(f"{table} needs a header row with the columns {', '.join(_COLUMNS)}.")
    header, entries = [cell.lower() for cell in rows[headers[0]]], []
    for number, row in enumerate(rows[headers[0] + 1 :], headers[0] + 2):
        if not any(row):
            continue
        cells = dict(zip(header, row, strict=False))
        subject, *files = (cells.get(column, "") for column in _COLUMNS)
        paths = [table.parent / file.replace("\\", "/") for file in files]
        for column, file, path in zip(_COLUMNS[1:], files, paths, strict=True):
            if not file or not path.exists():
                raise ShapeSegError(
                    f"{table}, line {number}: the {column} file '{file}' does not exist. "
                    "Give a full path, or one from the table's folder."
                )
        name = scan_name(paths[0]) or paths[0].name
        entries.append((name, subject or name, paths[0], paths[1]))
    return entries


def _names(description: Path) -> dict[int, str]:
    """Decathlon's form maps values to names, and nnU-Net's names to values."""
    if not description.is_file():
        return {}
    try:
        labels = json.loads(_text(description))["labels"].items()
        names = dict((int(k), str(v)) if k.strip().isdigit() else (int(v), k) for k, v in labels)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ShapeSegError(
            f"Cannot read the structures from {description} ({error}). "
            'It should look like {"labels": {"0": "background", "1": "Liver"}}.'
        ) from error
    return {value: name for value, name in names.items() if value != 0}


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise ShapeSegError(f"Cannot read {path} ({error}). Save it as UTF-8 text.") from error
