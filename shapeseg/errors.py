"""Failures that the user can mend."""


class ShapeSegError(Exception):
    """The message names the file, the cause and the remedy."""
