"""Finding a landmark by regression on long-range box features (AASM, section 3.2.2)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from shapeseg.imaging.filters import smooth
from shapeseg.imaging.image import Array, Grid, Image
from shapeseg.imaging.resample import nearest_voxels, resample, within
from shapeseg.learning.forest import Forest

NAMES = ("pubis", "umbilicus", "xiphoid")
_VOXEL_MM = 4.0
_WINDOW_HU = (-200, 275)
# For each channel of the feature volume, how far from the voxel its boxes lie, in voxels.
_REACHES = (1.5, 4.0, 9.0, 20.0, 1.5, 1.5, 2.5, 5.0, 1.0)
_BOXES = 144
_SKIN_HU = -150
_MIDLINE_SD_MM = 22.0
_SAMPLES = 3000
_FAR_MM = 60.0


def known_landmarks(marked: dict[str, Array]) -> dict[str, Array]:
    """By name, the points with a word in their label that starts as one of the names does."""
    return {
        name: point
        for label, point in marked.items()
        for name in NAMES
        if re.search(f"(?<![a-z]){name[:3]}", label.lower())
    }


def feature_volume(scan: Image) -> Image:
    """Upright and coarse: the means in boxes of four sizes, four views from the front (dimples
    in the skin, strands under it, and bone in the wall at two sizes), and the depth under the skin.
    """
    grey = scan.with_array(np.clip(scan.array, *_WINDOW_HU))
    coarse = resample(grey, Grid.covering(scan.grid.corners_lps, _VOXEL_MM))
    array = coarse.array
    channels = [ndimage.uniform_filter(array, side, mode="nearest") for side in (1, 3, 5, 9)]
    # Air in front of the first tissue, counted in fractions of a voxel.
    air = ((_SKIN_HU - array) / (_SKIN_HU - _WINDOW_HU[0])).clip(0, 1)
    skin = np.cumprod(air, axis=1).sum(axis=1, keepdims=True)
    depth = np.arange(array.shape[1])[:, None] - skin
    strands = (array * ((depth > 0.5) & (depth < 3.5))).sum(axis=1, keepdims=True) / 3
    bone = ((array - 70).clip(0) * (depth < 12)).max(axis=1, keepdims=True)
    views = [
        100 * (smooth(skin, 0.7) - smooth(skin, 2.0)).clip(-2, 2),
        smooth(strands, 0.8) - smooth(strands, 3.0),
        smooth(bone, 0.7),
        smooth(bone, 2.0),
    ]
    channels += [np.broadcast_to(view, array.shape) for view in views] + [10 * depth]
    return coarse.with_array(np.array(channels, np.int16))


@dataclass(frozen=True, eq=False)
class LandmarkModel:
    """``offsets`` (channels, boxes, 3) are in voxels; it is sought between ``heights``."""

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
        # The pubis lies deep, where the views of the front wall only mislead.
        reaches = _REACHES[:4] if name == "pubis" else _REACHES
        offsets = np.array([rng.normal(0, r, (_BOXES // len(reaches), 3)) for r in reaches]).round()
        offsets[:, :2] = 0
        rows, ways = [], []
        for volume, point in zip(volumes, points_lps, strict=True):
            places = point + rng.normal(size=(_SAMPLES, 3)) * rng.choice(
                [12, 30, 70], (_SAMPLES, 1)
            )
            indices = volume.grid.to_index(places[volume.grid.contains(places)]).round()
            for mirror, half in zip(
                ((1, 1, 1), (-1, 1, 1)), np.array_split(indices, 2), strict=True
            ):
                rows.append(_features(volume, offsets * mirror, half))
                ways.append((point - volume.grid.to_lps(half)) * mirror)
        way = np.concatenate(ways)
        # Far voxels only have to point the right way, so that trees spend their splits near by.
        way *= _FAR_MM / np.maximum(np.linalg.norm(way, axis=1, keepdims=True), _FAR_MM)
        return cls(name, offsets, Forest.train(np.concatenate(rows), way, 16, rng), heights)

    def find(self, volume: Image, low_lps: Array, high_lps: Array) -> Array:
        """The place with the most votes, within a box of LPS and near the midline."""
        box = volume.grid.box_around(np.array([low_lps, high_lps]))
        lean = np.argwhere(volume.array[0][box] > 0)[:, 0] + box[0].start
        middle = np.median(lean) if len(lean) else volume.grid.shape[0] / 2
        aside = (np.arange(volume.grid.shape[0]) - middle) * _VOXEL_MM / _MIDLINE_SD_MM
        near = np.flatnonzero(np.abs(aside) < 2.5)
        box, prior = (
            (slice(near[0], near[-1] + 1), *box[1:]),
            np.exp(-0.5 * aside**2)[:, None, None],
        )
        for stride in (2, 1):
            indices = (
                np.mgrid[tuple(slice(span.start, span.stop, stride) for span in box)]
                .reshape(3, -1)
                .T
            )
            ways, variances = self.forest.votes(_features(volume, self.offsets, indices))
            votes = (indices + ways / _VOXEL_MM).reshape(-1, 3)
            weights = np.exp(-((ways / 30) ** 2).sum(axis=-1)) / (variances + 10**2)
            weights = weights.ravel() * within(volume.grid.shape, votes.T)
            tally = np.bincount(
                nearest_voxels(volume.grid.shape, votes.T), weights, volume.grid.size
            )
            tally = smooth(tally.reshape(volume.grid.shape), 1.5)
            tally = (tally * prior)[box]
            peak = np.add(
                np.unravel_index(tally.argmax(), tally.shape), [span.start for span in box]
            )
            box = volume.grid.box_around(volume.grid.to_lps([peak]), 20.0)
        return volume.grid.to_lps(peak)


def _features(volume: Image, offsets: Array, indices: Array) -> Array:
    """Boxes' means, and their differences from the next box of the same channel."""
    columns = []
    for means, steps in zip(volume.array, offsets, strict=False):
        values = means.ravel()[
            nearest_voxels(means.shape, indices.T[:, :, None] + steps.T[:, None])
        ]
        columns += [values, np.diff(values[:, ::2])]
    return np.concatenate(columns, axis=1, dtype=np.float32)
