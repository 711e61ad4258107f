"""Whether a scan shows the model's anatomy, and which of the structures it holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapeseg.atlas.template import Alignment
from shapeseg.imaging.image import Array, Image


@dataclass(frozen=True, eq=False)
class Expectations:
    matches: Array

    @classmethod
    def learn(cls, alignments: Sequence[Alignment], truths: Sequence[Image]) -> "Expectations":
        return cls(np.array([alignment.match for alignment in alignments]))

    def recognises(self, alignment: Alignment) -> bool:
        return alignment.match > 0.1

    def found(self, alignment: Alignment, beliefs: Image) -> Array:
        return ((beliefs.array > 0.5) & alignment.seen).reshape(len(beliefs.array), -1).any(axis=1)
