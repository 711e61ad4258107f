"""A labelled CT slice as a patient of another build might give it."""

from dataclasses import replace

import numpy as np

from shapeseg.imaging.filters import smooth
from shapeseg.imaging.image import Grid, Image
from shapeseg.imaging.resample import interpolate, nearest_voxels, resample
from shapeseg.presets.slices.atlases import AtlasSlice

_BULGE_MM = 7.0
_BULGE_SPACING_MM = 70.0


def vary(item: AtlasSlice, rng: np.random.Generator) -> AtlasSlice:
    """Mirrored or not, stretched, turned and bulged, with more or less contrast agent."""
    grid = item.image.grid
    knots = Grid.covering(grid.corners_lps, _BULGE_SPACING_MM)
    bulges = resample(Image(rng.normal(0, _BULGE_MM, (2, *knots.shape)), knots), grid).array
    linear = np.diag([rng.choice([-1, 1]), 1]) * rng.uniform(0.9, 1.1) + rng.normal(0, 0.05, (2, 2))
    middle = (np.array(grid.shape)[:, None, None] - 1) / 2
    indices = np.tensordot(linear, np.indices(grid.shape) - middle, 1) + middle
    indices += smooth(bulges, 15 / grid.spacing_mm, 2) / grid.spacing_mm[:, None, None]
    organs = smooth(item.classes.array == 2, 1.0) * item.image.array.clip(0, 200)
    lean = (item.image.array + 100).clip(0, 150) / 150
    values = item.image.array + organs * rng.uniform(-0.5, 0.3) + lean * rng.uniform(-20, 15)
    classes = item.classes.array.ravel()[nearest_voxels(grid.shape, indices)]
    return replace(
        item, image=Image(interpolate(values, indices), grid), classes=Image(classes, grid)
    )
