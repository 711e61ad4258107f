"""Saved models must open in every later release, so their layout may not change unnoticed."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import get_args, get_type_hints

from shapeseg.io.model_file import FORMAT_VERSION
from shapeseg.presets.registry import PRESETS


def stored_fields(kind):
    found = {}
    for part in get_args(kind):
        found |= stored_fields(part)
    if isinstance(kind, type) and is_dataclass(kind):
        found[kind.__name__] = " ".join(field.name for field in fields(kind))
        for hint in get_type_hints(kind).values():
            found |= stored_fields(hint)
    return found


def layout():
    return {k: v for preset in PRESETS.values() for k, v in stored_fields(preset.anatomy).items()}


def test_the_stored_classes_are_those_of_this_format_version():
    recorded = Path(__file__).with_name(f"format_{FORMAT_VERSION}.json")
    assert layout() == json.loads(recorded.read_text(encoding="utf-8"))
