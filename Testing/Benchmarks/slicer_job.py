"""Segments a scan through a module's logic in the test host: ``MODULE MODEL IMAGE``.

Prints the time from the call to the result in the scene, first with a new worker and then again.
"""

import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT), str(ROOT / "Testing")]


def main(module, model, image):
    from SlicerHost.application import start
    from SlicerHost.modules import LoadedModule

    from shapeseg.io.scans import read_image
    from shapeseg_slicer.volumes import add_volume

    start()
    logic = LoadedModule(ROOT / module / f"{module}.py").new_logic()
    volume = add_volume(read_image(image), "Scan")
    for worker in ("new", "waiting"):
        began = time.perf_counter()
        logic.segment(volume, model).wait()
        print(f"Slicer logic, {worker} worker: {time.perf_counter() - began:.2f} s", flush=True)
    logic.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
