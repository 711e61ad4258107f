"""Filling a `QTableWidget` that is as high as its rows."""

from collections.abc import Sequence
from typing import Any

import qt


def set_columns(table: Any, titles: Sequence[str]) -> None:
    """The first column takes the width that the others leave."""
    table.setColumnCount(len(titles))
    table.setHorizontalHeaderLabels(list(titles))
    header = table.horizontalHeader()
    header.setSectionResizeMode(qt.QHeaderView.ResizeToContents)
    header.setSectionResizeMode(0, qt.QHeaderView.Stretch)


def set_rows(table: Any, rows: Sequence[Sequence[Any]], most_shown: int = 12) -> None:
    """Show rows of `QTableWidgetItem`. More than ``most_shown`` get a scroll bar."""
    table.setRowCount(len(rows))
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            table.setItem(row, column, cell)
    row_height = table.verticalHeader().defaultSectionSize
    table.horizontalHeader().setFixedHeight(row_height)
    table.setFixedHeight((1 + min(len(rows), most_shown)) * row_height + 2 * table.frameWidth)


def number_cell(text: str) -> Any:
    cell = qt.QTableWidgetItem(text)
    cell.setTextAlignment(qt.Qt.AlignRight | qt.Qt.AlignVCenter)
    return cell
