"""The shared data sets, their folds, and a cache of the model trained without each fold."""

import csv
import hashlib
import json
import os
import time
from dataclasses import replace
from pathlib import Path

import shapeseg
from shapeseg.api import find_atlases

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data"
CACHE = Path(os.environ.get("SHAPESEG_BENCHMARK_CACHE", ROOT / ".benchmarks"))


def splits(name, source=None, preset="organs"):
    """Yields each fold's number, its training set and its test cases."""
    atlases = find_atlases(source or DATA / name, preset)
    with (DATA / "folds.csv").open(newline="") as table:
        fold = {
            row["case"]: int(row["fold"]) for row in csv.DictReader(table) if row["set"] == name
        }
    for number in sorted({fold[case.name] for case in atlases.cases}):
        training = tuple(case for case in atlases.cases if fold[case.name] != number)
        tests = [case for case in atlases.cases if fold[case.name] == number]
        yield number, replace(atlases, cases=training), tests


def model_file(name, number, training, **options):
    """Trains unless cached. Empty the cache after changing how models are trained."""
    tag = hashlib.sha256(repr(sorted(options.items())).encode()).hexdigest()[:6]
    path = CACHE / "models" / f"{name}-{number}-{tag}.shapeseg"
    if not path.exists():
        start = time.perf_counter()
        shapeseg.train(training, **options).save(path)
        print(f"trained {path.name} in {time.perf_counter() - start:.0f} s", flush=True)
    return path


def save_rows(name, rows):
    CACHE.mkdir(parents=True, exist_ok=True)
    (CACHE / f"{name}.json").write_text(json.dumps(rows))


def saved_rows(name):
    path = CACHE / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else []
