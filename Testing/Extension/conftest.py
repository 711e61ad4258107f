"""Every test here runs in the Slicer host, on an empty scene."""

import gc
import sys
import tempfile

import numpy as np
import pytest
import slicer
from SlicerHost.application import start
from SlicerHost.modules import LoadedModule

from shapeseg.library.phantoms import organ_phantom
from shapeseg_slicer.volumes import add_volume

start()


@pytest.fixture(autouse=True)
def scene(monkeypatch):
    """Yield the scene. Qt and VTK only print what a callback raises; here it fails the test."""
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda _kind, error, _trace: errors.append(error))
    yield slicer.mrmlScene
    slicer.mrmlScene.Clear()
    gc.collect()  # Qt objects have to die on the main thread.
    if errors:
        raise errors[0]


@pytest.fixture
def temporary_files(tmp_path, monkeypatch):
    """Return a function that lists the temporary files made during the test."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return lambda: list(folder.iterdir())


@pytest.fixture(scope="session")
def gem_module(pytestconfig):
    return LoadedModule(pytestconfig.rootpath / "GEMSegmentation" / "GEMSegmentation.py")


@pytest.fixture
def logic(gem_module):
    logic = gem_module.new_logic()
    yield logic
    logic.close()


@pytest.fixture(scope="session")
def phantom():
    """Return a scan that is not among the atlases, and its true labels."""
    return organ_phantom(np.random.default_rng(7), spacing_mm=2.5)


@pytest.fixture
def volume(phantom):
    return add_volume(phantom[0], "Phantom")


@pytest.fixture
def node_ids(scene):
    """Return a function that gives the IDs of all nodes in the scene."""
    return lambda: {node.GetID() for node in scene.GetNodes()}
