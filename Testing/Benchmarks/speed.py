"""Times whole processes on the first fold of a shared set, with the peer beside them if asked."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from folds import DATA, splits
from peer_setup import environment, run_peer

from shapeseg.choices import METHODS

REPEATS = 3
PYTHON = (
    "import shapeseg, sys; shapeseg.load_model(sys.argv[1]).segment(sys.argv[2]).save(sys.argv[3])"
)


def timed(title, *arguments, repeats=REPEATS):
    """Prints the median wall time and the peak memory; returns the time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        times.append(time.perf_counter() - start)
        if status:
            sys.exit(f"{title} failed")
    print(f"{title}: {median(times):.2f} s, {usage.ru_maxrss / 1e6:.2f} GB", flush=True)
    return median(times)


def in_slicer(*arguments):
    script = Path(__file__).with_name("slicer_job.py")
    subprocess.run([sys.executable, script, *arguments], check=True)


def main(name, with_peer, scratch):
    _, training, (case, *_) = next(splits(name))
    rows = [
        ",".join(
            [
                atlas.subject,
                *(f"{DATA / name / k / atlas.name}.nii.gz" for k in ("images", "labels")),
            ]
        )
        for atlas in training.cases
    ]
    table, model, output = (
        scratch / "atlases.csv",
        scratch / "m.shapeseg",
        scratch / "labels.nii.gz",
    )
    table.write_text("\n".join(["subject,image,labels", *rows]))
    values = ",".join(str(structure.value) for structure in training.structures)
    timed("train", "-m", "shapeseg", "train", table, "--structures", values, "-o", model, repeats=1)
    print(f"model file: {model.stat().st_size / 1e6:.0f} MB")
    scan = DATA / name / "images" / f"{case.name}.nii.gz"
    command = ("-m", "shapeseg", "segment", model, scan, "-o", output, "--method")
    ours = [timed(f"command line, {method}", *command, method) for method in METHODS]
    timed("Python, aasm", "-c", PYTHON, model, scan, output)
    in_slicer("GEMSegmentation", model, scan)
    if with_peer:
        environment()
        start = time.perf_counter()
        run_peer(DATA / name, case, training, output)
        theirs = time.perf_counter() - start
        print(f"peer: {theirs:.0f} s, {theirs / ours[0]:.0f} times the command line's aasm")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=("brain", "abdomen", "hippocampus"))
    parser.add_argument("--peer", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(options.set, options.peer, Path(folder))
