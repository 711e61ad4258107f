"""The Slicer module that segments 3D structures with a trained ShapeSeg model."""

import sys
from pathlib import Path
from typing import Any

import slicer
import slicer.util
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

# A built extension has the packages beside this file. A checkout has them one folder up.
_CHECKOUT = Path(__file__).resolve().parents[1]
if (_CHECKOUT / "shapeseg_slicer").is_dir() and str(_CHECKOUT) not in sys.path:
    sys.path.insert(0, str(_CHECKOUT))

from shapeseg_slicer.logic import ShapeSegLogic
from shapeseg_slicer.panels.segmentation import SegmentationPanel
from shapeseg_slicer.selftest import dice_on_a_new_phantom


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


class GEMSegmentationWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        super().setup()
        form = slicer.util.loadUI(self.resourcePath("UI/GEMSegmentation.ui"))
        self.layout.addWidget(form)
        self.ui = slicer.util.childWidgetVariables(form)
        self.logic = GEMSegmentationLogic()
        self._panel = SegmentationPanel(self.ui, self.logic)

    def enter(self) -> None:
        self._panel.enter()

    def cleanup(self) -> None:
        self._panel.close()
        self.logic.close()


class GEMSegmentationTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        slicer.mrmlScene.Clear()
        logic = GEMSegmentationLogic()
        try:
            dice = dice_on_a_new_phantom(logic, self.delayDisplay)
        finally:
            logic.close()
        self.assertGreater(min(dice.values()), 0.75, dice)
        self.delayDisplay("Test passed")
