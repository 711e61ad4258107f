"""Writing files so that a failure or an interruption leaves no partial one."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from shapeseg.errors import ShapeSegError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path of the same name; what is written there replaces ``path`` on success."""
    target = Path(path)
    with _scratch_folder_beside(target) as folder:
        scratch = folder / target.name
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)


def check_writable(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Fail before long work if its result could not be kept, or would replace an input."""
    target = Path(path)
    if target.is_dir():
        raise ShapeSegError(f"{target} is a folder. Give the name of a file to write.")
    if target.exists() and any(Path(used).exists() and target.samefile(used) for used in inputs):
        raise ShapeSegError(f"{target} is also an input. Choose another name for the output.")
    with _scratch_folder_beside(target):
        pass


@contextmanager
def _scratch_folder_beside(target: Path) -> Iterator[Path]:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".shapeseg-", dir=target.parent) as folder:
            yield Path(folder)
    except OSError as error:
        raise ShapeSegError(
            f"Cannot write {target}: {error.strerror or error}. "
            "Choose a folder that you may write to and that has free space."
        ) from error
