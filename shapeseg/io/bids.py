"""Scans of a BIDS data set with their derivative masks."""

import re
from dataclasses import dataclass
from pathlib import Path

from shapeseg.errors import ShapeSegError
from shapeseg.io.scans import scan_name


@dataclass(frozen=True)
class MaskedScan:
    """``masks`` are by what their names add to the scan's, such as ``seg-manual``."""

    name: str
    subject: str
    image: Path
    masks: dict[str, Path]


def is_bids(folder: Path) -> bool:
    return (folder / "dataset_description.json").is_file()


def masked_scans(root: Path) -> list[MaskedScan]:
    """Scans without masks are unlabelled, and left out. Those with masks have the same kinds."""
    images, masks = (
        {name: path for path in sorted(folder.glob(pattern)) if (name := scan_name(path))}
        for folder, pattern in ((root, "sub-*/**/anat/*"), (root / "derivatives", "**/anat/*"))
    )
    scans = []
    for name, image in images.items():
        own = {
            mask.removeprefix(f"{name}_"): path
            for mask, path in masks.items()
            if mask.startswith(f"{name}_")
        }
        if own:
            # Some sets write the session into the subject's label: sub-01Ses2 is still sub-01.
            subject = re.sub(r"(?i)ses\d+$", "", name.split("_")[0])
            scans.append(MaskedScan(name, subject, image, own))
    if not scans:
        raise ShapeSegError(
            f"No scan of {root} has masks. Put them under derivatives, named as the scan plus a "
            "suffix, such as sub-01_T2starw_seg-manual.nii.gz."
        )
    kinds = {kind for scan in scans for kind in scan.masks}
    for scan in scans:
        if missing := sorted(kinds - scan.masks.keys()):
            raise ShapeSegError(
                f"{scan.image} lacks the mask '{missing[0]}' that other scans have. Add it, or "
                "move that kind of mask out of derivatives."
            )
    return scans
