"""The coarse, wide mean image by which a template is found in a scan."""

from collections.abc import Sequence

import numpy as np

from shapeseg.atlas.intensity import IntensityScale
from shapeseg.imaging.image import Array, Grid, Image
from shapeseg.imaging.resample import field_of_view, resample
from shapeseg.parallel import parallel_map
from shapeseg.registration.affine import Pose, locate

_ROUNDS = 2


def context_grid(
    scans: Sequence[Image],
    starts: Sequence[Array],
    low: Array,
    high: Array,
    voxels: int,
    finest_mm: float,
) -> Grid:
    """Between ``low`` and ``high``, as far as most scans reach."""
    views = [s.grid.moved(np.linalg.inv(m)).corners_lps for m, s in zip(starts, scans, strict=True)]
    low = np.maximum(np.median(np.min(views, axis=1), axis=0), low)
    high = np.minimum(np.median(np.max(views, axis=1), axis=0), high)
    spacing_mm = max((np.prod(high - low) / voxels) ** (1 / len(low)), finest_mm)
    return Grid.covering(np.array([low, high]), spacing_mm)


def build_context(
    scans: Sequence[Image], starts: Sequence[Array], intensity: IntensityScale, grid: Grid
) -> tuple[Image, Array, list[Pose]]:
    """The mean image, the share of scans that cover each voxel, and each scan's affine pose."""
    small = parallel_map(lambda scan: _shrunk(scan, intensity, grid.spacing_mm[0] / 2), scans)
    for _ in range(_ROUNDS):
        context, coverage = _averaged(small, starts, grid)
        poses = [locate(context, coverage, s, m) for (s, _), m in zip(small, starts, strict=True)]
        growth = np.mean([np.linalg.slogdet(pose.template_to_scan)[1] for pose in poses])
        unscale = np.diag([np.exp(-growth / grid.ndim)] * grid.ndim + [1])
        poses = [Pose(pose.template_to_scan @ unscale, pose.match) for pose in poses]
        starts = [pose.template_to_scan for pose in poses]
    return *_averaged(small, starts, grid), poses


def _shrunk(scan: Image, intensity: IntensityScale, spacing_mm: float) -> tuple[Image, Image]:
    """The scan, and where it is not masked.

    The edge of a mask, as of a stripped brain, would be taken for the scalp of a whole head.
    """
    scaled = intensity.apply(scan)
    unmasked = scan.with_array((scaled.array > 0) | bool(intensity.window_hu))
    coarse = scan.grid.coarser(np.maximum(spacing_mm / scan.grid.spacing_mm, 1))
    return resample(scaled, coarse), resample(unmasked, coarse)


def _averaged(
    small: Sequence[tuple[Image, Image]], matrices: Sequence[Array], grid: Grid
) -> tuple[Image, Array]:
    arrays, seen = [], []
    for (scan, unmasked), placed in zip(small, map(grid.moved, matrices), strict=True):
        arrays.append(resample(scan, placed).array)
        seen.append((resample(unmasked, placed).array > 0.95) & field_of_view(scan.grid, placed))
    mean = np.average(arrays, axis=0, weights=np.add(seen, 0.01)).astype(np.float32)
    return Image(mean, grid), np.array(seen, np.float32).mean(axis=0)
