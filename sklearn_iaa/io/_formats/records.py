"""JSON and JSON Lines."""

import json
import re
from typing import Any

import numpy as np

from ..._messages import preview
from .._options import Options
from .document import Document
from .nesting import unwrap
from .packing import decode

MAX_DEPTH = 100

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


def read(data: bytes, options: Options) -> list[Document]:
    """Read one JSON value, or one after another."""
    text, encoding = decode(data, options.encoding)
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
    records = unwrap(values[0]) if len(values) == 1 else values
    if not records:
        raise ValueError("The file is empty. Export it again.")
    if not all(isinstance(record, dict) for record in records):
        raise ValueError(
            "Expected a list of JSON objects, one for each vote or item. Name the values with keys."
        )
    return [Document(records, encoding=encoding)]
