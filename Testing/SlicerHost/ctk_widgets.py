"""Stand-ins for CTK's widgets. Each offers only members that the real one offers to Python."""

import enum

from PySide6.QtCore import Property, Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QPushButton, QToolButton, QWidget

HEADER_HEIGHT = 26


def stored(kind, name, default, changed=None):
    """Return a Qt property that keeps its value, and on a write calls the method `changed`."""

    def read(self):
        return vars(self).get("_" + name, default)

    def write(self, value):
        vars(self)["_" + name] = value
        if changed:
            getattr(self, changed)()

    return Property(kind, read, write)


def tight_row(owner, *widgets):
    """Fill `owner` with `widgets`, side by side."""
    layout = QHBoxLayout(owner)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget)


class ctkCollapsibleButton(QWidget):
    """A section whose header folds its content away."""

    text = stored(str, "text", "", "_refresh")
    collapsed = stored(bool, "collapsed", default=False, changed="_refresh")

    def __init__(self, parent=None):
        super().__init__(parent)
        self.setContentsMargins(0, HEADER_HEIGHT, 0, 0)
        self._header = QPushButton(self)
        self._header.setStyleSheet("text-align: left; padding-left: 8px")
        self._header.clicked.connect(lambda: self.setProperty("collapsed", not self.collapsed))
        self._folded = []

    def _refresh(self):
        self._header.setText(("▸ " if self.collapsed else "▾ ") + self.text)
        if self.collapsed:
            direct = self.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
            self._folded = [child for child in direct if child is not self._header]
        for child in self._folded:
            child.setVisible(not self.collapsed)

    def showEvent(self, _event):
        self._refresh()

    def resizeEvent(self, _event):
        self._header.setGeometry(0, 0, self.width(), HEADER_HEIGHT)


class PathFilter(enum.IntFlag):
    DIRS = 0x1
    FILES = 0x2
    READABLE = 0x10
    WRITABLE = 0x20


class ctkPathLineEdit(QWidget):
    """A path with a browse button. As in CTK, each keystroke changes the path."""

    Dirs, Files, Readable, Writable = PathFilter

    currentPathChanged = Signal(str)
    label = stored(str, "label", "")
    filters = stored(int, "filters", 0)
    nameFilters = stored("QStringList", "nameFilters", ())
    showHistoryButton = stored(bool, "showHistoryButton", default=True)

    def __init__(self, parent=None):
        super().__init__(parent)
        self._edit = QLineEdit()
        self._edit.textChanged.connect(self.currentPathChanged)
        tight_row(self, self._edit, QToolButton(text="..."))

    def setCurrentPath(self, path):
        if path != self._edit.text():
            self._edit.setText(path)

    currentPath = Property(str, lambda self: self._edit.text(), setCurrentPath)
