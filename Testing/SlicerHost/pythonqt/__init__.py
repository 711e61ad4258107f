"""A `qt` module over PySide6 that refuses what Slicer's PythonQt refuses."""

from types import ModuleType

from PySide6 import QtCore, QtGui, QtWidgets

from SlicerHost.pythonqt.objects import wrapper_class

PYSIDE_ONLY = {"Property", "SIGNAL", "SLOT", "ClassInfo", "QEnum", "QFlag", "Signal", "Slot"}


def make_module(name, classes, sources=()):
    """Return a module that offers `classes` and all classes in `sources`, wrapped on demand."""
    module = ModuleType(name)

    def find(attribute):
        found = (getattr(source, attribute, None) for source in sources)
        native = classes.get(attribute) or next(filter(None, found), None)
        if attribute in PYSIDE_ONLY or not isinstance(native, type):
            raise AttributeError(f"module {name!r} has no attribute {attribute!r}")
        return wrapper_class(native)

    module.__getattr__ = find
    return module


def make_qt(ui_loader):
    """Return the `qt` module, in which `ui_loader` is the class behind `QUiLoader`."""
    return make_module("qt", {"QUiLoader": ui_loader}, (QtCore, QtGui, QtWidgets))
