"""Closed boundaries: triangle meshes in 3D and polygons in 2D."""

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
from scipy import sparse

from shapeseg.imaging.image import Array


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.sqrt(dot(vectors, vectors) + 1e-24)[..., None])


def dot(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("...i,...i->...", first, second))


@dataclass(frozen=True, eq=False)
class Topology:
    """How landmarks connect. ``cells`` is (m, d), wound so that normals point outward.

    ``owner`` gives each landmark's structure, counted from 0; a structure's landmarks are adjacent.
    Methods take the landmarks' positions as (n, d).
    """

    cells: Array
    owner: Array

    def __len__(self) -> int:
        return len(self.owner)

    @cached_property
    def spans(self) -> tuple[slice, ...]:
        """The landmarks of each structure."""
        ends = np.cumsum(np.bincount(self.owner)).tolist()
        return tuple(slice(start, end) for start, end in zip([0, *ends], ends, strict=False))

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        pairs = self.cells[:, list(permutations(range(self.cells.shape[1]), 2))].reshape(-1, 2)
        matrix = sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(self),) * 2)
        matrix.data[:] = 1
        return matrix

    @cached_property
    def edges(self) -> Array:
        """Each edge once, (e, 2)."""
        pairs = np.column_stack(self.adjacency.nonzero())
        return np.asarray(pairs[pairs[:, 0] < pairs[:, 1]])

    @cached_property
    def incidence(self) -> sparse.csr_array:
        """Sums values of cells onto their landmarks."""
        cell = np.repeat(np.arange(len(self.cells)), self.cells.shape[1])
        entries = (np.ones(len(cell)), (self.cells.ravel(), cell))
        return sparse.csr_array(entries, shape=(len(self), len(self.cells)))

    @cached_property
    def _averaging(self) -> sparse.csr_array:
        around = self.adjacency + 2 * sparse.eye_array(len(self))
        return sparse.csr_array(sparse.diags_array(1 / around.sum(axis=1)) @ around)

    def diffuse(self, values: Array, steps: int = 1) -> Array:
        """Average each landmark's values with its neighbours', ``steps`` times."""
        for _ in range(steps):
            values = self._averaging @ values
        return values

    def cell_vectors(self, points: Array) -> Array:
        """The outward normal of each cell, times its area (in 2D, its length)."""
        first, *others = (points.take(corner, axis=0) for corner in self.cells.T)
        if len(others) == 1:
            return np.asarray((others[0] - first)[:, ::-1] * (1, -1))
        return np.cross(others[0] - first, others[1] - first) / 2

    def normals(self, points: Array) -> Array:
        return unit(self.incidence @ self.cell_vectors(points))

    def tangential(self, points: Array, moves: Array) -> Array:
        """The part of each move that slides along the boundary."""
        normals = self.normals(points)
        return np.asarray(moves - normals * dot(moves, normals)[:, None])

    def areas(self, points: Array) -> Array:
        """Each landmark's share of the boundary."""
        sizes = np.linalg.norm(self.cell_vectors(points), axis=1)
        return np.asarray(self.incidence @ sizes / self.cells.shape[1])

    def edge_lengths(self, points: Array) -> Array:
        return np.asarray(np.linalg.norm(np.subtract(*points[self.edges.T]), axis=1))

    @cached_property
    def parts(self) -> tuple["Topology", ...]:
        """Each structure by itself."""
        owner = self.owner[self.cells[:, 0]]
        return tuple(
            Topology(self.cells[owner == number] - span.start, np.zeros_like(self.owner[span]))
            for number, span in enumerate(self.spans)
        )

    def repeated(self, count: int) -> "Topology":
        """``count`` structures that are each connected like this one."""
        cells = np.concatenate([self.cells + len(self) * copy for copy in range(count)])
        return Topology(cells, np.repeat(np.arange(count), len(self)))

    @cached_property
    def touching_cells(self) -> Array:
        """The pairs of cells that share a side, (s, 2). The boundary must be closed."""
        ndim = self.cells.shape[1]
        sides = np.concatenate([np.delete(self.cells, corner, 1) for corner in range(ndim)])
        order = np.argsort(np.sort(sides, axis=1) @ len(self) ** np.arange(ndim - 1))
        return np.asarray(order.reshape(-1, 2) % len(self.cells))

    def flipped_cells(self, points: Array) -> Array:
        """Cells that face against their neighbours taken together, or fold back onto one."""
        normals = unit(self.cell_vectors(points))
        cosines = np.repeat(dot(*normals.take(self.touching_cells.T, axis=0)), 2)
        cell = self.touching_cells.ravel()
        return np.asarray(
            (np.bincount(cell, cosines) <= 0) | (np.bincount(cell, cosines < -0.8) > 0)
        )

    def unfolded(self, points: Array) -> Array:
        """Smooth around flipped cells, more widely the longer they last, until none is left."""
        for attempt in range(60):
            flipped = self.flipped_cells(points)
            if not flipped.any():
                break
            near = self.diffuse(self.incidence @ flipped, attempt // 5) > 0
            for _ in range(1 + attempt // 2):
                points = np.where(near[:, None], self.diffuse(points), points)
        return points


@dataclass(frozen=True, eq=False)
class Surface:
    """One structure's closed boundary: points (n, d) and cells (m, d) of indices into them."""

    points_lps: Array
    cells: Array

    @property
    def topology(self) -> Topology:
        return Topology(self.cells, np.zeros(len(self.points_lps), np.intp))
