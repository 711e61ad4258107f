"""The subdivided octahedron, and the modified butterfly scheme that refines it."""

from functools import cache

import numpy as np
from scipy import sparse

from shapeseg.geometry.mesh import Topology, unit
from shapeseg.imaging.image import Array

_CORNERS = np.concatenate([np.eye(3), -np.eye(3)])
_FACES = np.array(
    [[0, 1, 2], [1, 3, 2], [3, 4, 2], [4, 0, 2], [1, 0, 5], [3, 1, 5], [4, 3, 5], [0, 4, 5]]
)


@cache
def octahedron(splits: int) -> Topology:
    """6, 18, 66, 258, 1026... vertices: those of the last mesh, then one for each of its edges."""
    if splits == 0:
        return Topology(_FACES, np.zeros(len(_CORNERS), np.intp))
    coarse = octahedron(splits - 1)
    start, end = coarse.edges.T
    middle = _edge_table(start, end, len(coarse) + np.arange(len(start)), len(coarse))
    middle = middle + middle.T
    a, b, c = coarse.cells.T
    ab, bc, ca = middle[a, b], middle[b, c], middle[c, a]
    cells = np.concatenate([[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]], axis=1).T
    return Topology(np.ascontiguousarray(cells), np.zeros(len(coarse) + len(start), np.intp))


def sphere_points(splits: int) -> Array:
    points = _CORNERS
    for done in range(splits):
        points = np.concatenate([points, unit(points[octahedron(done).edges].sum(axis=1))])
    return points


@cache
def butterfly(splits: int) -> sparse.csr_array:
    """Predicts the new vertex on each edge of ``octahedron(splits)`` from that mesh's vertices."""
    mesh = octahedron(splits)
    a, b, c = mesh.cells.T
    left_of = _edge_table(np.r_[a, b, c], np.r_[b, c, a], np.r_[c, a, b], len(mesh))
    is_corner = mesh.edges < len(_CORNERS)
    rows, columns, weights = [], [], []
    # Each end of an edge adds a stencil over itself and its ring, starting at the other end.
    for end in (0, 1):
        centre, ring = mesh.edges[:, end], [mesh.edges[:, 1 - end]]
        for _ in range(5):
            ring.append(left_of[centre, ring[-1]])
        regular = np.outer(~is_corner.any(axis=1), np.array([8, 0, 1, -1, 0, -1, 1]) / 16)
        share = is_corner[:, end] / np.maximum(is_corner.sum(axis=1), 1)
        valence_four = np.outer(share, np.array([6, 3, 0, -1, 0, 0, 0]) / 8)
        rows.append(np.repeat(np.arange(len(centre)), 7))
        columns.append(np.column_stack([centre, *ring]).ravel())
        weights.append((regular + valence_four).ravel())
    entries = (np.concatenate(weights), (np.concatenate(rows), np.concatenate(columns)))
    matrix = sparse.csr_array(entries, shape=(len(mesh.edges), len(mesh)))
    matrix.eliminate_zeros()
    return matrix


def subdivide(values: Array, splits: int) -> Array:
    """Values on ``octahedron(splits)``, interpolated smoothly onto the next finer mesh."""
    return np.concatenate([values, butterfly(splits) @ values])


def _edge_table(start: Array, end: Array, values: Array, size: int) -> sparse.csr_array:
    return sparse.csr_array((values, (start, end)), shape=(size, size))
