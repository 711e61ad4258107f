import numpy as np
import pytest
from builders import box_grid, ellipsoid

from shapeseg.atlas.bank import GREY_LEVELS_PER_UNIT, AtlasBank
from shapeseg.atlas.fusion import FusionSettings, fuse
from shapeseg.atlas.intensity import IntensityScale
from shapeseg.atlas.template import Alignment
from shapeseg.geometry.metrics import dice
from shapeseg.imaging.image import Image


def ball(grid, radius_mm, rng):
    mask = ellipsoid(grid, radius_mm)
    return (0.3 + 0.4 * mask + rng.normal(0, 0.02, grid.shape)).astype(np.float32), mask


@pytest.mark.parametrize("ndim", [2, 3])
def test_one_good_atlas_outvotes_copies_of_a_bad_one(ndim, rng):
    grid = box_grid([16] * ndim)
    target, truth = ball(grid, 11, rng)
    images, masks = zip(*[ball(grid, 7, rng)] * 4, ball(grid, 11, rng), strict=True)
    bank = AtlasBank(np.uint8(np.array(images) * GREY_LEVELS_PER_UNIT), np.uint8(masks))
    ones = np.ones(grid.shape, bool)
    alignment = Alignment(
        Image(target, grid), ones, ones, None, None, np.indices(grid.shape, "f"), 1
    )
    fused = fuse(alignment, bank, 2, FusionSettings())
    np.testing.assert_allclose(fused.sum(axis=0), 1, atol=1e-5)
    assert dice(fused[1] > 0.5, truth) > 0.97
    assert bank.nearest(alignment, 1).tolist() == [4]


def test_a_bias_field_and_gain_are_removed(rng):
    grid = box_grid((20, 20, 20))
    template, _ = ball(grid, 12, rng)
    scan = 1.7 * template * np.exp(0.015 * grid.coordinates()[1])
    assert (
        np.abs(IntensityScale().match(scan, template, np.ones(grid.shape)) - template).mean() < 0.01
    )


def test_ct_beyond_the_atlases_range_reads_as_if_clipped(rng):
    near = rng.uniform(-125, 275, 1000)
    scale, grid = IntensityScale.learn([np.r_[near, [-1000] * 200]], [near]), box_grid((1, 0))
    np.testing.assert_allclose(
        scale.apply(Image(np.array([[-900], [275], [3000]]), grid)).array.ravel(),
        (0, 1, 1),
        atol=1e-6,
    )
