"""Small inputs that several test files share."""

import numpy as np
from scipy.spatial.transform import Rotation

from shapeseg.geometry.metrics import dice
from shapeseg.imaging.image import Grid, Image, affine_matrix


def box_grid(half_mm, spacing_mm=1.0):
    return Grid.covering(np.array([np.negative(half_mm), half_mm], float), spacing_mm)


def ellipsoid(grid, radii_mm, centre_mm=0.0):
    points = np.moveaxis(grid.coordinates(), 0, -1)
    return np.linalg.norm((points - centre_mm) / radii_mm, axis=-1) < 1


def rigid(degrees, shift_mm=(0, 0, 0)):
    return affine_matrix(Rotation.from_rotvec(degrees, degrees=True).as_matrix(), shift_mm)


def reordered(image, order, flipped):
    """The same picture, with its array's axes in another order and one of them reversed."""
    array, matrix = image.array.transpose(order), image.grid.index_to_lps[:, [*order, 3]].copy()
    matrix[:, 3] += matrix[:, flipped] * (array.shape[flipped] - 1)
    matrix[:, flipped] *= -1
    return Image(np.flip(array, flipped), Grid(array.shape, matrix))


def mean_dice(labels, truth, values):
    return np.mean([dice(labels.array == value, truth.array == value) for value in values])
