"""Chan-Vese evolution on a probability map, in 2D and 3D (AASM, sections 2.5 and 2.7)."""

from dataclasses import dataclass

import numpy as np

from shapeseg.imaging.filters import gradient
from shapeseg.imaging.image import Array


@dataclass(frozen=True)
class LevelSetSettings:
    """
    Attributes:
        steps: Evolution steps before each search.
        rate: The paper's time step times its evolution coefficient, with phi in voxels.
        smoothness: The weight of curvature, mu.
        level_mm: The level of phi toward which landmarks move; positive is outside.
        masked: Evolve only where the probability is above zero.
        normalise: Stretch the landmarks onto the evolved region first (Eq. 10).
    """

    steps: int = 3
    rate: float = 300.0
    smoothness: float = 0.0
    level_mm: float = 0.0
    masked: bool = False
    normalise: bool = False


def evolve(phi: Array, values: Array, mask: Array, settings: LevelSetSettings) -> Array:
    """Eq. 9 within ``mask``. ``phi`` is in voxels, and negative inside."""
    for _ in range(settings.steps):
        inside, outside = mask & (phi < 0), mask & (phi >= 0)
        inner = float(values[inside].mean()) if inside.any() else 1.0
        outer = float(values[outside].mean()) if outside.any() else 0.0
        # A contour that starts beside its structure would otherwise settle on the background.
        inner = max(inner, (outer + 1) / 2)
        force = (values - inner) ** 2 - (values - outer) ** 2
        if settings.smoothness:
            force += settings.smoothness * _curvature(phi)
        phi = phi + mask * force * (settings.rate / np.pi) / (1 + phi * phi)
    return phi


def stretch_onto(points: Array, region_points: Array) -> Array:
    """Eq. 10: scale each axis by the ratio of ranges about the centroid, then move the centroid."""
    ratios = np.ptp(region_points, axis=0) / np.ptp(points, axis=0)
    return np.asarray((points - points.mean(axis=0)) * ratios + region_points.mean(axis=0))


def _curvature(phi: Array) -> Array:
    slopes = gradient(phi)
    slopes /= np.linalg.norm(slopes, axis=0) + 1e-6
    return np.asarray(sum(np.gradient(slope, axis=axis) for axis, slope in enumerate(slopes)))
