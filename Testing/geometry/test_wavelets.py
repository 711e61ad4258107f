import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapeseg.geometry.mesh import dot
from shapeseg.geometry.subdivision import butterfly, octahedron, sphere_points, subdivide
from shapeseg.geometry.wavelets import wavelets


@pytest.mark.parametrize(("splits", "count"), list(enumerate([6, 18, 66, 258, 1026])))
def test_each_mesh_is_a_closed_outward_sphere(splits, count):
    mesh, points = octahedron(splits), sphere_points(splits)
    assert len(mesh) == count
    assert len(mesh) - len(mesh.edges) + len(mesh.cells) == 2
    assert 2 * len(mesh.edges) == 3 * len(mesh.cells)
    assert dot(mesh.normals(points), points).min() > 0.95


@pytest.mark.parametrize("splits", range(4))
def test_the_butterfly_keeps_constants(splits):
    np.testing.assert_allclose(butterfly(splits).sum(axis=1), 1)


def test_the_butterfly_follows_a_sphere_better_than_midpoints():
    points = sphere_points(3)
    radii = np.linalg.norm(subdivide(points, 3), axis=1)
    midpoints = np.linalg.norm(points[octahedron(3).edges].mean(axis=1), axis=1)
    assert np.abs(radii - 1).max() < np.abs(midpoints - 1).max() / 3


@given(st.integers(1, 3), st.integers(0, 1000))
def test_analysis_then_synthesis_is_exact(structures, seed):
    points = np.random.default_rng(seed).normal(0, 100, (1026 * structures, 3))
    transform = wavelets(structures)
    assert np.abs(transform.synthesise(transform.analyse(points)) - points).max() < 1e-9


def test_lifting_gives_every_wavelet_a_zero_integral():
    transform = wavelets(1)
    for level, bank in enumerate(transform.banks):
        assert np.abs(transform.refine(bank.from_detail.toarray(), level).sum(axis=0)).max() < 1e-9


def test_propagation_invents_no_cluster_between_two_others():
    clusters = np.where(sphere_points(2)[:, 0] > 0, 0, 2)
    finer = wavelets(1).propagate(clusters, 2)
    assert set(finer) == {0, 2}
    assert (finer[: len(clusters)] == clusters).all()
