"""What each command does and prints."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from shapeseg import api
from shapeseg.io.files import check_writable
from shapeseg.io.scans import check_image_ending
from shapeseg.presets.results import StructureResult
from shapeseg.progress import ProgressCallback


def demo(output: Path) -> None:
    from shapeseg.library.demo import run_demo

    with _progress_bar() as progress:
        result = run_demo(output, progress=progress)
    for item, dice in zip(result.segmentation.structures, result.dice, strict=True):
        print(f"{item.structure.name:<8} Dice {dice:.3f}")
    print(f"Wrote the atlases, model, scan and result to {output}. Look at {result.picture}.")


def train(
    atlases: Path, output: Path, preset: str, structures: list[int] | None, paper: bool
) -> None:
    found = api.find_atlases(atlases, preset, structures)
    check_writable(output, found.files)
    with _progress_bar() as progress:
        model = api.train(found, preset=preset, paper=paper, progress=progress)
    model.save(output)
    print(f"Learned {len(model.structures)} structures from {len(found.cases)} scans.")
    print(f"Wrote {output}. It holds cropped training images: share it only as you would those.")


def segment(
    model: Path, image: Path, output: Path, method: str | None, surfaces: Path | None, force: bool
) -> None:
    check_image_ending(output)
    check_writable(output, [model, image])
    if surfaces:
        check_writable(surfaces / "surface.vtk")
    with _progress_bar() as progress:
        result = api.load_model(model).segment(image, method, force=force, progress=progress)
    result.save(output)
    if surfaces:
        result.save_surfaces(surfaces)
    _print_table(result.structures)
    for name, point in result.landmarks_lps.items():
        print(f"{name} at LPS ({', '.join(f'{part:.0f}' for part in point)}) mm")
    for note in result.notes:
        print(note)


def measure(
    model: Path, image: Path, labels: Path, output: Path, height: float | None, level: int | None
) -> None:
    check_writable(output, [model, image, labels])
    table = api.load_model(model).measure(image, labels, height, level)
    table.save(output)
    print(f"Wrote {len(table.rows)} row{'s' * (len(table.rows) > 1)} to {output}.")


def _print_table(results: Sequence[StructureResult]) -> None:
    width = max(len("structure"), *(len(item.structure.name) for item in results))
    print(f"value  {'structure':<{width}}  status   volume (ml)  confidence")
    for item in results:
        line = f"{item.structure.value:>5}  {item.structure.name:<{width}}  {item.status:<7}"
        if item.confidence is not None:
            line += f"  {item.volume_ml:>11.2f}  {item.confidence:>10.2f}"
        print(line.rstrip())


@contextmanager
def _progress_bar() -> Iterator[ProgressCallback | None]:
    """A bar on a terminal; nothing in a log."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(
        total=1, leave=False, bar_format="{desc:<26} {percentage:3.0f}% {bar} {elapsed}"
    ) as bar:

        def show(stage: str, fraction: float) -> None:
            bar.n = fraction
            bar.set_description_str(stage)

        yield show
