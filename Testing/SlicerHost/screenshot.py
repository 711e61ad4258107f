"""Draws the manual's pictures: a module's panel and the views after pressing Apply.

From the folder Testing: python -m SlicerHost.screenshot PICTURE.png [MODEL.shapeseg]
With a model it shows GEMSegmentation on a phantom, without one AASMSegmentation on its sample.
"""

import io
import os
import sys
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QBuffer

from SlicerHost.application import start
from SlicerHost.modules import LoadedModule
from SlicerHost.pythonqt.objects import unwrap
from SlicerHost.user import apply, choose_model, load_sample
from SlicerHost.views import SliceView, ThreeDView

PANEL_WIDTH, LEAST_HEIGHT = 480, 580


def panel_picture(widget):
    height = max(LEAST_HEIGHT, widget.layout.totalHeightForWidth(PANEL_WIDTH))
    widget.parent.resize(PANEL_WIDTH, height + height % 2)
    buffer = QBuffer()
    unwrap(widget.parent).grab().save(buffer, "PNG")
    return Image.open(io.BytesIO(buffer.data().data()))


def view_pictures(volume, size):
    for orientation in ("Axial", None, "Coronal", "Sagittal"):
        with SliceView(volume, orientation, size) if orientation else ThreeDView(size) as view:
            yield Image.fromarray(view.picture())


def main(picture_file, model_file=None):
    start()
    picture_file = Path(picture_file).absolute()
    name = "GEMSegmentation" if model_file else "AASMSegmentation"
    widget = LoadedModule(Path(__file__).resolve().parents[2] / name / f"{name}.py").open_widget()
    if model_file:
        widget.logic.add_phantom(seed=5, spacing_mm=1.0).wait()
    else:
        load_sample(widget.ui)
    model_file = Path(model_file or widget.ui.modelPath.currentPath)
    os.chdir(model_file.parent)  # so that the picture shows no folder
    choose_model(widget.ui, model_file.name)
    apply(widget.ui)
    panel = panel_picture(widget)
    size = panel.height // 2
    picture = Image.new("RGB", (PANEL_WIDTH + 2 * size, 2 * size))
    picture.paste(panel)
    for index, view in enumerate(view_pictures(widget.logic.settings.volume, size)):
        picture.paste(view, (PANEL_WIDTH + index % 2 * size, index // 2 * size))
    picture.save(picture_file, optimize=True)
    widget.cleanup()


if __name__ == "__main__":
    main(*sys.argv[1:])
