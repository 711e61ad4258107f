"""The boundary search on the corrector's probabilities, which AASM's authors propose."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapeseg.fitting.evidence import nearest_exit
from shapeseg.geometry.mesh import Topology
from shapeseg.imaging.image import Array, Image

_REACH_VOXELS = 1.5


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
