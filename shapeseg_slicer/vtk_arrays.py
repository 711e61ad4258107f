"""From numpy to VTK, whose x axis is an array's third."""

from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData

from shapeseg.imaging.image import Array


def image_data(array: Array) -> Any:
    """A `vtkImageData` with a copy of an array of shape (k, j, i) or (k, j, i, components)."""
    image = vtkImageData()
    image.SetDimensions(array.shape[2::-1])
    rows = np.ascontiguousarray(array).reshape(image.GetNumberOfPoints(), -1)
    image.GetPointData().SetScalars(numpy_to_vtk(rows, deep=True))
    return image
