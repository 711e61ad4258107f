"""The files that a job passes to or from the worker. They go when its ``resources`` close."""

import shutil
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import slicer

from shapeseg import ShapeSegError
from shapeseg.imaging.image import Array
from shapeseg.io.files import check_writable, replacing
from shapeseg_slicer.scans import Scan
from shapeseg_slicer.volumes import add_volume, scan_from_volume


class ScanFiles:
    """A scan and its labels. ``paths`` has them under the names that the worker's jobs take."""

    def __init__(self, resources: ExitStack) -> None:
        folder = _job_folder(resources)
        self._scan, self._labels = folder / "scan.npz", folder / "labels.npy"
        self.paths = {"scan_file": self._scan, "labels_file": self._labels}

    def write(self, volume: Any) -> None:
        try:
            scan_from_volume(volume).save(self._scan)
        except OSError as error:
            raise ShapeSegError(
                f"Cannot write {self._scan}: {error.strerror}. Free some disk space."
            ) from error

    def labels(self) -> Array:
        return np.load(self._labels)

    def add_to_scene(self, name: str) -> tuple[Any, Array]:
        """Add the scan that the worker wrote. Return its node and its labels."""
        image, labels = Scan.load(self._scan).image, self.labels()
        return add_volume(image, slicer.mrmlScene.GenerateUniqueName(name)), labels


class ModelFiles:
    """The worker writes ``trained``. Only `keep` touches the ``target``."""

    def __init__(self, resources: ExitStack, target: Path) -> None:
        check_writable(target)
        self._target = target
        self.folder = _job_folder(resources)
        self.trained = self.folder / "trained.shapeseg"

    def keep(self) -> Path:
        with replacing(self._target) as scratch:
            shutil.move(self.trained, scratch)
        return self._target


def _job_folder(resources: ExitStack) -> Path:
    folder = TemporaryDirectory(prefix="shapeseg-", ignore_cleanup_errors=True)
    return Path(resources.enter_context(folder))
