"""From the ways in which programs nest JSON to a flat table."""

from itertools import chain
from typing import Any

import numpy as np

from .. import _names
from .._cells import text_of
from .._table import Column, Table
from . import limits

Records = list[dict[str, Any]]

# The column for the keys of an object of objects.
_KEY = "key"
# Under these names, an object's keys are annotators.
_VOTES = {"votes", "labels", "annotations", "ratings", "answers"}


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(part, dict) for part in value)


def _keyed(key: str, record: dict[str, Any]) -> dict[str, Any]:
    return {"" if _KEY in record else _KEY: key} | record


def unwrap(value: Any) -> list[Any]:
    """Return the records in a JSON value, whichever way a program wrapped its table."""
    if isinstance(value, list):
        if value and all(isinstance(row, list) for row in value):
            return [{str(i): cell for i, cell in enumerate(row, 1)} for row in value]
        return value
    if not isinstance(value, dict) or not value:
        return [value] if value else []
    if {"columns", "data"} <= value.keys():  # pandas' "split"
        rows = zip(value.get("index", range(len(value["data"]))), value["data"], strict=True)
        names = list(map(str, value["columns"]))
        return [{"": index} | dict(zip(names, row, strict=True)) for index, row in rows]
    parts = list(value.values())
    by_column = _names.find(value, "item") or _names.find(value, "annotator")
    if not by_column and len(inner := [part for part in parts if _is_records(part)]) == 1:
        return inner[0]
    if all(isinstance(part, list) for part in parts):
        if by_column and len(set(map(len, parts))) == 1:
            return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
        return [{_KEY: key, "labels": part} for key, part in value.items()]
    if not all(isinstance(part, dict) for part in parts):
        return [value]
    keys = list(dict.fromkeys(chain.from_iterable(parts)))
    if by_column or (len(keys) > len(parts) and all(key.isdigit() for key in keys)):
        return [{"": key} | {name: part.get(key) for name, part in value.items()} for key in keys]
    return [_keyed(key, part) for key, part in value.items()]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Lift the keys of inner objects, as in {"id": 1, "votes": {"a": "x"}}."""
    if {dict, list}.isdisjoint(map(type, record.values())):
        return record
    flat = {key: value for key, value in record.items() if not isinstance(value, dict)}
    for key, value in record.items():
        if _is_records(value):  # answers without names become a list for each question
            names = dict.fromkeys(chain.from_iterable(value))
            flat |= {f"{key}.{name}": [part.get(name) for part in value] for name in names}
        for name, inner in _flat(value).items() if isinstance(value, dict) else ():
            holds_votes = _names.plain(key) in _VOTES and name not in flat
            flat[name if holds_votes else f"{key}.{name}"] = inner
    return flat


def _rows(record: dict[str, Any]) -> Records:
    """Return a record as a row or, if it holds a list of named votes, as a row for each."""
    lists = [
        key
        for key, value in record.items()
        if type(value) is list and _is_records(value) and _names.find(value[0], "annotator")
    ]
    if not lists:
        return [_flat(record)]
    outer = _flat({key: value for key, value in record.items() if key not in lists})
    ids = {name: outer[name] for name in _names.find(outer, "item")}
    return [outer | _flat(vote) | ids for key in lists for vote in record[key]]


def as_table(records: Records) -> Table:
    """Return records as a table, whose rows are numbered by record."""
    parts = list(map(_rows, records))
    rows = list(chain.from_iterable(parts))
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    limits.check_cells(len(rows), len(names))
    columns = [Column.of([row.get(name) for row in rows]) for name in names]
    numbers = np.repeat(np.arange(1, len(parts) + 1), list(map(len, parts)))
    return Table.named(list(map(text_of, names)), columns, numbers)
