"""What the worker can do. Each job takes a progress callback and JSON values, and returns JSON."""

from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import shapeseg
from shapeseg_slicer.records import ModelSummary, Report, StructureReport
from shapeseg_slicer.scans import Scan

Progress = Callable[[str, float], None]


def describe(_progress: Progress, model_file: str) -> dict[str, Any]:
    """Load a model, which makes it ready for `segment`, and return its `ModelSummary`."""
    model = _model(model_file)
    return asdict(ModelSummary([item.name for item in model.structures], list(model.methods)))


def segment(
    progress: Progress,
    model_file: str,
    scan_file: str,
    labels_file: str,
    method: str | None,
    force: bool,
) -> dict[str, Any]:
    """Write labels for each voxel of a saved `Scan`, and return the `Report`."""
    model, scan = _model(model_file), Scan.load(scan_file)
    run = partial(model.segment, method=method, force=force, progress=progress)
    if scan.warp_lps is None:
        result = run(scan.image)
        np.save(labels_file, result.labels.array)
    else:
        from shapeseg_slicer.worker.straighten import Straightener

        straightener = Straightener(scan.image, scan.warp_lps)
        result = run(straightener.image())
        np.save(labels_file, straightener.restore(result.labels.array))
    structures = [
        StructureReport(
            value=int(item.structure.value),
            name=item.structure.name,
            color=[float(channel) for channel in item.structure.color],
            status=str(item.status),
            volume_ml=float(item.volume_ml),
            confidence=None if item.confidence is None else float(item.confidence),
        )
        for item in result.structures
    ]
    return asdict(Report(str(result.method), structures))


def train(progress: Progress, atlases: str, model_file: str) -> None:
    """Train on an atlas set and save the model."""
    shapeseg.train(atlases, progress=progress).save(model_file)


def write_cohort(
    _progress: Progress, folder: str, count: int, seed: int, spacing_mm: float
) -> None:
    """Write an atlas folder of phantoms."""
    from shapeseg.library import phantoms

    phantoms.write_cohort(folder, count, np.random.default_rng(seed), spacing_mm)


def make_phantom(
    _progress: Progress, scan_file: str, labels_file: str, seed: int, spacing_mm: float
) -> None:
    """Save one phantom as a `Scan`, and its true labels."""
    from shapeseg.library import phantoms

    image, labels = phantoms.organ_phantom(np.random.default_rng(seed), spacing_mm)
    Scan(image).save(scan_file)
    np.save(labels_file, labels.array)


def _model(model_file: str) -> "shapeseg.Model":
    try:
        status = Path(model_file).stat()
    except OSError:
        return shapeseg.load_model(model_file)  # which says what is wrong
    return _cached_model(model_file, (status.st_mtime_ns, status.st_size, status.st_ino))


@lru_cache(maxsize=1)
def _cached_model(model_file: str, _version: tuple[int, ...]) -> "shapeseg.Model":
    return shapeseg.load_model(model_file)


JOBS: dict[str, Callable[..., Any]] = {
    "describe": describe,
    "segment": segment,
    "train": train,
    "write_cohort": write_cohort,
    "make_phantom": make_phantom,
}
