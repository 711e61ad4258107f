"""Writing surfaces as VTK files that 3D Slicer opens in the right place."""

import re
from pathlib import Path

import numpy as np

from shapeseg.geometry.isosurface import isosurface
from shapeseg.geometry.raster import tight_mask
from shapeseg.io.files import PathLike, replacing
from shapeseg.presets.results import Outcome


def write_surfaces(outcome: Outcome, folder: PathLike) -> list[Path]:
    """One ``VALUE_NAME.vtk`` a structure, in LPS, with each point's confidence where known.

    An earlier file of a structure that now has no surface is removed.
    """
    # VTK takes a while to load, and most segmentations do without it.
    from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray
    from vtkmodules.vtkCommonCore import vtkPoints
    from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
    from vtkmodules.vtkIOLegacy import vtkPolyDataWriter

    written = []
    for result in outcome.structures:
        name = re.sub(r"\W+", "_", result.structure.name)[:60]
        path = Path(folder) / f"{result.structure.value}_{name}.vtk"
        mask = tight_mask(outcome.labels, result.structure.value)
        if mask is None:
            path.unlink(missing_ok=True)
            continue
        surface = result.surface or isosurface(mask)
        mesh, points, cells = vtkPolyData(), vtkPoints(), vtkCellArray()
        points.SetData(numpy_to_vtk(surface.points_lps, deep=True))
        cells.SetData(3, numpy_to_vtkIdTypeArray(surface.cells.ravel().astype(np.int64), 1))
        mesh.SetPoints(points)
        mesh.SetPolys(cells)
        if result.point_confidence is not None:
            confidence = numpy_to_vtk(result.point_confidence, deep=True)
            confidence.SetName("confidence")
            mesh.GetPointData().AddArray(confidence)
        writer = vtkPolyDataWriter()
        writer.SetInputData(mesh)
        writer.SetHeader("ShapeSeg surface. SPACE=LPS")
        writer.WriteToOutputStringOn()
        writer.Write()
        with replacing(path) as scratch:
            scratch.write_text(writer.GetOutputStdString(), encoding="ascii")
        written.append(path)
    return written
