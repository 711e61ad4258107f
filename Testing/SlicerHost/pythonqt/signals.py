"""Signals, found in the meta-object and connected by their C++ signatures."""

import inspect
from functools import cache

from PySide6.QtCore import SIGNAL, QMetaMethod, QMetaObject, QObject

# Qt 6 dropped these overloads. In Slicer's Qt 5 the bare name is ambiguous.
OVERLOADED_IN_QT5 = {
    "QComboBox": {"activated", "currentIndexChanged", "highlighted"},
    "QDoubleSpinBox": {"valueChanged"},
    "QProcess": {"finished"},
    "QSpinBox": {"valueChanged"},
}


@cache
def _declared(native_class):
    """Map each signature to the one that PySide knows it by.

    A stand-in widget lists those that PySide cannot spell, such as VTK pointers, in `_signatures`.
    """
    meta = native_class.staticMetaObject
    signatures = dict(getattr(native_class, "_signatures", {}))
    for method in map(meta.method, range(meta.methodCount())):
        signature = method.methodSignature().data().decode()
        if method.methodType() == QMetaMethod.MethodType.Signal and signature[0] != "_":
            signatures[signature] = signature
    return signatures


def overloads(native, name):
    """Return the signatures of the signal `name`, longest first; none if it is no signal."""
    found = (s for s in _declared(type(native)) if s.startswith(name + "("))
    return sorted(found, key=len, reverse=True)


def _resolve(native, signature):
    normal = QMetaObject.normalizedSignature(signature).data().decode()
    try:
        return SIGNAL(_declared(type(native))[normal])
    except KeyError:
        # PythonQt only returns False here, and the slot never runs.
        raise ValueError(f"{type(native).__name__} has no signal {signature}") from None


def _argument_count(slot):
    """Count the arguments PythonQt hands over: all that have a place, defaults included."""
    function = getattr(slot, "__func__", slot)
    if not inspect.isfunction(function) or function.__code__.co_flags & inspect.CO_VARARGS:
        return None
    return function.__code__.co_argcount - inspect.ismethod(slot)


def connect(native, signature, slot, wrap):
    """Call `slot` on each emission, with as many arguments as it takes, each through `wrap`."""
    count = _argument_count(slot)

    def relay(*arguments):
        slot(*map(wrap, arguments[:count]))

    signal = _resolve(native, signature)
    connection = QObject.connect(native, signal, relay)
    vars(native).setdefault("_connections", []).append((signal, slot, connection))
    return True


def disconnect(native, signature, slot):
    """Undo one `connect`, and say whether there was one."""
    connections = vars(native).get("_connections", [])
    for index, (signal, connected, connection) in enumerate(connections):
        if signal == _resolve(native, signature) and connected == slot:
            del connections[index]
            return QObject.disconnect(connection)
    return False


class BoundSignal:
    """What `button.clicked` is. It cannot be indexed by type."""

    def __init__(self, native, name, wrap):
        self._native, self._name, self._wrap = native, name, wrap

    def connect(self, slot):
        return connect(self._native, self._signature(), slot, self._wrap)

    def disconnect(self, slot):
        return disconnect(self._native, self._signature(), slot)

    def _signature(self):
        longest, *others = overloads(self._native, self._name)
        only_defaults_differ = all(longest.startswith(other[:-1]) for other in others)
        ambiguous_in_qt5 = any(
            self._native.inherits(owner) and self._name in names
            for owner, names in OVERLOADED_IN_QT5.items()
        )
        if ambiguous_in_qt5 or not only_defaults_differ:
            raise TypeError(f"{self._name} is overloaded: connect it by its full signature")
        return longest
