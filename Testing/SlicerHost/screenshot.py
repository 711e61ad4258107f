"""Draws the manual's picture: the panel and the views after segmenting a phantom.

From the folder Testing: python -m SlicerHost.screenshot MODEL.shapeseg PICTURE.png
"""

import io
import sys
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QBuffer

from SlicerHost.application import start, wait_until
from SlicerHost.modules import LoadedModule
from SlicerHost.pythonqt.objects import unwrap
from SlicerHost.views import SliceView, ThreeDView

PANEL_WIDTH, VIEW_SIZE = 480, 290


def panel_picture(widget):
    widget.parent.resize(PANEL_WIDTH, 2 * VIEW_SIZE)
    buffer = QBuffer()
    unwrap(widget.parent).grab().save(buffer, "PNG")
    return Image.open(io.BytesIO(buffer.data().data()))


def view_pictures(volume):
    for orientation in ("Axial", None, "Coronal", "Sagittal"):
        with (
            SliceView(volume, orientation, VIEW_SIZE) if orientation else ThreeDView(VIEW_SIZE)
        ) as view:
            yield Image.fromarray(view.picture())


def main(model_file, picture_file):
    start()
    root = Path(__file__).resolve().parents[2]
    widget = LoadedModule(root / "GEMSegmentation" / "GEMSegmentation.py").open_widget()
    volume, _ = widget.logic.add_phantom(seed=5, spacing_mm=1.0).wait()
    widget.ui.modelPath.currentPath = model_file
    wait_until(lambda: "Reading" not in widget.ui.statusLabel.text)
    widget.ui.applyButton.click()
    wait_until(lambda: not widget.ui.cancelButton.enabled)
    picture = Image.new("RGB", (PANEL_WIDTH + 2 * VIEW_SIZE, 2 * VIEW_SIZE))
    picture.paste(panel_picture(widget))
    for index, view in enumerate(view_pictures(volume)):
        picture.paste(view, (PANEL_WIDTH + index % 2 * VIEW_SIZE, index // 2 * VIEW_SIZE))
    picture.save(picture_file, optimize=True)
    widget.cleanup()


if __name__ == "__main__":
    main(*sys.argv[1:])
