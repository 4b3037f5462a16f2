"""JSON and JSON Lines, and the flat records at a path in them."""

import json
import re
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ..._messages import Message, preview
from .._cells import text_of
from .._columns import column_of, frame_of
from . import limits

Records = list[dict[str, Any]]

MAX_DEPTH = 100
# The field that numbers the parents of nested records.
PARENT = "parent #"

_SPACE = re.compile(r"[\s\x1a]*")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    built = dict(pairs)
    if len(built) < len(pairs) and (twice := [key for key, value in pairs if built[key] != value]):
        raise ValueError(f"An object has two values for the keys {preview(twice)}. Keep one.")
    return built


def _check_depth(text: str) -> None:
    data = text.encode()
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(data.translate(None, _NOT_STRUCTURE).replace(b'""', b""), np.uint8)
    is_quote = marks == ord('"')
    brackets = marks[~is_quote & ~np.logical_xor.accumulate(is_quote)]
    steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    if np.cumsum(steps, dtype=np.int32).max(initial=0) > MAX_DEPTH:
        raise ValueError(
            f"The JSON is nested deeper than the limit of {MAX_DEPTH} levels. Export a flat table."
        )


def read_json(text: str) -> Any:
    """Return one JSON value or, where one follows another, a list of them."""
    _check_depth(text)
    decoder, values = json.JSONDecoder(object_pairs_hook=_object), []
    position = 0
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise ValueError(
                f"The file is not valid JSON at {text[error.pos : error.pos + 20]!r} ({error}). "
                "Mend that line, or export it again."
            ) from None
        values.append(value)
    return values[0] if len(values) == 1 else values


def is_records(value: Any) -> bool:
    """Tell a list of objects."""
    return isinstance(value, list) and bool(value) and all(isinstance(part, dict) for part in value)


def flat(record: dict[str, Any]) -> dict[str, Any]:
    """Lift the keys of inner objects, so that {"votes": {"a": "x"}} is {"votes.a": "x"}."""
    if dict not in map(type, record.values()):
        return record
    lifted: dict[str, Any] = {}
    for key, value in record.items():
        inner = flat(value).items() if isinstance(value, dict) else None
        lifted |= {key: value} if inner is None else {f"{key}.{name}": v for name, v in inner}
    return lifted


def inner_lists(records: Records) -> list[str]:
    """Return the fields that hold lists of objects."""
    fields = chain.from_iterable(flat(record).items() for record in records)
    return list(dict.fromkeys(key for key, value in fields if is_records(value)))


def inner_records(records: Records, path: str) -> tuple[Records, frozenset[str]]:
    """Return the records at a path, each with its parents' fields, and those fields' names."""
    lists = inner_lists(records)
    key = next((key for key in lists if f"{path}.".startswith(f"{key}.")), None)
    if key is None:
        cause = f"The JSON has no list of records at {path!r}"
        others = f", but it has {preview(lists, 12)}" * bool(lists)
        raise ValueError(Message(cause, others, ". Change or leave out ", {"records": ...}, "."))
    parents = list(map(flat, records))
    inherited = frozenset([PARENT]).union(*parents) - {key}
    rows = []
    for number, parent in enumerate(parents, 1):
        outer = {k: text_of(v) for k, v in parent.items() if k != key} | {PARENT: number}
        # A parent with an empty list stays, as an item without votes.
        for child in parent[key] if is_records(parent.get(key)) else [{}]:
            own = flat(child).items()
            rows.append(outer | {f"{key}.{k}" if k in inherited else k: v for k, v in own})
    return (rows, inherited) if path == key else inner_records(rows, path[len(key) + 1 :])


def as_frame(records: Records) -> pd.DataFrame:
    """Return records as a frame of text, whose rows are numbered from 1."""
    rows = list(map(flat, records))
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    limits.check_cells(len(rows), len(names))
    columns = {str(name): column_of([row.get(name) for row in rows]) for name in names}
    return frame_of(columns, pd.RangeIndex(1, len(rows) + 1))
