"""The ``shapeseg`` command: its arguments and exit codes."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from shapeseg import __version__
from shapeseg.choices import METHODS, PRESETS
from shapeseg.errors import ShapeSegError
from shapeseg.parallel import keep_blas_to_one_thread


def main(argv: Sequence[str] | None = None) -> int:
    arguments = vars(_parser().parse_args(argv))
    keep_blas_to_one_thread()
    from shapeseg.cli import commands

    try:
        getattr(commands, arguments.pop("command"))(**arguments)
    except ShapeSegError as error:
        print(f"shapeseg: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("shapeseg: interrupted", file=sys.stderr)
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="shapeseg",
        description="Learn anatomy from labelled scans, and segment new ones. For research only.",
    )
    parser.add_argument("--version", action="version", version=f"shapeseg {__version__}")
    verbs = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def verb(name: str, purpose: str, **inputs: str) -> Callable[..., object]:
        """Add a command with its input paths, and return the means to add its options."""
        command = verbs.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        for key, meaning in inputs.items():
            command.add_argument(key, type=Path, metavar=key.upper(), help=meaning)
        return command.add_argument

    output: dict[str, object] = {"type": Path, "required": True}
    scan = {"model": "model file", "image": "NIfTI, NRRD or MetaImage file, or DICOM folder"}

    add = verb("demo", "train and segment on phantoms")
    add("-o", "--output", type=Path, default="shapeseg-demo", metavar="DIR", help="%(default)s")

    add = verb(
        "train",
        "learn a model from labelled scans",
        atlases="folder with images/ and labels/, BIDS folder, or CSV table of the cases",
    )
    add("-o", "--output", **output, metavar="MODEL", help="model file to write")
    add("--preset", choices=PRESETS, default=PRESETS[0], help="kind of anatomy (%(default)s)")
    add("--structures", type=_label_values, metavar="52,51", help="label values to learn")
    add("--paper", action="store_true", help="use the papers' published parameters")

    add = verb("segment", "segment a scan", **scan)
    add("-o", "--output", **output, metavar="LABELS", help=".nii.gz, .nii, .nrrd or .mha to write")
    add("--method", choices=METHODS, help=f"default: {METHODS[0]}")
    add("--surfaces", type=Path, metavar="DIR", help="also write a mesh for each structure")
    add("--force", action="store_true", help="go on even if the scan looks unlike the atlases")

    add = verb("measure", "measure a label map", **scan, labels="label map, edited or not")
    add("-o", "--output", **output, metavar="TABLE.csv", help="table to write")
    add("--height", type=float, metavar="METRES", help="the patient's, for the muscle index")
    add("--level", type=int, metavar="SLICE", help="report only this slice, counted from 0")
    return parser


def _label_values(text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not a list of numbers like 52,51") from None
