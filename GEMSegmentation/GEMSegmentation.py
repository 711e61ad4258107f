"""The Slicer module that segments 3D structures with a trained ShapeSeg model."""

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

from shapeseg_slicer.logic import ShapeSegLogic
from shapeseg_slicer.panels.segmentation import SegmentationPanel
from shapeseg_slicer.selftest import dice_on_a_new_phantom
from shapeseg_slicer.widget import ShapeSegWidget


class GEMSegmentation(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "GEM Segmentation"
        parent.categories = ["Segmentation"]
        parent.dependencies = ["Segmentations"]
        parent.contributors = ["ShapeSeg contributors"]
        parent.helpText = (
            "Segments several organs at once with a shape model learnt from labelled scans. "
            "Choose a model file made by <tt>shapeseg train</tt> and a volume of the same anatomy "
            "and modality, then press Apply. Each run adds a new segmentation."
        )
        parent.acknowledgementText = (
            "Part of the ShapeSeg extension. It builds on the multi-resolution shape models of "
            "Cerrolaza et al. and the augmented active shape models of Xu et al."
        )


class GEMSegmentationLogic(ShapeSegLogic):
    """Has its own parameter node and worker."""


class GEMSegmentationWidget(ShapeSegWidget):
    logic_class = GEMSegmentationLogic
    panel_class = SegmentationPanel


class GEMSegmentationTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        slicer.mrmlScene.Clear()
        with closing(GEMSegmentationLogic()) as logic:
            dice = dice_on_a_new_phantom(logic, self.delayDisplay)
        self.assertGreater(min(dice.values()), 0.75, dice)
        self.delayDisplay("Test passed")
