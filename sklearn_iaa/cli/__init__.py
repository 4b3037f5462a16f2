"""The ``sklearn-iaa`` command. It needs the ``cli`` extra.

Each command has a file. They import the numerical libraries only when they run, so that the
help is quick.
"""

import atexit
import gc
import os
import signal
import sys

from .._extras import needs_extra as _needs_extra

__all__ = ["main"]


def main() -> None:
    """Run the command line."""
    # Leaving by SystemExit removes a half-written output, and prints no traceback.
    for number in signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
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
