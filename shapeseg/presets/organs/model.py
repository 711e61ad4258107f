"""All that is learned about a set of organs."""

from dataclasses import dataclass
from functools import cached_property

from shapeseg.atlas.cases import Structure
from shapeseg.atlas.corrector import Corrector
from shapeseg.atlas.screening import Expectations
from shapeseg.fitting.reference import Reference
from shapeseg.fitting.settings import Settings
from shapeseg.geometry.wavelets import Wavelets, wavelets
from shapeseg.imaging.image import Array
from shapeseg.shape.clustering import Hierarchy
from shapeseg.shape.gem import GemPdm
from shapeseg.shape.hpdm import Hpdm
from shapeseg.shape.model import ShapeModel, Variation
from shapeseg.shape.pdm import Pdm


@dataclass(frozen=True, eq=False)
class OrganModel:
    """The shape models are worked out, on first use, from ``shapes`` and ``hierarchy``.

    ``shapes`` holds the aligned training landmarks, (cases, structures * 1026, 3), and ``present``
    which of their structures were labelled.
    """

    structures: tuple[Structure, ...]
    settings: Settings
    shapes: Array
    present: Array
    hierarchy: Hierarchy
    reference: Reference
    corrector: Corrector
    expectations: Expectations

    @property
    def wavelets(self) -> Wavelets:
        return wavelets(len(self.structures))

    def shape_model(self, method: str) -> ShapeModel:
        variation: Variation = (
            self.pdm if method == "asm" else self.hpdm if method == "hasm" else self.gem_pdm
        )
        return ShapeModel(variation, self.settings.shape.keep_size)

    @cached_property
    def pdm(self) -> Pdm:
        return Pdm.learn(self.shapes, self.settings.shape)

    @cached_property
    def hpdm(self) -> Hpdm:
        return Hpdm.learn(self.shapes, self.wavelets, self.settings.shape)

    @cached_property
    def gem_pdm(self) -> GemPdm:
        return GemPdm.learn(self.shapes, self.wavelets, self.hierarchy, self.settings.shape)
