"""A labelled cord slice as another scanner, or another patient, might show it."""

from dataclasses import replace

import numpy as np

from shapeseg.imaging.filters import smooth
from shapeseg.imaging.image import Array, Image
from shapeseg.presets.slices.atlases import AtlasSlice

_LESION_RADII_MM = (0.7, 2.0)
_LESION_CHANCE = 0.5


def vary(item: AtlasSlice, rng: np.random.Generator) -> AtlasSlice:
    """Other contrasts of gray matter and fluid, lesions, blur and noise."""
    image, classes = item.image, item.classes
    array, white, gray = image.array.astype(np.float32), classes.array == 1, classes.array == 2
    if rng.random() < _LESION_CHANCE:
        array = _with_lesions(image.with_array(array), white, gray, int(rng.integers(1, 4)), rng)
    level, contrast = np.median(array[white]), np.median(array[gray]) - np.median(array[white])
    array = array + smooth(gray, 0.5) * contrast * rng.uniform(-0.4, 0.5)
    outside = smooth(~(white | gray), 0.4)
    array = array + outside * (array - level).clip(0) * rng.uniform(-0.4, 0.6)
    array = smooth(array, rng.uniform(0, 0.45) / image.grid.spacing_mm)
    noise = rng.normal(0, abs(contrast) * rng.uniform(0, 0.35), array.shape)
    return replace(item, image=image.with_array((array + noise).clip(0).astype(np.float32)))


def _with_lesions(
    image: Image, white: Array, gray: Array, count: int, rng: np.random.Generator
) -> Array:
    """Round patches of the white matter made as bright as the gray matter."""
    places, lesions = image.grid.coordinates(), np.zeros_like(white)
    for centre in rng.choice(places[:, white].T, count):
        lesions |= np.linalg.norm(places - centre[:, None, None], axis=0) < rng.uniform(
            *_LESION_RADII_MM
        )
    lift = np.median(image.array[gray]) - np.median(image.array[white])
    return np.asarray(image.array + lift * rng.uniform(0.8, 1.3) * (lesions & white), np.float32)
