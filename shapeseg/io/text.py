"""Reading users' text files."""

from pathlib import Path

from shapeseg.errors import ShapeSegError


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise ShapeSegError(f"Cannot read {path} ({error}). Save it as UTF-8 text.") from error
