"""Train a model, keep it, and segment with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from shapeseg.atlas.cases import AtlasSet, Structure
from shapeseg.atlas.intensity import finite
from shapeseg.choices import METHODS, PRESETS
from shapeseg.errors import ShapeSegError
from shapeseg.imaging.image import Image
from shapeseg.io.atlases import read_atlases
from shapeseg.io.files import PathLike
from shapeseg.io.model_file import read_model, write_model
from shapeseg.io.scans import read_image, write_image
from shapeseg.io.surfaces import write_surfaces
from shapeseg.presets.organs.model import OrganModel
from shapeseg.presets.organs.segmenting import delineate, examine
from shapeseg.presets.organs.settings import PAPER, OrganSettings
from shapeseg.presets.results import StructureResult
from shapeseg.progress import Progress, ProgressCallback


@dataclass(frozen=True, eq=False)
class Segmentation:
    """``labels`` lies on the scan's own grid and has the training label values."""

    labels: Image
    structures: tuple[StructureResult, ...]
    method: str

    def save(self, path: PathLike) -> None:
        """Write the label map in the format that the ending names."""
        write_image(self.labels, path)

    def save_surfaces(self, folder: PathLike) -> list[Path]:
        return write_surfaces(self.structures, folder)


@dataclass(frozen=True, eq=False)
class Model:
    """``anatomy`` is all that was learned: shapes, clusters, template, atlases and classifiers."""

    anatomy: OrganModel

    @property
    def structures(self) -> tuple[Structure, ...]:
        return self.anatomy.structures

    @property
    def methods(self) -> tuple[str, ...]:
        """The default comes first."""
        return METHODS

    def save(self, path: PathLike) -> None:
        """The file holds the training images, cropped around the structures."""
        write_model(self.anatomy, path)

    def segment(
        self,
        image: Image | PathLike,
        method: str | None = None,
        *,
        force: bool = False,
        progress: ProgressCallback | None = None,
    ) -> Segmentation:
        """A scan that is not the model's anatomy and modality is refused, unless ``force`` is set."""
        method, bar = method or self.methods[0], Progress(progress)
        if method not in self.methods:
            raise ShapeSegError(f"There is no method '{method}'. Use {', '.join(self.methods)}.")
        bar.report("Reading the scan")
        scan = finite(image if isinstance(image, Image) else read_image(image))
        try:
            evidence = examine(self.anatomy, scan, force=force, progress=bar.part(0.05, 0.7))
        except ShapeSegError as error:
            raise (
                error if isinstance(image, Image) else ShapeSegError(f"{image}: {error}")
            ) from None
        return Segmentation(*delineate(self.anatomy, evidence, method, bar.part(0.7, 1)), method)


def train(
    atlases: AtlasSet | PathLike,
    *,
    preset: str = PRESETS[0],
    structures: Sequence[int] | None = None,
    paper: bool = False,
    settings: OrganSettings | None = None,
    progress: ProgressCallback | None = None,
) -> Model:
    """Learn from an atlas folder or CSV table.

    ``structures`` picks label values. ``paper`` takes the papers' published parameters, and
    ``settings`` any others.
    """
    # Segmenting needs none of the training code, and starts sooner without it.
    from shapeseg.presets.organs.training import train_organs

    if preset not in PRESETS:
        raise ShapeSegError(f"There is no preset '{preset}'. Use {', '.join(PRESETS)}.")
    if paper and settings:
        raise ShapeSegError("Give either paper=True or settings, not both.")
    if not isinstance(atlases, AtlasSet):
        atlases = read_atlases(atlases, structures)
    elif structures:
        raise ShapeSegError("An AtlasSet names its own structures; do not give them again.")
    chosen = settings or (PAPER if paper else OrganSettings())
    return Model(train_organs(atlases, chosen, Progress(progress)))


def load_model(path: PathLike) -> Model:
    return Model(read_model(path))
