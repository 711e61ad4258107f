"""Putting scans on one intensity scale, from about 0 to 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from shapeseg.imaging.image import Array, Image

_AIR_HU = -800
_FAT_HU = -30
_SAMPLES = 100_000


@dataclass(frozen=True)
class IntensityScale:
    """CT has units, so it is read through one learned window. Other scans have none."""

    window_hu: tuple[float, float] | None = None

    @classmethod
    def learn(cls, scans: Sequence[Array], near_structures: Sequence[Array]) -> "IntensityScale":
        """From samples of each whole scan, and of its voxels in and around the structures."""
        if np.median([np.percentile(values, 1) for values in scans]) > _AIR_HU:
            return cls()
        values = np.concatenate(near_structures)
        least, low, middle, high, most = np.percentile(values, [0.1, 10, 50, 90, 99.9]).tolist()
        reach = max(high - low, 100.0)
        return cls((max(middle - reach, least), min(middle + reach, most)))

    def doubt(self, image: Image) -> str | None:
        """What is wrong, if the atlases are CT and the scan is not, or the reverse."""
        darkest = np.percentile(thinned(image.array), 1)
        if self.window_hu and darkest > _FAT_HU:
            return "the model is for CT, and the scan's values are not Hounsfield units"
        if not self.window_hu and darkest < _AIR_HU:
            return "the scan is a CT, and the model is not for CT"
        return None

    def apply(self, image: Image) -> Image:
        if self.window_hu:
            low, high = self.window_hu
        else:
            low, high = _range_of(image.array)
        array = np.subtract(image.array, low, dtype=np.float32)
        array *= 1 / (high - low)
        return image.with_array(array.clip(0, 1 if self.window_hu else 2, out=array))

    def match(self, array: Array, template: Array, weights: Array) -> Array:
        """Remove the bias field, gain and offset by which a scan differs from its template."""
        if self.window_hu:
            return array
        thin = (slice(None, None, 3),) * array.ndim
        ours, theirs, trust = (part[thin].ravel() for part in (array, template, weights))
        ramps = np.ogrid[tuple(slice(-1, 1, length * 1j) for length in array.shape)]
        terms = [np.ones([1] * array.ndim), *ramps]
        terms += [a * b for a, b in combinations_with_replacement(ramps, 2)]
        design = np.array([np.broadcast_to(term, array.shape)[thin].ravel() for term in terms])
        ratios, robust = np.log((ours + 0.02) / (theirs + 0.02)), trust * ours * theirs
        weight = robust
        for _ in range(5):
            normal = design * weight @ design.T
            ridge = np.diag([1e-9] + [1e-3 * normal[0, 0] + 1e-9] * (len(terms) - 1))
            bias = np.linalg.solve(normal + ridge, design * weight @ ratios)
            weight = robust / (1 + ((ratios - bias @ design) / 0.1) ** 2)
        field = sum(np.float32(b * term) for b, term in zip(bias, terms, strict=True))
        flat = array * np.exp(-field)
        (mean, spread), (wanted_mean, wanted_spread) = (
            _mean_and_spread(values, trust) for values in (flat[thin].ravel(), theirs)
        )
        return np.asarray((flat - mean) * (wanted_spread / spread) + wanted_mean)


def thinned(array: Array) -> Array:
    """An even sample of the voxels."""
    step = max(int((array.size / _SAMPLES) ** (1 / array.ndim)), 1)
    return array[(slice(None, None, step),) * array.ndim].ravel()


def _range_of(array: Array) -> tuple[float, float]:
    values = thinned(array).astype(np.float32)
    low = min(float(np.percentile(values, 0.5)), 0.0)
    bright = values[values > values.mean()]
    high = float(np.percentile(bright, 95)) if len(bright) else low
    return low, high if high > low else low + 1


def _mean_and_spread(values: Array, weights: Array) -> tuple[float, float]:
    mean = float(np.average(values, weights=weights + 1e-9))
    return mean, float(np.average(np.abs(values - mean), weights=weights + 1e-9)) + 1e-6


def finite(image: Image) -> Image:
    """Masked scans mark their outside as NaN; it becomes the darkest value."""
    if image.array.dtype.kind != "f" or (valid := np.isfinite(image.array)).all():
        return image
    darkest = image.array[valid].min() if valid.any() else 0
    return image.with_array(np.where(valid, image.array, darkest))
