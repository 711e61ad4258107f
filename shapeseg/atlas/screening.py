"""Whether a scan shows the model's anatomy, and which of the structures it holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapeseg.atlas.template import Alignment, Template
from shapeseg.errors import ShapeSegError
from shapeseg.imaging.image import Array, Image

_LEAST_POSE_MATCH = 0.6  # of the atlases' median
_LEAST_WARP_MATCH = 0.5  # of the atlases' median, as Fisher's z
_LEAST_IN_VIEW = 0.15
_LEAST_VOLUME = 0.05  # of the smallest in the atlases


def refusal(doubt: str) -> ShapeSegError:
    return ShapeSegError(
        f"The scan does not look like what the model learned: {doubt}. "
        "Choose another model, or force the segmentation if you are sure."
    )


@dataclass(frozen=True, eq=False)
class Expectations:
    """The atlases' median matches with the template, and each structure's smallest volume."""

    pose_match: float
    warp_match: float
    smallest_mm3: Array

    @classmethod
    def learn(
        cls, alignments: Sequence[Alignment], truths: Sequence[Image], count: int
    ) -> "Expectations":
        volumes = np.array(
            [
                np.bincount(truth.array.ravel(), minlength=count + 1)[1:]
                * truth.grid.voxel_volume_mm3
                for truth in truths
            ]
        )
        return cls(
            float(np.median([alignment.pose.match for alignment in alignments])),
            float(np.median([alignment.match for alignment in alignments])),
            np.where(volumes > 0, volumes, np.inf).min(axis=0),
        )

    def doubt(self, template: Template, alignment: Alignment) -> str | None:
        """Why the scan should be refused, if it should."""
        if alignment.pose.match < _LEAST_POSE_MATCH * self.pose_match:
            return "the anatomy was not found in it"
        if alignment.focus.sum() < _LEAST_IN_VIEW * template.focus.sum():
            return "it covers too little of the anatomy"
        if alignment.match < np.tanh(_LEAST_WARP_MATCH * np.arctanh(min(self.warp_match, 0.98))):
            return "its contrast differs from that of the atlases"
        return None

    def found(self, alignment: Alignment, probabilities: Image) -> Array:
        """For each structure, whether the scan shows enough of it."""
        voxels = [
            np.count_nonzero((belief > 0.5) & alignment.seen) for belief in probabilities.array[1:]
        ]
        return (
            np.multiply(voxels, probabilities.grid.voxel_volume_mm3)
            > _LEAST_VOLUME * self.smallest_mm3
        )
