"""Greedy deformable registration on local contrast, in 2D and 3D."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from shapeseg.imaging.filters import gradient, local_contrast, smooth
from shapeseg.imaging.image import Array, Grid, Image
from shapeseg.imaging.resample import coarsen, interpolate, resample, sample

_CONTRAST_FLOOR = 0.03
_GAIN = 2.0
_DAMPING = 0.06


@dataclass(frozen=True)
class RegistrationSettings:
    """Lengths are in voxels of each level, and the field has half a level's resolution.

    Attributes:
        levels: How much coarser each level is than the image, and its number of steps.
        search_reach: How far the discrete search of the first level looks.
        window: The sigma within which contrast is normalised.
        update_sigma: The smoothing of each step, in knots of the field.
        field_sigma: The smoothing of the whole field after each step.
    """

    levels: tuple[tuple[float, int], ...] = ((4, 16), (2, 14), (1, 4))
    search_reach: int = 3
    window: float = 2.5
    update_sigma: float = 0.9
    field_sigma: float = 0.3


def register(fixed: Image, moving: Array, weights: Array, settings: RegistrationSettings) -> Image:
    """The displacement u, in mm, with which ``moving`` at x + u(x) looks like ``fixed`` at x.

    The three share one grid. Intensities run from about 0 to 1; ``weights`` says what was seen.
    """
    stack = fixed.with_array(np.stack([fixed.array, moving, weights], dtype=np.float32))
    field = None
    for factor, steps in settings.levels:
        level = coarsen(stack, factor)
        knots = level.grid.coarser(2)
        if field is None:
            shifts = _search(level, knots, settings)
        else:
            shifts = _converted(resample(field, knots).array, level.grid.lps_to_index[:-1, :-1])
        shifts = _descend(level, Image(shifts, knots), steps, settings)
        field = Image(_converted(shifts, level.grid.axes_mm), knots)
    if field is None:
        raise ValueError("Registration needs at least one level")
    return field


def invert(field: Image, points_lps: Array) -> Array:
    """The points x for which x + u(x) are the given ones, (..., d)."""
    points = points_lps
    for _ in range(16):
        landed = points + np.moveaxis(sample(field, points), 0, -1)
        points = points + 0.6 * (points_lps - landed)
    return points


def _search(level: Image, knots: Grid, settings: RegistrationSettings) -> Array:
    """Try every whole-voxel shift at each knot, tying neighbours together ever more tightly.

    This finds organs that lie too far from their place for a gradient to reach (Heinrich's
    coupled convex optimisation).
    """
    fixed, moving = (_contrast(array, settings) for array in level.array[:2])
    reach, ndim = settings.search_reach, knots.ndim
    shifts = np.array(list(product(range(-reach, reach + 1), repeat=ndim)), np.float32)
    views = np.lib.stride_tricks.sliding_window_view(np.pad(moving, reach, "edge"), fixed.shape)
    costs = (np.square(views - fixed) * level.array[2]).reshape(len(shifts), *fixed.shape)
    costs = smooth(resample(level.with_array(costs), knots).array, 0.8, ndim)
    field = np.zeros((ndim, *knots.shape), np.float32)
    for coupling in (0.003, 0.01, 0.03, 0.1, 0.3):
        lengths = (shifts**2).sum(axis=1).reshape(-1, *[1] * ndim)
        total = costs + coupling * (lengths - 2 * np.tensordot(shifts, field, 1))
        field = smooth(np.moveaxis(shifts[total.argmin(axis=0)], -1, 0), 1.0, ndim)
    return field


def _descend(level: Image, field: Image, steps: int, settings: RegistrationSettings) -> Array:
    """Local Gauss-Newton steps, each composed with the field so far. Shifts are in level voxels."""
    grid, knots, shifts = level.grid, field.grid, field.array
    fixed, moving, weights = _contrast(level.array[0], settings), *level.array[1:]
    voxels, knot_indices = (np.indices(g.shape, np.float32) for g in (grid, knots))
    for _ in range(steps):
        indices = resample(Image(shifts, knots), grid).array
        indices += voxels
        warped = _contrast(interpolate(moving, indices), settings)
        slopes = gradient(warped)
        steepness = np.einsum("i...,i...->...", slopes, slopes) * weights
        slopes *= (fixed - warped) * weights
        force, steepness = (
            smooth(resample(Image(array, grid), knots).array, settings.update_sigma, grid.ndim)
            for array in (slopes, steepness)
        )
        update = force * (_GAIN / (steepness + _DAMPING))
        update /= np.maximum(np.linalg.norm(update, axis=0), 1)
        shifts = update + interpolate(shifts, knot_indices + update / 2)
        shifts = smooth(shifts, settings.field_sigma, grid.ndim)
    return shifts


def _contrast(array: Array, settings: RegistrationSettings) -> Array:
    return local_contrast(array, settings.window, _CONTRAST_FLOOR)


def _converted(vectors: Array, matrix: Array) -> Array:
    return np.tensordot(matrix.astype(np.float32), vectors, 1)
