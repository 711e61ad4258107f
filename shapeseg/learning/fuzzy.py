"""Fuzzy c-means on grey values."""

from collections.abc import Sequence

import numpy as np

from shapeseg.imaging.image import Array


def fuzzy_c_means(values: Array, centres: Sequence[float]) -> Array:
    """The centres that the given ones settle at, with the usual exponent of 2.

    A value's strongest membership is that of the nearest centre.
    """
    counts, edges = np.histogram(values, 256)
    levels, found = (edges[:-1] + edges[1:]) / 2, np.array(centres, float)
    for _ in range(50):
        closeness = 1 / ((levels - found[:, None]) ** 2 + 1e-9)
        weights = counts * (closeness / closeness.sum(axis=0)) ** 2
        found = weights @ levels / weights.sum(axis=1)
    return found
