"""Results as ordinary segmentation nodes."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
import slicer
import slicer.util

from shapeseg import ShapeSegError
from shapeseg.imaging.image import Array
from shapeseg_slicer.records import Report
from shapeseg_slicer.volumes import ijk_to_ras, volume_problem
from shapeseg_slicer.vtk_arrays import image_data

_REPORT_ATTRIBUTE = "ShapeSeg.Report"


def add_segmentation(volume: Any, labels: Array, report: Report) -> Any:
    """Add a new node with a segment for each structure in ``labels``, which match the voxels."""
    if volume_problem(volume) or slicer.util.arrayFromVolume(volume).shape != labels.shape:
        raise ShapeSegError("The input volume changed while it was segmented. Apply again.")
    name = slicer.mrmlScene.GenerateUniqueName(f"{volume.GetName()} segmentation")
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", name)
    node.CreateDefaultDisplayNodes()
    node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    node.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    node.SetAttribute(_REPORT_ATTRIBUTE, json.dumps(asdict(report)))

    layer = slicer.vtkOrientedImageData()
    layer.ShallowCopy(image_data(labels.astype(np.min_scalar_type(labels.max()), copy=False)))
    layer.SetImageToWorldMatrix(ijk_to_ras(volume))
    representation = slicer.vtkSegmentationConverter.GetBinaryLabelmapRepresentationName()
    for structure in report.structures:
        if structure.volume_ml > 0:
            segment = slicer.vtkSegment()
            segment.SetName(structure.name)
            segment.SetColor(structure.color)
            segment.SetLabelValue(structure.value)
            segment.AddRepresentation(representation, layer)
            node.GetSegmentation().AddSegment(segment, segment_id(structure.value))
    return node


def segment_id(label_value: int) -> str:
    """The ID of the segment that holds the structure with this label value."""
    return f"Segment_{label_value}"


def report_of(segmentation: Any) -> Report | None:
    """The report that a node was made with, or None if it has none that can be read."""
    if segmentation is None:
        return None
    try:
        return Report.from_dict(json.loads(segmentation.GetAttribute(_REPORT_ATTRIBUTE)))
    except (KeyError, TypeError, ValueError):
        return None
