import numpy as np
import pytest

from shapeseg.geometry.subdivision import sphere_points

CENTRES = np.array([(-40, 0, 0), (0, 25, 0), (45, 0, 10)])


@pytest.fixture(scope="session")
def draw_shapes():
    """Three organs that move apart from each other, each with two ends that shift on their own."""
    sphere = sphere_points(4)
    ends = 1 / (1 + np.exp(sphere[:, :1] * (6, -6)))

    def draw(count, seed):
        rng = np.random.default_rng(seed)
        organs = [
            centre
            + rng.normal(0, 1.5, (count, 1, 3))
            + sphere * (18, 11, 9)
            + ends @ rng.normal(0, 2.5, (count, 2, 3))
            for centre in CENTRES
        ]
        return np.concatenate(organs, axis=1)

    return draw
