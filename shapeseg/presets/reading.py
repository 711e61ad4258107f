"""Reading training cases, with the checks that every preset needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from shapeseg.atlas.cases import AtlasSet, Case
from shapeseg.atlas.intensity import IntensityScale, finite, thinned
from shapeseg.errors import ShapeSegError
from shapeseg.imaging.filters import dilate
from shapeseg.imaging.image import Array, Image
from shapeseg.imaging.resample import resample_labels
from shapeseg.parallel import parallel_map
from shapeseg.progress import Progress

Kept = TypeVar("Kept")

_FEWEST_CASES = 3
_FEWEST_EXAMPLES = 2
_MOST_STRUCTURES = 255
_NEAR_SAMPLES = 20_000


@dataclass(frozen=True, eq=False)
class Example:
    """A scan, and on its grid each structure's rank, counted from 1."""

    case: Case
    subject: int
    scan: Image
    classes: Image


def read_examples(
    atlases: AtlasSet, keep: Callable[[Example], Kept], progress: Progress
) -> tuple[list[Kept], IntensityScale]:
    """What ``keep`` takes from each case, so that whole scans do not pile up, and their scale."""
    values = [structure.value for structure in atlases.structures]
    names, subjects = np.unique([case.subject for case in atlases.cases], return_inverse=True)
    if len(atlases.cases) < _FEWEST_CASES or len(names) < 2:
        raise ShapeSegError(
            f"There are {len(atlases.cases)} labelled scans of {len(names)} subjects, and training "
            f"needs {_FEWEST_CASES} of 2. Add more; 15 or more give good results."
        )
    if len(values) > _MOST_STRUCTURES:
        raise ShapeSegError(f"There are {len(values)} structures. Choose up to {_MOST_STRUCTURES}.")

    def read(number: int) -> tuple[Kept, Array, Array, Array]:
        example = _checked(atlases.cases[number], int(subjects[number]), values)
        scan, classes = example.scan.array, example.classes.array
        near = scan[dilate(classes > 0, 4)]
        labelled = np.isin(np.arange(1, len(values) + 1), classes[classes > 0])
        return (
            keep(example),
            thinned(scan),
            near[:: len(near) // _NEAR_SAMPLES + 1].copy(),
            labelled,
        )

    cases = parallel_map(read, range(len(subjects)), progress, "Reading the atlases")
    kept, whole, near, labelled = zip(*cases, strict=True)
    for structure, count in zip(atlases.structures, np.sum(labelled, axis=0), strict=True):
        if count < _FEWEST_EXAMPLES:
            raise ShapeSegError(
                f"{structure.name} (value {structure.value}) is labelled in {count} of the scans. "
                f"Label it in at least {_FEWEST_EXAMPLES}, or leave it out of the structures."
            )
    return list(kept), IntensityScale.learn(whole, near)


def _checked(case: Case, subject: int, values: Sequence[int]) -> Example:
    scan, labels = finite(case.read_image()), case.read_labels()
    if scan.array.min() == scan.array.max():
        raise ShapeSegError(f"The scan of case {case.name} is blank. Check it, or leave it out.")
    ranks = np.zeros(max(int(labels.array.max()), *values) + 1, np.uint8)
    ranks[values] = np.arange(1, len(values) + 1)
    classes = labels.with_array(ranks[labels.array])
    volume = np.count_nonzero(classes.array) * classes.grid.voxel_volume_mm3
    if not volume:
        raise ShapeSegError(
            f"Case {case.name} has none of the label values {values}. "
            "Check its label map, or leave the case out."
        )
    classes = resample_labels(classes, scan.grid)
    if np.count_nonzero(classes.array) * scan.grid.voxel_volume_mm3 < 0.5 * volume:
        raise ShapeSegError(
            f"The labels of case {case.name} lie mostly outside its scan. "
            "Check that the two files belong together and have the same origin and axes."
        )
    return Example(case, subject, scan, classes)
