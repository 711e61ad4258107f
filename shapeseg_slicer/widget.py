"""What a module's widget does for Slicer."""

import slicer.util
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget

from shapeseg_slicer.logic import ShapeSegLogic
from shapeseg_slicer.panels.segmentation import SegmentationPanel


class ShapeSegWidget(ScriptedLoadableModuleWidget):
    """Loads the module's `.ui` file and puts a ``panel_class`` between it and a ``logic_class``."""

    logic_class: type[ShapeSegLogic]
    panel_class: type[SegmentationPanel]

    def setup(self) -> None:
        super().setup()
        form = slicer.util.loadUI(self.resourcePath(f"UI/{self.moduleName}.ui"))
        self.layout.addWidget(form)
        self.ui = slicer.util.childWidgetVariables(form)
        self.logic = self.logic_class()
        self._panel = self.panel_class(self.ui, self.logic)
        self._panel.enter()

    def enter(self) -> None:
        self._panel.enter()

    def cleanup(self) -> None:
        self._panel.close()
        self.logic.close()
