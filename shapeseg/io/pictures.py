"""Pictures of a segmentation over its scan."""

from collections.abc import Sequence

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from shapeseg.atlas.cases import Structure
from shapeseg.atlas.intensity import finite
from shapeseg.imaging.filters import dilate
from shapeseg.imaging.image import Array, Grid, Image
from shapeseg.imaging.resample import field_of_view, resample, resample_labels
from shapeseg.io.files import PathLike, replacing

_PANEL = 320
_LEGEND_LINE = 20
# The LPS axis that each row of panels cuts, and those that run down and across it.
_VIEWS = ((2, (0, 1, 0), (1, 0, 0)), (1, (0, 0, -1), (1, 0, 0)), (0, (0, 0, -1), (0, 1, 0)))
_CUTS = (0.25, 0.5, 0.75)


def write_overlay(
    scan: Image, labels: Image, structures: Sequence[Structure], path: PathLike
) -> None:
    """Outlines on three axial, coronal and sagittal slices, the patient's left on the right."""
    scan, marked = finite(scan), np.argwhere(labels.array)
    points = labels.grid.to_lps(marked) if len(marked) else scan.grid.corners_lps
    pixel_mm = 1.35 * (np.ptp(points, axis=0).max() + 10) / _PANEL
    window = np.percentile(scan.crop(scan.grid.box_around(points, 10)).array, [2, 99.5])
    rows = []
    for axis, down, across in _VIEWS:
        panels = []
        for place in np.quantile(points[:, axis], _CUTS):
            centre = (points.min(axis=0) + points.max(axis=0)) / 2
            centre[axis] = place
            matrix = np.eye(4)
            matrix[:3, :3] = np.transpose([np.eye(3)[axis], down, across]) * pixel_mm
            matrix[:3, 3] = centre - matrix[:3, 1:3].sum(axis=1) * _PANEL / 2
            panels.append(
                _panel(scan, labels, structures, Grid((1, _PANEL, _PANEL), matrix), window)
            )
        rows.append(np.hstack(panels))
    picture = PIL.Image.fromarray((np.vstack(rows) * 255).astype(np.uint8))
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(_LEGEND_LINE - 5)
    for line, structure in enumerate(structures):
        fill = tuple(round(255 * part) for part in structure.color)
        pen.text(
            (6, 4 + line * _LEGEND_LINE), structure.name, fill, font, stroke_width=2, stroke_fill=0
        )
    with replacing(path) as scratch:
        picture.save(scratch, "PNG")


def _panel(
    scan: Image, labels: Image, structures: Sequence[Structure], plane: Grid, window: Array
) -> Array:
    grey = np.interp(resample(scan, plane).array[0], window, (0, 1))
    grey *= field_of_view(scan.grid, plane)[0]
    colours, values = np.dstack([grey] * 3), resample_labels(labels, plane).array[0]
    for structure in structures:
        mask = values == structure.value
        colours[mask & dilate(~mask)] = structure.color
    return colours
