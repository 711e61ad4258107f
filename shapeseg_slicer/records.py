"""What the worker tells Slicer about a model and about a result. All of it fits in JSON."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ModelSummary:
    """The names of a model's structures, and its methods with the default first."""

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

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Report":
        return cls(fields["method"], [StructureReport(**item) for item in fields["structures"]])
