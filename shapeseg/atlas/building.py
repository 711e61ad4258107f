"""Building an unbiased template from labelled scans and their corresponding landmarks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial import KDTree

from shapeseg.atlas.intensity import IntensityScale
from shapeseg.atlas.template import Alignment, Template
from shapeseg.geometry.alignment import align_shapes, fit_similarity
from shapeseg.imaging.image import Array, Grid, Image, transform_points
from shapeseg.imaging.resample import field_of_view, interpolate, resample
from shapeseg.parallel import parallel_map
from shapeseg.progress import Progress
from shapeseg.registration.affine import locate
from shapeseg.registration.deformable import RegistrationSettings, register

CONTEXT_MARGIN_MM = 50.0
_CONTEXT_VOXELS = 30_000
_REGION_VOXELS = 1_500_000
_MARGIN_VOXELS = 7
_SPLINE_LANDMARKS = 400


@dataclass(frozen=True, eq=False)
class BuiltTemplate:
    """With the mean landmarks in it, and each scan aligned as if the template had not seen it."""

    template: Template
    mean_points: Array
    alignments: list[Alignment]


def build_template(
    scans: Sequence[Image],
    points_lps: Array,
    weights: Array,
    intensity: IntensityScale,
    settings: RegistrationSettings,
    progress: Progress,
) -> BuiltTemplate:
    """The scans' landmarks are (cases, n, d), with weights (cases, n)."""
    progress.report("Building the template")
    native_mm = float(np.median([np.prod(s.grid.spacing_mm) ** (1 / s.grid.ndim) for s in scans]))
    mean = align_shapes(points_lps, weights).mean(axis=0)
    poses = [fit_similarity(mean, *case) for case in zip(points_lps, weights, strict=True)]
    context, coverage, poses = _context(scans, intensity, poses, mean, native_mm)
    placed = np.array(
        [transform_points(np.linalg.inv(m), p) for m, p in zip(poses, points_lps, strict=True)]
    )
    mean = np.einsum("cnd,cn->nd", placed, weights) / weights.sum(axis=0)[:, None]
    grid = _region(placed, native_mm)
    focus = _focus(grid, mean)

    def by_landmarks(case: int) -> Array:
        seen = weights[case] > 0
        array = _splined(
            intensity.apply(scans[case]), grid, mean[seen], placed[case, seen], poses[case]
        )
        return (
            array
            if intensity.window_hu
            else array * (0.6 / (np.average(array, weights=focus) + 1e-6))
        )

    cases = range(len(scans))
    warped = parallel_map(by_landmarks, cases, progress.part(0.1, 0.2), "Building the template")
    first = Image(np.mean(warped, axis=0), grid)

    def by_image(array: Array) -> Array:
        field = register(first, array, np.ones(grid.shape), replace(settings, search_reach=0))
        shifts = resample(field, grid).array / np.float32(grid.spacing_mm[0])
        array = interpolate(array, np.indices(grid.shape, np.float32) + shifts)
        return intensity.match(array, first.array, focus)

    warped = parallel_map(by_image, warped, progress.part(0.2, 0.55), "Building the template")
    image = first.with_array(np.mean(warped, axis=0))
    template = Template(image, focus, context, coverage, intensity, settings)

    def as_if_unseen(case: int) -> Alignment:
        others = image.array + (image.array - warped[case]) / (len(scans) - 1)
        return replace(template, image=image.with_array(others)).deform(
            intensity.apply(scans[case]), poses[case]
        )

    alignments = parallel_map(
        as_if_unseen, cases, progress.part(0.55, 1), "Registering the atlases"
    )
    return BuiltTemplate(template, mean, alignments)


def _context(
    scans: Sequence[Image],
    intensity: IntensityScale,
    poses: list[Array],
    mean: Array,
    native_mm: float,
) -> tuple[Image, Array, list[Array]]:
    """The coarse mean of all around the structures, its coverage, and the scans' affine poses."""
    views = [
        transform_points(np.linalg.inv(p), s.grid.corners_lps)
        for p, s in zip(poses, scans, strict=True)
    ]
    low = np.maximum(np.median(np.min(views, axis=1), axis=0), mean.min(axis=0) - CONTEXT_MARGIN_MM)
    high = np.minimum(
        np.median(np.max(views, axis=1), axis=0), mean.max(axis=0) + CONTEXT_MARGIN_MM
    )
    spacing_mm = max((np.prod(high - low) / _CONTEXT_VOXELS) ** (1 / len(low)), 1.5 * native_mm)
    grid = Grid.covering(np.array([low, high]), spacing_mm)
    small = parallel_map(
        lambda scan: resample(
            intensity.apply(scan),
            scan.grid.coarser(np.maximum(spacing_mm / 2 / scan.grid.spacing_mm, 1)),
        ),
        scans,
    )

    def averaged() -> tuple[Image, Array]:
        seen = np.array(
            [field_of_view(s.grid, grid.moved(p)) for s, p in zip(small, poses, strict=True)]
        )
        arrays = [resample(s, grid.moved(p)).array for s, p in zip(small, poses, strict=True)]
        image = Image(np.average(arrays, axis=0, weights=seen + 0.01).astype(np.float32), grid)
        return image, seen.mean(axis=0, dtype=np.float32)

    for _ in range(2):
        context, coverage = averaged()
        poses = [locate(context, coverage, s, p) for s, p in zip(small, poses, strict=True)]
    return *averaged(), poses


def _region(placed: Array, native_mm: float) -> Grid:
    """All that the atlases' structures reach, at the scans' resolution if that is affordable."""
    points = placed.reshape(-1, placed.shape[-1])
    extent = np.ptp(points, axis=0)
    spacing_mm = native_mm
    while np.prod(extent / spacing_mm + 2 * _MARGIN_VOXELS) > _REGION_VOXELS:
        spacing_mm *= 1.05
    return Grid.covering(points, spacing_mm, _MARGIN_VOXELS * spacing_mm)


def _focus(grid: Grid, mean: Array) -> Array:
    """One at the structures' boundaries, fading over a few voxels."""
    knots = grid.coarser(3)
    distances = KDTree(mean).query(np.moveaxis(knots.coordinates(), 0, -1))[0]
    closeness = np.exp(-0.5 * (distances / (5 * grid.spacing_mm[0])) ** 2)
    return resample(Image(closeness, knots), grid).array


def _splined(scan: Image, grid: Grid, mean: Array, placed: Array, pose: Array) -> Array:
    """The scan on the template's grid, by a thin-plate spline through its landmarks."""
    chosen = np.random.default_rng(0).permutation(len(mean))[:_SPLINE_LANDMARKS]
    spline = RBFInterpolator(
        mean[chosen], (placed - mean)[chosen], kernel="linear", smoothing=4 * grid.spacing_mm[0]
    )
    knots = grid.coarser(5)
    shifts = spline(knots.coordinates().reshape(grid.ndim, -1).T).T.reshape(-1, *knots.shape)
    to_index = scan.grid.lps_to_index @ pose
    shifts = np.tensordot(to_index[:-1, :-1], shifts, 1)
    return interpolate(
        scan.array, grid.coordinates(to_index) + resample(Image(shifts, knots), grid).array
    )
