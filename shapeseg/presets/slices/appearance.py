"""Finding a structure anywhere in each slice with an appearance model (AASM, section 3.3.2)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft

from shapeseg.atlas.intensity import IntensityScale
from shapeseg.imaging.filters import local_contrast
from shapeseg.imaging.image import Array, Grid, Image, affine_matrix
from shapeseg.imaging.resample import resample
from shapeseg.imaging.stack import Stack
from shapeseg.parallel import parallel_map
from shapeseg.presets.slices.atlases import AtlasSlice
from shapeseg.presets.slices.model import Placement, Survey

_RADIUS_PIXELS = 12
_SURROUNDINGS = 1.6
_MODES = 8
_MODE_CREDIT = 0.8
_TILTS_AND_SIZES = ((0, 1), (-10, 0.9), (10, 1.1), (-10, 1.1), (10, 0.9))
_COST_PER_SLOPE = 0.25
_WINDOW_PIXELS = 3.0
_CONTRAST_FLOOR = 0.03
_DISC = np.hypot(*np.ogrid[(slice(-_RADIUS_PIXELS, _RADIUS_PIXELS + 1),) * 2]) <= _RADIUS_PIXELS


@dataclass(frozen=True, eq=False)
class AppearanceModel:
    """The mean and principal modes of normalised discs around the structure, mean first."""

    patches: Array
    spacing_mm: float

    @classmethod
    def learn(cls, slices: Sequence[AtlasSlice], intensity: IntensityScale) -> "AppearanceModel":
        places = [item.classes.grid.to_lps(np.argwhere(item.classes.array)) for item in slices]
        radius_mm = np.median([np.ptp(points, axis=0).max() / 2 for points in places])
        spacing_mm = float(_SURROUNDINGS * radius_mm / _RADIUS_PIXELS)
        grid = Grid.covering(np.zeros((1, 2)), spacing_mm, 2 * _RADIUS_PIXELS * spacing_mm)
        discs = []
        for item, points in zip(slices, places, strict=True):
            for degrees, size in _TILTS_AND_SIZES:
                cosine, sine = (
                    size * np.cos(np.radians(degrees)),
                    size * np.sin(np.radians(degrees)),
                )
                pose = affine_matrix([[cosine, -sine], [sine, cosine]], points.mean(axis=0))
                values = _contrast(intensity.apply(item.image), grid.moved(pose)).array[
                    np.pad(_DISC, _RADIUS_PIXELS)
                ]
                discs.append((values - values.mean()) / (values.std() * len(values) ** 0.5 + 1e-9))
        mean = np.mean(discs, axis=0)
        patches = np.zeros((1 + _MODES, *_DISC.shape), np.float32)
        patches[:, _DISC] = [mean, *np.linalg.svd(discs - mean, full_matrices=False)[2][:_MODES]]
        return cls(patches, spacing_mm)

    def survey(self, stack: Stack, intensity: IntensityScale) -> Survey:
        """Place every slice where the model explains it best, along one unbroken path."""
        slices = [stack.slice(number) for number in range(len(stack))]
        grid = Grid.covering(slices[len(slices) // 2].grid.corners_lps, self.spacing_mm)
        size = [fft.next_fast_len(length + len(_DISC), True) for length in grid.shape]
        filters = fft.rfftn(np.concatenate([self.patches, _DISC[None]])[:, ::-1, ::-1], size)
        costs = parallel_map(
            lambda s: self._costs(_contrast(intensity.apply(s), grid), filters, size), slices
        )
        penalty = _COST_PER_SLOPE * self.spacing_mm / stack.thickness_mm
        totals = _best_paths(costs, penalty) + _best_paths(costs[::-1], penalty)[::-1] - costs
        centres = [grid.to_lps(np.unravel_index(total.argmin(), grid.shape)) for total in totals]
        starts = [affine_matrix(np.eye(2), centre) for centre in centres]
        return Survey([Placement(number, slices[number], 0, m) for number, m in enumerate(starts)])

    def _costs(self, image: Image, filters: Array, size: list[int]) -> Array:
        """At every shift, how much of the normalised disc the model leaves unexplained."""
        plain, squared = fft.rfftn(
            np.pad([image.array, image.array**2], [(0, 0), *[(_RADIUS_PIXELS,) * 2] * 2], "edge"),
            size,
        )
        responses = fft.irfftn(np.concatenate([plain * filters, squared * filters[-1:]]), size)
        rows, columns = (
            slice(2 * _RADIUS_PIXELS, 2 * _RADIUS_PIXELS + n) for n in image.grid.shape
        )
        *matches, sums, squares = responses[:, rows, columns]
        energy = (squares - sums**2 / _DISC.sum()).clip(0) + 0.01 * _DISC.sum()
        scores = np.array(matches) / np.sqrt(energy)
        at_mean = np.tensordot(self.patches, self.patches[0], 2)[:, None, None]
        return np.asarray(
            1
            - 2 * scores[0]
            + at_mean[0]
            - _MODE_CREDIT * ((scores - at_mean)[1:] ** 2).sum(axis=0)
        )


def _contrast(image: Image, grid: Grid) -> Image:
    """Without this, any strong edge would pass for a mode of the structure's surroundings."""
    return Image(local_contrast(resample(image, grid).array, _WINDOW_PIXELS, _CONTRAST_FLOOR), grid)


def centred_start(item: AtlasSlice) -> Array:
    return affine_matrix(
        np.eye(2), item.classes.grid.to_lps(np.argwhere(item.classes.array).mean(axis=0))
    )


def _best_paths(costs: Sequence[Array], penalty: float) -> Array:
    """The least cost of reaching each pixel of each slice from the first, paying for each step."""
    totals = [costs[0]]
    for cost in costs[1:]:
        reach = totals[-1]
        for _ in range(2):
            ramp = penalty * np.arange(reach.shape[1])
            forward = np.minimum.accumulate(reach - ramp, axis=1) + ramp
            backward = np.minimum.accumulate((reach + ramp)[:, ::-1], axis=1)[:, ::-1] - ramp
            reach = np.minimum(forward, backward).T
        totals.append(reach + cost)
    return np.array(totals)
