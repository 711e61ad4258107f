"""Writing synthetic cases as an atlas folder."""

import json
from collections.abc import Iterable
from pathlib import Path

from shapeseg.imaging.image import Image
from shapeseg.io.files import PathLike, replacing
from shapeseg.io.scans import write_image


def write_atlas_folder(
    folder: PathLike, cases: Iterable[tuple[Image, Image]], names: dict[int, str]
) -> None:
    for number, case in enumerate(cases, 1):
        for kind, image in zip(("images", "labels"), case, strict=True):
            write_image(image, Path(folder) / kind / f"phantom{number:03}.nii.gz")
    with replacing(Path(folder) / "dataset.json") as scratch:
        scratch.write_text(
            json.dumps({"labels": {0: "background"} | names}, indent=1), encoding="utf-8"
        )
