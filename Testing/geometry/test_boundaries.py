import numpy as np
import pytest
import SimpleITK as sitk
from builders import box_grid, ellipsoid, rigid

from shapeseg.geometry.contours import between_keys, midline_keys, polygons, trace
from shapeseg.geometry.isosurface import isosurface
from shapeseg.geometry.mesh import Surface
from shapeseg.geometry.metrics import agreement, dice
from shapeseg.geometry.raster import rasterise, tidied
from shapeseg.geometry.subdivision import octahedron, sphere_points
from shapeseg.imaging.image import Image

MIRROR = np.diag([-1.0, 1, 1, 1])


@pytest.mark.parametrize("matrix", [np.eye(4), MIRROR, rigid((20, 30, 0))])
def test_an_ellipsoid_is_rasterised_on_any_grid(matrix):
    grid, radii = box_grid((22, 22, 10), (1, 1.3, 2)).moved(matrix), (18, 11, 14)
    surface = Surface(sphere_points(5) * radii, octahedron(5).cells)
    assert dice(rasterise(surface, grid), ellipsoid(grid, radii)) > 0.995


@pytest.mark.parametrize("matrix", [np.eye(4), MIRROR])
def test_a_mask_survives_the_trip_through_its_surface(matrix):
    grid = box_grid((9, 9, 9)).moved(matrix)
    mask = ellipsoid(grid, (12, 5, 7))
    assert (rasterise(isosurface(Image(mask, grid)), grid) == mask).all()


def test_a_mask_survives_the_trip_through_its_contour():
    grid = box_grid((20, 20))
    mask = ellipsoid(grid, (15, 8), (2, -3))
    points = trace(Image(mask, grid))
    assert (rasterise(Surface(points, polygons(len(points)).cells), grid) == mask).all()


def test_quadrant_landmarks_start_on_the_midlines():
    grid = box_grid((40, 40), 0.5)
    contour = trace(Image(ellipsoid(grid, (30, 15)), grid))
    points = between_keys(contour, midline_keys(contour), 53)
    np.testing.assert_allclose(points[::53], [(30, 0), (0, 15), (-30, 0), (0, -15)], atol=0.8)


def test_a_fold_is_found_and_smoothed_away():
    mesh, points = octahedron(3), sphere_points(3).copy()
    first, second = mesh.edges[400]
    points[first] += 1.6 * (points[second] - points[first])
    assert mesh.flipped_cells(points).any()
    assert not mesh.flipped_cells(mesh.unfolded(points)).any()


def test_tidying_fills_cavities_and_drops_strays():
    grid = box_grid((15, 15, 15))
    solid = ellipsoid(grid, 8)
    assert (tidied(solid & ~ellipsoid(grid, 3) | ellipsoid(grid, 1.5, 13)) == solid).all()


def test_dice_and_hausdorff_agree_with_simpleitk():
    grid = box_grid((15, 15, 15))
    masks = [ellipsoid(grid, *shape).astype(np.uint8) for shape in (((9, 6, 7), 0), (7, 2))]
    overlap, hausdorff = sitk.LabelOverlapMeasuresImageFilter(), sitk.HausdorffDistanceImageFilter()
    for measure in (overlap, hausdorff):
        measure.Execute(*map(sitk.GetImageFromArray, masks))
    ours = agreement(Image(masks[0], grid), Image(masks[1], grid), 1)
    assert ours.dice == pytest.approx(overlap.GetDiceCoefficient())
    assert ours.hausdorff_mm == pytest.approx(hausdorff.GetHausdorffDistance())
