"""PythonQt's enum values, which are ints."""

import operator


def _bitwise(operation):
    def combine(self, other):
        return EnumInt(operation(int(self), int(other)), self._kind)

    return combine


class EnumInt(int):
    """An int that remembers which PySide enum it has to become again."""

    def __new__(cls, number, kind):
        self = super().__new__(cls, number)
        self._kind = kind
        return self

    __or__ = _bitwise(operator.or_)
    __and__ = _bitwise(operator.and_)


def to_pyside(number):
    """Return the PySide enum member for an `EnumInt`."""
    return number._kind(int(number))
