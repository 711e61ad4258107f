"""The hierarchical PDM of Davatzikos et al.: a PDM for each band of wavelet coefficients."""

from dataclasses import dataclass

import numpy as np

from shapeseg.geometry.subdivision import sphere_points
from shapeseg.geometry.wavelets import COARSEST, Wavelets
from shapeseg.imaging.image import Array
from shapeseg.shape.pdm import Pdm, Projector
from shapeseg.shape.settings import ShapeSettings

_IMPUTATIONS = 4


@dataclass(frozen=True, eq=False)
class Band:
    """The coefficients ``members`` of the list that ``Wavelets.analyse`` gives, at ``level``."""

    level: int
    members: Array
    pdm: Pdm


@dataclass(frozen=True, eq=False)
class Hpdm:
    mean: Array
    wavelets: Wavelets
    bands: tuple[Band, ...]

    @classmethod
    def learn(cls, shapes: Array, wavelets: Wavelets, settings: ShapeSettings) -> "Hpdm":
        bands = []
        for level, cases in enumerate(zip(*map(wavelets.analyse, shapes), strict=True)):
            coefficients = np.array(cases)
            patch = _patches(level, len(wavelets.topologies[0].spans))
            bands += [
                Band(level, members, Pdm.learn(coefficients[:, members], settings))
                for members in (np.flatnonzero(patch == number) for number in np.unique(patch))
            ]
        return cls(shapes.mean(axis=0), wavelets, tuple(bands))

    def projector(self, precision: Array) -> Projector:
        """Wavelets mix landmarks, so a doubtful one is drawn toward the last fit beforehand."""
        typical = precision[precision > 0].mean()
        trust = np.minimum(precision / typical, 1)[:, None]
        projectors = [
            band.pdm.projector(np.full(len(band.members), typical * 4**band.level))
            for band in self.bands
        ]

        def project(offsets: Array) -> Array:
            fitted = np.zeros_like(offsets)
            for _ in range(1 if np.allclose(trust, 1) else _IMPUTATIONS):
                coefficients = self.wavelets.analyse(fitted + trust * (offsets - fitted))
                for band, projector in zip(self.bands, projectors, strict=True):
                    values = coefficients[band.level]
                    values[band.members] = projector(values[band.members])
                fitted = self.wavelets.synthesise(coefficients)
            return fitted

        return project


def _patches(level: int, structures: int) -> Array:
    """A band number for each coefficient: one band at the top, then patches of up to about 50."""
    splits = COARSEST - level
    if splits == 0:
        return np.zeros(structures * len(sphere_points(0)), np.intp)
    new = sphere_points(splits)[len(sphere_points(splits - 1)) :]
    centres = sphere_points(splits - 3) if splits >= 3 else np.zeros((1, 3))
    patch = (new @ centres.T).round(9).argmax(axis=1)
    return np.add.outer(np.arange(structures) * len(centres), patch).ravel()
