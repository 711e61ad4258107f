"""The checks behind the modules' self-tests. They need no data and no network."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import slicer.util

from shapeseg.imaging.image import Array
from shapeseg_slicer.logic import ShapeSegLogic
from shapeseg_slicer.segmentations import segment_id

_CASES = 6
_SPACING_MM = 2.5


def dice_on_a_new_phantom(logic: ShapeSegLogic, say: Callable[[str], None]) -> dict[int, float]:
    """Train on a few phantoms, segment another, and give the Dice of each label value."""
    with TemporaryDirectory(prefix="shapeseg-") as folder:
        atlases, model_file = Path(folder, "atlases"), Path(folder, "phantom.shapeseg")
        say("Training on phantoms")
        logic.write_cohort(atlases, _CASES, seed=1, spacing_mm=_SPACING_MM).wait()
        logic.train(atlases, model_file).wait()
        say("Segmenting a new phantom")
        volume, truth = logic.add_phantom(seed=2, spacing_mm=_SPACING_MM).wait()
        segmentation = logic.segment(volume, model_file).wait()
    slicer.util.setSliceViewerLayers(background=volume)
    return dice_scores(segmentation, truth)


def dice_scores(segmentation: Any, truth: Array) -> dict[int, float]:
    """The Dice of each label value in ``truth``, which matches the voxels of the node's volume."""
    scores = dict.fromkeys(np.unique(truth[truth > 0]).tolist(), 0.0)
    for value in scores:
        if segmentation.GetSegmentation().GetSegment(segment_id(value)):
            found = slicer.util.arrayFromSegmentBinaryLabelmap(segmentation, segment_id(value)) > 0
            true = truth == value
            scores[value] = float(2 * (found & true).sum() / (found.sum() + true.sum()))
    return scores
