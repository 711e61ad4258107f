"""Wrappers that make PySide objects behave as PythonQt's do."""

import enum
from functools import cache, partial

import shiboken6
from PySide6.QtCore import QObject

from SlicerHost.pythonqt import signals
from SlicerHost.pythonqt.enums import EnumInt, to_pyside

PYSIDE_ONLY = {"emit", "toTuple", "toStdString", "findChild", "findChildren"}
FILE_DIALOGS = {"getOpenFileName", "getOpenFileNames", "getSaveFileName"}


def wrap(value):
    """Turn what PySide returns into what PythonQt would."""
    if isinstance(value, enum.Enum):
        return EnumInt(value.value, type(value))
    if isinstance(value, list | tuple):
        return tuple(map(wrap, value))
    if isinstance(value, dict):
        return {str(key): wrap(item) for key, item in value.items()}
    if not isinstance(value, shiboken6.Shiboken.Object):
        return value
    if "_wrapper" in vars(value):
        return value._wrapper
    wrapper = object.__new__(wrapper_class(type(value)))
    _adopt(wrapper, value)
    return wrapper


def unwrap(value):
    """Turn an argument meant for PythonQt into one for PySide."""
    if isinstance(value, Wrapper):
        return value._native
    if isinstance(value, EnumInt):
        return to_pyside(value)
    if isinstance(value, list | tuple):
        return list(map(unwrap, value))
    if isinstance(value, dict):
        return {str(key): unwrap(item) for key, item in value.items()}
    return value


def _adopt(wrapper, native):
    object.__setattr__(wrapper, "_native", native)
    if isinstance(native, QObject):
        native._wrapper = wrapper


def _call(function, /, *arguments, **keywords):
    if keywords:
        raise ValueError("PythonQt takes no keyword arguments")
    return function(*map(unwrap, arguments))


def _member(owner, name):
    """Return a method or an enum value of a PySide object or class."""
    member = None if name.startswith("_") or name in PYSIDE_ONLY else getattr(owner, name, None)
    if isinstance(member, enum.Enum):
        return wrap(member)
    if isinstance(member, type) or not callable(member):
        raise AttributeError(f"{owner} has no attribute named {name!r} in PythonQt")

    def method(*arguments, **keywords):
        result = wrap(_call(member, *arguments, **keywords))
        return result[0] if name in FILE_DIALOGS else result

    return method


def _property(native, name):
    """Return the Qt property that PythonQt shows as the attribute `name`, or None."""
    if not isinstance(native, QObject) or name == "singleShot":  # hidden by the static method
        return None
    meta = native.metaObject()
    index = meta.indexOfProperty("objectName" if name == "name" else name)
    return meta.property(index) if index >= 0 else None


def _read(native, qt_property):
    # PySide's getters convert the enums that its QVariant cannot.
    getter = getattr(native, qt_property.name(), None)
    return getter() if callable(getter) else qt_property.read(native)


class WrapperType(type):
    """Gives a wrapper class its static methods and enum values."""

    def __getattr__(cls, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return _member(cls._native_class, name)


class Wrapper(metaclass=WrapperType):
    """A Qt object whose properties are attributes and whose methods are positional."""

    def __init__(self, *arguments, **keywords):
        _adopt(self, _call(self._native_class, *arguments, **keywords))

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        native = self._native
        if qt_property := _property(native, name):
            return wrap(_read(native, qt_property))
        if isinstance(native, QObject):
            if name == "className":
                return native.metaObject().className
            if name == "connect":
                return partial(signals.connect, native, wrap=wrap)
            if name == "disconnect":
                return partial(signals.disconnect, native)
            if signals.overloads(native, name):
                return signals.BoundSignal(native, name, wrap)
        return _member(native, name)

    def __setattr__(self, name, value):
        if qt_property := _property(vars(self).get("_native"), name):
            if not qt_property.write(self._native, unwrap(value)):
                raise AttributeError(f"Property {name!r} is read-only or does not take {value!r}")
        elif "_native_class" in vars(type(self)):
            raise AttributeError(f"Creating the attribute {name!r} on a C++ object is not allowed")
        else:
            object.__setattr__(self, name, value)

    def __eq__(self, other):
        return isinstance(other, Wrapper) and self._native == other._native

    def __hash__(self):
        return hash(self._native)


@cache
def wrapper_class(native_class):
    """Return the wrapper class for a PySide class, derived as that class is."""
    base = native_class.__bases__[0]
    is_root = base in (object, shiboken6.Shiboken.Object)
    parent = Wrapper if is_root else wrapper_class(base)
    return WrapperType(native_class.__name__, (parent,), {"_native_class": native_class})
