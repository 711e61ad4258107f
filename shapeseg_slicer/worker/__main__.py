"""Started by its path, because Slicer's Python does not know where the extension is."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
    from shapeseg.parallel import keep_blas_to_one_thread
    from shapeseg_slicer.worker.serve import serve

    keep_blas_to_one_thread()
    serve()
