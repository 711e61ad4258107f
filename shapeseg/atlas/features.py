"""What the corrector sees of a voxel: the scan around it, its place, and the last opinion."""

from dataclasses import dataclass

import numpy as np

from shapeseg.atlas.template import Alignment
from shapeseg.imaging.filters import smooth
from shapeseg.imaging.image import Array, Image
from shapeseg.imaging.patches import Padding, cross, cube
from shapeseg.imaging.resample import coarsen, interpolate, nearest_voxels
from shapeseg.parallel import parallel_map

_BORDER = 12
_WAVES = 2
_GREY_CELL = 0.025
_SPACE_CELL = 8


@dataclass(frozen=True, eq=False)
class Scene:
    """An aligned scan at one resolution, with the fusion's probabilities and template positions."""

    image: Image
    seen: Array
    fused: Array
    position: Array

    @classmethod
    def of(cls, alignment: Alignment, fused: Array, factor: float) -> "Scene":
        image = alignment.image
        seen, fused, position = (
            coarsen(image.with_array(array), factor).array
            for array in (alignment.seen, fused, alignment.template_indices)
        )
        return cls(coarsen(image, factor), seen > 0.5, fused, position)


class Features:
    """Prepared once for a scene and an opinion (classes, *shape); then read at any voxels.

    The first ``intensities`` columns are grey values.
    """

    def __init__(self, scene: Scene, opinion: Array) -> None:
        image, ndim = scene.image.array, scene.image.grid.ndim
        self._padding = padding = Padding(image.shape, _BORDER)
        # A slice can afford wider patches than a volume.
        radius = 1 if ndim > 2 else 2
        near, axes, ring = cube(radius, ndim), cross(ndim), cube(2 * radius, ndim)
        fine, medium = parallel_map(lambda sigma: smooth(image, sigma), (0.9, 2.0))
        texture = np.sqrt(smooth(np.square(image - fine), 1.5))
        ring = ring[np.abs(ring).sum(axis=1) <= 2 * radius + 1]
        grey = [(image, ring), (fine, 3 * near), (medium, np.r_[6 * near, 9 * axes])]
        self.intensities = sum(len(steps) for _, steps in grey)
        inside = 1 - opinion[0]
        sureness = opinion.max(axis=0)
        others = [
            (texture, np.r_[0 * axes[:1], 3 * axes]),
            (inside, np.r_[axes, 2 * axes, 4 * axes]),
            (sureness, np.r_[0 * axes[:1], axes]),
        ]
        self._patches = [(padding.pad(a), padding.offsets(steps)) for a, steps in grey + others]
        maps = [opinion, scene.fused, *parallel_map(lambda s: smooth(opinion, s, ndim), (1.2, 4.0))]
        self._maps = [array.reshape(len(array), -1) for array in maps]
        self._position = scene.position.reshape(ndim, -1)
        self._fine = fine.ravel()
        self._likeness = _likeness_table(fine, opinion)
        core = np.square(self._maps[2][1:]) * scene.seen.ravel()
        self._typical = core @ self._fine / (core.sum(axis=1) + np.float32(1e-3))

    def at(self, voxels: Array) -> Array:
        """(voxels, features) for flat voxel indices."""
        indices = np.array(np.unravel_index(voxels, self._padding.shape))
        centres = self._padding.voxels(indices.T)
        columns = [array.take(offsets[:, None] + centres) for array, offsets in self._patches]
        opinion, fused, near, wide = (array.take(voxels, axis=1) for array in self._maps)
        unlike = self._fine[voxels] - self._typical[:, None]
        nearby = np.sqrt(wide[1:])
        columns += [np.sqrt(opinion), fused, near, np.sqrt(wide)]
        columns += [nearby * unlike.clip(-0.2, 0.2), nearby * np.exp(-np.abs(unlike) / 0.05)]
        cells = np.vstack([self._fine[voxels] / _GREY_CELL, indices / _SPACE_CELL])
        alike = interpolate(self._likeness, cells)
        columns.append(np.sqrt(alike / (alike.sum(axis=0) + 1e-3)))
        position = self._position.take(voxels, axis=1) / 64
        phases = np.concatenate([position * (np.pi * 2**octave) for octave in range(_WAVES)])
        return np.concatenate([*columns, position, np.sin(phases), np.cos(phases)]).T


def _likeness_table(image: Array, opinion: Array) -> Array:
    """A bilateral grid: the opinion of nearby voxels, by their grey value and place.

    With it a structure spreads through an even region, however far from its atlas position.
    """
    thin = (slice(None, None, 2),) * image.ndim
    places = np.indices(image[thin].shape, np.float32) * (2 / _SPACE_CELL)
    shape = (int(1.3 / _GREY_CELL), *(length // _SPACE_CELL + 2 for length in image.shape))
    cells = nearest_voxels(shape, np.vstack([image[thin][None] / _GREY_CELL, places])).ravel()
    sums = [np.bincount(cells, share[thin].ravel(), int(np.prod(shape))) for share in opinion]
    return smooth(np.reshape(sums, (-1, *shape)), 0.8, len(shape))
