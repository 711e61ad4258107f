"""Everything a ShapeSeg module can do, without any widget."""

import shutil
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from shapeseg import ShapeSegError
from shapeseg.imaging.image import Array
from shapeseg.io.files import PathLike, check_writable, replacing
from shapeseg_slicer.job import Job
from shapeseg_slicer.process import WorkerProcess
from shapeseg_slicer.records import ModelSummary, Report
from shapeseg_slicer.scans import Scan
from shapeseg_slicer.segmentations import add_segmentation
from shapeseg_slicer.settings import Settings
from shapeseg_slicer.volumes import add_volume, scan_from_volume, volume_problem


class ShapeSegLogic(ScriptedLoadableModuleLogic):
    """Each verb returns a `Job` at once; ``job.wait()`` gives its result. Call `close` when done.

    Closing the scene cancels all jobs and ends the worker.
    """

    def __init__(self, worker: WorkerProcess | None = None) -> None:
        super().__init__()
        self.worker = worker or WorkerProcess()
        self._close_observer = slicer.mrmlScene.AddObserver(
            slicer.vtkMRMLScene.StartCloseEvent,
            lambda *_: self.worker.stop("The scene was closed."),
        )

    def close(self) -> None:
        """End the worker and let go of the scene."""
        self.worker.stop()
        slicer.mrmlScene.RemoveObserver(self._close_observer)

    @property
    def settings(self) -> Settings:
        return Settings(self.getParameterNode())

    def describe(self, model_file: PathLike) -> Job:
        """Read a model. The result is its `ModelSummary`."""
        arguments = {"model_file": _absolute(model_file)}
        return self.worker.submit(Job("describe", arguments, lambda got: ModelSummary(**got)))

    def segment(
        self, volume: Any, model_file: PathLike, method: str | None = None, force: bool = False
    ) -> Job:
        """Segment a volume node. The result is a new segmentation node."""
        if problem := volume_problem(volume):
            raise ShapeSegError(problem)

        def finish(answer: dict[str, Any]) -> Any:
            return add_segmentation(volume, np.load(files["labels_file"]), Report.from_dict(answer))

        with ExitStack() as resources:
            files = _scan_and_labels_files(resources)
            try:
                scan_from_volume(volume).save(files["scan_file"])
            except OSError as error:
                raise ShapeSegError(
                    f"Cannot write {files['scan_file']}: {error.strerror}. Free some disk space."
                ) from error
            arguments = {"model_file": _absolute(model_file), "method": method, "force": force}
            job = Job("segment", arguments | files, finish, resources.pop_all())
        _cancel_on_removal(job, volume)
        return self.worker.submit(job)

    def train(self, atlases: PathLike, model_file: PathLike) -> Job:
        """Train on an atlas set. ``model_file`` is written only on success, and is the result."""
        target = _absolute(model_file)
        check_writable(target)
        resources = ExitStack()
        trained = _job_folder(resources) / "trained.shapeseg"

        def finish(_answer: None) -> Path:
            with replacing(target) as scratch:
                shutil.move(trained, scratch)
            return target

        arguments = {"atlases": _absolute(atlases), "model_file": trained}
        return self.worker.submit(Job("train", arguments, finish, resources))

    def write_cohort(self, folder: PathLike, count: int, seed: int, spacing_mm: float) -> Job:
        """Write an atlas folder of phantoms."""
        arguments = {"count": count, "seed": seed, "spacing_mm": spacing_mm}
        return self.worker.submit(Job("write_cohort", {"folder": _absolute(folder), **arguments}))

    def add_phantom(self, seed: int, spacing_mm: float) -> Job:
        """Add a phantom scan to the scene. The result is its node and its true label array."""
        resources = ExitStack()
        files = _scan_and_labels_files(resources)

        def finish(_answer: None) -> tuple[Any, Array]:
            image, labels = Scan.load(files["scan_file"]).image, np.load(files["labels_file"])
            return add_volume(image, slicer.mrmlScene.GenerateUniqueName("Phantom")), labels

        arguments = {"seed": seed, "spacing_mm": spacing_mm, **files}
        return self.worker.submit(Job("make_phantom", arguments, finish, resources))


def _absolute(path: PathLike) -> Path:
    """The worker keeps the working folder that it started in; Slicer may not."""
    return Path(path).absolute()


def _job_folder(resources: ExitStack) -> Path:
    folder = TemporaryDirectory(prefix="shapeseg-", ignore_cleanup_errors=True)
    return Path(resources.enter_context(folder))


def _scan_and_labels_files(resources: ExitStack) -> dict[str, Path]:
    folder = _job_folder(resources)
    return {"scan_file": folder / "scan.npz", "labels_file": folder / "labels.npy"}


def _cancel_on_removal(job: Job, volume: Any) -> None:
    def check(*_event: Any) -> None:
        if not slicer.mrmlScene.IsNodePresent(volume):
            job.cancel("The input volume was deleted.")

    observer = slicer.mrmlScene.AddObserver(slicer.vtkMRMLScene.NodeRemovedEvent, check)
    job.resources.callback(slicer.mrmlScene.RemoveObserver, observer)
