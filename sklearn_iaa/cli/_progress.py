"""Showing on a terminal what a command is doing, once it has taken a while."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_PATIENCE, _TICK = 1.0, 0.25  # in seconds


def _redraw(line: str) -> None:
    with suppress(OSError):  # the terminal may have been closed
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


@contextmanager
def progress(n_steps: int, *, is_wanted: bool = True) -> Iterator[Callable[[str], None]]:
    """Yield a function to call at the start of each step, with what that step does."""
    steps: list[str] = []
    if not (is_wanted and sys.stderr.isatty()):
        yield steps.append
        return
    start, done = time.monotonic(), threading.Event()

    def show() -> None:
        done.wait(_PATIENCE)
        while not done.wait(_TICK):
            step = f"Step {min(len(steps), n_steps)} of {n_steps}: {''.join(steps[-1:])}"
            _redraw(f"{step} ({time.monotonic() - start:.0f} s)")

    (thread := threading.Thread(target=show, daemon=True)).start()
    try:
        yield steps.append
    finally:
        done.set()
        thread.join()
        _redraw("")
