"""The table of what became of each structure."""

from typing import Any

import qt

from shapeseg_slicer.panels.cells import number_cell, set_columns, set_rows
from shapeseg_slicer.records import Report, StructureReport

_COLUMNS = ("Structure", "Status", "Volume (ml)", "Confidence")
_STATUSES = {
    "present": ("Found", "The whole structure is in the scan."),
    "cut": ("Cut off", "The edge of the scan cuts it. The volume is that of the part inside."),
    "absent": ("Absent", "Its place is in the scan, but it is not there. It has no segment."),
    "outside": ("Outside scan", "Its place is not in the scan. It has no segment."),
}


class ResultsTable:
    """Drives ``resultsSection``, ``resultsLabel``, ``resultsTable`` and ``notesLabel``."""

    def __init__(self, ui: Any) -> None:
        self._ui = ui
        self._shown: Report | None = None
        set_columns(ui.resultsTable, _COLUMNS)

    def show(self, name: str, report: Report | None) -> None:
        """Show the report of the segmentation called ``name``, or hide the section."""
        self._ui.resultsSection.visible = report is not None
        self._ui.resultsLabel.text = f"{name} ({report.method})" if report else ""
        if report != self._shown:
            self._shown = report
            structures, notes = (report.structures, report.notes) if report else ([], [])
            set_rows(self._ui.resultsTable, [_cells(structure) for structure in structures])
            self._ui.notesLabel.text = "\n".join(notes)
            self._ui.notesLabel.visible = bool(notes)


def _cells(structure: StructureReport) -> list[Any]:
    wording, explanation = _STATUSES.get(structure.status, (structure.status, ""))
    name, status = qt.QTableWidgetItem(structure.name), qt.QTableWidgetItem(wording)
    name.setData(qt.Qt.DecorationRole, qt.QColor.fromRgbF(*structure.color))
    status.setToolTip(explanation)
    return [
        name,
        status,
        number_cell(f"{structure.volume_ml:.2f}" if structure.volume_ml else ""),
        number_cell("" if structure.confidence is None else f"{structure.confidence:.0%}"),
    ]
