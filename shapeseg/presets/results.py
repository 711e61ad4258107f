"""What a segmentation says of each structure."""

from dataclasses import dataclass
from enum import StrEnum

from shapeseg.atlas.cases import Structure
from shapeseg.geometry.mesh import Surface
from shapeseg.imaging.image import Array


class Status(StrEnum):
    PRESENT = "present"
    CUT = "cut"
    """It reaches past the scan's edge, so its volume is a lower bound."""
    ABSENT = "absent"
    """Its place is in the scan, but it is not."""
    OUTSIDE = "outside"
    """Its place is not in the scan."""


@dataclass(frozen=True, eq=False)
class StructureResult:
    """Confidences run from 0 to 1. A structure that is absent or outside has no surface."""

    structure: Structure
    status: Status
    volume_ml: float = 0.0
    confidence: float | None = None
    surface: Surface | None = None
    point_confidence: Array | None = None
