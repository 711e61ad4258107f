"""Building an unbiased template from labelled scans and their corresponding landmarks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial import KDTree

from shapeseg.atlas.context import build_context, context_grid
from shapeseg.atlas.intensity import IntensityScale
from shapeseg.atlas.template import Alignment, Template, TemplateSettings
from shapeseg.imaging.image import Array, Grid, Image, transform_points
from shapeseg.imaging.resample import interpolate, resample
from shapeseg.parallel import parallel_map
from shapeseg.progress import Progress
from shapeseg.registration.deformable import RegistrationSettings, register

_TYPICAL_GREY = 0.6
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
    starts: Sequence[Array],
    intensity: IntensityScale,
    settings: TemplateSettings,
    registration: RegistrationSettings,
    progress: Progress,
) -> BuiltTemplate:
    """Landmarks are (cases, n, d) with weights (cases, n); ``starts`` are rough poses."""
    progress.report("Building the template")
    native_mm = float(np.median([np.prod(s.grid.spacing_mm) ** (1 / s.grid.ndim) for s in scans]))
    finest_mm = settings.spacing_mm or native_mm
    _, mean = _placed(points_lps, weights, starts)
    low, high = mean.min(axis=0) - settings.context_mm, mean.max(axis=0) + settings.context_mm
    wide = context_grid(scans, starts, low, high, settings.context_voxels, 1.5 * finest_mm)
    context, coverage, poses = build_context(scans, starts, intensity, wide)
    matrices = [pose.template_to_scan for pose in poses]
    placed, mean = _placed(points_lps, weights, matrices)
    grid = _region(placed, finest_mm, settings)
    focus = _focus(grid, mean)

    def by_landmarks(case: int) -> Array:
        seen = weights[case] > 0
        scaled = intensity.apply(scans[case])
        array = _splined(scaled, grid, mean[seen], placed[case, seen], matrices[case])
        if intensity.window_hu:
            return array
        return array * (_TYPICAL_GREY / (np.average(array, weights=focus) + 1e-6))

    cases = range(len(scans))
    warped = parallel_map(by_landmarks, cases, progress.part(0.1, 0.2), "Building the template")
    first = Image(np.mean(warped, axis=0), grid)

    def by_image(array: Array) -> Array:
        field = register(first, array, np.ones(grid.shape), replace(registration, search_reach=0))
        shifts = resample(field, grid).array / np.float32(grid.spacing_mm[0])
        array = interpolate(array, np.indices(grid.shape, np.float32) + shifts)
        return intensity.match(array, first.array, focus)

    warped = parallel_map(by_image, warped, progress.part(0.2, 0.55), "Building the template")
    image = first.with_array(np.mean(warped, axis=0))
    template = Template(image, focus, context, coverage, intensity, registration)

    def as_if_unseen(case: int) -> Alignment:
        others = image.array + (image.array - warped[case]) / (len(scans) - 1)
        without = replace(template, image=image.with_array(others))
        return without.deform(intensity.apply(scans[case]), poses[case])

    alignments = parallel_map(
        as_if_unseen, cases, progress.part(0.55, 1), "Registering the atlases"
    )
    return BuiltTemplate(template, mean, alignments)


def _placed(points_lps: Array, weights: Array, poses: Sequence[Array]) -> tuple[Array, Array]:
    """Each case's landmarks in the template's frame, and their mean."""
    placed = np.array(list(map(transform_points, np.linalg.inv(poses), points_lps)))
    return placed, np.einsum("cnd,cn->nd", placed, weights) / weights.sum(axis=0)[:, None]


def _region(placed: Array, spacing_mm: float, settings: TemplateSettings) -> Grid:
    """All that the atlases' structures reach, at the given spacing if that is affordable."""
    points = placed.reshape(-1, placed.shape[-1])
    while np.prod(np.ptp(points, axis=0) / spacing_mm + 2 * settings.margin) > settings.voxels:
        spacing_mm *= 1.05
    return Grid.covering(points, spacing_mm, settings.margin * spacing_mm)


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
