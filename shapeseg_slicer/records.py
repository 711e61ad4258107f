"""What the worker tells Slicer about a model and about a result. All of it fits in JSON."""

from dataclasses import dataclass, field
from typing import Any

Cell = str | float | None


@dataclass(frozen=True)
class ModelSummary:
    """A model's preset, the names of its structures, and its methods with the default first."""

    preset: str
    structures: list[str]
    methods: list[str]


@dataclass(frozen=True)
class StructureReport:
    """One structure of a result. ``confidence`` is None if it was not drawn."""

    value: int
    name: str
    color: list[float]
    status: str
    volume_ml: float
    confidence: float | None


@dataclass(frozen=True)
class Report:
    """How a scan was segmented, and what became of each of the model's structures."""

    method: str
    structures: list[StructureReport]
    notes: list[str] = field(default_factory=list)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Report":
        structures = [StructureReport(**item) for item in fields["structures"]]
        return cls(fields["method"], structures, fields.get("notes", []))


@dataclass(frozen=True)
class Measurements:
    """A row for each slice, then one of totals. A cell that does not apply to its row is None."""

    columns: list[str]
    rows: list[list[Cell]]
