"""One template with its atlases and profiles, and how the shape methods are put together on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shapeseg.atlas.bank import AtlasBank
from shapeseg.atlas.template import Alignment, Template
from shapeseg.fitting.classifier import ClassifierSearch
from shapeseg.fitting.guide import LevelSetGuide
from shapeseg.fitting.loop import Pins, Search, Step, Trust, fit_steps
from shapeseg.fitting.profiles import ProfileModel, ProfileSearch
from shapeseg.fitting.settings import Settings
from shapeseg.geometry.mesh import Topology
from shapeseg.imaging.image import Array, Image, transform_points
from shapeseg.shape.model import ShapeModel


@dataclass(frozen=True, eq=False)
class Reference:
    """``points`` are the mean landmarks, in the template's frame."""

    template: Template
    points: Array
    bank: AtlasBank
    profiles: ProfileModel

    def start(self, alignment: Alignment, settings: Settings) -> Array:
        """The landmarks where the registration puts them."""
        if settings.deformable_start:
            return alignment.to_scan(self.points)
        return transform_points(alignment.pose.template_to_scan, self.points)


@dataclass(frozen=True, eq=False)
class Fitting:
    """A method at work on one aligned image; ``beliefs`` has a map for each structure."""

    reference: Reference
    image: Image
    beliefs: Sequence[Image]
    topology: Topology
    settings: Settings

    def steps(
        self, method: str, model: ShapeModel, start: Array, trust: Trust, pins: Pins | None = None
    ) -> Iterator[Step]:
        """The landmarks at the start and after each iteration."""
        settings, is_guided = self.settings, method == "aasm"
        loop = settings.guided_loop if is_guided else settings.loop
        search: Search
        if settings.fits_finely(method):
            search = ClassifierSearch(self.beliefs, self.topology)
        else:
            search = ProfileSearch(self.reference.profiles, self.image)
        guide = (
            LevelSetGuide(self.beliefs, self.topology, settings.level_set) if is_guided else None
        )
        yield Step(start, len(loop.iterations) - 1, 0.0)
        yield from fit_steps(start, self.topology, model, search, trust, loop, guide, pins)
