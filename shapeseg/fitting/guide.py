"""The level set that leads landmarks across a probability map (AASM, sections 2.6 and 2.7)."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from shapeseg.fitting.evidence import nearest_exit
from shapeseg.fitting.level_set import LevelSetSettings, evolve, stretch_onto
from shapeseg.geometry.mesh import Surface, Topology
from shapeseg.geometry.raster import boundary_samples, largest_piece, rasterise, signed_distance
from shapeseg.imaging.image import Array, Image
from shapeseg.imaging.resample import coarsen
from shapeseg.parallel import parallel_map

_REACH_VOXELS = 5


@dataclass(frozen=True, eq=False)
class LevelSetGuide:
    """``beliefs`` has one probability map for each structure of the topology."""

    beliefs: Sequence[Image]
    topology: Topology
    settings: LevelSetSettings
    _pyramid: dict[tuple[int, int], Image] = field(default_factory=dict)

    def __call__(self, points: Array, normals: Array, level: int) -> tuple[Array, Array]:
        """Where the evolved level set crosses each landmark's normal, and whether it does."""

        def lead(structure: int) -> tuple[Array, Array]:
            span = self.topology.spans[structure]
            if (structure, level) not in self._pyramid:
                self._pyramid[structure, level] = coarsen(self.beliefs[structure], 2**level)
            surface = Surface(points[span], self.topology.parts[structure].cells)
            return self._lead(self._pyramid[structure, level], surface, normals[span])

        places, found = zip(*parallel_map(lead, range(len(self.beliefs))), strict=True)
        return np.concatenate(places), np.concatenate(found)

    def _lead(self, belief: Image, surface: Surface, normals: Array) -> tuple[Array, Array]:
        points, spacing_mm = surface.points_lps, belief.grid.spacing_mm
        reach_mm = _REACH_VOXELS * spacing_mm.mean() + abs(self.settings.level_mm)
        if not self.settings.normalise:
            belief = belief.crop(belief.grid.box_around(points, reach_mm))
        mask = belief.array > 1e-3 if self.settings.masked else np.ones(belief.grid.shape, bool)
        phi = signed_distance(rasterise(surface, belief.grid), spacing_mm / spacing_mm.mean())
        phi = evolve(phi, belief.array, mask, self.settings)
        if self.settings.normalise and (phi < 0).any():
            region = belief.with_array(largest_piece(phi < 0))
            points = stretch_onto(points, boundary_samples(region)[0])
        # Such large steps leave phi steep and uneven, so only its sign is kept.
        inside = belief.with_array(phi < 0)
        ways, found = nearest_exit(inside, points, normals, reach_mm)
        return points + normals * (ways + found * self.settings.level_mm)[:, None], found
