"""Writing a file so that it is whole or absent, and replaces no input."""

import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO


def _is_read_only(path: Path) -> bool:
    # An administrator may write anywhere, so the file's own mark counts too.
    return not (os.access(path, os.W_OK) and path.stat().st_mode & stat.S_IWUSR)


def check_target(target: Path | None, *inputs: Path) -> None:
    """Refuse, before any work, an output that cannot be written or is an input."""
    if target is None:
        return
    for source in inputs:
        is_same = target.exists() and source.exists() and target.samefile(source)
        if is_same or source.resolve() in target.resolve().parents:
            raise ValueError(
                f"The output {target} would overwrite the input {source}. "
                "Choose another name with -o."
            )
    folder = target.resolve().parent
    if not folder.is_dir() or (target.exists() and not target.is_file()):
        raise ValueError(f"Cannot write {target}: name a file in a folder that exists.")
    if (target.exists() and _is_read_only(target)) or not os.access(folder, os.W_OK):
        raise ValueError(
            f"Cannot write {target}: it or its folder is read-only. Choose another name with -o."
        )


@contextmanager
def replacing(target: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the target's place only once it is whole.

    It lies alone in a temporary folder, which a writer may use for scratch files.
    """
    real = target.resolve()
    try:
        with TemporaryDirectory(prefix=".sklearn-iaa-", dir=real.parent) as folder:
            partial = Path(folder, "output")
            with partial.open("wb") as file:
                yield file
            if real.exists():
                shutil.copymode(real, partial)
            os.replace(partial, real)
    except OSError as error:
        raise OSError(
            f"Cannot write {target}: {error.strerror or error}. Nothing was changed."
        ) from None


@contextmanager
def standard_output() -> Iterator[BinaryIO]:
    """Yield standard output, and report a failure to write to it here, and only once."""
    try:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        # Python would try what is left in the buffer again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise OSError(f"Cannot write the output: {error.strerror or error}.") from None
