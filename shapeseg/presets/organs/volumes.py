"""Measuring organs."""

from collections.abc import Sequence

import numpy as np

from shapeseg.atlas.cases import Structure
from shapeseg.imaging.image import Image
from shapeseg.presets.results import Row


def measure(structures: Sequence[Structure], scan: Image, labels: Image) -> list[Row]:
    rows: list[Row] = []
    for structure in structures:
        values = scan.array[labels.array == structure.value]
        rows.append(
            {
                "structure": structure.name,
                "value": structure.value,
                "volume_ml": len(values) * labels.grid.voxel_volume_mm3 / 1000,
                "mean_intensity": float(np.mean(values, dtype=float)) if len(values) else None,
            }
        )
    return rows
