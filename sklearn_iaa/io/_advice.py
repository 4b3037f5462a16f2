"""Trying each way out of a refusal, so that only advice that works is given."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from .._annotations import Annotations
from .._annotations.labels import as_list
from .._messages import InPython, Message, count
from ._forms import Choice
from ._options import Options

# Each question as the annotators saw it, with its entries: one, or one for each checkbox.
Entries = Mapping[str, Mapping[str, Annotations]]
Tried = list[tuple[dict[str, Any], Message]]

# Each trial reads the files again, so only this many readings are listed.
_MOST_READINGS = 8
_NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight")


def counts_of(entries: Entries) -> Message:
    """Say what a reading gives."""
    (name, first), n_entries = next(iter(entries.items())), sum(map(len, entries.values()))
    summary = next(iter(first.values())).summary
    said = [count(summary["votes"], "vote"), count(summary["items"], "item")]
    said += [count(summary["annotators"], "annotator")] * bool(summary["annotators"])
    said.append(count(summary["classes"], "class") if name in first else f"{len(first):,} boxes")
    said += [f"{summary['gold']:,} gold"] * bool(summary["gold"])
    others = f", for the first of {len(entries):,} questions" * (len(entries) > 1)
    return Message(", ".join(said), others, InPython(" (in read_questions)" * (n_entries > 1)))


def _added(options: Options, way: dict[str, Any]) -> Options:
    """Return the options as they would be with more flags on the command line."""
    given = options.gold if isinstance(options.gold, list | tuple) else [options.gold]
    gold = {"gold": [*given, way["gold"]]} if "gold" in way else {}
    marks = {"missing_values": as_list(way["missing_values"])} if "missing_values" in way else {}
    changes: dict[str, Any] = way | gold | marks
    return replace(options, **changes)


def try_ways(
    ways: Sequence[dict[str, Any]], options: Options, read: Callable[[Options], Entries]
) -> tuple[Tried, str]:
    """Return the ways that work, each with what it gives, and why the first of the others fails.

    A way may lead to further choices.
    """
    failure = ""
    tried: Tried = []
    waiting, n_trials = list(ways), 0
    while waiting and len(tried) < _MOST_READINGS and n_trials < 3 * _MOST_READINGS:
        way, n_trials = waiting.pop(0), n_trials + 1
        if any(way == known for known, _ in tried):
            continue
        try:
            with warnings.catch_warnings(action="ignore"):
                tried.append((way, counts_of(read(_added(options, way)))))
        except Choice as choice:
            further = [way | more for more in choice.ways if way | more != way]
            waiting[:0] = further[: _MOST_READINGS // 2]
        except ValueError as error:
            failure = failure or Message(" With ", way, ": ", error.args[0])
    return tried, failure


def listing(tried: Tried) -> Message:
    """Put each reading on a line of its own, as options to paste."""
    return Message(*(part for way, counts in tried for part in ("\n  ", way, "    # ", counts)))


@contextmanager
def advising(name: str, options: Options, read: Callable[[Options], Entries]) -> Iterator[None]:
    """Turn a ``Choice`` into an error that lists the ways that work."""
    try:
        yield
    except Choice as choice:
        cause, (tried, failure) = choice.args[0], try_ways(choice.ways, options, read)
        n_ways = _NUMBERS[len(tried) - 2] if len(tried) > 1 else "several"
        cause = cause or f"{name} can be read in {n_ways} ways."
        remedy = " Add one of:" if len(tried) > 1 else " To read it, add:" if tried else failure
        raise ValueError(Message(cause, remedy, listing(tried))) from None
