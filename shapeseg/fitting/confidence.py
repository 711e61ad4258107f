"""How far each point of a surface can be trusted."""

import numpy as np

from shapeseg.geometry.mesh import Surface
from shapeseg.imaging.image import Array, Image
from shapeseg.imaging.resample import along_normals

_STEPS_VOXELS = np.array([-2.0, -1.0, -0.5, 0.5, 1.0, 2.0])


def point_confidence(surface: Surface, belief: Image) -> Array:
    """From 0 to 1: how surely the classifier says inside just within, and outside just beyond."""
    topology, points = surface.topology, surface.points_lps
    steps_mm = _STEPS_VOXELS * belief.grid.spacing_mm.mean()
    line = along_normals(belief, points, topology.normals(points), steps_mm)
    contrast = line[:, :3].max(axis=1) - line[:, 3:].min(axis=1)
    return topology.diffuse(contrast.clip(0, 1), 4)
