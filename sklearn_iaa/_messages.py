"""Wording errors and warnings, and pointing warnings at the user's own line."""

import inspect
import warnings
from string import Formatter
from typing import Any

import numpy as np

# Packages whose frames lie between a user's call and ours, as in a Pipeline or a search.
_GO_BETWEENS = {"sklearn_iaa", "sklearn", "joblib", "skorch", "torch", "contextlib", "functools"}


class InPython(str):
    """A part of a message that only a program can act on. The command line leaves it out."""


class Message(str):
    """Text that keeps the options which it names as data, for the command line to word as flags.

    A part is text, or a dict of options, in which ``...`` stands for a value yet to be chosen.
    """

    parts: tuple[str | dict[str, Any], ...]

    def __new__(cls, *parts: str | dict[str, Any]) -> "Message":
        """Word the parts as Python spells its arguments."""
        flat = tuple(p for part in parts for p in getattr(part, "parts", [part]))
        message = super().__new__(cls, "".join(map(_as_arguments, flat)))
        message.parts = flat
        return message


def advise(cause: str, remedy: str, **values: Any) -> Message:
    """Join a cause, which may hold users' text, and a remedy that names options in braces.

    >>> advise("It is empty.", "Name another with {label}, or give {gold}.", gold=False)
    'It is empty. Name another with label=, or give gold=False.'
    """
    parts: list[Any] = [cause, " "]
    for text, name, _, _ in Formatter().parse(remedy):
        parts += [text, {name: values.get(name, ...)} if name else ""]
    return Message(*parts)


def _as_arguments(part: str | dict[str, Any]) -> str:
    if isinstance(part, str):
        return part
    return ", ".join(
        f"{name}={'' if value is ... else repr(value)}" for name, value in part.items()
    )


def warn(message: str, category: type[Warning]) -> None:
    """Give a warning that names the line from which the user called us."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _GO_BETWEENS:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def preview(values: Any, limit: int = 5) -> str:
    """Show the first few values in a message."""
    head = [v.item() if isinstance(v, np.generic) else v for v in values[:limit]]
    shown = [text if len(text) < 60 else text[:56] + "..." for text in map(repr, head)]
    return "[" + ", ".join(shown + ["..."] * (len(values) > limit)) + "]"


def printable(value: Any, limit: int | None = None) -> str:
    """Return a user's text with control characters spelled out, and cut to a length."""
    text = str(value)
    if not text.isprintable():
        text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    if limit is None or len(text) <= limit:
        return text
    # Long names often differ only at their ends.
    return text[: limit // 2] + "\u2026" + text[-((limit - 1) // 2) :]


def count(n: int, noun: str) -> str:
    """Write a number with its noun."""
    return f"{n:,} {noun}" + ("" if n == 1 else "es" if noun.endswith("s") else "s")
