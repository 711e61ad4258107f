"""The last fit: the detail that a shape model lacks, taken from the probability map."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from shapeseg.fitting.evidence import nearest_exit
from shapeseg.geometry.mesh import Surface, Topology
from shapeseg.geometry.raster import tidied, tight_mask
from shapeseg.imaging.image import Array, Image
from shapeseg.shape.settling import Outline, pulled

_TETHER_VOXELS = 1.5
_TETHER_PER_MISFIT = 10.0
_PULL_SMOOTHING = (32, 16, 8, 4, 4, 2, 1)
_SNAP_SMOOTHING = (3, 1, 0)
_SNAP_VOXELS = 1.5


def fit_finely(
    points: Array,
    topology: Topology,
    belief: Image,
    subdivide: Callable[[Array], tuple[Array, Topology]] | None = None,
) -> Surface:
    """Move a fitted shape onto the boundary of the belief, on a tether.

    The tether is a multiple of the median distance between the shape and that
    boundary. So a leak or a hole is cut short, while an organ of unusual shape is still followed.
    """
    voxel_mm = float(belief.grid.spacing_mm.mean())
    if mask := tight_mask(belief.with_array(belief.array > 0.5)):
        outline = Outline.of(mask.with_array(tidied(mask.array)), 2 * len(points))
        misfits = (
            KDTree(points).query(outline.points)[0] - np.median(topology.edge_lengths(points)) / 2
        )
        tether_mm = max(_TETHER_VOXELS * voxel_mm, _TETHER_PER_MISFIT * float(np.median(misfits)))
        outline, anchors = outline.subset(misfits <= tether_mm), points
        for smoothing in _PULL_SMOOTHING:
            points = points + topology.tangential(points, topology.diffuse(points) - points)
            offsets = pulled(topology, points, outline, smoothing) - anchors
            lengths = np.linalg.norm(offsets, axis=1, keepdims=True)
            points = anchors + offsets * tether_mm / np.maximum(lengths, tether_mm)
    points = topology.unfolded(points)
    if subdivide:
        points, topology = subdivide(points)
    for smoothing in _SNAP_SMOOTHING:
        normals = topology.normals(points)
        ways, found = nearest_exit(belief, points, normals, _SNAP_VOXELS * voxel_mm)
        pulls = topology.diffuse(np.column_stack([normals * ways[:, None], found]), smoothing)
        points = points + pulls[:, :-1] / (pulls[:, -1:] + 0.02)
    return Surface(topology.unfolded(points), topology.cells)
