import numpy as np
import pytest
from builders import box_grid

from shapeseg.imaging.filters import smooth
from shapeseg.imaging.image import Image, affine_matrix, transform_points
from shapeseg.imaging.resample import interpolate, resample, sample
from shapeseg.registration.affine import locate
from shapeseg.registration.deformable import RegistrationSettings, invert, register


def texture(grid, rng, sigma):
    array = smooth(rng.normal(size=grid.shape), sigma)
    return Image(0.5 + 0.15 * array / array.std(), grid)


@pytest.mark.parametrize("ndim", [2, 3])
def test_a_template_is_found_at_any_origin_and_a_25_degree_tilt(ndim, rng):
    scan, linear = texture(box_grid([40] * ndim), rng, 2.5), np.eye(ndim)
    cosine, sine = np.cos(np.radians(25)), np.sin(np.radians(25))
    linear[:2, :2] = [[cosine, -sine], [sine, cosine]]
    pose, grid = affine_matrix(1.05 * linear, [7] * ndim), box_grid([22] * ndim, 1.5)
    template = Image(resample(scan, grid.moved(pose)).array, grid)
    far = affine_matrix(np.eye(ndim), [500] * ndim)
    biased = scan.array * np.exp(0.005 * scan.grid.coordinates()[0])
    found = locate(template, np.ones(grid.shape), scan.with_array(biased).moved(far))
    corners = [transform_points(m, grid.corners_lps) for m in (found.template_to_scan, far @ pose)]
    assert np.abs(np.subtract(*corners)).max() < 1
    assert found.match > 0.9


@pytest.mark.parametrize("ndim", [2, 3])
def test_a_smooth_deformation_is_recovered_and_inverted(ndim, rng):
    grid = box_grid([32] * ndim)
    moving, places = texture(grid, rng, 2.5), grid.coordinates()
    wanted = 4 * np.sin(np.roll(places, 1, axis=0) / 16)
    fixed = moving.with_array(interpolate(moving.array, places + 32 + wanted))
    field = register(fixed, moving.array, np.ones(grid.shape), RegistrationSettings())
    inner = (slice(None), *[slice(10, -10)] * ndim)
    assert np.abs(resample(field, grid).array - wanted)[inner].mean() < 0.3
    points = rng.uniform(-20, 20, (50, ndim))
    origins = invert(field, points)
    np.testing.assert_allclose(origins + sample(field, origins).T, points, atol=0.05)
