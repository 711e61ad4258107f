"""How far up the trunk each slice lies, from 0 at the pubis to 1 at the xiphoid.

Each slice votes by its own looks, so a slab that shows no landmark has a height too.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapeseg.imaging.image import Array, Grid, Image, affine_matrix
from shapeseg.imaging.resample import resample
from shapeseg.learning.forest import Forest

_THUMBNAIL = Grid((14, 10), affine_matrix(np.diag([2 / 13, 2 / 9]), (-1, -1)))
_TISSUES_HU = ((-np.inf, -200), (-200, -30), (-30, 180), (180, np.inf))
_LEAN_HU = 0
_STRETCHES = np.linspace(0.75, 1.3, 12)
_VOTE_SPREAD = 0.06
_ANCHOR_SHARE = 0.4  # a landmark's say, against that of all the slices


def trunk_frame(image: Image) -> Array:
    """The matrix from the square -1..1 to the box of a body's muscle and bone."""
    points = image.grid.to_lps(np.argwhere(image.array > _LEAN_HU))
    if len(points) < 3:
        points = image.grid.corners_lps
    low, high = np.percentile(points, [1.5, 98.5], axis=0)
    return affine_matrix(np.diag((high - low) / 2 + 1), (low + high) / 2)


def thumbnail(image: Image) -> Array:
    """Where gas, fat, lean tissue and bone lie within the trunk's box, and the box's shape."""
    frame = trunk_frame(image)
    tissues = np.array([(image.array > low) & (image.array <= high) for low, high in _TISSUES_HU])
    cells = resample(image.with_array(tissues), _THUMBNAIL.moved(frame)).array
    sums = [
        cells.mean(axis=1),
        cells.mean(axis=2),
        cells.mean(axis=(1, 2)),
        (cells + cells[:, ::-1])[:, :7],
    ]
    return np.concatenate(
        [*map(np.ravel, [cells, *sums]), [frame[1, 1] / frame[0, 0]]], dtype=np.float32
    )


@dataclass(frozen=True, eq=False)
class HeightModel:
    """``length_mm`` is the usual distance from height 0 to 1."""

    forest: Forest
    length_mm: float

    @classmethod
    def learn(
        cls, thumbnails: Sequence[Array], heights: Sequence[Array], length_mm: float
    ) -> "HeightModel":
        targets = np.concatenate(heights)[:, None]
        return cls(
            Forest.train(np.concatenate(thumbnails), targets, 24, np.random.default_rng(0)),
            length_mm,
        )

    def heights(
        self, thumbnails: Array, positions_mm: Array, anchors: Sequence[tuple[float, float]] = ()
    ) -> Array:
        """The line through the slices' votes and any anchors, each a position with its height."""
        votes = self.forest.votes(thumbnails)[0][..., 0]
        places = np.r_[positions_mm, [place for place, _ in anchors]] - positions_mm.mean()
        guesses = np.r_[np.median(votes, axis=0), [height for _, height in anchors]]
        weights = 1 / (votes.var(axis=0) + _VOTE_SPREAD**2)
        weights = np.r_[weights / weights.sum(), [_ANCHOR_SHARE] * len(anchors)]
        slopes, offsets = 1 / (self.length_mm * _STRETCHES), np.arange(-1.5, 2.5, 0.005)
        errors = guesses - slopes[:, None, None] * places - offsets[:, None]
        support = (1 / (1 + (errors / _VOTE_SPREAD) ** 2)) @ weights - 0.3 * np.log(
            _STRETCHES[:, None]
        ) ** 2
        slope, offset = np.unravel_index(support.argmax(), support.shape)
        return np.asarray(offsets[offset] + slopes[slope] * places[: len(positions_mm)])
