"""The table of what became of each structure."""

from typing import Any

import qt

from shapeseg_slicer.records import Report, StructureReport

_COLUMNS = ("Structure", "Status", "Volume (ml)", "Confidence")
_MOST_ROWS_SHOWN = 12
_STATUSES = {
    "present": ("Found", "The whole structure is in the scan."),
    "cut": ("Cut off", "The edge of the scan cuts it. The volume is that of the part inside."),
    "absent": ("Absent", "Its place is in the scan, but it is not there. It has no segment."),
    "outside": ("Outside scan", "Its place is not in the scan. It has no segment."),
}


class ResultsTable:
    """Drives ``resultsSection``, ``resultsLabel`` and ``resultsTable``."""

    def __init__(self, ui: Any) -> None:
        self._ui = ui
        self._shown: Report | None = None
        ui.resultsTable.setColumnCount(len(_COLUMNS))
        ui.resultsTable.setHorizontalHeaderLabels(list(_COLUMNS))
        header = ui.resultsTable.horizontalHeader()
        header.setSectionResizeMode(qt.QHeaderView.ResizeToContents)
        header.setSectionResizeMode(0, qt.QHeaderView.Stretch)

    def show(self, name: str, report: Report | None) -> None:
        """Show the report of the segmentation called ``name``, or hide the section."""
        self._ui.resultsSection.visible = report is not None
        self._ui.resultsLabel.text = f"{name} ({report.method})" if report else ""
        if report != self._shown:
            self._shown = report
            self._fill(report.structures if report else [])

    def _fill(self, structures: list[StructureReport]) -> None:
        table = self._ui.resultsTable
        table.setRowCount(len(structures))
        for row, structure in enumerate(structures):
            for column, cell in enumerate(_cells(structure)):
                table.setItem(row, column, cell)
        rows = 1 + min(len(structures), _MOST_ROWS_SHOWN)
        row_height = table.verticalHeader().defaultSectionSize
        table.horizontalHeader().setFixedHeight(row_height)
        table.setFixedHeight(rows * row_height + 2 * table.frameWidth)


def _cells(structure: StructureReport) -> list[Any]:
    status, explanation = _STATUSES.get(structure.status, (structure.status, ""))
    texts = (
        structure.name,
        status,
        f"{structure.volume_ml:.2f}" if structure.volume_ml else "",
        "" if structure.confidence is None else f"{structure.confidence:.0%}",
    )
    cells = [qt.QTableWidgetItem(text) for text in texts]
    cells[0].setData(qt.Qt.DecorationRole, qt.QColor.fromRgbF(*structure.color))
    cells[1].setToolTip(explanation)
    for number in cells[2:]:
        number.setTextAlignment(qt.Qt.AlignRight | qt.Qt.AlignVCenter)
    return cells
