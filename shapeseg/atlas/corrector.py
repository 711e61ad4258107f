"""A learned correction of the fusion's habits: a cascade of voxel classifiers, coarse to fine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapeseg.atlas.features import Features, Scene
from shapeseg.atlas.template import Alignment
from shapeseg.imaging.filters import dilate
from shapeseg.imaging.image import Array, Image
from shapeseg.imaging.resample import nearest_voxels, resample
from shapeseg.learning.perceptron import Perceptron
from shapeseg.parallel import chunks, parallel_map
from shapeseg.progress import Progress

_ROWS_AT_ONCE = 2048
_FOLDS = 2


@dataclass(frozen=True)
class CorrectorSettings:
    """
    Attributes:
        factors: How much coarser than the template each stage is.
        hidden: The widths of each classifier's hidden layers.
        rows: The most voxels that a stage learns from.
        passes: How often a classifier sees each of them.
    """

    factors: tuple[float, ...] = (2, 1)
    hidden: tuple[int, ...] = (128, 64)
    rows: int = 600_000
    passes: float = 3.0
    cross: int = 1
    jitter: float = 0.06
    drop: float = 0.0


@dataclass(frozen=True, eq=False)
class Stage:
    factor: float
    networks: tuple[Perceptron, ...]

    def revise(self, scene: Scene, opinion: Image | None) -> Image:
        current, band = _starting_point(scene, opinion)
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
        opinion = None
        for stage in self.stages:
            opinion = stage.revise(Scene.of(alignment, fused, stage.factor), opinion)
        return opinion or alignment.image.with_array(fused)


def train_corrector(
    alignments: Sequence[Alignment],
    fusions: Sequence[Array],
    truths: Sequence[Image],
    groups: Sequence[int],
    settings: CorrectorSettings,
    progress: Progress,
) -> Corrector:
    stages = []
    opinions: list[Image | None] = [None] * len(alignments)
    fold = np.asarray(groups) % _FOLDS
    for number, factor in enumerate(settings.factors):
        is_last = number == len(settings.factors) - 1

        def scene(case: int) -> Scene:
            return Scene.of(alignments[case], np.float32(fusions[case]), factor)

        def examples(case: int) -> tuple[Array, Array, int]:
            view = scene(case)
            current, band = _starting_point(view, opinions[case])
            band = np.sort(
                np.random.default_rng(case).permutation(band)[: settings.rows // len(fold)]
            )
            features, truth = Features(view, current), truths[case]
            points = view.image.grid.to_lps(
                np.column_stack(np.unravel_index(band, view.seen.shape))
            )
            wanted = truth.array.ravel()[
                nearest_voxels(truth.grid.shape, truth.grid.to_index(points).T)
            ]
            return np.ascontiguousarray(features.at(band)), wanted, features.intensities

        rows, wanted, (intensities, *_) = zip(
            *parallel_map(examples, range(len(fold))), strict=True
        )
        owner = np.repeat(fold, [len(part) for part in wanted])
        table, answers = (
            np.concatenate(rows),
            np.eye(len(fusions[0]), dtype="f")[np.concatenate(wanted)],
        )
        del rows

        def learn(held_out: int) -> Perceptron:
            rng = np.random.default_rng(held_out)
            usable = np.flatnonzero((owner != held_out) | is_last | (not settings.cross))

            def draw(count: int) -> tuple[Array, Array]:
                chosen = rng.choice(usable, count)
                features = table.take(chosen, axis=0)
                gain, offset = rng.standard_normal((2, count, 1), np.float32) * settings.jitter
                features[:, :intensities] *= 1 + gain
                features[:, :intensities] += 0.4 * offset - 0.5 * gain
                return features, answers.take(chosen, axis=0)

            steps = max(int(settings.passes * len(table) / 512), 300)
            return Perceptron.train(draw, settings.hidden, steps, rng)

        networks = tuple(parallel_map(learn, range(_FOLDS)))
        stages.append(Stage(factor, networks))
        if not is_last:
            opinions = parallel_map(
                lambda case: Stage(factor, (networks[fold[case]],)).revise(
                    scene(case), opinions[case]
                ),
                range(len(fold)),
            )
    return Corrector(tuple(stages))


def _starting_point(scene: Scene, opinion: Image | None) -> tuple[Array, Array]:
    """The opinion on the scene's grid, and the voxels worth another look."""
    if opinion is None:
        return scene.fused, np.flatnonzero(dilate(scene.fused[0] < 0.97, 4) & scene.seen)
    current = resample(opinion, scene.image.grid).array
    return current, np.flatnonzero(dilate(current.max(axis=0) < 0.95) & scene.seen)
