import numpy as np
import pytest
from builders import box_grid, ellipsoid

from shapeseg.fitting.guide import LevelSetGuide
from shapeseg.fitting.labelling import Claim, draw_labels
from shapeseg.fitting.level_set import LevelSetSettings, evolve
from shapeseg.geometry.contours import polygons
from shapeseg.geometry.mesh import Surface
from shapeseg.geometry.metrics import dice
from shapeseg.geometry.raster import signed_distance
from shapeseg.geometry.subdivision import octahedron, sphere_points
from shapeseg.imaging.filters import smooth
from shapeseg.imaging.image import Image

ANGLES = np.linspace(0, 2 * np.pi, 60, endpoint=False)
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
PLANE = box_grid((50, 50))


def led(radius_mm, level=0, centre=(0, 0), **settings):
    belief = Image(smooth(ellipsoid(PLANE, 20, centre), 1.0), PLANE)
    guide = LevelSetGuide([belief], polygons(60), LevelSetSettings(**settings))
    places, found = guide(CIRCLE * radius_mm, CIRCLE, level)
    return np.linalg.norm(places - centre, axis=1).mean() if found.all() else None


@pytest.mark.parametrize("ndim", [2, 3])
@pytest.mark.parametrize("start_mm", [7, 13])
def test_a_contour_grows_and_shrinks_toward_the_map(ndim, start_mm):
    grid = box_grid([18] * ndim)
    wanted, phi = ellipsoid(grid, 10), signed_distance(ellipsoid(grid, start_mm), grid.spacing_mm)
    phi = evolve(
        phi, smooth(wanted, 0.7), np.ones(grid.shape, bool), LevelSetSettings(smoothness=0.01)
    )
    assert dice(phi < 0, wanted) > 0.95


def test_nothing_evolves_outside_the_mask():
    phi, mask = signed_distance(ellipsoid(PLANE, 10), PLANE.spacing_mm), PLANE.coordinates()[0] > 0
    after = evolve(phi, np.float32(ellipsoid(PLANE, 14)), mask, LevelSetSettings())
    assert (after[~mask] == phi[~mask]).all()
    assert (after[mask] < 0).sum() > (phi[mask] < 0).sum()


def test_a_coarser_level_reaches_further():
    assert led(27) is None
    assert led(27, level=1) == pytest.approx(20, abs=1)


def test_normalisation_makes_up_for_a_shift_and_a_wrong_size():
    assert led(13, centre=(5, 3)) is None
    assert led(13, centre=(5, 3), normalise=True, rate=3000) == pytest.approx(20, abs=1)


def test_a_level_above_zero_lies_outside():
    assert led(18, level_mm=3) == pytest.approx(23, abs=0.7)


def test_overlapping_surfaces_share_their_voxels_by_probability():
    grid = box_grid((20, 12, 12))
    x = grid.coordinates()[0]
    claims = [
        Claim(
            value,
            Image(0.5 + side * (x - 2.5) / 50, grid),
            Surface(sphere_points(3) * 10 + (5 * side, 0, 0), octahedron(3).cells),
        )
        for value, side in ((300, -1), (4, 1))
    ]
    labels, x = draw_labels(claims, grid).array[:, 12, 12], x[:, 12, 12]
    assert x[labels == 300].max() == 2
    assert x[labels == 4].min() == 3
