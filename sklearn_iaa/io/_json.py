"""JSON and JSON Lines files as lists of records, and plain records as tables."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd

from .._messages import preview
from . import _files, _names
from ._cells import text_of

MAX_DEPTH = 100
Records = list[dict[str, Any]]

_SPACE = re.compile(r"[\s\x1a]*")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    built = dict(pairs)
    if len(built) < len(pairs) and (twice := [key for key, value in pairs if built[key] != value]):
        raise ValueError(f"An object has two values for the keys {preview(twice)}. Keep one.")
    return built


def _check_depth(text: str) -> None:
    outside = re.sub(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[^"\[\]{}]+', "", text)
    brackets = np.frombuffer(outside.encode(), np.uint8)
    # Bit 1 is set in "[" and "{", and not in "]" and "}".
    if np.cumsum((brackets & 2).astype(np.int8) - 1, dtype=np.int32).max(initial=0) > MAX_DEPTH:
        raise ValueError(
            f"The JSON is nested deeper than the limit of {MAX_DEPTH} levels. Export a flat table."
        )


def read_records(text: str) -> Records:
    """Read one document, or one after another."""
    _check_depth(text)
    decoder, documents = json.JSONDecoder(object_pairs_hook=_object), []
    position = _SPACE.match(text).end()  # type: ignore[union-attr]
    while position < len(text):
        try:
            document, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise ValueError(
                f"The file is not valid JSON at {text[error.pos : error.pos + 20]!r} ({error}). "
                "Mend that line, or export it again."
            ) from None
        documents.append(document)
        position = _SPACE.match(text, position).end()  # type: ignore[union-attr]
    records = _records(documents[0]) if len(documents) == 1 else documents
    if not records:
        raise ValueError("The file is empty. Export it again.")
    if not all(isinstance(record, dict) for record in records):
        raise ValueError(
            "Expected a list of JSON objects, one for each vote or item. Name the values with keys."
        )
    return records


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(part, dict) for part in value)


def _records(document: Any) -> list[Any]:
    """Undo the ways in which programs wrap a table."""
    if isinstance(document, list):
        if document and all(isinstance(row, list) for row in document):
            return [dict(enumerate(row, 1)) for row in document]
        return document
    if not isinstance(document, dict) or not document:
        return [document] if document else []
    values, named = (
        list(document.values()),
        _names.find(document, "item") or _names.find(document, "annotator"),
    )
    if {"columns", "data"} <= document.keys():
        rows = zip(
            document.get("index", range(len(document["data"]))), document["data"], strict=True
        )
        return [
            {"": index} | dict(zip(document["columns"], row, strict=True)) for index, row in rows
        ]
    if not named and len(inner := [value for value in values if _is_records(value)]) == 1:
        return inner[0]
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values) and named:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if not all(isinstance(value, dict) for value in values):
        return [document]
    keys = list(dict.fromkeys(key for value in values for key in value))
    if named or (len(keys) > len(values) and all(key.isdigit() for key in keys)):
        return [
            {"": key} | {name: column.get(key) for name, column in document.items()} for key in keys
        ]
    return [{"": key} | value for key, value in document.items()]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Lift the keys of inner objects, as in {"id": 1, "votes": {"a": "x"}}."""
    flat = {text_of(key): value for key, value in record.items() if not isinstance(value, dict)}
    for key, value in record.items():
        for name, inner in _flat(value).items() if isinstance(value, dict) else ():
            holds_votes = _names.plain(str(key)) in (
                "votes",
                "labels",
                "annotations",
                "ratings",
                "answers",
            )
            flat[name if holds_votes and name not in flat else f"{key}.{name}"] = inner
    return flat


def as_table(records: Records) -> pd.DataFrame:
    """Return a row per record or, where a record holds a list of votes, per vote."""
    rows, numbers = [], []
    for number, record in enumerate(records, 1):
        lists = [
            key
            for key, value in record.items()
            if _is_records(value) and _names.find(value[0], "annotator")
        ]
        outer = _flat({key: value for key, value in record.items() if key not in lists})
        for vote in [vote for key in lists for vote in record[key]] or [{}]:
            rows.append(
                outer | _flat(vote) | {name: outer[name] for name in _names.find(outer, "item")}
                if vote
                else outer
            )
            numbers.append(number)
    _files.check_cells(len(rows), len({key for row in rows for key in row}))
    return pd.DataFrame(rows, numbers, dtype=object)
