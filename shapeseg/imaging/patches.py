"""Gathering the neighbourhoods of chosen voxels, in 2D and 3D."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from shapeseg.imaging.image import Array


def cube(radius: int, ndim: int) -> Array:
    """All offsets (m, d) of up to ``radius`` voxels along each axis."""
    return np.array(list(product(range(-radius, radius + 1), repeat=ndim)))


def cross(ndim: int) -> Array:
    """One voxel each way along each axis."""
    return np.concatenate([np.eye(ndim, dtype=int), -np.eye(ndim, dtype=int)])


@dataclass(frozen=True)
class Padding:
    """Flat indices into arrays with a border, in which an offset is the same number everywhere."""

    shape: tuple[int, ...]
    border: int

    @property
    def padded_shape(self) -> tuple[int, ...]:
        return tuple(length + 2 * self.border for length in self.shape)

    def pad(self, array: Array) -> Array:
        """Flat, with the edge values continued."""
        return np.pad(array, self.border, "edge").ravel()

    def voxels(self, indices: Array) -> Array:
        return self.offsets(indices + self.border)

    def offsets(self, steps: Array) -> Array:
        return np.asarray(steps @ np.cumprod([1, *self.padded_shape[:0:-1]])[::-1])
