"""Tables of measurements."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass

from shapeseg.io.files import PathLike, replacing
from shapeseg.presets.results import Cell, Row


@dataclass(frozen=True)
class Table:
    """Column names carry their units. A cell that does not apply to its row is None."""

    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Table":
        columns = tuple(dict.fromkeys(name for row in rows for name in row))
        return cls(columns, tuple(tuple(map(row.get, columns)) for row in rows))

    def column(self, name: str) -> tuple[Cell, ...]:
        return tuple(row[self.columns.index(name)] for row in self.rows)

    def save(self, path: PathLike) -> None:
        """As CSV, with the byte order mark by which spreadsheets know UTF-8."""
        with (
            replacing(path) as scratch,
            scratch.open("w", encoding="utf-8-sig", newline="") as file,
        ):
            csv.writer(file).writerows(map(_written, row) for row in (self.columns, *self.rows))


def _written(cell: Cell) -> Cell:
    if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{cell}"  # or a spreadsheet would run it as a formula
    return round(cell, 4) if isinstance(cell, float) else cell
