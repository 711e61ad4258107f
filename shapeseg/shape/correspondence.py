"""The same landmarks on every subject, from label maps alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from shapeseg.geometry.alignment import align_shapes, fit_similarity, nearest_rotation
from shapeseg.geometry.raster import fill_holes, largest_piece, tidied, tight_mask
from shapeseg.imaging.filters import smooth
from shapeseg.imaging.image import Array, Grid, Image, affine_matrix, transform_points
from shapeseg.imaging.resample import resample
from shapeseg.parallel import parallel_map
from shapeseg.progress import SILENT, Progress
from shapeseg.shape.settling import MESH, Outline, settle, wrap

Masks = Sequence[Image | None]
"""One case's structures; None stands for one that the case lacks."""


@dataclass(frozen=True, eq=False)
class Landmarks:
    """``points_lps`` is (cases, structures * 1026, 3); ``present`` is (cases, structures).

    A structure that a case lacks has the mean shape, placed by the case's other structures.
    """

    points_lps: Array
    present: Array

    @property
    def weights(self) -> Array:
        """(cases, landmarks): 1 where a landmark was seen, else 0."""
        per_structure = self.points_lps.shape[1] // self.present.shape[1]
        return np.repeat(self.present, per_structure, axis=1).astype(float)

    def aligned(self, *, scale: bool = True) -> Array:
        """All cases in one frame, each moved as a whole."""
        return align_shapes(self.points_lps, self.weights, scale=scale)


def structure_masks(labels: Image, values: Sequence[int]) -> Masks:
    """Each structure without cavities or stray fragments."""
    masks = (tight_mask(labels, value, margin_voxels=2) for value in values)
    return [mask and mask.with_array(tidied(mask.array)) for mask in masks]


def find_landmarks(
    cases: Sequence[Masks], progress: Progress = SILENT, others: Sequence[Masks] = ()
) -> Landmarks:
    """Wrap one mean template a structure, then settle it on each case.

    Cases are ranked by content and the work is done along the first one's voxel axes, so neither
    their order nor a rigid motion changes the result. ``others`` get landmarks too, after the
    cases, but have no part in the templates.
    """
    order = sorted(range(len(cases)), key=lambda case: _rank(cases[case]))
    ranked = [*(cases[case] for case in order), *others]
    restore = np.r_[np.argsort(order), len(cases) : len(ranked)]
    poses = _poses(ranked)
    present = np.array([[mask is not None for mask in masks] for masks in ranked])

    def correspond(structure: int) -> Array:
        having = np.flatnonzero(present[:, structure])
        placed = [
            _placed(m, pose)
            for masks, pose in zip(ranked, poses, strict=True)
            if (m := masks[structure])
        ]
        shapes = np.empty((len(ranked), len(MESH), 3))
        learned = having[having < len(cases)]
        shapes[having] = _settle_all(placed, len(learned))
        shapes[~present[:, structure]] = shapes[learned].mean(axis=0)
        return shapes

    stage = "Placing landmarks"
    shapes = np.hstack(parallel_map(correspond, range(present.shape[1]), progress, stage))
    points = [transform_points(np.linalg.inv(p), s) for p, s in zip(poses, shapes, strict=True)]
    return Landmarks(np.array(points)[restore], present[restore])


def _rank(masks: Masks) -> tuple[int, ...]:
    sizes = [int(np.count_nonzero(mask.array)) if mask else 0 for mask in masks]
    return sizes.count(0), *sizes


def _placed(mask: Image, pose: Array) -> Image:
    """Rounding removes the last trace of the frame that the case came in."""
    return Image(mask.array, Grid(mask.grid.shape, (pose @ mask.grid.index_to_lps).round(6)))


def _poses(cases: Sequence[Masks]) -> list[Array]:
    """For each case, the rigid motion that lays its set of structures onto the first case's."""
    frame = next(mask for mask in cases[0] if mask).grid
    axes = nearest_rotation(frame.axes_mm * np.sign(np.linalg.det(frame.axes_mm)))
    into_frame = np.linalg.inv(affine_matrix(axes, frame.centre_lps))
    outlines = [[Outline.of(mask, 1000) if mask else None for mask in masks] for masks in cases]
    poses = []
    for row in outlines:
        pairs = [
            (ours.thinned(300).points, KDTree(theirs.points))
            for ours, theirs in zip(row, outlines[0], strict=True)
            if ours and theirs
        ] or [(ours.points, KDTree(ours.points)) for ours in row if ours]
        source = np.concatenate([points for points, _ in pairs])
        target = np.concatenate([p - p.mean(axis=0) + tree.data.mean(axis=0) for p, tree in pairs])
        for _ in range(10):
            pose = fit_similarity(source, target, scale=False)
            target = np.concatenate(
                [tree.data[tree.query(transform_points(pose, p))[1]] for p, tree in pairs]
            )
        poses.append(into_frame @ pose)
    return poses


def _settle_all(masks: Sequence[Image], learned: int) -> Array:
    """One structure, in a common frame. The first so many masks make its template."""
    outlines = [Outline.of(mask) for mask in masks]
    roots = [_root_spread(outline.points) for outline in outlines]
    to_case = [
        affine_matrix(
            root @ np.linalg.inv(np.mean(roots[:learned], axis=0)), outline.points.mean(axis=0)
        )
        for root, outline in zip(roots, outlines, strict=True)
    ]
    centred = [mask.moved(np.linalg.inv(m)) for mask, m in zip(masks, to_case, strict=True)]
    template = wrap(Outline.of(_mean_mask(centred[:learned])))
    return np.array(
        [settle(transform_points(m, template), o) for m, o in zip(to_case, outlines, strict=True)]
    )


def _root_spread(points: Array) -> Array:
    variances, axes = np.linalg.eigh(np.cov(points.T))
    return np.asarray(axes * np.sqrt(variances) @ axes.T)


def _mean_mask(masks: Sequence[Image]) -> Image:
    """A smooth, solid mean, somewhat plump so that thin parts stay in one piece."""
    corners = np.concatenate([mask.grid.corners_lps for mask in masks])
    volume_mm3 = np.mean([mask.array.sum() * mask.grid.voxel_volume_mm3 for mask in masks])
    grid = Grid.covering(corners, (volume_mm3 / 8000) ** (1 / 3))
    total = np.sum([resample(mask, grid).array for mask in masks], axis=0)
    share = smooth(total / len(masks), 1.0)
    level = np.quantile(share, max(1 - 1.4 * volume_mm3 / grid.voxel_volume_mm3 / grid.size, 0))
    return Image(fill_holes(largest_piece(share > level)), grid)
