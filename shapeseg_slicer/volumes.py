"""Volume nodes to library images and back. This is the one place where RAS meets LPS."""

from typing import Any

import numpy as np
import slicer
import slicer.util
import vtk
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from shapeseg.imaging.image import Array, Grid, Image, transform_points
from shapeseg_slicer.scans import Scan, lattice_indices

# Each is its own inverse.
_RAS_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
_KJI_IJK = np.eye(4)[[2, 1, 0, 3]]


def volume_problem(volume: Any) -> str | None:
    """Say why a node cannot be segmented, or None if it can."""
    if volume is None:
        return "Choose an input volume."
    voxels = volume.GetImageData()
    if voxels is None or voxels.GetPointData().GetScalars() is None:
        return "The input volume is empty. Choose another."
    if voxels.GetNumberOfScalarComponents() != 1:
        return "The input volume has several channels. Convert it with Vector to Scalar Volume."
    return None


def ijk_to_ras(volume: Any) -> Any:
    """The volume's own `vtkMatrix4x4`, without its parent transforms."""
    matrix = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    return matrix


def scan_from_volume(volume: Any) -> Scan:
    """The volume's voxels, not copied, placed where its parent transforms put them."""
    array = slicer.util.arrayFromVolume(volume)
    index_to_ras = slicer.util.arrayFromVTKMatrix(ijk_to_ras(volume)) @ _KJI_IJK
    parent, warp_lps = volume.GetParentTransformNode(), None
    if parent is not None and parent.IsTransformToWorldLinear():
        to_world = vtk.vtkMatrix4x4()
        parent.GetMatrixTransformToWorld(to_world)
        index_to_ras = slicer.util.arrayFromVTKMatrix(to_world) @ index_to_ras
    elif parent is not None:
        lattice_ras = transform_points(index_to_ras, lattice_indices(array.shape))
        warp_lps = transform_points(_RAS_LPS, _to_world(parent, lattice_ras))
    return Scan(Image(array, Grid(array.shape, _RAS_LPS @ index_to_ras)), warp_lps)


def add_volume(image: Image, name: str) -> Any:
    """Add a library image to the scene, and return its node."""
    matrix = _RAS_LPS @ image.grid.index_to_lps @ _KJI_IJK
    return slicer.util.addVolumeFromArray(image.array, matrix, name)


def _to_world(transform_node: Any, points_ras: Array) -> Array:
    transform = vtk.vtkGeneralTransform()
    transform_node.GetTransformToWorld(transform)
    before, after = vtk.vtkPoints(), vtk.vtkPoints()
    before.SetData(numpy_to_vtk(points_ras.reshape(-1, 3), deep=True))
    transform.TransformPoints(before, after)
    return np.array(vtk_to_numpy(after.GetData()), float).reshape(points_ras.shape)
