"""What the commands say on standard error."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

import typer
from rich.console import Console

from .._annotations import Annotations
from .._messages import count, preview, printable
from ._source import Source

_OPTION = re.compile(rf"(?<=\s)({'|'.join(f.name for f in fields(Source))})=(?=([\w'\"\[])?)")
# Advice that only a program can follow.
_IN_PYTHON = {" or, if you know the noise or kappa, use KnownNoise": "", " (n_features=1)": ""}


def in_flags(message: object) -> str:
    """Reword a message on one line, with the command's options for Python's."""
    text = " ".join(str(message).split())
    for phrase, instead in _IN_PYTHON.items():
        text = text.replace(phrase, instead)
    return _OPTION.sub(lambda found: f"--{found[1].replace('_', '-')}" + " " * bool(found[2]), text)


def say(line: str) -> None:
    """Print a line; users' text cannot steer the terminal."""
    typer.echo(printable(line), err=True)


def working(task: str) -> Any:
    """Show a spinner, where there is a terminal."""
    return Console(stderr=True).status(task)


@contextmanager
def plainly() -> Iterator[list[warnings.WarningMessage]]:
    """Turn warnings and failures into lines, and a failure into exit status 1."""
    with warnings.catch_warnings(record=True) as caught:
        try:
            yield caught
        except BrokenPipeError:
            raise  # typer ends quietly, as `| head` expects
        except OSError as error:
            say(
                f"Error: {error.filename}: {error.strerror}."
                if error.filename
                else f"Error: {in_flags(error)}"
            )
            raise typer.Exit(1) from None
        except (ValueError, TypeError, ImportError, MemoryError) as error:
            cause = in_flags(error) or "Out of memory. Aggregate the votes as a Parquet folder."
            say(f"Error: {cause}")
            raise typer.Exit(1) from None
    for message in cautions(caught):
        say(f"Warning: {message}")


def cautions(caught: list[warnings.WarningMessage]) -> list[str]:
    """Return our own warnings, each once."""
    return list(
        dict.fromkeys(in_flags(w.message) for w in caught if issubclass(w.category, UserWarning))
    )


def account(votes: Annotations) -> list[str]:
    """Say what became of every row of the file."""
    summary = votes.summary
    sizes = [
        count(summary[key], noun)
        for key, noun in (
            ("votes", "vote"),
            ("items", "item"),
            ("annotators", "annotator"),
            ("classes", "class"),
        )
    ]
    how = [f"{summary['layout']} {summary['format']}"]
    how += [f"{key} {summary[key]!r}" for key in ("sheet", "question") if key in summary]
    how += [f"{role} in {name!r}" for role, name in summary.get("columns", {}).items() if name]
    how += [f"votes in {preview(votes.annotators, 12)}"] * (summary["layout"] == "wide")
    how += ["Windows-1252"] * (summary.get("encoding") == "cp1252")
    lines = ["Read {} on {}, by {}, in {} ({}).".format(*sizes, "; ".join(how))]
    counted = {
        "blanks": summary["blanks"],
        "repeated votes": summary["repeats"],
        "gold labels": summary["gold"],
    }
    for title, numbers in ("Found", counted), ("Skipped", summary["skipped"]):
        if any(numbers.values()):
            lines.append(
                f"{title}: " + ", ".join(f"{kind} {n:,}" for kind, n in numbers.items() if n) + "."
            )
    if merged := summary["merged"]:
        lines.append(
            f"Merged the spellings {preview(list(merged), 8)} into "
            f"{preview(list(merged.values()), 8)}."
        )
    if ignored := summary.get("ignored_columns"):
        lines.append(f"Ignored the columns {preview(ignored, 12)}.")
    return lines
