"""Fitting any of the shape models to landmarks in a patient's frame."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from shapeseg.geometry.alignment import fit_similarity
from shapeseg.imaging.image import Array, transform_points
from shapeseg.shape.pdm import Projector

_POSE_ROUNDS = 2


class Variation(Protocol):
    """How aligned shapes vary about their mean: a PDM, an HPDM or a GEM-PDM."""

    @property
    def mean(self) -> Array: ...

    def projector(self, precision: Array) -> Projector: ...


@dataclass(frozen=True, eq=False)
class ShapeModel:
    variation: Variation
    keep_size: bool = False

    def fit(self, points: Array, precision: Array) -> Array:
        """The plausible shape nearest to ``points`` (n, d), in their frame.

        ``precision`` is each landmark's inverse variance in 1/mm2: low for a noisy landmark, zero
        for one that was not seen, and high for one that is known.
        """
        if not np.any(precision > 0):
            raise ValueError("At least one landmark needs a precision above zero")
        project = self.variation.projector(precision)
        fitted = mean = self.variation.mean
        for _ in range(_POSE_ROUNDS):
            pose = fit_similarity(fitted, points, precision, scale=not self.keep_size)
            fitted = mean + project(transform_points(np.linalg.inv(pose), points) - mean)
        return transform_points(pose, fitted)
