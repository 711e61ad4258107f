"""Learn anatomy from labelled scans and segment new ones with shape models and label fusion."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shapeseg.errors import ShapeSegError

if TYPE_CHECKING:
    from shapeseg.api import Model, Segmentation, load_model, train
    from shapeseg.imaging.image import Grid, Image

__version__ = "0.1.0"
__all__ = ["Grid", "Image", "Model", "Segmentation", "ShapeSegError", "load_model", "train"]


def __getattr__(name: str) -> Any:
    """Import numpy and the rest on first use, so that ``shapeseg --help`` answers at once."""
    if name not in __all__:
        raise AttributeError(f"module 'shapeseg' has no attribute {name!r}")
    home = "shapeseg.imaging.image" if name in ("Grid", "Image") else "shapeseg.api"
    return getattr(import_module(home), name)
