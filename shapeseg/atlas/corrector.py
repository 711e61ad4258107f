"""A learned correction of the fusion's habits: a cascade of voxel classifiers, coarse to fine."""

from dataclasses import dataclass

import numpy as np

from shapeseg.atlas.features import Features, Scene
from shapeseg.atlas.template import Alignment
from shapeseg.imaging.filters import dilate
from shapeseg.imaging.image import Array, Image
from shapeseg.imaging.resample import resample
from shapeseg.learning.perceptron import Perceptron
from shapeseg.parallel import chunks, parallel_map

_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class CorrectorSettings:
    """
    Attributes:
        factors: How much coarser than the template each stage is. Empty means no correction.
        hidden: The widths of each classifier's hidden layers.
        rows: The most voxels that a stage learns from.
        passes: How often a classifier sees each of them, on average.
        absence: Also learn from atlases with structures painted over, to drop missing ones.
    """

    factors: tuple[float, ...] = (2, 2, 1)
    hidden: tuple[int, ...] = (128, 64)
    rows: int = 600_000
    passes: float = 3.0
    absence: bool = True


@dataclass(frozen=True, eq=False)
class Stage:
    """Classifiers whose probabilities are averaged."""

    factor: float
    networks: tuple[Perceptron, ...]

    def revise(self, scene: Scene, opinion: Image | None) -> Image:
        current, band = starting_point(scene, opinion)
        features, revised = Features(scene, current), current.reshape(len(current), -1).copy()

        def classify(span: slice) -> None:
            rows = features.at(band[span])
            votes = [network.probabilities(rows) for network in self.networks]
            revised[:, band[span]] = np.mean(votes, axis=0).T

        parallel_map(classify, chunks(len(band), _ROWS_AT_ONCE))
        return scene.image.with_array(revised.reshape(current.shape))


@dataclass(frozen=True, eq=False)
class Corrector:
    stages: tuple[Stage, ...]

    def correct(self, alignment: Alignment, fused: Array) -> Image:
        """Probabilities (classes, *shape) on the alignment's grid."""
        scenes = {f: Scene.of(alignment, fused, f) for f in {s.factor for s in self.stages}}
        opinion = None
        for stage in self.stages:
            opinion = stage.revise(scenes[stage.factor], opinion)
        return opinion or alignment.image.with_array(fused)


def starting_point(scene: Scene, opinion: Image | None) -> tuple[Array, Array]:
    """The last opinion on the scene's grid, and the flat indices of voxels worth another look."""
    if opinion is None:
        return scene.fused, np.flatnonzero(dilate(scene.fused[0] < 0.97, 4) & scene.seen)
    current = resample(opinion, scene.image.grid).array
    doubtful = current.max(axis=0) < 0.95
    for share in current[1:] > 0.5:
        doubtful |= share & dilate(~share)
    return current, np.flatnonzero(dilate(doubtful) & scene.seen)
