"""Joint label fusion (Wang et al. 2013), in 2D and 3D.

The search and the weights are worked out once for each small block of voxels, and only where the
atlases disagree. That turns nearly all of the work into matrix products.
"""

from dataclasses import dataclass

import numpy as np

from shapeseg.atlas.bank import GREY_LEVELS_PER_UNIT, AtlasBank
from shapeseg.atlas.template import Alignment
from shapeseg.imaging.filters import dilate
from shapeseg.imaging.image import Array
from shapeseg.imaging.patches import Padding, cube
from shapeseg.imaging.resample import interpolate, nearest_voxels
from shapeseg.parallel import chunks, parallel_map

_BLOCKS_AT_ONCE = 128


@dataclass(frozen=True)
class FusionSettings:
    """
    Attributes:
        atlases: The most atlases that take part; the nearest are chosen.
        patch_radius: In voxels. Blocks lie ``2 * patch_radius - 1`` apart, and so overlap.
        search_radius: How far each atlas's patch may shift to match.
        beta: The exponent of the joint errors.
        ridge: Wang's alpha, as a share of the mean error.
    """

    atlases: int = 16
    patch_radius: int = 2
    search_radius: int = 1
    beta: float = 2.0
    ridge: float = 0.5


def fuse(alignment: Alignment, bank: AtlasBank, classes: int, settings: FusionSettings) -> Array:
    """Probabilities (classes, *shape) on the alignment's grid."""
    ndim, shape = alignment.image.grid.ndim, alignment.image.grid.shape
    in_template = nearest_voxels(bank.classes.shape[1:], alignment.template_indices)
    votes = bank.classes.reshape(len(bank.classes), -1)
    disputed = (votes != votes[0]).any(axis=0)[in_template]
    probabilities = np.eye(classes, dtype=np.float32).take(votes[0][in_template], axis=1)

    radius, reach = settings.patch_radius, settings.patch_radius + settings.search_radius
    lattice = np.zeros(shape, bool)
    lattice[(slice(None, None, 2 * radius - 1),) * ndim] = True
    centres = lattice & dilate(disputed, radius - 1)
    if not centres.any():
        return probabilities
    padding = Padding(shape, reach)
    # Each atlas is warped only where a block looks; ``row`` finds a voxel in those tables.
    needed = np.flatnonzero(dilate(centres, reach))
    row = np.zeros(shape, np.intp)
    row.ravel()[needed] = np.arange(len(needed))
    row = padding.pad(row)
    indices = alignment.template_indices.reshape(ndim, -1)[:, needed]
    images = np.ascontiguousarray(interpolate(bank.images, indices).T)
    labels = np.ascontiguousarray(votes.take(in_template.ravel()[needed], axis=1).T)
    target = alignment.image.array.ravel()[needed] * GREY_LEVELS_PER_UNIT

    blocks = padding.voxels(np.argwhere(centres))
    matcher = _Matcher.of(ndim, settings)
    around = padding.offsets(cube(reach, ndim))

    def vote(span: slice) -> tuple[int, Array]:
        rows = row[blocks[span, None] + around]
        own = rows[:, matcher.patches[len(matcher.patches) // 2]]
        chosen, weights = matcher.match(target[own], images.take(rows, axis=0))
        first = own.min()
        slots = (own - first)[..., None] * classes + labels.take(rows, axis=0).take(chosen)
        shares = weights[:, None, :] * matcher.window[:, None]
        return first * classes, np.bincount(slots.ravel(), shares.ravel())

    totals = np.zeros(len(needed) * classes, np.float32)
    for first, part in parallel_map(vote, chunks(len(blocks), _BLOCKS_AT_ONCE)):
        totals[first : first + len(part)] += part
    totals = totals.reshape(-1, classes).clip(0).T
    sums = totals.sum(axis=0)
    voted = sums > 0
    probabilities.reshape(classes, -1)[:, needed[voted]] = totals[:, voted] / sums[voted]
    return probabilities


@dataclass(frozen=True, eq=False)
class _Matcher:
    """``patches[s]`` lists the voxels, within a block's neighbourhood, of the patch at shift s."""

    patches: Array
    boxes: Array
    window: Array
    settings: FusionSettings

    @classmethod
    def of(cls, ndim: int, settings: FusionSettings) -> "_Matcher":
        patch = cube(settings.patch_radius, ndim)
        frame = Padding((1,) * ndim, settings.patch_radius + settings.search_radius)
        patches = frame.voxels(cube(settings.search_radius, ndim)[:, None] + patch)
        boxes = np.eye(int(np.prod(frame.padded_shape)), dtype=np.float32)[patches].sum(axis=1)
        return cls(
            patches, boxes, (1 - np.abs(patch) / (settings.patch_radius + 1)).prod(axis=1), settings
        )

    def match(self, target: Array, atlases: Array) -> tuple[Array, Array]:
        """For patches (blocks, p) and neighbourhoods (blocks, q, atlases): each atlas's best patch,
        as flat indices (blocks, p, atlases) into the neighbourhoods, and its weight."""
        blocks, size, count = atlases.shape
        source = np.full(self.boxes.shape, target.shape[1])
        np.put_along_axis(source, self.patches, np.arange(target.shape[1]), axis=1)
        shifted = np.pad(target, ((0, 0), (0, 1))).take(source, axis=1)
        distances = self.boxes @ np.square(atlases) - 2 * (shifted @ atlases)
        chosen = (self.patches.T * count)[:, distances.argmin(axis=1)].transpose(1, 0, 2)
        chosen = chosen + (np.arange(blocks)[:, None] * size * count + np.arange(count))[:, None]
        errors = np.abs(atlases.take(chosen) - target[..., None])
        joint = np.float64(errors.transpose(0, 2, 1) @ errors) ** self.settings.beta
        ridge = self.settings.ridge * np.einsum("bii->b", joint) / count + 1e-6
        joint += ridge[:, None, None] * np.eye(count)
        weights = np.linalg.solve(joint, np.ones((blocks, count, 1)))[..., 0]
        return chosen, weights / weights.sum(axis=1, keepdims=True)
