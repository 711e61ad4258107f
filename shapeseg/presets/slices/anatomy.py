"""Contours that are found by their appearance: the ``slices`` and ``spinal-cord`` presets."""

from dataclasses import dataclass

from shapeseg.atlas.cases import Structure
from shapeseg.imaging.stack import Stack
from shapeseg.presets.slices.appearance import AppearanceModel
from shapeseg.presets.slices.model import ContourModel, Survey


@dataclass(frozen=True, eq=False)
class SliceModel:
    contours: ContourModel
    appearance: AppearanceModel

    @property
    def structures(self) -> tuple[Structure, ...]:
        return self.contours.structures

    def survey(self, stack: Stack) -> Survey:
        return self.appearance.survey(stack, self.contours.groups[0].reference.template.intensity)
