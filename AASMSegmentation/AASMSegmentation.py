"""The Slicer module that segments and measures slice by slice with a trained ShapeSeg model."""

import math
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleTest

# A built extension has the packages beside this file. A checkout has them one folder up.
_CHECKOUT = Path(__file__).resolve().parents[1]
if (_CHECKOUT / "shapeseg_slicer").is_dir() and str(_CHECKOUT) not in sys.path:
    sys.path.insert(0, str(_CHECKOUT))

from shapeseg_slicer.panels.slices import SlicePanel
from shapeseg_slicer.selftest import dice_scores
from shapeseg_slicer.slice_logic import SliceLogic
from shapeseg_slicer.tables import read_row, table_of
from shapeseg_slicer.widget import ShapeSegWidget


class AASMSegmentation(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "AASM Segmentation"
        parent.categories = ["Segmentation"]
        parent.dependencies = ["Segmentations", "Tables"]
        parent.contributors = ["ShapeSeg contributors"]
        parent.helpText = (
            "Segments and measures the abdominal wall, the spinal cord or other nested contours, "
            "slice by slice. Choose a model file made by <tt>shapeseg train --preset</tt> and a "
            "volume, or press Load sample; then press Apply. Each run adds a new segmentation "
            "and a table of measurements."
        )
        parent.acknowledgementText = (
            "Part of the ShapeSeg extension. It builds on the augmented active shape models of "
            "Xu et al."
        )


class AASMSegmentationLogic(SliceLogic):
    """Has its own parameter node and worker."""


class AASMSegmentationWidget(ShapeSegWidget):
    logic_class = AASMSegmentationLogic
    panel_class = SlicePanel


class AASMSegmentationTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        slicer.mrmlScene.Clear()
        with closing(AASMSegmentationLogic()) as logic:
            self.delayDisplay("Training on the toy example")
            sample = logic.load_sample().wait()
            self.delayDisplay("Segmenting a new toy scan")
            segmentation = logic.segment(sample.volume, sample.model_file).wait()
        self.assertGreater(dice_scores(segmentation, sample.truth)[1], 0.85)
        table = table_of(segmentation)
        *slices, total = (read_row(table, row) for row in range(table.GetNumberOfRows()))
        self.assertEqual((len(slices), total["slice"]), (len(sample.truth), "total"))
        true_ml = (sample.truth == 1).sum() * math.prod(sample.volume.GetSpacing()) / 1000
        self.assertAlmostEqual(total["label_1_ml"], true_ml, delta=0.2 * true_ml)
        self.delayDisplay("Test passed")
