"""What the commands say on standard error."""

import csv
import io
import shlex
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import typer

_OUT_OF_MEMORY = (
    "Out of memory. Keep only the columns of votes, use a machine with more memory, or save the "
    "votes as a Parquet folder and aggregate that."
)


def joined_list(values: list[Any]) -> str:
    """Write a list as a flag takes it: with commas, and quotes around a value that holds one."""
    line = io.StringIO()
    csv.writer(line).writerow(values)
    return line.getvalue().removesuffix("\r\n")


def as_flags(options: dict[str, Any]) -> str:
    """Write options so that they can be pasted into a shell."""
    words = []
    for name, value in options.items():
        flag = name.replace("_", "-")
        if name == "order" and value is True:
            value = "numbers"
        words.append(f"--no-{flag}" if value is False else f"--{flag}")
        if value is not ... and not isinstance(value, bool):
            words.append(shlex.quote(joined_list(value) if isinstance(value, list) else str(value)))
    return " ".join(words)


def in_flags(message: object) -> str:
    """Word an error, a warning or a text for the command line, with its options as flags."""
    from .._messages import InPython, Message

    if isinstance(message, Exception) and message.args and isinstance(message.args[0], Message):
        message = message.args[0]
    if not isinstance(message, Message):
        return " ".join(filter(None, map(str.strip, str(message).splitlines())))
    parts = (part for part in message.parts if not isinstance(part, InPython))
    return "".join(part if isinstance(part, str) else as_flags(part) for part in parts)


def say(line: str) -> None:
    """Print a line; users' text cannot steer the terminal."""
    from .._messages import printable

    typer.echo(printable(line), err=True)


def _fail(cause: str) -> NoReturn:
    # Only the readings of a refusal stand on lines of their own.
    first, *readings = cause.split("\n  --")
    for line in f"Error: {first}", *(f"  --{reading}" for reading in readings):
        say(line)
    raise typer.Exit(1) from None


@contextmanager
def plainly() -> Iterator[list[warnings.WarningMessage]]:
    """Turn warnings and failures into lines, and a failure into exit status 1."""
    with warnings.catch_warnings(record=True) as caught:
        try:
            yield caught
        except BrokenPipeError:
            raise  # typer ends quietly, as `| head` expects
        except MemoryError:
            _fail(_OUT_OF_MEMORY)
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}." if error.filename else in_flags(error))
        except (ValueError, TypeError, ImportError) as error:
            _fail(in_flags(error))
    for message in cautions(caught):
        say(f"Warning: {message}")


def cautions(caught: list[warnings.WarningMessage]) -> list[str]:
    """Return our own warnings, each once."""
    return list(
        dict.fromkeys(in_flags(w.message) for w in caught if issubclass(w.category, UserWarning))
    )
