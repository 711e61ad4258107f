"""Cross-validates correspondence and the three shape models, from label maps alone."""

import argparse
import time
from collections import defaultdict

import numpy as np
from folds import splits
from scipy.spatial import KDTree

from shapeseg.geometry.mesh import Surface
from shapeseg.geometry.metrics import dice
from shapeseg.geometry.raster import rasterise, tight_mask
from shapeseg.geometry.subdivision import subdivide
from shapeseg.geometry.wavelets import COARSEST, LEVELS, wavelets
from shapeseg.shape.clustering import build_hierarchy
from shapeseg.shape.correspondence import Landmarks, find_landmarks, structure_masks
from shapeseg.shape.gem import GemPdm
from shapeseg.shape.hpdm import Hpdm
from shapeseg.shape.model import ShapeModel
from shapeseg.shape.pdm import Pdm
from shapeseg.shape.settings import PAPER_SHAPE, ShapeSettings
from shapeseg.shape.settling import MESH


def surface_error_mm(first, second):
    """The mean distance, both ways, from vertices to the other surface subdivided twice."""
    errors = []
    for pair in zip(*(shape.reshape(-1, len(MESH), 3) for shape in (first, second)), strict=True):
        for ours, theirs in (pair, pair[::-1]):
            dense = subdivide(subdivide(theirs, COARSEST), COARSEST + 1)
            errors.append(KDTree(dense).query(ours)[0].mean())
    return np.mean(errors)


def describe(hierarchy, transform, values):
    for level in reversed(LEVELS):
        clusters, owner = hierarchy.clusters[level], transform.topologies[level].owner
        organs = [[values[o] for o in np.unique(owner[clusters == c])] for c in np.unique(clusters)]
        print(f"  level {level}: {len(organs)} clusters", organs if level > 1 else "")


def main(name):
    figures = defaultdict(list)
    for number, training, tests in splits(name):
        values = [structure.value for structure in training.structures]
        labels = [case.read_labels() for case in (*training.cases, *tests)]
        masks = [structure_masks(image, values) for image in labels]
        count, transform = len(training.cases), wavelets(len(values))
        landmarks = find_landmarks(masks[:count], others=masks[count:])
        unseen = landmarks.points_lps[count:]
        for image, shape in zip(labels[count:], unseen, strict=True):
            for value, points in zip(values, shape.reshape(len(values), -1, 3), strict=True):
                if mask := tight_mask(image, value, margin_voxels=8):
                    drawn = rasterise(Surface(points, MESH.cells), mask.grid)
                    figures["mesh Dice"].append(dice(drawn, mask.array))
                    figures["flipped triangles"].append(MESH.flipped_cells(points).sum())
        shapes = Landmarks(landmarks.points_lps[:count], landmarks.present[:count]).aligned()
        for title, settings in (("default", ShapeSettings()), ("paper", PAPER_SHAPE)):
            start = time.perf_counter()
            hierarchy = build_hierarchy(shapes, transform, settings)
            figures[f"{title}: clustering (s)"].append(time.perf_counter() - start)
            print(f"fold {number}, {title}")
            describe(hierarchy, transform, values)
            models = {
                "PDM": Pdm.learn(shapes, settings),
                "HPDM": Hpdm.learn(shapes, transform, settings),
                "GEM-PDM": GemPdm.learn(shapes, transform, hierarchy, settings),
            }
            for kind, variation in models.items():
                for shape, seen in zip(unseen, landmarks.weights[count:], strict=True):
                    error = surface_error_mm(ShapeModel(variation).fit(shape, seen), shape)
                    figures[f"{title}: {kind} error (mm)"].append(error)
    for title, values in figures.items():
        print(f"{title}: mean {np.mean(values):.3f}, range {min(values):.3f} to {max(values):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=("brain", "abdomen", "hippocampus"))
    main(parser.parse_args().set)
