"""Cross-sections of the cord, corrected for the angle between slice and centreline."""

from collections.abc import Sequence

import numpy as np

from shapeseg.atlas.cases import Structure
from shapeseg.imaging.image import Array
from shapeseg.imaging.stack import Stack
from shapeseg.presets.results import TOTAL, Row
from shapeseg.presets.slices.areas import slice_heading, slices_with

_CENTRELINE_SIGMA_MM = 10.0
_PARTS = ("cord", "white_matter", "gray_matter")


def measure_cord(structures: Sequence[Structure], labels: Stack) -> list[Row]:
    """The last row has the slices' means, and the volumes."""
    numbers, values = slices_with(labels, structures), [structure.value for structure in structures]
    slices = [labels.slice(number) for number in numbers]
    cords = [image.grid.to_lps(np.argwhere(np.isin(image.array, values))) for image in slices]
    slopes = _slopes(
        np.array([points.mean(axis=0) for points in cords]), labels.positions_mm[numbers]
    )
    counts = np.array(
        [[np.count_nonzero(image.array == value) for value in values] for image in slices]
    )
    areas_mm2 = np.column_stack([counts.sum(axis=1), counts]) * slices[0].grid.voxel_volume_mm3
    figures = []
    for points, slope, areas in zip(cords, slopes, areas_mm2, strict=True):
        cosine = 1 / np.hypot(1, np.linalg.norm(slope))
        own = {f"{part}_mm2": area * cosine for part, area in zip(_PARTS, areas, strict=True)}
        own |= _ellipse(points, slices[0].grid.axes_mm, slope, cosine)
        figures.append(own | {"angle_degrees": np.degrees(np.arccos(cosine))})
    rows = [
        slice_heading(labels, n) | {k: float(v) for k, v in own.items()}
        for n, own in zip(numbers, figures, strict=True)
    ]
    total: Row = {"slice": TOTAL}
    total |= {name: float(np.mean([own[name] for own in figures])) for name in figures[0]}
    volumes_ml = areas_mm2.sum(axis=0) * labels.thickness_mm / 1000
    total |= {f"{part}_ml": float(volume) for part, volume in zip(_PARTS, volumes_ml, strict=True)}
    return [*rows, total]


def _slopes(centres: Array, positions_mm: Array) -> Array:
    """The centreline's drift in x and y for each mm along the stack, by local linear regression."""
    gaps = positions_mm - positions_mm[:, None]
    weights = np.exp(-0.5 * (gaps / _CENTRELINE_SIGMA_MM) ** 2) + 1e-9
    gaps = gaps - np.average(gaps, axis=1, weights=weights)[:, None]
    return np.asarray(
        (weights * gaps) @ centres / ((weights * gaps**2).sum(axis=1) + 1e-20)[:, None]
    )


def _ellipse(points: Array, pixel_axes_mm: Array, slope: Array, cosine: float) -> dict[str, float]:
    """Of the ellipse with the same moments, seen along the centreline."""
    squeeze = np.eye(2) - np.outer(slope, slope) * cosine**2 / (1 + cosine)
    spread = (
        squeeze @ (np.cov(points.T, bias=True) + pixel_axes_mm @ pixel_axes_mm.T / 12) @ squeeze
    )
    variances, axes = np.linalg.eigh(spread)
    across, front_to_back = 4 * np.sqrt(variances[np.argsort(-np.abs(axes[0]))])
    return {
        "right_left_diameter_mm": across,
        "front_back_diameter_mm": front_to_back,
        "eccentricity": np.sqrt(1 - variances[0] / variances[1]),
    }
