from dataclasses import replace

import numpy as np
import pytest
from builders import rigid

from shapeseg.geometry.wavelets import wavelets
from shapeseg.imaging.image import transform_points
from shapeseg.shape.clustering import build_hierarchy
from shapeseg.shape.gem import GemPdm
from shapeseg.shape.hpdm import Hpdm
from shapeseg.shape.model import ShapeModel
from shapeseg.shape.pdm import Pdm
from shapeseg.shape.settings import PAPER_SHAPE, ShapeSettings

EVEN = np.ones(3 * 1026)


def learned(shapes, settings):
    transform = wavelets(3)
    hierarchy = build_hierarchy(shapes, transform, settings)
    return {
        "pdm": ShapeModel(Pdm.learn(shapes, settings)),
        "hpdm": ShapeModel(Hpdm.learn(shapes, transform, settings)),
        "gem": ShapeModel(GemPdm.learn(shapes, transform, hierarchy, settings)),
    }


@pytest.fixture(scope="module", params=[ShapeSettings(), PAPER_SHAPE], ids=["default", "paper"])
def models(request, draw_shapes):
    return learned(draw_shapes(10, 0), request.param)


@pytest.fixture(params=["pdm", "hpdm", "gem"])
def model(request, models):
    return models[request.param]


def distance(first, second):
    return np.linalg.norm(first - second, axis=1).mean()


def test_the_mean_shape_is_its_own_fit_in_any_pose(model):
    posed = 1.3 * transform_points(rigid((30, 10, -50), (9, 8, 7)), model.variation.mean)
    assert distance(model.fit(posed, EVEN), posed) < 1e-6


def test_a_landmark_without_precision_has_no_say(model, draw_shapes):
    (shape,), precision = draw_shapes(1, 5), np.r_[np.zeros(1026), np.ones(2052)]
    wild = shape + 500 * (precision == 0)[:, None]
    assert distance(model.fit(wild, precision), model.fit(shape, precision)) < 1e-6


def test_noise_is_removed(model, draw_shapes, rng):
    (shape,) = draw_shapes(1, 5)
    noisy = shape + rng.normal(0, 5, shape.shape)
    assert distance(model.fit(noisy, EVEN / 25), shape) < distance(noisy, shape) / 2


def test_gem_pdm_fits_unseen_shapes_better_than_pdm_even_without_slack(draw_shapes):
    models = learned(draw_shapes(10, 0), replace(ShapeSettings(), slack=0))
    gem, pdm = (
        np.mean([distance(models[k].fit(s, EVEN), s) for s in draw_shapes(4, 5)])
        for k in ("gem", "pdm")
    )
    assert gem < 0.6 * pdm


def test_a_very_precise_landmark_is_met(draw_shapes):
    model, (shape,), precision = (
        learned(draw_shapes(10, 0), ShapeSettings())["gem"],
        draw_shapes(1, 5),
        EVEN / 100,
    )
    shape[500] += (0, 0, 4)
    precision[500] = 1000
    assert np.linalg.norm(model.fit(shape, precision)[500] - shape[500]) < 0.2


def test_coefficients_undo_an_instance_and_are_clamped_as_in_the_paper(draw_shapes):
    pdm = Pdm.learn(draw_shapes(10, 0), PAPER_SHAPE)
    wanted = np.linspace(-4, 4, len(pdm.modes))
    np.testing.assert_allclose(pdm.coefficients(pdm.instance(wanted)), wanted, atol=1e-9)
    fitted = pdm.mean + pdm.projector(EVEN)(pdm.instance(wanted) - pdm.mean)
    np.testing.assert_allclose(pdm.coefficients(fitted), wanted.clip(-2, 2), atol=1e-4)
