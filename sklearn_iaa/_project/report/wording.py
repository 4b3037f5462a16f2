"""Numbers and users' names as the report writes them, alike in sentences and in tables."""

import math
from collections.abc import Sequence
from typing import Any

from ..._messages import printable
from ...io._cells import text_of

_LONGEST_NAME = 60
_DIGITS, _LEAST = 4, 0.0001
# A sum that should be 1 may miss it in the digits after these.
_DIGITS_WITHOUT_NOISE = 12
_NO_VALUE = "\u2013"


def rounded(value: float) -> float:
    """Round to the digits that a page keeps. No share reaches 0 or 1 by that."""
    value = round(float(value), _DIGITS_WITHOUT_NOISE)
    return round(min(max(value, _LEAST), 1 - _LEAST) if 0 < value < 1 else value, _DIGITS) + 0


def percent(value: float) -> str:
    """Write a share, which reads 0% or 100% only if it is."""
    if math.isnan(value := rounded(value)):
        return _NO_VALUE
    if 0 < value < 0.001 or 0.999 < value < 1:
        return "<0.1%" if value < 0.5 else ">99.9%"
    return f"{value:.1%}" if 0 < value < 0.02 or 0.98 < value < 1 else f"{value:.0%}"


def decimal(value: float, digits: int = 2) -> str:
    """Write a number, and never a negative zero."""
    return _NO_VALUE if math.isnan(value) else f"{rounded(value):z.{digits}f}"


def coefficient(value: float) -> str:
    """Write a coefficient of agreement, to the digits in which its thresholds are given."""
    return decimal(value, 3)


def whole(value: float) -> str:
    """Write a count."""
    return _NO_VALUE if math.isnan(value) else f"{value:,.0f}"


def roughly(value: float, most: float = math.inf) -> int:
    """Round an estimated count to two digits, and not past the most that it can be."""
    return int(min(float(f"{round(value):.2g}"), most))


def with_interval(found: Any, write: Any = percent, of_what: str = "") -> str:
    """Write an ``estimate``, and its ``low`` and ``high`` if it has any that differ."""
    low, high = write(found["low"]), write(found["high"])
    interval = "" if low == high else f"(95% interval {low} to {high})"
    return " ".join(filter(None, [write(found["estimate"]), of_what, interval]))


def quoted(name: Any) -> str:
    """Write a user's name for something, so that it stands apart from the sentence."""
    return f"\u201c{printable(text_of(name), _LONGEST_NAME)}\u201d"


def listed(names: Sequence[Any], limit: int = 3) -> str:
    """Write the first few of some names, and how many more there are."""
    *first, last = [
        *map(quoted, names[:limit]),
        *[f"{len(names) - limit:,} more"] * (len(names) > limit),
    ]
    return f"{', '.join(first)} and {last}" if first else last


# How each kind of number is written.
WRITERS = {"count": whole, "percent": percent, "decimal": decimal, "coefficient": coefficient}
WRITERS["points"] = lambda value: decimal(100 * rounded(value), 0)
