"""Reading training cases: checked, and cut down to what training needs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from shapeseg.atlas.building import CONTEXT_MARGIN_MM
from shapeseg.atlas.cases import AtlasSet, Case
from shapeseg.atlas.intensity import finite, thinned
from shapeseg.errors import ShapeSegError
from shapeseg.imaging.filters import dilate
from shapeseg.imaging.image import Array, Image
from shapeseg.imaging.resample import resample, resample_labels
from shapeseg.parallel import parallel_map
from shapeseg.progress import Progress

FEWEST_CASES = 4
_FEWEST_EXAMPLES = 2
_MOST_STRUCTURES = 255
_MOST_VOXELS = 8_000_000


@dataclass(frozen=True, eq=False)
class Example:
    """A scan around its structures, their ranks (from 1) as a map, and samples of grey values."""

    scan: Image
    classes: Image
    all_values: Array
    near_values: Array


def read_examples(atlases: AtlasSet, progress: Progress) -> list[Example]:
    if len(atlases.cases) < FEWEST_CASES:
        raise ShapeSegError(
            f"There are {len(atlases.cases)} labelled scans, and training needs {FEWEST_CASES}. "
            "Add more; 15 or more give good results."
        )
    values = [structure.value for structure in atlases.structures]
    if len(values) > _MOST_STRUCTURES:
        raise ShapeSegError(
            f"There are {len(values)} structures. Choose {_MOST_STRUCTURES} at most."
        )
    examples = parallel_map(
        lambda c: _read(c, values), atlases.cases, progress, "Reading the atlases"
    )
    sizes = [np.bincount(e.classes.array.ravel(), minlength=len(values) + 1)[1:] for e in examples]
    for structure, count in zip(atlases.structures, np.count_nonzero(sizes, axis=0), strict=True):
        if count < _FEWEST_EXAMPLES:
            raise ShapeSegError(
                f"{structure.name} (value {structure.value}) is labelled in {count} of the scans. "
                f"Label it in at least {_FEWEST_EXAMPLES}, or leave it out of the structures."
            )
    return examples


def _read(case: Case, values: Sequence[int]) -> Example:
    scan, labels = finite(case.read_image()), case.read_labels()
    ranks = np.zeros(max(int(labels.array.max()), *values) + 1, np.uint8)
    ranks[values] = np.arange(1, len(values) + 1)
    classes = labels.with_array(ranks[labels.array])
    if not classes.array.any():
        raise ShapeSegError(
            f"Case {case.name} has none of the label values {values}. "
            "Check its label map, or leave the case out."
        )
    reach = classes.crop(ndimage.find_objects(classes.array.clip(0, 1))[0]).grid.corners_lps
    all_values, scan = (
        thinned(scan.array),
        scan.crop(scan.grid.box_around(reach, CONTEXT_MARGIN_MM)),
    )
    volume = np.count_nonzero(classes.array) * classes.grid.voxel_volume_mm3
    classes = resample_labels(classes, scan.grid)
    if np.count_nonzero(classes.array) * scan.grid.voxel_volume_mm3 < 0.5 * volume:
        raise ShapeSegError(
            f"The labels of case {case.name} lie mostly outside its scan. "
            "Check that the two files belong together and have the same origin and axes."
        )
    near_values = thinned(scan.array)[thinned(dilate(classes.array > 0, 4))]
    if np.ptp(scan.array.astype(np.float32)) == 0:
        raise ShapeSegError(f"The scan of case {case.name} is blank. Check it, or leave it out.")
    finest_mm = (scan.grid.size * scan.grid.voxel_volume_mm3 / _MOST_VOXELS) ** (1 / 3)
    factors = np.maximum(finest_mm / scan.grid.spacing_mm, 1)
    if scan.grid.size > 1.5 * _MOST_VOXELS:
        scan = resample(scan, scan.grid.coarser(factors))
        classes = resample_labels(classes, scan.grid)
    return Example(scan.with_array(scan.array.copy()), classes, all_values, near_values)
