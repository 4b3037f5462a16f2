"""What the commands say on standard error."""

import ast
import csv
import io
import re
import shlex
import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import fields
from typing import Any, NoReturn

import typer

from ..io._options import IN_READ_QUESTIONS, Options

_NAMES = "|".join(["model", *(option.name for option in fields(Options))])
_VALUE = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|True\b|False\b|-?[0-9]+(?:\.[0-9]+)?"""
# An option as Python spells it, with its value if it has one.
_OPTION = re.compile(rf"(?<=\s)({_NAMES})=({_VALUE}|\[(?:(?:{_VALUE})(?:, )?)*\])?")
# Advice that only a program can follow.
_IN_PYTHON = (
    " or, if you know the noise or kappa, use KnownNoise",
    " (n_features=1)",
    IN_READ_QUESTIONS,
)
_OUT_OF_MEMORY = (
    "Out of memory. Keep only the columns of votes, use a machine with more memory, or save the "
    "votes as a Parquet folder and aggregate that."
)


def joined_list(values: list[Any]) -> str:
    """Write a list as a flag takes it: with commas, and quotes around a value that holds one."""
    line = io.StringIO()
    csv.writer(line).writerow(values)
    return line.getvalue().removesuffix("\r\n")


def _flag(found: re.Match[str]) -> str:
    name = found[1].replace("_", "-")
    if found[2] is None:
        return f"--{name}" + " " * bool(re.match(r"[\w\[]", found.string[found.end() :]))
    value = ast.literal_eval(found[2])
    if name == "order" and value is True:
        value = "numbers"
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    if isinstance(value, list):
        value = joined_list(value)
    return f"--{name} {shlex.quote(str(value))}"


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
    """Reword a message on one line, with flags that can be pasted in place of Python's options."""
    from .._messages import InPython, Message

    if isinstance(message, Exception) and message.args and isinstance(message.args[0], Message):
        message = message.args[0]
    if isinstance(message, Message):
        parts = (part for part in message.parts if not isinstance(part, InPython))
        return "".join(part if isinstance(part, str) else as_flags(part) for part in parts)
    text = re.sub(r"\s*\n\s*", " ", str(message)).strip()
    for phrase in _IN_PYTHON:
        text = text.replace(phrase, "")
    return _OPTION.sub(_flag, text)


def say(line: str) -> None:
    """Print a line; users' text cannot steer the terminal."""
    from .._messages import printable

    typer.echo(printable(line), err=True)


def working(task: str) -> AbstractContextManager[Any]:
    """Show a spinner, where there is a terminal."""
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console

    return Console(stderr=True).status(task)


def _fail(cause: str) -> NoReturn:
    say(f"Error: {cause}")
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
