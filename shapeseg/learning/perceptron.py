"""A small multilayer perceptron that classifies rows of features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from shapeseg.imaging.image import Array

BATCH = 512
_RATE = 4e-3
_DECAY = 0.05


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Rectified layers, each an (inputs + 1, outputs) float32 matrix whose last row is the bias."""

    layers: tuple[Array, ...]

    def probabilities(self, features: Array) -> Array:
        """(rows, features) to (rows, classes)."""
        return _forward(self.layers, features)[-1]

    @classmethod
    def train(
        cls,
        draw: Callable[[int], tuple[Array, Array]],
        hidden: Sequence[int],
        steps: int,
        rng: np.random.Generator,
    ) -> "Perceptron":
        """AdamW on the cross-entropy. ``draw(n)`` gives n rows and their wanted probabilities."""
        features, targets = draw(16 * BATCH)
        mean, scale = features.mean(axis=0), 1 / (features.std(axis=0) + np.float32(0.02))
        layers = [
            np.pad(rng.normal(0, np.sqrt(1 / a), (a, b)), ((0, 1), (0, 0))).astype(np.float32)
            for a, b in pairwise([features.shape[1], *hidden, targets.shape[1]])
        ]
        moments = [np.zeros((2, *layer.shape), np.float32) for layer in layers]
        for step in range(1, steps + 1):
            features, targets = draw(BATCH)
            features -= mean
            features *= scale
            *inputs, error = _forward(layers, features)
            error -= targets
            rate = _RATE * min(20 * step / steps, 1, 1.5 * (1 - step / steps))
            for depth in reversed(range(len(layers))):
                layer, (first, second) = layers[depth], moments[depth]
                slope = np.vstack([inputs[depth].T @ error, error.sum(axis=0)])
                if depth:
                    error = error @ layer[:-1].T
                    error *= inputs[depth] > 0
                first += 0.1 * (slope - first)
                second += 0.01 * (slope * slope + 1e-8 - second)
                layer *= 1 - rate * _DECAY
                layer -= rate * (1 - 0.99**step) ** 0.5 * first / np.sqrt(second)
        layers[0][:-1] *= scale[:, None]
        layers[0][-1] -= mean @ layers[0][:-1]
        return cls(tuple(layers))


def _forward(layers: Sequence[Array], features: Array) -> list[Array]:
    """Each layer's input, then the softmax of the last one's output."""
    values = [features]
    for layer in layers:
        output = values[-1] @ layer[:-1]
        output += layer[-1]
        values.append(output if layer is layers[-1] else np.maximum(output, 0, out=output))
    scores = np.ascontiguousarray(values.pop().T)
    scores = np.exp(np.maximum(scores - scores.max(axis=0), -30))
    return [*values, np.ascontiguousarray((scores / scores.sum(axis=0)).T)]
