"""The loop of both papers: move landmarks toward the evidence, then back to a plausible shape."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from shapeseg.geometry.mesh import Topology
from shapeseg.imaging.image import Array
from shapeseg.shape.model import ShapeModel

Search = Callable[[Array, Array, int], tuple[Array, Array]]
"""From points, normals and a level to each landmark's move along its normal and its precision."""

Guide = Callable[[Array, Array, int], tuple[Array, Array]]
"""From points, normals and a level to where each search should start, and whether that is known."""

Trust = Callable[[Array], Array]
"""From points to a factor on each one's precision: zero for a missing organ or outside the scan."""

_UNGUIDED = 0.02  # share of its precision that a landmark keeps where the guide found nothing


@dataclass(frozen=True)
class LoopSettings:
    """
    Attributes:
        iterations: The most at each level, from the finest to the coarsest.
        outlier_scale: Moves this many times the structure's median count half. None trusts all.
        tolerance_mm: A level ends once the landmarks move less than this, on average.
    """

    iterations: tuple[int, ...] = (5,)
    outlier_scale: float | None = 4.0
    tolerance_mm: float = 0.02


@dataclass(frozen=True, eq=False)
class Pins:
    """Landmarks whose places are known: their indices, and those places."""

    landmarks: Array
    points_lps: Array


@dataclass(frozen=True, eq=False)
class Step:
    points_lps: Array
    level: int
    fraction: float


def fit_steps(
    start_lps: Array,
    topology: Topology,
    model: ShapeModel,
    search: Search,
    trust: Trust,
    settings: LoopSettings,
    guide: Guide | None = None,
    pins: Pins | None = None,
) -> Iterator[Step]:
    """Yields the shape after each iteration, coarse to fine."""
    points, total = start_lps, sum(settings.iterations)
    for level in reversed(range(len(settings.iterations))):
        for iteration in range(settings.iterations[level]):
            normals = topology.normals(points)
            starts, guided = guide(points, normals, level) if guide else (points, np.True_)
            moves, precision = search(starts, normals, level)
            targets = starts + moves[:, None] * normals
            precision = precision * trust(targets) * np.where(guided, 1, _UNGUIDED)
            if settings.outlier_scale:
                lengths = np.linalg.norm(targets - points, axis=1)
                precision = precision * _inliers(lengths, topology.spans, settings.outlier_scale)
            if not precision.any():
                return
            if pins:
                targets[pins.landmarks], precision[pins.landmarks] = (
                    pins.points_lps,
                    precision.max(),
                )
            points, before = model.fit(targets, precision), points
            if pins:
                points[pins.landmarks] = pins.points_lps
            done = sum(settings.iterations[level + 1 :]) + iteration + 1
            yield Step(points, level, done / total)
            if np.linalg.norm(points - before, axis=1).mean() < settings.tolerance_mm:
                break


def _inliers(lengths: Array, spans: Sequence[slice], scale: float) -> Array:
    """Cauchy weights."""
    typical = [np.full(span.stop - span.start, np.median(lengths[span])) for span in spans]
    return np.asarray(1 / (1 + (lengths / (scale * np.concatenate(typical) + 1e-3)) ** 2))
