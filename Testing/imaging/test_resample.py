import numpy as np
import pytest
from builders import box_grid, reordered, rigid
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from shapeseg.imaging.filters import dilate, smooth
from shapeseg.imaging.image import Image
from shapeseg.imaging.resample import interpolate, resample, resample_labels
from shapeseg.imaging.stack import Stack

shapes = st.lists(st.integers(1, 7), min_size=2, max_size=3).map(tuple)
orders = st.permutations(range(3)).map(tuple)


@given(shapes)
def test_interpolation_agrees_with_scipy(shape):
    rng = np.random.default_rng(0)
    array, indices = rng.random(shape), rng.uniform(-2, 9, (len(shape), 50))
    expected = ndimage.map_coordinates(array, indices, order=1, mode="nearest")
    np.testing.assert_allclose(interpolate(array, indices), expected, atol=1e-5)


@given(shapes, st.integers(0, 3))
def test_dilation_agrees_with_scipy(shape, reach):
    mask = np.random.default_rng(0).random(shape) > 0.9
    assert (dilate(mask, reach) == ndimage.maximum_filter(mask, 2 * reach + 1)).all()


def test_smoothing_agrees_with_scipy_away_from_the_edges(rng):
    array = rng.random((20, 22, 24))
    difference = smooth(array, 1.0) - ndimage.gaussian_filter(array, 1.0)
    assert np.abs(difference[4:-4, 4:-4, 4:-4]).max() < 1e-4


@pytest.mark.parametrize("degrees", [(0, 0, 0), (0, 90, 0), (10, -20, 5)])
def test_resampling_keeps_a_ramp_in_place(degrees):
    source, target = (
        box_grid((20, 20, 20), (1, 1.5, 2)),
        box_grid((5, 4, 6), 1.7).moved(rigid(degrees)),
    )
    ramp = np.tensordot([1, 2, -3], source.coordinates(), 1)
    expected = np.tensordot([1, 2, -3], target.coordinates(), 1)
    np.testing.assert_allclose(resample(Image(ramp, source), target).array, expected, atol=1e-2)


def test_labels_are_zero_outside_their_own_grid():
    small = box_grid((2, 2, 2))
    assert (
        resample_labels(Image(np.full(small.shape, 7), small), box_grid((5, 5, 5))).array.sum()
        == 7 * small.size
    )


@given(orders, st.integers(0, 2))
def test_a_stack_is_the_same_however_the_file_orders_its_axes(order, flipped):
    grid = box_grid((3, 4, 5), (1, 2, 2.5)).moved(rigid((10, 5, -8)))
    image = Image(np.random.default_rng(0).random(grid.shape), grid)
    other = reordered(image, order, flipped)
    ours, theirs = Stack.of(image), Stack.of(other)
    assert (ours.volume.array == theirs.volume.array).all()
    assert ours.slice(1).grid.coincides_with(theirs.slice(1).grid)
    assert np.diff(theirs.positions_mm) == pytest.approx(2.5)
    assert (theirs.restore(theirs.volume.array).array == other.array).all()
