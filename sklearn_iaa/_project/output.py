"""Writing a file so that it is whole or absent, and replaces nothing of the user's.

A CSV file has no place for a checksum. So every output carries one in the microseconds of its
modification time, which we call its seal. Any edit breaks the seal. So does a copy, which only
means that the user is asked for ``force``.
"""

import errno
import filecmp
import os
import shutil
import stat
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from .._messages import Message

_SECOND, _MICROSECOND = 10**9, 10**3  # in nanoseconds


def _checksum(path: Path, kind: str) -> int:
    """Return a fraction of a second, in nanoseconds, that depends on the content and its kind."""
    total = zlib.crc32(kind.encode())
    with path.open("rb") as file:
        while block := file.read(2**20):
            total = zlib.crc32(block, total)
    return total * _MICROSECOND % _SECOND


def _seal(path: Path, kind: str) -> None:
    now = time.time_ns()
    with suppress(OSError):  # some network drives keep their own time
        os.utime(path, ns=(now, now - (now - _checksum(path, kind)) % _SECOND))


def spare(target: Path, kind: str) -> None:
    """Refuse a file that is there, unless it is empty or an untouched output of this kind."""
    if not target.exists() or not (found := target.stat()).st_size:
        return
    if found.st_mtime_ns % _SECOND != _checksum(target, kind):
        raise ValueError(
            Message(
                f"{target} may hold your own work: it is not an earlier {kind}, or has been edited "
                "or copied since. Choose another name, or replace it with ",
                {"force": True},
                ".",
            )
        )


def _resolved(path: Path) -> Path:
    if (real := Path(os.path.realpath(path))).is_symlink():
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), str(path))
    return real


def check_target(target: Path | None, *inputs: Path) -> None:
    """Refuse, before any work, an output that cannot be written or is an input."""
    sources = {path: _resolved(path) for path in inputs}
    if target is None:
        return
    real = _resolved(target)
    for path, source in sources.items():
        if source in real.parents or (real.exists() and source.exists() and real.samefile(source)):
            raise ValueError(
                f"The output {target} would overwrite the input {path}. Choose another name."
            )
    if not real.parent.is_dir() or (real.exists() and not real.is_file()):
        raise ValueError(f"Cannot write {target}: name a file in a folder that exists.")
    # An administrator may write anywhere, so the file's own mark counts too.
    is_locked = real.exists() and not (
        os.access(real, os.W_OK) and real.stat().st_mode & stat.S_IWUSR
    )
    if is_locked or not os.access(real.parent, os.W_OK):
        raise ValueError(
            f"Cannot write {target}: it or its folder is read-only. Choose another name."
        )


@contextmanager
def replacing(path: Any, kind: str, *, force: bool = False) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of ``path`` once it is whole, if ``spare`` allows it.

    It lies alone in a temporary folder, which a writer may use for scratch files.
    """
    check_target(target := Path(path))
    real = target.resolve()
    try:
        with TemporaryDirectory(prefix=".sklearn-iaa-", dir=real.parent) as folder:
            partial = Path(folder, "output")
            with partial.open("wb") as file:
                yield file
            if real.exists():
                if not (force or filecmp.cmp(partial, real, shallow=False)):
                    spare(target, kind)
                shutil.copymode(real, partial)
            _seal(partial, kind)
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
