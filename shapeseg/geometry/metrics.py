"""Agreement between two segmentations of one scan."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from shapeseg.geometry.raster import tight_mask
from shapeseg.imaging.image import Array, Image


@dataclass(frozen=True)
class Agreement:
    """Distances are between border voxels, pooled over both directions."""

    dice: float
    mean_distance_mm: float
    hausdorff95_mm: float
    hausdorff_mm: float


def dice(first: Array, second: Array) -> float:
    """The overlap of two masks; 1 if both are empty."""
    total = np.count_nonzero(first) + np.count_nonzero(second)
    return float(2 * np.count_nonzero(first & second) / total) if total else 1.0


def agreement(labels: Image, reference: Image, value: int) -> Agreement:
    """Compare one structure. Distances are NaN if either label map lacks it."""
    overlap = dice(labels.array == value, reference.array == value)
    ours, theirs = tight_mask(labels, value), tight_mask(reference, value)
    if ours is None or theirs is None:
        return Agreement(overlap, np.nan, np.nan, np.nan)
    first, second = _border_lps(ours), _border_lps(theirs)
    distances = np.r_[KDTree(first).query(second)[0], KDTree(second).query(first)[0]]
    return Agreement(
        overlap, float(distances.mean()), *np.percentile(distances, [95, 100]).tolist()
    )


def _border_lps(mask: Image) -> Array:
    return mask.grid.to_lps(np.argwhere(mask.array & ~ndimage.binary_erosion(mask.array)))
