"""The toy example of the AASM paper (section 3.1): the middle one of three nested triangles."""

from dataclasses import dataclass

import numpy as np

from shapeseg.fitting.guide import LevelSetGuide
from shapeseg.fitting.loop import fit_steps
from shapeseg.fitting.profiles import ProfileModel, ProfileSearch
from shapeseg.geometry.alignment import align_shapes
from shapeseg.geometry.contours import between_keys, polygons
from shapeseg.geometry.mesh import Surface
from shapeseg.geometry.metrics import dice
from shapeseg.geometry.raster import rasterise
from shapeseg.imaging.filters import smooth
from shapeseg.imaging.image import Array, Grid, Image, affine_matrix
from shapeseg.io.files import PathLike
from shapeseg.library.cohorts import write_atlas_folder
from shapeseg.presets.registry import PRESETS
from shapeseg.shape.model import ShapeModel
from shapeseg.shape.pdm import Pdm

_GRID = Grid.covering(np.array([[-127.5] * 2, [127.5] * 2]), 1.0)
_ANGLES = np.radians([-90, 30, 150])
_TRIANGLE = 20 * np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_OUTLINE = polygons(99)
_SLICE_GAP_MM = 40.0  # the slices are independent observations, too far apart to steady each other


@dataclass(frozen=True, eq=False)
class Observation:
    image: Image
    mask: Array
    points: Array


def observe(rng: np.random.Generator) -> Observation:
    corners = []
    for size in (3, 2, 1):
        angle = np.radians(rng.normal(0, 5))
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        corners.append(_TRIANGLE * np.abs(rng.normal(size, 0.3, 2)) @ turn.T + rng.normal(0, 2, 2))
    large, medium, small = (rasterise(Surface(own, polygons(3).cells), _GRID) for own in corners)
    array = rng.normal(np.where(small | (large & ~medium), 40, 20), 10).astype(np.float32)
    return Observation(Image(array, _GRID), medium, between_keys(corners[1], (0, 1, 2), 33))


def toy_experiment(rng: np.random.Generator, count: int = 100) -> dict[str, Array]:
    """Leave-one-out Dice of ``asm`` and ``aasm``, as published.

    As in the paper, the probability map is the blurred truth.
    """
    settings, cases = PRESETS["slices"].settings(paper=True), [observe(rng) for _ in range(count)]
    scores: dict[str, list[float]] = {"asm": [], "aasm": []}
    for case in cases:
        others = [other for other in cases if other is not case]
        points = np.array([other.points for other in others])
        weights = np.ones(points.shape[:2])
        pdm = Pdm.learn(align_shapes(points, weights), settings.shape)
        images = [other.image for other in others]
        search = ProfileSearch(
            ProfileModel.learn(images, points, weights, _OUTLINE, 1.0, settings.profiles),
            case.image,
        )
        guide = LevelSetGuide([Image(smooth(case.mask, 5.0), _GRID)], _OUTLINE, settings.level_set)
        for method, own in scores.items():
            steps = fit_steps(
                pdm.mean,
                _OUTLINE,
                ShapeModel(pdm),
                search,
                _GRID.contains,
                settings.loop,
                guide if method == "aasm" else None,
            )
            own.append(
                dice(
                    rasterise(Surface(list(steps)[-1].points_lps, _OUTLINE.cells), _GRID), case.mask
                )
            )
    return {method: np.array(own) for method, own in scores.items()}


def toy_volume(rng: np.random.Generator, slices: int = 4) -> tuple[Image, Image]:
    """A stack of observations, and its labels."""
    cases = [observe(rng) for _ in range(slices)]
    axes_mm = np.diag([1, 1, _SLICE_GAP_MM])[:, ::-1]
    grid = Grid((slices, *_GRID.shape), affine_matrix(axes_mm, (-127.5, -127.5, 0)))
    scan, labels = (
        np.array([c.image.array.T for c in cases]),
        np.array([c.mask.T for c in cases], np.uint8),
    )
    return Image(scan, grid), Image(labels, grid)


def write_toy_cohort(folder: PathLike, count: int, rng: np.random.Generator) -> None:
    write_atlas_folder(folder, (toy_volume(rng) for _ in range(count)), {1: "Triangle"})
