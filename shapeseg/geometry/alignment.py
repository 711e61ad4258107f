"""Least-squares transforms between corresponding points, as homogeneous matrices."""

import numpy as np

from shapeseg.imaging.image import Array, affine_matrix, transform_points


def nearest_rotation(linear: Array) -> Array:
    left, _, right = np.linalg.svd(linear)
    left[:, -1] *= np.sign(np.linalg.det(left @ right))
    return np.asarray(left @ right)


def fit_similarity(
    source: Array, target: Array, weights: Array | None = None, *, scale: bool = True
) -> Array:
    """Rotation, shift and, if asked, one scale factor."""
    source_centre, target_centre, spread, cross = _moments(source, target, weights)
    linear = nearest_rotation(cross)
    if scale:
        linear = linear * np.sum(linear * cross) / np.trace(spread)
    return affine_matrix(linear, target_centre - linear @ source_centre)


def fit_affine(source: Array, target: Array, weights: Array | None = None) -> Array:
    source_centre, target_centre, spread, cross = _moments(source, target, weights)
    linear = cross @ np.linalg.inv(spread)
    return affine_matrix(linear, target_centre - linear @ source_centre)


def align_shapes(shapes: Array, weights: Array, *, scale: bool = True) -> Array:
    """Generalised Procrustes analysis of (cases, n, d) with weights (cases, n).

    The result is centred on the origin and has the cases' mean orientation and size. Landmarks
    without weight, as of a missing organ, are replaced by the mean.
    """
    aligned = (
        shapes - np.average(shapes, 1, np.broadcast_to(weights[..., None], shapes.shape))[:, None]
    )
    mean = aligned[weights.sum(axis=1).argmax()]
    for _ in range(12):
        poses = np.array(
            [fit_similarity(s, mean, w, scale=scale) for s, w in zip(shapes, weights, strict=True)]
        )
        linear = poses[:, :-1, :-1]
        size = np.prod(np.linalg.det(linear) ** (1 / (len(linear) * shapes.shape[-1])))
        undo = nearest_rotation(linear.mean(axis=0)).T / size
        aligned = np.array([transform_points(*pair) for pair in zip(poses, shapes, strict=True)])
        aligned = aligned @ undo.T
        mean = np.einsum("cnd,cn->nd", aligned, weights) / weights.sum(axis=0)[:, None]
    return np.asarray(np.where(weights[..., None] > 0, aligned, mean) - mean.mean(axis=0))


def _moments(source: Array, target: Array, weights: Array | None) -> tuple[Array, ...]:
    share = np.ones(len(source)) if weights is None else weights
    share = share / share.sum()
    source_centre, target_centre = share @ source, share @ target
    weighted = (source - source_centre) * share[:, None]
    spread, cross = (source - source_centre).T @ weighted, (target - target_centre).T @ weighted
    return source_centre, target_centre, spread, cross
