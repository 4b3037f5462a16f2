"""The ``sklearn-iaa`` command. It needs the ``cli`` extra.

Each command has a file. They import the numerical libraries only when they run, so that the
help is quick.
"""

import atexit
import contextlib
import gc
import os
import signal
import sys

from .._extras import needs_extra as _needs_extra

__all__ = ["main"]


def _stop(number: int, _: object) -> None:
    """Leave by SystemExit, which removes a half-written output and prints no traceback."""
    if number not in (signal.SIGINT, signal.SIGTERM):  # which the user knows of
        with contextlib.suppress(OSError):
            os.write(2, b"Stopped, since the terminal was closed (SIGHUP).\n")
    sys.exit(128 + number)


def main() -> None:
    """Run the command line."""
    for number in signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _stop)
    # pyarrow's own allocator reserves a gigabyte at a time, and keeps what it has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Searching the libraries' objects for cycles, as they load and at exit, finds none.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        with _needs_extra("cli", "The sklearn-iaa command"):
            from ._commands import app
    except ImportError as error:
        sys.exit(f"Error: {error}")
    app(prog_name="sklearn-iaa")
