"""The trunk on a CT slice, without the table or the arms."""

import numpy as np
from scipy import ndimage

from shapeseg.geometry.raster import fill_holes, largest_piece
from shapeseg.imaging.image import Array, Image
from shapeseg.imaging.resample import resample

_SURROUNDINGS_HU = np.float32(-120)
_SKIN_HU = -400
_PIXEL_MM = 2.5
_TABLE_HALF_THICKNESS_MM = 7.0
_ARM_NECKS_MM = range(10, 47, 2)
_LIMB_BEYOND_NECK_MM = 2.0


def body_mask(image: Image) -> Array:
    """What hangs on the thickest part by no thin neck; empty if nothing is thick."""
    tissue = image.array > _SKIN_HU
    grid = image.grid.coarser(_PIXEL_MM / image.grid.spacing_mm)
    solid = fill_holes(resample(image.with_array(tissue), grid).array > 0.5)
    depth = ndimage.distance_transform_edt(np.pad(solid, 1), _PIXEL_MM)[1:-1, 1:-1]
    core = largest_piece(depth > _TABLE_HALF_THICKNESS_MM)
    if not core.any():
        return np.zeros_like(tissue)
    body = solid & (_distance_to(core) <= _TABLE_HALF_THICKNESS_MM + 2 * _PIXEL_MM)
    for neck_mm in _ARM_NECKS_MM:
        thick = body & (depth > neck_mm)
        trunk = largest_piece(thick)
        limbs = thick & ~trunk
        if (limbs & (depth > neck_mm + _LIMB_BEYOND_NECK_MM)).any():
            body &= _distance_to(trunk) < _distance_to(limbs)
    return fill_holes(tissue & (resample(Image(body, grid), image.grid).array > 0.1))


def without_surroundings(image: Image, body: Array) -> Image:
    """They are made to look like fat, so that registration cannot take the skin for the wall."""
    return image.with_array(np.where(body, image.array, _SURROUNDINGS_HU).astype(np.float32))


def _distance_to(mask: Array) -> Array:
    return np.asarray(ndimage.distance_transform_edt(~mask, _PIXEL_MM))
