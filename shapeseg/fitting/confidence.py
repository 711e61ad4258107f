"""How far a surface can be trusted, from the error that the classifier itself expects of it."""

import numpy as np
from scipy.spatial import KDTree

from shapeseg.geometry.mesh import Surface
from shapeseg.geometry.raster import rasterise
from shapeseg.imaging.filters import dilate
from shapeseg.imaging.image import Array, Image
from shapeseg.imaging.resample import along_normals

_STEP_VOXELS = 0.5
_STEPS = np.arange(-4, 5)
_SHARP_EDGE_VOXELS = 0.2  # what interpolation alone gives
_FALL_PER_VOXEL = 1.5
_NEAR_VOXELS = 2
_STRAY_WEIGHT = 0.2


def confidence(surface: Surface, belief: Image) -> tuple[float, Array]:
    """From 0 to 1, of the whole surface and of each point.

    A point's expected error is the probability on the wrong side of it, summed along its normal.
    The whole also answers for likely voxels that lie far from it, by their distance.
    """
    topology, points, grid = surface.topology, surface.points_lps, belief.grid
    voxel_mm = grid.spacing_mm.mean()
    line = along_normals(belief, points, topology.normals(points), _STEPS * _STEP_VOXELS * voxel_mm)
    errors = topology.diffuse(
        np.abs(line - (1 - np.sign(_STEPS)) / 2).sum(axis=1) * _STEP_VOXELS, 2
    )
    strays = np.argwhere((belief.array > 0.05) & ~dilate(rasterise(surface, grid), _NEAR_VOXELS))
    distances = KDTree(points).query(grid.to_lps(strays))[0] / voxel_mm
    area = topology.areas(points).sum() / voxel_mm ** (grid.ndim - 1)
    missed = distances @ belief.array[tuple(strays.T)] / (area + 1)
    return float(_as_confidence(errors.mean() + _STRAY_WEIGHT * np.log1p(missed))), _as_confidence(
        errors
    )


def _as_confidence(error_voxels: Array) -> Array:
    return np.exp(-_FALL_PER_VOXEL * np.maximum(error_voxels - _SHARP_EDGE_VOXELS, 0))
