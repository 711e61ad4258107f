"""Loads a scripted module as Slicer does: from its file, with only its folder on the path."""

import importlib
import sys
from pathlib import Path

import slicer
from PySide6.QtWidgets import QVBoxLayout, QWidget

from SlicerHost.pythonqt.objects import wrap


class ModuleDescription:
    """What a module fills in as `self.parent`. A misspelt field is an error."""

    __slots__ = (
        "acknowledgementText",
        "categories",
        "contributors",
        "dependencies",
        "helpText",
        "path",
        "title",
    )


class LoadedModule:
    """The scripted module in the file `path`."""

    def __init__(self, path):
        path = Path(path)
        self._name = path.stem
        sys.path.insert(0, str(path.parent))
        self._python = importlib.import_module(self._name)
        self.description = ModuleDescription()
        self.description.path = str(path)
        self._class("")(self.description)
        setattr(slicer.modules, self._name.lower(), self.description)

    def _class(self, suffix):
        return getattr(self._python, self._name + suffix)

    def new_logic(self):
        return self._class("Logic")()

    def open_widget(self):
        """Set up, show and enter a new panel. The caller has to call its `cleanup`."""
        frame = QWidget()
        QVBoxLayout(frame)
        widget = self._class("Widget")(wrap(frame))
        widget.setup()
        frame.show()
        widget.enter()
        return widget

    def run_self_test(self):
        self._class("Test")().runTest()
