"""Measuring slice by slice."""

from collections.abc import Sequence

import numpy as np

from shapeseg.atlas.cases import Structure
from shapeseg.imaging.stack import Stack
from shapeseg.presets.results import TOTAL, Row


def slice_heading(stack: Stack, number: int) -> Row:
    return {"slice": stack.number_in_file(number), "position_mm": float(stack.positions_mm[number])}


def slices_with(labels: Stack, structures: Sequence[Structure]) -> list[int]:
    values = [structure.value for structure in structures]
    return [n for n, array in enumerate(labels.volume.array) if np.isin(array, values).any()]


def measure_areas(structures: Sequence[Structure], labels: Stack) -> list[Row]:
    """Each structure's area on each slice, then its volume. Columns are named by label value."""
    numbers, pixel_mm2 = slices_with(labels, structures), labels.slice(0).grid.voxel_volume_mm3
    rows = [slice_heading(labels, number) for number in numbers]
    total: Row = {"slice": TOTAL}
    for structure in structures:
        areas = (labels.volume.array[numbers] == structure.value).sum(axis=(1, 2)) * pixel_mm2
        for row, area in zip(rows, areas.tolist(), strict=True):
            row[f"label_{structure.value}_mm2"] = area
        total[f"label_{structure.value}_ml"] = float(areas.sum()) * labels.thickness_mm / 1000
    return [*rows, total]
