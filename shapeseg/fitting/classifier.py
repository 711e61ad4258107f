"""The classifier-based boundary search, and the last fine fit, both on the corrected probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapeseg.fitting.evidence import nearest_exit
from shapeseg.geometry.mesh import Topology, dot
from shapeseg.imaging.image import Array, Image

_REACH_VOXELS = 1.5
_FINE_SMOOTHING = (12, 6, 3, 1, 0)


@dataclass(frozen=True, eq=False)
class ClassifierSearch:
    """Moves each landmark to where the classifier changes its mind."""

    beliefs: Sequence[Image]
    topology: Topology

    def __call__(self, points: Array, normals: Array, level: int) -> tuple[Array, Array]:
        step_mm = self.beliefs[0].grid.spacing_mm.mean() * 2**level
        exits = [
            nearest_exit(belief, points[span], normals[span], _REACH_VOXELS * step_mm)
            for belief, span in zip(self.beliefs, self.topology.spans, strict=True)
        ]
        moves, found = map(np.concatenate, zip(*exits, strict=True))
        return moves, np.where(found, 4, 0.4) / step_mm**2


def fit_finely(points: Array, topology: Topology, belief: Image, tether_mm: float) -> Array:
    """Add the detail that a shape model lacks, moving no point further than the tether."""
    anchors = points
    for smoothing in _FINE_SMOOTHING:
        normals = topology.normals(points)
        relaxation = topology.diffuse(points) - points
        points = points + relaxation - normals * dot(relaxation, normals)[:, None]
        ways, found = nearest_exit(belief, points, normals, tether_mm)
        pulls = topology.diffuse(np.column_stack([normals * ways[:, None], found]), smoothing)
        offsets = points + pulls[:, :-1] / (pulls[:, -1:] + 0.02) - anchors
        lengths = np.linalg.norm(offsets, axis=1, keepdims=True)
        points = anchors + offsets * tether_mm / np.maximum(lengths, tether_mm)
    return topology.unfolded(points)
