"""Finding a landmark by regression on long-range box features (AASM, section 3.2.2)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from shapeseg.imaging.filters import smooth
from shapeseg.imaging.image import Array, Grid, Image
from shapeseg.imaging.resample import nearest_voxels, resample
from shapeseg.learning.forest import Forest

NAMES = ("pubis", "umbilicus", "xiphoid")
_VOXEL_MM = 4.0
_WINDOW_HU = (-200, 275)
# Each box's side, and how far from the voxel such boxes lie, in voxels.
_BOXES = ((1, 1.5), (3, 4.0), (5, 9.0), (9, 20.0))
_BOXES_OF_A_SIZE = 40
_SAMPLES = 2500
_FAR_MM = 60.0


def feature_volume(scan: Image) -> Image:
    """The scan's mean in boxes of several sizes, upright and coarse."""
    grey = scan.with_array(np.clip(scan.array, *_WINDOW_HU))
    coarse = resample(grey, Grid.covering(scan.grid.corners_lps, _VOXEL_MM))
    means = [ndimage.uniform_filter(coarse.array, side, mode="nearest") for side, _ in _BOXES]
    return coarse.with_array(np.array(means, np.int16))


@dataclass(frozen=True, eq=False)
class LandmarkModel:
    """``offsets`` (sizes, boxes, 3) are in voxels; ``heights`` is the range that it is sought in."""

    name: str
    offsets: Array
    forest: Forest
    heights: tuple[float, float]

    @classmethod
    def learn(
        cls,
        name: str,
        volumes: Sequence[Image],
        points_lps: Sequence[Array],
        heights: tuple[float, float],
    ) -> "LandmarkModel":
        rng = np.random.default_rng(0)
        offsets = np.array(
            [rng.normal(0, reach, (_BOXES_OF_A_SIZE, 3)) for _, reach in _BOXES]
        ).round()
        rows, ways = [], []
        for volume, point in zip(volumes, points_lps, strict=True):
            places = point + rng.normal(size=(_SAMPLES, 3)) * rng.choice(
                [12, 30, 70], (_SAMPLES, 1)
            )
            indices = volume.grid.to_index(places[volume.grid.contains(places)]).round()
            rows.append(_features(volume, offsets, indices))
            ways.append(point - volume.grid.to_lps(indices))
        way = np.concatenate(ways)
        # Far voxels only have to point the right way, so that trees spend their splits near by.
        way *= _FAR_MM / np.maximum(np.linalg.norm(way, axis=1, keepdims=True), _FAR_MM)
        return cls(name, offsets, Forest.train(np.concatenate(rows), way, 12, rng), heights)

    def find(self, volume: Image, low_lps: Array, high_lps: Array) -> Array:
        """The place within a box of LPS for which most voxels near it vote."""
        box = volume.grid.box_around(np.array([low_lps, high_lps]))
        for stride in (3, 1):
            indices = (
                np.mgrid[tuple(slice(span.start, span.stop, stride) for span in box)]
                .reshape(3, -1)
                .T
            )
            ways, variances = self.forest.votes(_features(volume, self.offsets, indices))
            votes = (indices + ways / _VOXEL_MM).reshape(-1, 3)
            weights = np.exp(-((ways / 30) ** 2).sum(axis=-1)) / (variances + 10**2)
            tally = np.bincount(
                nearest_voxels(volume.grid.shape, votes.T), weights.ravel(), volume.grid.size
            )
            tally = smooth(tally.reshape(volume.grid.shape), 1.5)[box]
            peak = np.add(
                np.unravel_index(tally.argmax(), tally.shape), [span.start for span in box]
            )
            box = volume.grid.box_around(volume.grid.to_lps([peak]), 32.0)
        return volume.grid.to_lps(peak)


def _features(volume: Image, offsets: Array, indices: Array) -> Array:
    """Boxes' means, and their differences from the next box of the same size."""
    columns = []
    for means, steps in zip(volume.array, offsets, strict=True):
        values = means.ravel()[
            nearest_voxels(means.shape, indices.T[:, :, None] + steps.T[:, None])
        ]
        columns += [values, np.diff(values[:, ::2])]
    return np.concatenate(columns, axis=1, dtype=np.float32)
