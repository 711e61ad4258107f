"""Grey-value profiles across the boundary, and the search along them (AASM, section 2.3)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shapeseg.geometry.mesh import Topology
from shapeseg.imaging.image import Array, Image
from shapeseg.imaging.resample import along_normals, coarsen


@dataclass(frozen=True)
class ProfileSettings:
    """Lengths are in steps, which double from each level to the next.

    Attributes:
        half_length: Samples on each side of a landmark.
        reach: Positions tried on each side of a landmark.
        derivative: Use the papers' normalised derivative, instead of grey values.
        pooling: Smoothing steps by which neighbouring landmarks share their covariance.
        shrinkage: The share of each covariance that is replaced by its mean variance.
    """

    levels: int = 1
    half_length: int = 3
    reach: int = 3
    derivative: bool = False
    pooling: int = 8
    shrinkage: float = 0.05


@dataclass(frozen=True, eq=False)
class ProfileModel:
    """``means`` is (levels, n, k); ``whitening`` (levels, n, k, k) turns Eq. 4 into a norm."""

    means: Array
    whitening: Array
    step_mm: float
    settings: ProfileSettings

    @classmethod
    def learn(
        cls,
        images: Sequence[Image],
        points_lps: Array,
        weights: Array,
        topology: Topology,
        step_mm: float,
        settings: ProfileSettings,
    ) -> "ProfileModel":
        """From landmarks (cases, n, d) and their weights (cases, n)."""
        means, whitening = [], []
        shares = (weights + 1e-6) / (weights + 1e-6).sum(axis=0)
        for level in range(settings.levels):
            steps = _steps(settings.half_length, step_mm, level)
            lines = [
                along_normals(coarsen(image, 2**level), points, topology.normals(points), steps)
                for image, points in zip(images, points_lps, strict=True)
            ]
            profiles = _described(np.array(lines), settings)
            means.append(np.einsum("cn,cnk->nk", shares, profiles))
            offsets = ((profiles - means[-1]) * np.sqrt(shares)[..., None]).transpose(1, 0, 2)
            spread = offsets.transpose(0, 2, 1) @ offsets
            spread = topology.diffuse(spread.reshape(len(spread), -1), settings.pooling).reshape(
                spread.shape
            )
            floor = settings.shrinkage * np.einsum("nkk->n", spread) / spread.shape[-1] + 1e-6
            spread += floor[:, None, None] * np.eye(spread.shape[-1])
            whitening.append(np.linalg.cholesky(np.linalg.inv(spread)))
        return cls(np.array(means, np.float32), np.array(whitening, np.float32), step_mm, settings)


class ProfileSearch:
    """A profile model at work on one image, for all its landmarks or the first so many."""

    def __init__(self, model: ProfileModel, image: Image) -> None:
        self._model = model
        self._images = [coarsen(image, 2**level) for level in range(model.settings.levels)]

    def __call__(self, points: Array, normals: Array, level: int) -> tuple[Array, Array]:
        """How far to move each landmark along its normal, and the precision of that."""
        model, settings = self._model, self._model.settings
        level = min(level, settings.levels - 1)
        steps = _steps(settings.half_length + settings.reach, model.step_mm, level)
        line = along_normals(self._images[level], points, normals, steps)
        profiles = _described(sliding_window_view(line, 2 * settings.half_length + 1, 1), settings)
        own = (level, slice(len(points)))
        whitened = (profiles - model.means[own][:, None]) @ model.whitening[own]
        costs = np.einsum("nsk,nsk->ns", whitened, whitened)
        shifts = _steps(settings.reach, model.step_mm, level)
        best = costs.min(axis=1, keepdims=True)
        # Where even the best match is poor, all positions become about equally likely.
        odds = np.exp((best - costs) / (2 * np.maximum(best / profiles.shape[-1], 1)))
        odds /= odds.sum(axis=1, keepdims=True)
        moves = odds @ shifts
        return moves, 1 / (odds @ shifts**2 - moves**2 + (shifts[1] - shifts[0]) ** 2 / 2)


def _steps(count: int, step_mm: float, level: int) -> Array:
    return np.arange(-count, count + 1) * step_mm * 2**level


def _described(lines: Array, settings: ProfileSettings) -> Array:
    if not settings.derivative:
        return lines
    slopes = np.gradient(lines, axis=-1)
    return np.asarray(slopes / (np.abs(slopes).sum(axis=-1, keepdims=True) + 1e-6))
