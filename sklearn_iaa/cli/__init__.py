"""The ``sklearn-iaa`` command. It needs the ``cli`` extra."""

import signal
import sys

from .._extras import needs_extra as _needs_extra

__all__ = ["main"]


def main() -> None:
    """Run the command line."""
    try:
        with _needs_extra("cli", "The sklearn-iaa command"):
            from ._commands import app
    except ImportError as error:
        sys.exit(f"Error: {error}")
    # Leaving by an exception removes a half-written output.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    app(prog_name="sklearn-iaa")
