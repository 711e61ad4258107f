"""Times the slice presets as whole processes: a 512 x 512 x 150 CT, and a cord scan."""

import tempfile
from pathlib import Path

import numpy as np
from folds import DATA, model_file, splits
from speed import in_slicer, timed

from shapeseg.imaging.image import Grid
from shapeseg.imaging.resample import resample
from shapeseg.io.scans import write_image

SHAPE = (150, 512, 512)


def main(scratch):
    for name, data, source, preset in (
        ("wall", "abdomen", DATA / "abdomen" / "wall.csv", "abdominal-wall"),
        ("cord", "cord", None, "spinal-cord"),
    ):
        number, training, (case, *_) = next(splits(data, source, preset))
        model, scan = (
            model_file(name, number, training, preset=preset, paper=False),
            case.read_image(),
        )
        if name == "wall":
            steps = np.divide(scan.grid.shape, SHAPE)
            finer = resample(scan, Grid(SHAPE, scan.grid.index_to_lps @ np.diag([*steps, 1])))
            scan = finer.with_array(finer.array.astype(np.int16))
        files = (model, scratch / "scan.nii.gz", scratch / "labels.nii.gz")
        write_image(scan, files[1])
        timed(
            f"{name}: segment", "-m", "shapeseg", "segment", *files[:2], "-o", files[2], repeats=1
        )
        timed(
            f"{name}: measure",
            "-m",
            "shapeseg",
            "measure",
            *files,
            "-o",
            scratch / "t.csv",
            repeats=1,
        )
        in_slicer("AASMSegmentation", *files[:2])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
