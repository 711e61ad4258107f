"""Choose a model and a volume, press Apply, see the result."""

from typing import Any

import ctk
import slicer
import slicer.util
import vtk

from shapeseg_slicer.job import Job
from shapeseg_slicer.logic import ShapeSegLogic
from shapeseg_slicer.panels.model import ChosenModel
from shapeseg_slicer.panels.progress import JobControls
from shapeseg_slicer.panels.results import ResultsTable
from shapeseg_slicer.segmentations import report_of
from shapeseg_slicer.settings import Settings
from shapeseg_slicer.volumes import volume_problem

_METHOD_TITLES = {
    "aasm": "Shape model guided by atlases (aasm)",
    "malf": "Atlas label fusion alone (malf)",
    "gema": "Multi-resolution shape model (gema)",
    "hasm": "Wavelet shape model (hasm)",
    "asm": "Classic active shape model (asm)",
}


class SegmentationPanel(slicer.util.VTKObservationMixin):
    """Keeps the controls and the parameter node equal, and runs the segmentation.

    Drives ``modelPath``, ``structuresLabel``, ``volumeSelector``, ``methodBox``, ``forceBox``,
    ``show3dBox``, ``applyButton``, ``cancelButton``, ``progressBar``, ``statusLabel`` and the
    widgets of `ResultsTable`. They show the settings from the first `enter` on.
    """

    def __init__(self, ui: Any, logic: ShapeSegLogic) -> None:
        super().__init__()
        self._ui, self._logic = ui, logic
        self._model = ChosenModel(logic, self._refresh)
        self._results = ResultsTable(ui)
        self._controls = JobControls(ui.cancelButton, ui.progressBar, ui.statusLabel)
        self._controls.add(ui.applyButton, self._apply, self._present)
        self._methods: list[str] = []
        self._refreshing = self._closed = False

        ui.modelPath.filters = ctk.ctkPathLineEdit.Files | ctk.ctkPathLineEdit.Readable
        ui.volumeSelector.setMRMLScene(slicer.mrmlScene)
        ui.modelPath.connect("currentPathChanged(QString)", self._store)
        ui.volumeSelector.connect("currentNodeChanged(vtkMRMLNode*)", self._store)
        ui.methodBox.connect("currentIndexChanged(int)", self._store)
        ui.forceBox.connect("toggled(bool)", self._store)
        ui.show3dBox.connect("toggled(bool)", self._store)
        self.addObserver(slicer.mrmlScene, slicer.vtkMRMLScene.EndCloseEvent, self._start_afresh)
        self.addObserver(slicer.mrmlScene, slicer.vtkMRMLScene.EndBatchProcessEvent, self._refresh)

    def close(self) -> None:
        """Let go of the scene."""
        self._closed = True
        self.removeObservers()
        self._ui.volumeSelector.setMRMLScene(None)

    def enter(self) -> None:
        """The user comes to the module, perhaps having mended the model file."""
        self._model.retry()
        self._refresh()

    def _refresh(self, *_event: Any) -> None:
        """Show the parameter node's settings, and look whether the model file has changed."""
        if self._is_deaf():
            return
        self._refreshing = True
        try:
            self.removeObservers(self._node_changed)
            self._show_settings(self._logic.settings)
        finally:
            self._refreshing = False

    def _is_deaf(self) -> bool:
        """While a scene loads or closes, the selector's changes are not the user's."""
        return bool(self._refreshing or self._closed or slicer.mrmlScene.IsBatchProcessing())

    def _show_settings(self, settings: Settings) -> None:
        ui = self._ui
        if not settings.model_was_chosen:  # the next patient most likely needs the same model
            settings.model_file = self._model.path
        if settings.volume is None:
            settings.volume = ui.volumeSelector.currentNode()
        ui.volumeSelector.setCurrentNode(settings.volume)
        if ui.modelPath.currentPath != settings.model_file:  # else the cursor jumps while typing
            ui.modelPath.currentPath = settings.model_file
        ui.forceBox.checked = settings.force
        ui.show3dBox.checked = settings.show_3d
        self._model.choose(settings.model_file)
        self._show_model(settings.method)
        self._controls.set_problem(self._model.problem or volume_problem(settings.volume))
        if (result := settings.segmentation) is None:
            self._results.show("", None)
        else:
            self._results.show(result.GetName(), report_of(result))
        self._watch(settings.node, settings.volume, result)

    def _show_model(self, method: str) -> None:
        summary, box = self._model.summary, self._ui.methodBox
        self._ui.structuresLabel.text = ", ".join(summary.structures) if summary else ""
        methods = summary.methods if summary else []
        if methods != self._methods:
            self._methods = methods
            box.clear()
            box.addItems([_METHOD_TITLES.get(name, name) for name in methods])
        box.enabled = bool(methods)
        box.setCurrentIndex(methods.index(method) if method in methods else 0)

    def _watch(self, *nodes: Any) -> None:
        for node in filter(None, nodes):
            self.addObserver(node, vtk.vtkCommand.ModifiedEvent, self._node_changed)

    def _node_changed(self, *_event: Any) -> None:
        self._refresh()

    def _store(self) -> None:
        if self._is_deaf():
            return
        ui, settings = self._ui, self._logic.settings
        self._controls.forget_outcome()
        with slicer.util.NodeModify(settings.node):
            settings.model_file = ui.modelPath.currentPath
            settings.volume = ui.volumeSelector.currentNode()
            settings.method = self._method() or settings.method
            settings.force = ui.forceBox.checked
            settings.show_3d = ui.show3dBox.checked
        self._refresh()

    def _method(self) -> str | None:
        return self._methods[self._ui.methodBox.currentIndex] if self._methods else None

    def _start_afresh(self, *_event: Any) -> None:
        self._controls.forget_outcome()

    def _apply(self) -> Job:
        settings = self._logic.settings
        return self._logic.segment(
            settings.volume, settings.model_file, self._method(), settings.force
        )

    def _present(self, segmentation: Any) -> str:
        settings = self._logic.settings
        if settings.show_3d:
            segmentation.CreateClosedSurfaceRepresentation()
        role = segmentation.GetReferenceImageGeometryReferenceRole()
        slicer.util.setSliceViewerLayers(background=segmentation.GetNodeReference(role))
        settings.segmentation = segmentation
        self._refresh()
        if segmentation.GetSegmentation().GetNumberOfSegments() == 0:
            return "No structure was found. Check that the model is meant for this kind of scan."
        return "Done. Check the result in the views; Segment Editor can correct it."
