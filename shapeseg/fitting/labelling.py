"""From surfaces and probabilities to a label map on the scan's own grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapeseg.geometry.mesh import Surface
from shapeseg.geometry.raster import fill_holes, largest_piece, rasterise
from shapeseg.imaging.filters import dilate
from shapeseg.imaging.image import Array, Box, Grid, Image
from shapeseg.imaging.resample import resample
from shapeseg.parallel import parallel_map


@dataclass(frozen=True, eq=False)
class Claim:
    """A structure's bid for voxels. Without a surface, it bids wherever its belief exceeds 1/2.

    With one, it bids for the inside; within ``slack`` of the belief's voxels from the surface,
    the belief decides.
    """

    value: int
    belief: Image
    surface: Surface | None = None
    slack: float = 0.0


def draw_labels(claims: Sequence[Claim], grid: Grid) -> Image:
    """The strongest claim wins each voxel. A structure with a surface ends as one solid piece."""
    labels = np.zeros(grid.shape, np.min_scalar_type(max((c.value for c in claims), default=0)))
    bids = parallel_map(lambda claim: _bid(claim, grid), claims)
    strongest = np.zeros(grid.shape, np.float32)
    for claim, (box, strength) in zip(claims, bids, strict=True):
        labels[box][strength > strongest[box]] = claim.value
        np.maximum(strongest[box], strength, out=strongest[box])
    solids = [(c.value, labels[box]) for c, (box, _) in zip(claims, bids, strict=True) if c.surface]
    kept = parallel_map(lambda solid: fill_holes(largest_piece(solid[1] == solid[0])), solids)
    for (value, view), mask in zip(solids, kept, strict=True):
        view[(view == value) & ~mask] = 0
    for (value, view), mask in zip(solids, kept, strict=True):
        view[mask & (view == 0)] = value
    return Image(labels, grid)


def _bid(claim: Claim, grid: Grid) -> tuple[Box, Array]:
    if claim.surface is None:
        places = np.argwhere(claim.belief.array >= min(0.5, claim.belief.array.max()))
        box = grid.box_around(claim.belief.grid.to_lps(places), claim.belief.grid.spacing_mm.max())
        belief = resample(claim.belief, grid.crop(box)).array
        return box, belief * (belief > 0.5)
    slack_mm = claim.slack * float(claim.belief.grid.spacing_mm.mean())
    box = grid.box_around(claim.surface.points_lps, slack_mm)
    belief, inside = (
        resample(claim.belief, grid.crop(box)).array,
        rasterise(claim.surface, grid.crop(box)),
    )
    slack = np.rint(slack_mm / grid.spacing_mm).astype(int)
    wanted = (dilate(inside, slack) & (belief > 0.5)) | ~dilate(~inside, slack)
    return box, wanted * (belief + np.float32(1e-3))
