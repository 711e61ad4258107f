"""The automatic hierarchy of landmark clusters (GEM-PDM, section 4)."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from shapeseg.geometry.mesh import Topology
from shapeseg.geometry.wavelets import COARSEST, Wavelets
from shapeseg.imaging.image import Array
from shapeseg.shape.objective import Objective, Summaries, deformation_vectors
from shapeseg.shape.pdm import Pdm
from shapeseg.shape.settings import ShapeSettings

MAX_PARTS = 8
_SMALLEST_SHARE = 0.04


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """``clusters[r]`` is the cluster number of each landmark of level r; level 0 is the finest."""

    clusters: tuple[Array, ...]


def build_hierarchy(shapes: Array, wavelets: Wavelets, settings: ShapeSettings) -> Hierarchy:
    """Start from one cluster, and at each finer level divide the clusters of the last.

    ``shapes`` is (cases, landmarks, 3), aligned. No cluster of the finest level spans two organs.
    """
    distances, contacts = _organ_relations(shapes.mean(axis=0), wavelets)
    levels = [np.zeros(len(wavelets.topologies[COARSEST]), np.intp)]
    for level in reversed(range(COARSEST)):
        topology = wavelets.topologies[level]
        coarse = np.array([wavelets.coarsen(shape, level) for shape in shapes])
        parents = wavelets.propagate(levels[0], level + 1)
        if level == 0:
            parents = _renumbered(parents * len(distances) + topology.owner)
        links = topology.adjacency + _contact_links(contacts, topology)
        clusters = parents * MAX_PARTS
        for members in (np.flatnonzero(parents == parent) for parent in np.unique(parents)):
            pdm = Pdm.learn(coarse[:, members], settings)
            vectors = deformation_vectors(pdm, summed=settings.summed_modes)
            objective = Objective(vectors, topology.owner[members], distances, settings.alphas)
            clusters[members] += divide(
                objective, np.column_stack(links[members][:, members].nonzero())
            )
        levels.insert(0, _renumbered(clusters))
    return Hierarchy(tuple(levels))


def divide(objective: Objective, links: Array) -> Array:
    """The cut of Ward's tree with the best silhouette, among those that lower the summed J.

    Each further cluster costs alpha2, so landmarks stay together when no cut pays for itself.
    """
    cuts = list(_ward(objective, links))
    whole, unsplit = cuts[-1][0], objective.value(cuts[-1][1]).sum()
    worthwhile = [
        (labels, clusters)
        for labels, clusters in cuts[:-1]
        if objective.value(clusters).sum() < unsplit
        and np.bincount(labels).min() >= _SMALLEST_SHARE * len(labels)
    ]
    return max(worthwhile, key=lambda cut: objective.silhouette(*cut))[0] if worthwhile else whole


def _ward(objective: Objective, links: Array) -> Iterator[tuple[Array, Summaries]]:
    """Merge neighbours by the least rise of J; yields each partition of up to MAX_PARTS clusters.

    While clusters are many, the cheaper half of the pairs that choose each other merge at once.
    """
    clusters = objective.singletons()
    labels = np.arange(len(clusters.organs))
    while True:
        count = len(clusters.organs)
        if count <= MAX_PARTS:
            yield labels, clusters
        if count == 1:
            return
        first, second = _neighbours(labels[links], count)
        unions, values = clusters.merged(first, second), objective.value(clusters)
        rises = objective.value(unions) - values[first] - values[second]
        # H in full, however small the parts: an organ comes together before it joins another.
        rises += objective.alphas[2] * objective.spread(unions.organs)
        rank = np.argsort(np.argsort(rises.round(12), kind="stable"))
        best = np.full(count, len(rank))
        np.minimum.at(best, np.r_[first, second], np.r_[rank, rank])
        mutual = np.flatnonzero((best[first] == rank) & (best[second] == rank))
        quota = max(min(len(mutual) // 2, count - 2 * MAX_PARTS), 1)
        chosen = mutual[np.argsort(rank[mutual])[:quota]]
        successor = np.arange(count)
        successor[second[chosen]] = first[chosen]
        survivors, renumbering = np.unique(successor, return_inverse=True)
        parts = [getattr(clusters, field.name)[survivors] for field in fields(Summaries)]
        for part, field in zip(parts, fields(Summaries), strict=True):
            part[renumbering[first[chosen]]] = getattr(unions, field.name)[chosen]
        clusters, labels = Summaries(*parts), renumbering[labels]


def _neighbours(linked: Array, count: int) -> tuple[Array, Array]:
    """Pairs of clusters that touch; all pairs once only separate islands are left."""
    low, high = linked.min(axis=1), linked.max(axis=1)
    codes = np.unique((low * count + high)[low != high])
    first, second = np.divmod(codes, count) if len(codes) else np.triu_indices(count, 1)
    return first, second


def _organ_relations(mean: Array, wavelets: Wavelets) -> tuple[Array, Array]:
    """Hausdorff distances between organs, and for each pair the two landmarks nearest together.

    The landmarks are among those that every level but the coarsest has.
    """
    spans = wavelets.topologies[0].spans
    shared = len(wavelets.topologies[COARSEST - 1]) // len(spans)
    trees = [KDTree(mean[span]) for span in spans]
    distances, contacts = np.zeros((len(spans),) * 2), []
    for a, b in combinations(range(len(spans)), 2):
        a_to_b, b_to_a = trees[b].query(trees[a].data)[0], trees[a].query(trees[b].data)[0]
        distances[a, b] = distances[b, a] = max(a_to_b.max(), b_to_a.max())
        contacts.append([(a, a_to_b[:shared].argmin()), (b, b_to_a[:shared].argmin())])
    return distances, np.array(contacts, np.intp).reshape(-1, 2, 2)


def _contact_links(contacts: Array, topology: Topology) -> sparse.csr_array:
    landmarks = contacts @ (len(topology) // len(topology.spans), 1)
    return sparse.csr_array((np.ones(len(landmarks)), tuple(landmarks.T)), (len(topology),) * 2)


def _renumbered(clusters: Array) -> Array:
    return np.unique(clusters, return_inverse=True)[1]
