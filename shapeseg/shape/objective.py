"""What makes a good cluster of landmarks (GEM-PDM, Eqs. 6 to 8).

Integrals are means over the landmarks being divided, so that J depends on neither the unit of
length nor the density of the mesh.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from shapeseg.geometry.mesh import dot, unit
from shapeseg.imaging.image import Array
from shapeseg.shape.pdm import Pdm

_LEADING_MODES = 6
_SHORTEST = 0.1  # floor of |V| / Lmax


def deformation_vectors(pdm: Pdm, *, summed: bool) -> Array:
    """Eq. 7, (n, 3); or each landmark's displacements in the leading modes, end to end."""
    if not len(pdm.modes):
        return np.zeros_like(pdm.mean)
    if summed:
        return np.tensordot(np.sqrt(pdm.variances) / pdm.variances.sum(), pdm.modes, 1)
    return np.hstack(list(pdm.modes[:_LEADING_MODES]))


@dataclass(frozen=True, eq=False)
class Summaries:
    """All that J needs of some clusters, so that a merge is a sum.

    ``moment`` is M, the sum of V V^T; ``misfit`` is the weighted sum of V V^T / |V|^2; ``organs``
    counts the landmarks of each organ; ``direction`` is M's leading eigenvector.
    """

    moment: Array
    misfit: Array
    organs: Array
    direction: Array

    def merged(self, first: Array, second: Array) -> "Summaries":
        """The unions of pairs. Power iteration from the two directions finds the new one."""
        moment = self.moment[first] + self.moment[second]
        pulls = [np.einsum("nij,nj->ni", moment, self.direction[part]) for part in (first, second)]
        sign = np.where(dot(*pulls) < 0, -1, 1)[:, None]
        direction = unit(pulls[0] + sign * pulls[1])
        for _ in range(4):
            direction = unit(np.einsum("nij,nj->ni", moment, direction))
        misfit = self.misfit[first] + self.misfit[second]
        return Summaries(moment, misfit, self.organs[first] + self.organs[second], direction)


@dataclass(frozen=True, eq=False)
class Objective:
    """J over a set of landmarks, given their vectors, their organs and the organs' distances."""

    vectors: Array
    organ: Array
    organ_distances: Array
    alphas: tuple[float, float, float]

    @cached_property
    def weights(self) -> Array:
        """Lmax / |V| with a floor, scaled to sum to one."""
        lengths = np.linalg.norm(self.vectors, axis=1) + 1e-30
        weights = 1 / np.maximum(lengths / lengths.max(), _SHORTEST)
        return np.asarray(weights / weights.sum())

    def singletons(self) -> Summaries:
        directions = unit(self.vectors)
        outer = directions[:, :, None] * directions[:, None, :]
        strengths = dot(self.vectors, self.vectors)
        moment = outer * (strengths / (strengths.mean() + 1e-30))[:, None, None]
        organs = np.eye(len(self.organ_distances))[self.organ]
        return Summaries(moment, outer * self.weights[:, None, None], organs, directions)

    def value(self, clusters: Summaries) -> Array:
        """J of each cluster. H counts by area, or cutting off one organ would always look best."""
        along = dot(
            np.einsum("nij,nj->ni", clusters.misfit, clusters.direction), clusters.direction
        )
        colinearity = np.einsum("nii->n", clusters.misfit) - along
        share = clusters.organs.sum(axis=1) / len(self.organ)
        terms = [colinearity, 1 - share, share * self.spread(clusters.organs)]
        return np.asarray(np.dot(self.alphas, terms))

    def spread(self, organs: Array) -> Array:
        """H: the largest distance between organs of a cluster, as a share of the largest of all."""
        has = organs > 0
        return np.asarray(((has[..., None] * self._shares).max(axis=-2) * has).max(axis=-1))

    def silhouette(self, labels: Array, clusters: Summaries) -> float:
        """The mean of Eq. 8, where one landmark is taken not to turn a cluster's direction."""
        sines = 1 - (unit(self.vectors) @ clusters.direction.T) ** 2
        joined = clusters.organs + np.eye(len(self.organ_distances))[:, None]
        widening = (self.spread(joined) - self.spread(clusters.organs))[self.organ]
        costs = self.alphas[0] * len(labels) * self.weights[:, None] * sines
        costs = expit(costs + self.alphas[2] * widening)
        own = np.arange(costs.shape[1]) == labels[:, None]
        within, between = costs[own], np.where(own, np.inf, costs).min(axis=1)
        return float(np.mean((between - within) / np.maximum(between, within)))

    @cached_property
    def _shares(self) -> Array:
        present = np.unique(self.organ)
        largest = self.organ_distances[np.ix_(present, present)].max()
        return self.organ_distances / (largest or 1)
