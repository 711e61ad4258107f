"""Extremely randomised regression trees, grown a level at a time."""

from dataclasses import dataclass

import numpy as np

from shapeseg.imaging.image import Array
from shapeseg.parallel import parallel_map

_DEPTH = 11
_TRIES = 24
_SMALLEST_LEAF = 3


@dataclass(frozen=True, eq=False)
class Forest:
    """Complete trees, a row each; node n has children 2n and 2n + 1, and the root is node 1."""

    features: Array
    thresholds: Array
    means: Array
    variances: Array

    @classmethod
    def train(cls, rows: Array, targets: Array, trees: int, rng: np.random.Generator) -> "Forest":
        """From rows (n, features) and targets (n, outputs)."""
        grown = parallel_map(lambda own: _grow(rows, targets, own), rng.spawn(trees))
        return cls(*map(np.array, zip(*grown, strict=True)))

    def votes(self, rows: Array) -> tuple[Array, Array]:
        """Each tree's estimate (trees, n, outputs), and the variance (trees, n) of its leaf."""
        tree, row = np.ogrid[: len(self.features), : len(rows)]
        node = np.ones((tree.size, row.size), np.intp)
        for _ in range(_DEPTH):
            node = 2 * node + (rows[row, self.features[tree, node]] > self.thresholds[tree, node])
        leaf = node - 2**_DEPTH
        return self.means[tree, leaf], self.variances[tree, leaf]


def _grow(rows: Array, targets: Array, rng: np.random.Generator) -> tuple[Array, ...]:
    features, thresholds = np.zeros(2**_DEPTH, np.int32), np.full(2**_DEPTH, np.inf, np.float32)
    node, everyone = np.zeros(len(rows), np.intp), np.arange(len(rows))
    flat, columns = rows.ravel(), np.ascontiguousarray(targets.T, float)
    for depth in range(_DEPTH):
        count, best = 2**depth, np.zeros(2**depth)
        own_features, own_thresholds = features[count : 2 * count], thresholds[count : 2 * count]
        members, sizes = np.argsort(node, kind="stable"), np.bincount(node, minlength=count)
        for _ in range(_TRIES):
            tried = rng.integers(rows.shape[1], size=count)
            sampled = (np.cumsum(sizes) - 1 - rng.random(count) * sizes).clip(0).round().astype(int)
            cuts = rows[members[sampled], tried]
            child = 2 * node + (flat[everyone * rows.shape[1] + tried[node]] > cuts[node])
            counts = np.bincount(child, minlength=2 * count)
            squares = sum(np.bincount(child, column, 2 * count) ** 2 for column in columns)
            gain = (squares / counts.clip(1)).reshape(-1, 2).sum(axis=1)
            better = (gain > best) & (counts.reshape(-1, 2).min(axis=1) >= _SMALLEST_LEAF)
            best[better], own_features[better], own_thresholds[better] = (
                gain[better],
                tried[better],
                cuts[better],
            )
        node = 2 * node + (rows[everyone, own_features[node]] > own_thresholds[node])
    sizes = np.bincount(node, minlength=2**_DEPTH).clip(1)
    means = np.column_stack([np.bincount(node, column, len(sizes)) / sizes for column in columns])
    variances = np.bincount(node, ((targets - means[node]) ** 2).sum(axis=1), len(sizes)) / sizes
    return features, thresholds, means.astype(np.float32), variances.astype(np.float32)
