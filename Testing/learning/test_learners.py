import numpy as np

from shapeseg.learning.forest import Forest
from shapeseg.learning.fuzzy import fuzzy_c_means
from shapeseg.learning.perceptron import Perceptron


def test_the_perceptron_learns_a_boundary_that_is_not_linear(rng):
    def draw(count):
        rows = rng.normal(100, 30, (count, 2)).astype(np.float32)
        return rows, np.eye(2, dtype=np.float32)[((rows - 100).prod(axis=1) > 0).astype(int)]

    network = Perceptron.train(draw, (16, 8), 400, rng)
    rows, wanted = draw(1000)
    assert (network.probabilities(rows).argmax(axis=1) == wanted.argmax(axis=1)).mean() > 0.95


def test_the_forest_learns_a_function_among_idle_features(rng):
    rows = rng.uniform(-1, 1, (4000, 6)).astype(np.float32)
    wanted = np.column_stack([np.abs(rows[:, 0]), rows[:, 3]])
    votes, _ = Forest.train(rows[:3000], wanted[:3000], 6, rng).votes(rows[3000:])
    assert np.abs(votes.mean(axis=0) - wanted[3000:]).mean() < 0.05


def test_fuzzy_c_means_finds_the_centres(rng):
    values = np.r_[rng.normal(-100, 12, 3000), rng.normal(45, 12, 1000)]
    np.testing.assert_allclose(fuzzy_c_means(values, (-20, 0)), (-100, 45), atol=3)
