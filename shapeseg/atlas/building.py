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
from shapeseg.registration.affine import Pose, locate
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
    starts = [fit_similarity(mean, *case) for case in zip(points_lps, weights, strict=True)]
    context, coverage, poses = _context(scans, intensity, starts, mean, native_mm)
    matrices = [pose.template_to_scan for pose in poses]
    placed = np.array(
        [transform_points(np.linalg.inv(m), p) for m, p in zip(matrices, points_lps, strict=True)]
    )
    mean = np.einsum("cnd,cn->nd", placed, weights) / weights.sum(axis=0)[:, None]
    grid = _region(placed, native_mm)
    focus = _focus(grid, mean)

    def by_landmarks(case: int) -> Array:
        seen = weights[case] > 0
        array = _splined(
            intensity.apply(scans[case]), grid, mean[seen], placed[case, seen], matrices[case]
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
    starts: list[Array],
    mean: Array,
    native_mm: float,
) -> tuple[Image, Array, list[Pose]]:
    """The coarse mean of all around the structures, its coverage, and the scans' affine poses."""
    views = [
        scan.grid.moved(np.linalg.inv(m)).corners_lps for m, scan in zip(starts, scans, strict=True)
    ]
    low = np.maximum(np.median(np.min(views, axis=1), axis=0), mean.min(axis=0) - CONTEXT_MARGIN_MM)
    high = np.minimum(
        np.median(np.max(views, axis=1), axis=0), mean.max(axis=0) + CONTEXT_MARGIN_MM
    )
    spacing_mm = max((np.prod(high - low) / _CONTEXT_VOXELS) ** (1 / len(low)), 1.5 * native_mm)
    grid = Grid.covering(np.array([low, high]), spacing_mm)

    def shrunk(scan: Image) -> Image:
        """The scan and where it is not masked. The edge of a mask, as of a stripped brain, would
        otherwise be taken for the scalp of a whole head."""
        scaled, coarse = (
            intensity.apply(scan),
            scan.grid.coarser(np.maximum(spacing_mm / 2 / scan.grid.spacing_mm, 1)),
        )
        unmasked = (scaled.array > 0) | bool(intensity.window_hu)
        return Image(
            np.stack(
                [resample(scan.with_array(a), coarse).array for a in (scaled.array, unmasked)]
            ),
            coarse,
        )

    small = parallel_map(shrunk, scans)

    def averaged(matrices: Sequence[Array]) -> tuple[Image, Array]:
        pairs = [(image, grid.moved(matrix)) for image, matrix in zip(small, matrices, strict=True)]
        arrays, unmasked = np.stack([resample(*pair).array for pair in pairs], axis=1)
        seen = (unmasked > 0.95) & [field_of_view(image.grid, placed) for image, placed in pairs]
        image = Image(np.average(arrays, axis=0, weights=seen + 0.01).astype(np.float32), grid)
        return image, seen.mean(axis=0, dtype=np.float32)

    for _ in range(2):
        context, coverage = averaged(starts)
        poses = [
            locate(context, coverage, s.with_array(s.array[0]), m)
            for s, m in zip(small, starts, strict=True)
        ]
        size = np.exp(
            np.mean([np.linalg.slogdet(pose.template_to_scan)[1] for pose in poses]) / grid.ndim
        )
        unscale = np.diag([1 / size] * grid.ndim + [1])
        poses = [Pose(pose.template_to_scan @ unscale, pose.match) for pose in poses]
        starts = [pose.template_to_scan for pose in poses]
    return *averaged(starts), poses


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
