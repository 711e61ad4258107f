"""The model of the abdominal wall, and how it surveys a CT."""

from dataclasses import dataclass

import numpy as np

from shapeseg.atlas.cases import Structure
from shapeseg.imaging.image import Array, Image
from shapeseg.imaging.stack import Stack
from shapeseg.parallel import parallel_map
from shapeseg.presets.slices.model import ContourModel, Placement, Survey
from shapeseg.presets.wall.body import body_mask, without_surroundings
from shapeseg.presets.wall.heights import HeightModel, thumbnail, trunk_frame
from shapeseg.presets.wall.landmarks import LandmarkModel, feature_volume

ANCHORS = {"pubis": 0.0, "xiphoid": 1.0}
_NARROWEST = 0.6  # of a usual trunk; a head or a limb is narrower
_PER_USUAL_HALF_SIZE = np.diag([1 / 135, 1 / 95, 1])


@dataclass(frozen=True, eq=False)
class WallModel:
    """Group i has the slices between heights ``bounds[i]`` and ``bounds[i + 1]``."""

    contours: ContourModel
    height: HeightModel
    bounds: Array
    landmarks: tuple[LandmarkModel, ...]

    @property
    def structures(self) -> tuple[Structure, ...]:
        return self.contours.structures

    def survey(self, stack: Stack) -> Survey:
        slices = trunk_slices(stack)
        thumbnails = np.array(parallel_map(thumbnail, slices))
        found = self._landmarks(stack, self.height.heights(thumbnails, stack.positions_mm))
        anchors = [
            (float(found[name] @ stack.frame[0]), h) for name, h in ANCHORS.items() if name in found
        ]
        groups = (
            np.searchsorted(
                self.bounds, self.height.heights(thumbnails, stack.positions_mm, anchors)
            )
            - 1
        )
        placements = [
            Placement(number, image, group, trunk_start(image))
            for number, (image, group) in enumerate(zip(slices, groups.tolist(), strict=True))
            if 0 <= group < len(self.contours.groups)
        ]
        return Survey([p for p in placements if p.start[0, 0] > _NARROWEST], found)

    def _landmarks(self, stack: Stack, heights: Array) -> dict[str, Array]:
        """Those whose usual height is in the scan, and which are found clear of its ends."""
        sought = [m for m in self.landmarks if heights[0] < np.mean(m.heights) < heights[-1]]
        if not sought:
            return {}
        grid, volume, found = stack.volume.grid, feature_volume(stack.volume), {}
        for model in sought:
            first, last = np.interp(model.heights, heights, np.arange(len(stack)))
            corners = grid.crop(
                (slice(int(first), int(last) + 1), *(slice(0, n) for n in grid.shape[1:]))
            ).corners_lps
            point = model.find(volume, corners.min(axis=0), corners.max(axis=0))
            if 0.5 < grid.to_index(point)[0] < len(stack) - 1.5:
                found[model.name] = point
        return found


def trunk_slices(stack: Stack) -> list[Image]:
    return parallel_map(
        lambda image: without_surroundings(image, body_mask(image)),
        map(stack.slice, range(len(stack))),
    )


def trunk_start(image: Image) -> Array:
    """The rough pose of a template with a usual trunk's size."""
    return np.asarray(trunk_frame(image) @ _PER_USUAL_HALF_SIZE)
