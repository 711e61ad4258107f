"""The mean image of the atlases, and laying it onto a scan."""

from dataclasses import dataclass

import numpy as np

from shapeseg.atlas.intensity import IntensityScale
from shapeseg.geometry.alignment import nearest_rotation
from shapeseg.imaging.filters import correlation, local_contrast
from shapeseg.imaging.image import Array, Grid, Image, affine_matrix, transform_points
from shapeseg.imaging.resample import coarsen, field_of_view, interpolate, resample
from shapeseg.registration.affine import Pose, locate
from shapeseg.registration.deformable import RegistrationSettings, invert, register

_SMALL_TILT_COSINE = np.cos(np.radians(18))
_SAME_SPACING = 1.2


@dataclass(frozen=True)
class TemplateSettings:
    """
    Attributes:
        spacing_mm: The finest spacing to work at. None takes the atlases' own.
        voxels: The most that the template may have; its spacing grows to keep to that.
        margin: Voxels around the structures.
        context_mm: How far around the structures the context reaches.
    """

    spacing_mm: float | None = None
    voxels: int = 1_500_000
    margin: int = 7
    context_mm: float = 50.0
    context_voxels: int = 30_000


@dataclass(frozen=True, eq=False)
class Alignment:
    """A scan's region of interest, and where each of its points lies in the template.

    ``image`` is on the template's intensity scale and its axes follow the template's. ``seen``
    marks its voxels within the scan, and ``focus`` those near a boundary. A point x goes to
    ``inv(pose) @ (x + field(x))``; ``template_indices`` holds that place for each voxel. ``match``
    is the correlation of local contrast with the warped template, around the structures.
    """

    image: Image
    seen: Array
    focus: Array
    pose: Pose
    field: Image
    template_indices: Array
    match: float

    def to_scan(self, template_points: Array) -> Array:
        return invert(self.field, transform_points(self.pose.template_to_scan, template_points))


@dataclass(frozen=True, eq=False)
class Template:
    """``image`` covers the structures; ``context`` is a wide, coarse view by which they are found.

    ``focus`` and ``coverage`` weigh the voxels of the two.
    """

    image: Image
    focus: Array
    context: Image
    coverage: Array
    intensity: IntensityScale
    registration: RegistrationSettings

    def align(self, scan: Image, start: Array | None = None) -> Alignment:
        """``start`` is a rough pose; without one the whole scan is searched."""
        scaled = self.intensity.apply(scan)
        return self.deform(scaled, locate(self.context, self.coverage, scaled, start))

    def deform(self, scaled: Image, pose: Pose) -> Alignment:
        """The rest of the alignment, for a scan whose intensities are scaled and pose is known."""
        grid = working_grid(self.image.grid, pose.template_to_scan, scaled.grid)
        image, seen = resample(scaled, grid), field_of_view(scaled.grid, grid)
        to_index = self.image.grid.lps_to_index @ np.linalg.inv(pose.template_to_scan)
        indices = grid.coordinates(to_index)
        field = register(image, interpolate(self.image.array, indices), seen, self.registration)
        shifts = np.tensordot(np.float32(to_index[:-1, :-1]), field.array, 1)
        indices += resample(field.with_array(shifts), grid).array
        warped, focus = interpolate(np.stack([self.image.array, self.focus]), indices)
        focus *= seen
        image = image.with_array(self.intensity.match(image.array, warped, focus))
        match = _correlation(image.with_array(np.stack([image.array, warped, focus])))
        return Alignment(image, seen, focus, pose, field, indices, match)


def working_grid(template: Grid, template_to_scan: Array, scan: Grid) -> Grid:
    """A grid over the template's place in the scan, with about the template's axes and spacing.

    Where the scan's own lattice is near enough, it is used, and no voxel is blurred.
    """
    directions = nearest_rotation(template_to_scan[:-1, :-1])
    spacing_mm = template.spacing_mm
    cosines = (scan.axes_mm / scan.spacing_mm).T @ directions
    nearest = np.abs(cosines).argmax(axis=0)
    cosine = cosines[nearest, np.arange(scan.ndim)]
    is_native = np.zeros(scan.ndim, bool)
    if np.abs(cosine).min() > _SMALL_TILT_COSINE:
        directions = (scan.axes_mm / scan.spacing_mm)[:, nearest] * np.sign(cosine)
        is_native = np.abs(np.log(scan.spacing_mm[nearest] / spacing_mm)) < np.log(_SAME_SPACING)
        spacing_mm = np.where(is_native, scan.spacing_mm[nearest], spacing_mm)
    axes_mm = directions * spacing_mm
    origin, placed = scan.index_to_lps[:-1, -1], template.moved(template_to_scan)
    # Lengths of the template's axes, unlike its corners, do not swell the grid when it is tilted.
    half = np.linalg.norm(np.linalg.solve(axes_mm, placed.axes_mm), axis=1)
    half = half * (np.array(template.shape) - 1) / 2
    start = np.linalg.solve(axes_mm, placed.centre_lps - origin) - half
    start = np.where(is_native, start.round(), start)
    shape = tuple(np.ceil(2 * half + 1).astype(int).tolist())
    return Grid(shape, affine_matrix(axes_mm, origin + axes_mm @ start))


def _correlation(stack: Image) -> float:
    ours, theirs, weights = coarsen(stack, 2).array
    return correlation(local_contrast(ours, 2.0, 0.02), local_contrast(theirs, 2.0, 0.02), weights)
