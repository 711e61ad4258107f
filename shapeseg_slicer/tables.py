"""Measurements as ordinary table nodes."""

import math
from collections.abc import Sequence
from typing import Any

import slicer
import vtk

from shapeseg_slicer.records import Cell, Measurements

_TABLE_ROLE = "ShapeSeg.Measurements"


def new_table(measurements: Measurements) -> Any:
    """A locked node that is in no scene yet. A cell that does not apply is NaN, or empty text."""
    table = slicer.vtkMRMLTableNode()
    for index, name in enumerate(measurements.columns):
        column = _column([row[index] for row in measurements.rows])
        column.SetName(name)
        table.AddColumn(column)
    table.SetUseColumnTitleAsColumnHeader(True)
    table.SetLocked(True)
    return table


def add_table(table: Any, volume: Any, segmentation: Any) -> None:
    """Add a `new_table` to the scene, as the measurements of a volume's segmentation."""
    table.SetName(slicer.mrmlScene.GenerateUniqueName(f"{volume.GetName()} measurements"))
    slicer.mrmlScene.AddNode(table)
    segmentation.SetNodeReferenceID(_TABLE_ROLE, table.GetID())


def table_of(segmentation: Any) -> Any:
    """The table node that was made with a segmentation, or None."""
    return None if segmentation is None else segmentation.GetNodeReference(_TABLE_ROLE)


def read_row(table: Any, row: int) -> dict[str, str | float]:
    """The cells of one row that are not blank, by their columns' names."""
    columns = map(table.GetTable().GetColumn, range(table.GetNumberOfColumns()))
    cells = {column.GetName(): column.GetValue(row) for column in columns}
    return {name: cell for name, cell in cells.items() if not _is_blank(cell)}


def _is_blank(cell: str | float) -> bool:
    return not cell if isinstance(cell, str) else math.isnan(cell)


def _column(cells: Sequence[Cell]) -> Any:
    """Numbers stay numbers, so that Slicer can plot them."""
    is_text = any(isinstance(cell, str) for cell in cells)
    column = vtk.vtkStringArray() if is_text else vtk.vtkDoubleArray()
    for cell in cells:
        if is_text:
            column.InsertNextValue("" if cell is None else str(cell))
        else:
            column.InsertNextValue(math.nan if cell is None else cell)
    return column
