"""The settings of learning and fitting that all presets share."""

from dataclasses import dataclass, field

from shapeseg.atlas.corrector import CorrectorSettings
from shapeseg.atlas.fusion import FusionSettings
from shapeseg.atlas.template import TemplateSettings
from shapeseg.fitting.level_set import LevelSetSettings
from shapeseg.fitting.loop import LoopSettings
from shapeseg.fitting.profiles import ProfileSettings
from shapeseg.registration.deformable import RegistrationSettings
from shapeseg.shape.settings import ShapeSettings


@dataclass(frozen=True)
class Settings:
    """The defaults are those of the ``organs`` preset.

    Attributes:
        loop: For ``asm``, ``hasm`` and ``gema``.
        guided_loop: For ``aasm``.
        deformable_start: Start from the deformable registration, instead of the affine one.
        classifier_search: ``aasm`` searches on the corrected probabilities instead of profiles,
            and ends with a fine fit to them.
    """

    shape: ShapeSettings = field(default_factory=ShapeSettings)
    template: TemplateSettings = field(default_factory=TemplateSettings)
    registration: RegistrationSettings = field(default_factory=RegistrationSettings)
    fusion: FusionSettings = field(default_factory=FusionSettings)
    corrector: CorrectorSettings = field(default_factory=CorrectorSettings)
    profiles: ProfileSettings = field(default_factory=ProfileSettings)
    level_set: LevelSetSettings = field(default_factory=LevelSetSettings)
    loop: LoopSettings = field(default_factory=LoopSettings)
    guided_loop: LoopSettings = field(default_factory=lambda: LoopSettings((1, 3), 2.0))
    deformable_start: bool = True
    classifier_search: bool = True

    def fits_finely(self, method: str) -> bool:
        return method == "aasm" and self.classifier_search
