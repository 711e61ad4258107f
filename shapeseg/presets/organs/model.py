"""All that is learned about a set of organs."""

from dataclasses import dataclass
from functools import cached_property

from shapeseg.atlas.bank import AtlasBank
from shapeseg.atlas.cases import Structure
from shapeseg.atlas.corrector import Corrector
from shapeseg.atlas.screening import Expectations
from shapeseg.atlas.template import Template
from shapeseg.fitting.profiles import ProfileModel
from shapeseg.geometry.wavelets import Wavelets, wavelets
from shapeseg.imaging.image import Array
from shapeseg.presets.organs.settings import OrganSettings
from shapeseg.shape.clustering import Hierarchy
from shapeseg.shape.gem import GemPdm
from shapeseg.shape.hpdm import Hpdm
from shapeseg.shape.model import ShapeModel
from shapeseg.shape.pdm import Pdm


@dataclass(frozen=True, eq=False)
class OrganModel:
    """The shape models are worked out, on first use, from ``shapes`` and ``hierarchy``.

    ``shapes`` holds the aligned training landmarks, (cases, structures * 1026, 3), and ``present``
    which of their structures were labelled. ``template_points`` is their mean in the template.
    """

    structures: tuple[Structure, ...]
    settings: OrganSettings
    shapes: Array
    present: Array
    hierarchy: Hierarchy
    template: Template
    template_points: Array
    bank: AtlasBank
    corrector: Corrector
    profiles: ProfileModel
    expectations: Expectations

    @property
    def wavelets(self) -> Wavelets:
        return wavelets(len(self.structures))

    @cached_property
    def pdm(self) -> ShapeModel:
        shape = self.settings.shape
        return ShapeModel(Pdm.learn(self.shapes, shape), shape.keep_size)

    @cached_property
    def hpdm(self) -> ShapeModel:
        shape = self.settings.shape
        return ShapeModel(Hpdm.learn(self.shapes, self.wavelets, shape), shape.keep_size)

    @cached_property
    def gem_pdm(self) -> ShapeModel:
        shape = self.settings.shape
        variation = GemPdm.learn(self.shapes, self.wavelets, self.hierarchy, shape)
        return ShapeModel(variation, shape.keep_size)
