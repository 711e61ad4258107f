"""The host's views draw what the scene holds, where it lies."""

import numpy as np
import pytest
import slicer
import vtk
from SlicerHost.views import SliceView, ThreeDView


@pytest.fixture
def volume():
    """Return a dark 40 mm cube whose right half is bright."""
    array = np.zeros((40, 40, 40), np.int16)
    array[:, :, 20:] = 100
    return slicer.util.addVolumeFromArray(array, np.eye(4))


@pytest.fixture
def red_ball(scene):
    sphere = vtk.vtkSphereSource()
    sphere.SetCenter(10, 10, 20)
    sphere.SetRadius(6)
    sphere.Update()
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    node.CreateDefaultDisplayNodes()
    node.AddSegmentFromClosedSurfaceRepresentation(sphere.GetOutput(), "ball", [1, 0, 0])


@pytest.mark.usefixtures("red_ball")
@pytest.mark.parametrize("orientation", ["Axial", "Coronal", "Sagittal"])
def test_a_slice_view_draws_the_volume_and_its_overlay(volume, orientation):
    with SliceView(volume, orientation) as view:
        assert view.colour_at((30, 30, 20)).min() > 200
        assert view.colour_at((10, 30, 20)).max() < 50
        red, green, _ = view.colour_at((10, 10, 20)).astype(int)
        assert red > green + 50


@pytest.mark.usefixtures("red_ball")
def test_a_3d_view_draws_a_segment():
    with ThreeDView() as view:
        red, green, _ = view.picture()[150, 150].astype(int)
    assert red > green + 100


def test_classes_that_the_desktop_lacks_are_hidden():
    assert not hasattr(slicer, "vtkITKImageWriter")
