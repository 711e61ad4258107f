"""All settings of the organs preset: the defaults, and the papers' published ones."""

from dataclasses import dataclass, field

from shapeseg.atlas.corrector import CorrectorSettings
from shapeseg.atlas.fusion import FusionSettings
from shapeseg.fitting.level_set import LevelSetSettings
from shapeseg.fitting.loop import LoopSettings
from shapeseg.fitting.profiles import ProfileSettings
from shapeseg.registration.deformable import RegistrationSettings
from shapeseg.shape.settings import PAPER_SHAPE, ShapeSettings


@dataclass(frozen=True)
class OrganSettings:
    """
    Attributes:
        loop: For ``asm``, ``hasm`` and ``gema``.
        guided_loop: For ``aasm``.
        deformable_start: Start from the deformable registration, instead of the affine one.
        classifier_search: ``aasm`` searches on the corrected probabilities instead of profiles,
            and ends with a fine fit to them.
    """

    shape: ShapeSettings = field(default_factory=ShapeSettings)
    registration: RegistrationSettings = field(default_factory=RegistrationSettings)
    fusion: FusionSettings = field(default_factory=FusionSettings)
    corrector: CorrectorSettings = field(default_factory=CorrectorSettings)
    profiles: ProfileSettings = field(default_factory=ProfileSettings)
    level_set: LevelSetSettings = field(default_factory=LevelSetSettings)
    loop: LoopSettings = field(default_factory=LoopSettings)
    guided_loop: LoopSettings = field(
        default_factory=lambda: LoopSettings((1, 3), outlier_scale=2.0)
    )
    deformable_start: bool = True
    classifier_search: bool = True


PAPER = OrganSettings(
    shape=PAPER_SHAPE,
    corrector=CorrectorSettings(factors=()),
    profiles=ProfileSettings(levels=1, half_length=2, reach=4, derivative=True),
    level_set=LevelSetSettings(steps=5, rate=1000.0, smoothness=0.1),
    loop=LoopSettings(iterations=(100,), outlier_scale=None),
    guided_loop=LoopSettings(iterations=(10, 10, 10), outlier_scale=None),
    deformable_start=False,
    classifier_search=False,
)
