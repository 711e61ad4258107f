"""The segmentation panel with what slice models add: a height, measurements and a sample."""

from typing import Any

import slicer.util

from shapeseg_slicer.job import Job
from shapeseg_slicer.panels.measurements import MeasurementsTable
from shapeseg_slicer.panels.segmentation import SegmentationPanel
from shapeseg_slicer.segmentations import report_of
from shapeseg_slicer.settings import Settings
from shapeseg_slicer.slice_logic import Sample, SliceLogic
from shapeseg_slicer.tables import table_of


class SlicePanel(SegmentationPanel):
    """Also drives ``heightBox``, ``sampleButton`` and the widgets of `MeasurementsTable`.

    ``heightBox`` is in cm. Its lowest value stands for no height.
    """

    _logic: SliceLogic

    def __init__(self, ui: Any, logic: SliceLogic) -> None:
        super().__init__(ui, logic)
        self._measurements = MeasurementsTable(ui)
        self._controls.add(ui.sampleButton, logic.load_sample, self._select_sample, always=True)
        ui.heightBox.connect("valueChanged(int)", self._store_height)

    def _show_settings(self, settings: Settings) -> None:
        super()._show_settings(settings)
        box = self._ui.heightBox
        height_cm = round(100 * settings.height_m) if settings.height_m else box.minimum
        if box.value != height_cm:  # else what is being typed is lost
            box.value = height_cm
        table = table_of(settings.segmentation)
        self._measurements.show(table, report_of(settings.segmentation))
        self._watch(table)

    def _store_height(self, height_cm: int) -> None:
        if not self._is_deaf():
            settings, is_given = self._logic.settings, height_cm > self._ui.heightBox.minimum
            with slicer.util.NodeModify(settings.node):
                settings.height_m = height_cm / 100 if is_given else None

    def _apply(self) -> Job:
        settings = self._logic.settings
        return self._logic.segment(
            settings.volume, settings.model_file, self._method(), settings.force, settings.height_m
        )

    def _select_sample(self, sample: Sample) -> str:
        settings = self._logic.settings
        with slicer.util.NodeModify(settings.node):
            settings.model_file, settings.volume = str(sample.model_file), sample.volume
        slicer.util.setSliceViewerLayers(background=sample.volume, fit=True)
        return "The sample is loaded. Press Apply to find the middle one of its three triangles."
