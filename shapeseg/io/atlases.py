"""Finding the labelled cases of an atlas set on disk."""

import csv
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from shapeseg.atlas.cases import AtlasSet, Case, named_structures
from shapeseg.errors import ShapeSegError
from shapeseg.imaging.image import Image
from shapeseg.imaging.resample import resample_labels
from shapeseg.io.bids import is_bids, masked_scans
from shapeseg.io.files import PathLike
from shapeseg.io.markups import read_points
from shapeseg.io.scans import LARGEST_LABEL, read_image, read_labels, scan_name
from shapeseg.io.text import read_text

_FOLDER_PAIRS = (("images", "labels"), ("imagesTr", "labelsTr"))
_COLUMNS = ("subject", "image", "labels")


@dataclass(frozen=True)
class _Entry:
    """``labels`` is one label map, or the masks of values 1, 2... in turn."""

    name: str
    subject: str
    image: Path
    labels: Path | tuple[Path, ...]
    landmarks: Path | None = None

    @property
    def files(self) -> list[Path]:
        labels = self.labels if isinstance(self.labels, tuple) else (self.labels,)
        return [self.image, *labels, *filter(None, [self.landmarks])]

    def case(self) -> Case:
        labels = self.labels
        return Case(
            self.name,
            self.subject,
            partial(read_image, self.image),
            partial(_merged, labels) if isinstance(labels, tuple) else partial(read_labels, labels),
            partial(read_points, self.landmarks) if self.landmarks else dict,
        )


def read_atlases(
    source: PathLike, structures: Sequence[int] | None = None, fixed_names: Sequence[str] = ()
) -> AtlasSet:
    """An atlas folder, BIDS folder or CSV table.

    The structures are the given values, else those that have names, else all. ``fixed_names``
    belong to the given values, or to 1, 2...; without them ``dataset.json`` names the values.
    """
    path = Path(source)
    if not path.exists():
        raise ShapeSegError(f"{path} does not exist. Give an atlas folder or CSV table.")
    description = (path if path.is_dir() else path.parent) / "dataset.json"
    if is_bids(path):
        entries, names = _bids_entries(path)
    else:
        entries = _folder_entries(path) if path.is_dir() else _table_entries(path)
        names = {} if fixed_names else _names(description)
    if fixed_names:
        names = dict(zip(structures or count(1), fixed_names, strict=False))
    cases = tuple(entry.case() for entry in entries)
    labelled = (int(value) for case in cases for value in np.unique(case.read_labels().array))
    values = structures or names or sorted(set(labelled) - {0})
    chosen = {value: names.get(value, f"Structure {value}") for value in values}
    if not chosen:
        raise ShapeSegError(f"{path} has no labelled scan. Label at least one structure.")
    if not all(0 < value <= LARGEST_LABEL for value in chosen):
        raise ShapeSegError(f"Structure values go from 1 to {LARGEST_LABEL}, not {list(chosen)}.")
    files = (path, description, *(file for entry in entries for file in entry.files))
    return AtlasSet(cases, named_structures(chosen), files)


def _bids_entries(root: Path) -> tuple[list[_Entry], dict[int, str]]:
    """Kinds of mask are numbered from the largest, so that one within another is drawn last."""
    scans = masked_scans(root)
    sizes = {
        kind: np.count_nonzero(read_image(path).array) for kind, path in scans[0].masks.items()
    }
    kinds = sorted(sizes, key=lambda kind: -sizes[kind])
    entries = [
        _Entry(s.name, s.subject, s.image, tuple(s.masks[kind] for kind in kinds)) for s in scans
    ]
    return entries, dict(enumerate(kinds, 1))


def _merged(masks: Sequence[Path]) -> Image:
    images = [read_image(path) for path in masks]
    labels = np.zeros(images[0].grid.shape, np.uint16)
    for value, image in enumerate(images, 1):
        labels[resample_labels(image, images[0].grid).array > 0.5] = value
    return images[0].with_array(labels)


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
    return [_Entry(name, name, images[name], labels[name]) for name in sorted(images)]


def _scans_in(folder: Path) -> dict[str, Path]:
    scans: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        name = scan_name(path)
        if name and scans.setdefault(name, path) != path:
            raise ShapeSegError(f"{scans[name]} and {path} name the same case. Keep one of them.")
    return scans


def _table_entries(table: Path) -> list[_Entry]:
    lines = read_text(table).splitlines()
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
        files = {column: cells.get(column, "") for column in ("image", "labels", "landmarks")}
        paths = {c: table.parent / file.replace("\\", "/") for c, file in files.items() if file}
        for column in sorted({"image", "labels", *paths}):
            if not (column in paths and paths[column].exists()):
                raise ShapeSegError(
                    f"{table}, line {number}: the {column} file '{files[column]}' does not exist. "
                    "Give a full path, or one from the table's folder."
                )
        name = scan_name(paths["image"]) or paths["image"].name
        subject = cells.get("subject") or name
        entries.append(
            _Entry(name, subject, paths["image"], paths["labels"], paths.get("landmarks"))
        )
    return entries


def _names(description: Path) -> dict[int, str]:
    """Decathlon's form maps values to names, and nnU-Net's names to values."""
    if not description.is_file():
        return {}
    try:
        labels = json.loads(read_text(description))["labels"].items()
        names = dict((int(k), str(v)) if k.strip().isdigit() else (int(v), k) for k, v in labels)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ShapeSegError(
            f"Cannot read the structures from {description} ({error}). "
            'It should look like {"labels": {"0": "background", "1": "Liver"}}.'
        ) from error
    return {value: name for value, name in names.items() if value != 0}
