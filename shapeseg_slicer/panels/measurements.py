"""One row of a table of measurements at a time, turned on its side so that it fits the panel."""

from typing import Any

import qt

from shapeseg_slicer.panels.cells import number_cell, set_columns, set_rows
from shapeseg_slicer.records import Report
from shapeseg_slicer.tables import read_row

_MOST_ROWS_SHOWN = 20
_UNITS = {
    "_cm2_m2": "cm²/m²",
    "_cm2": "cm²",
    "_mm2": "mm²",
    "_mm": "mm",
    "_ml": "ml",
    "_hu": "HU",
    "_degrees": "°",
}


class MeasurementsTable:
    """Drives ``measurementsSection``, ``rowBox``, ``measurementsTable`` and ``tableLabel``."""

    def __init__(self, ui: Any) -> None:
        self._ui = ui
        self._table: Any = None
        self._version = 0
        self._rows: list[dict[str, str | float]] = []
        self._names: dict[str, str] = {}
        set_columns(ui.measurementsTable, ("Measurement", "Value", "Unit"))
        ui.rowBox.connect("currentIndexChanged(int)", self._show_row)

    def show(self, table: Any, report: Report | None) -> None:
        """Show a table node, totals first, or hide the section. ``report`` names the labels."""
        ui = self._ui
        ui.measurementsSection.visible = table is not None
        version = 0 if table is None else table.GetMTime()
        if table is self._table and version == self._version:
            return
        self._table, self._version = table, version
        structures = report.structures if report else []
        self._names = {f"label_{item.value}": item.name for item in structures}
        count = 0 if table is None else table.GetNumberOfRows()
        rows = [read_row(table, row) for row in range(count)]
        self._rows = rows[-1:] + rows[:-1]  # the totals, which come last, first
        ui.rowBox.clear()
        ui.rowBox.addItems([_row_title(row) for row in self._rows])
        if table is not None:
            ui.tableLabel.text = f"The Tables module has all rows, as “{table.GetName()}”."

    def _show_row(self, index: int) -> None:
        row = self._rows[index] if 0 <= index < len(self._rows) else {}
        volumes_first = sorted(row, key=lambda column: not column.endswith("_ml"))
        cells = [self._cells(column, row[column]) for column in volumes_first if column != "slice"]
        set_rows(self._ui.measurementsTable, cells, _MOST_ROWS_SHOWN)

    def _cells(self, column: str, value: str | float) -> list[Any]:
        ending = next(filter(column.endswith, _UNITS), "")
        stem = column.removesuffix(ending)
        name = self._names.get(stem, _in_words(stem))
        text = value if isinstance(value, str) else f"{value:.2f}"
        unit = _UNITS.get(ending, "")
        return [qt.QTableWidgetItem(name), number_cell(text), qt.QTableWidgetItem(unit)]


def _in_words(stem: str) -> str:
    return stem.replace("_fcm", " (fuzzy c-means)").replace("_", " ").capitalize()


def _row_title(row: dict[str, str | float]) -> str:
    index = row.get("slice", "")
    return "All slices: volumes and means" if index == "total" else f"Slice {index}"
