"""The ``shapeseg`` command: its arguments and exit codes."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from shapeseg import __version__
from shapeseg.choices import METHODS, PRESETS
from shapeseg.errors import ShapeSegError


def main(argv: Sequence[str] | None = None) -> int:
    arguments = vars(_parser().parse_args(argv))
    # ShapeSeg's own threads fill the cores; the linear algebra library's would only fight them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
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

    def verb(name: str, purpose: str, output: str, **options: object) -> argparse.ArgumentParser:
        command = verbs.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        command.add_argument("-o", "--output", type=Path, help=output, **options)  # type: ignore[arg-type]
        return command

    verb(
        "demo",
        "train and segment on phantoms",
        "folder for the results (%(default)s)",
        default="shapeseg-demo",
        metavar="DIR",
    )

    train = verb(
        "train",
        "learn a model from labelled scans",
        "model file to write",
        required=True,
        metavar="MODEL",
    )
    train.add_argument(
        "atlases",
        type=Path,
        metavar="ATLASES",
        help="folder with images/ and labels/, or CSV table with subject, image and labels",
    )
    train.add_argument("--preset", choices=PRESETS, default=PRESETS[0], help="kind of anatomy")
    train.add_argument(
        "--structures",
        type=_label_values,
        metavar="52,51",
        help="label values to learn (default: those in dataset.json, else all)",
    )
    train.add_argument("--paper", action="store_true", help="use the papers' published parameters")

    segment = verb(
        "segment",
        "segment a scan",
        "label map to write: .nii.gz, .nii, .nrrd or .mha",
        required=True,
        metavar="LABELS",
    )
    segment.add_argument("model", type=Path, metavar="MODEL", help="model file")
    segment.add_argument(
        "image", type=Path, metavar="IMAGE", help="NIfTI, NRRD, MetaImage or DICOM folder"
    )
    segment.add_argument("--method", choices=METHODS, help=f"default: {METHODS[0]}")
    segment.add_argument(
        "--surfaces", type=Path, metavar="DIR", help="also write a mesh a structure"
    )
    segment.add_argument(
        "--force", action="store_true", help="go on if the scan looks unlike the atlases"
    )
    return parser


def _label_values(text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not a list of numbers like 52,51") from None
