"""Moving a subdivided octahedron onto the boundary of a mask."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from shapeseg.geometry.alignment import fit_affine
from shapeseg.geometry.mesh import Topology, dot
from shapeseg.geometry.raster import boundary_samples
from shapeseg.geometry.subdivision import octahedron, sphere_points, subdivide
from shapeseg.geometry.wavelets import COARSEST
from shapeseg.imaging.image import Array, Image, transform_points

MESH = octahedron(COARSEST)
_GOLDEN = (5**0.5 - 1) / 2
# Smoothing steps applied to each move: from whole lobes down to single landmarks.
_COARSE_REACH = (96, 96, 64, 64, 48, 32, 32, 24, 16, 16, 12, 8, 8, 6)
_FINE_REACH = (4, 4, 3, 2, 2, 1, 1, 1, 0, 0, 0, 0)


@dataclass(frozen=True, eq=False)
class Outline:
    """Evenly spread points (n, 3) of a mask's boundary, with their outward normals."""

    points: Array
    normals: Array

    @classmethod
    def of(cls, mask: Image, limit: int = 6000) -> "Outline":
        points, normals, areas = boundary_samples(mask)
        share = np.minimum(areas / areas.sum() * limit, 1)
        return cls(points, normals).subset(_spread(len(points)) < share)

    def subset(self, chosen: Array) -> "Outline":
        return Outline(self.points[chosen], self.normals[chosen])

    def thinned(self, limit: int) -> "Outline":
        return self.subset(_spread(len(self.points)) < limit / len(self.points))

    @cached_property
    def radius_mm(self) -> float:
        return float(np.sqrt(self.points.var(axis=0).sum()))

    def keys(self, points: Array, normals: Array) -> Array:
        """Matching on normals too keeps the two sides of a thin sheet apart."""
        return np.hstack([points, normals * 0.07 * self.radius_mm])

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.keys(self.points, self.normals))


def settle(template: Array, outline: Outline) -> Array:
    """Deform a template that lies near the outline onto it, keeping its landmarks' meaning."""
    sparse = outline.thinned(1000)
    points = template
    for _ in range(6):
        moves, weights = _attraction(MESH, points, sparse)
        points = transform_points(fit_affine(points, points + moves, weights), points)
    rest = points
    for reach in _COARSE_REACH + _FINE_REACH:
        strain = points - rest
        relief = MESH.diffuse(strain, 2) - strain
        points = MESH.unfolded(points + MESH.tangential(points, relief))
        points = pulled(MESH, points, sparse if reach in _COARSE_REACH else outline, reach)
    return MESH.unfolded(points)


def wrap(outline: Outline) -> Array:
    """A mesh of even triangles on a smooth outline, grown coarse to fine from an ellipsoid."""
    variances, axes = np.linalg.eigh(np.cov(outline.points.T))
    axes *= np.sign(np.linalg.det(axes))
    points = outline.points.mean(axis=0) + sphere_points(2) * np.sqrt(3 * variances) @ axes.T
    for splits in range(2, COARSEST + 1):
        mesh = octahedron(splits)
        target = outline.thinned(2 * len(mesh))
        for reach in (8, 4, 2, 1):
            for _ in range(8):
                points = pulled(mesh, _evened(mesh, points), target, reach)
        points = subdivide(points, splits) if splits < COARSEST else points
    return MESH.unfolded(points)


def _attraction(mesh: Topology, points: Array, outline: Outline) -> tuple[Array, Array]:
    """Each landmark's move and its weight: it seeks the outline, and the outline seeks it."""
    keys = outline.keys(points, mesh.normals(points))
    nearest = outline.tree.query(keys, eps=0.3)[1]
    normals = outline.normals[nearest]
    moves = normals * dot(outline.points[nearest] - points, normals)[:, None]
    sought = KDTree(keys, balanced_tree=False).query(outline.tree.data, eps=0.3)[1]
    share = len(points) / len(outline.points)
    np.add.at(moves, sought, share * (outline.points - points[sought]))
    weights = 1 + share * np.bincount(sought, minlength=len(points))
    return moves / weights[:, None], weights


def pulled(mesh: Topology, points: Array, outline: Outline, reach: int) -> Array:
    """One move toward the outline, smoothed ``reach`` times over the mesh."""
    moves, weights = _attraction(mesh, points, outline)
    spread = mesh.diffuse(np.column_stack([moves * weights[:, None], weights]), reach)
    return np.asarray(points + spread[:, :-1] / spread[:, -1:])


def _evened(mesh: Topology, points: Array) -> Array:
    """Slide landmarks toward large triangles."""
    for _ in range(6):
        weights = np.linalg.norm(mesh.cell_vectors(points), axis=1, keepdims=True) ** 2
        centres = mesh.incidence @ (weights * points[mesh.cells].mean(axis=1))
        moves = centres / (mesh.incidence @ weights) - points
        points = points + 0.5 * mesh.tangential(points, moves)
    return mesh.unfolded(points)


def _spread(count: int) -> Array:
    """Numbers in [0, 1) that sample any stretch evenly and repeat no lattice pattern."""
    return np.arange(count) * _GOLDEN % 1
