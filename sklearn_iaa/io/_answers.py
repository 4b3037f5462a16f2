"""The labels inside a cell: one, or a list of them, however a tool wrapped or joined them."""

import re
from collections.abc import Collection
from typing import Any

from .._messages import preview
from ._cells import LOST_VALUES, structure_in, text_of, whole_number
from ._table import Column

# From the surest down: a comma is also common inside a label.
SEPARATORS = "\n|;,"
JOINED = re.compile(f"[{SEPARATORS}#]")
# Free text is mostly different from answer to answer, and longer than this.
_LONGEST_USUAL_LABEL = 20


def _leaves(value: Any) -> list[str] | None:
    """Unwrap lists and objects with one key, such as [{"rating": 3}]; None for anything else."""
    if isinstance(value, dict):
        if len(value) != 1:
            return None
        ((key, inner),) = value.items()
        if key == "taxonomy" and isinstance(inner, list):
            return ["/".join(_leaves(path) or []) for path in inner]
        return _leaves(inner)
    if not isinstance(value, list):
        return [text_of(value)]
    leaves = []
    for part in value:
        inner = _leaves(part)
        if inner is None or (isinstance(part, list) and len(inner) > 1):  # as in [[0, 4, "PER"]]
            return None
        leaves += inner
    return leaves


def listed_labels(text: str) -> list[str] | None:
    """Return the labels in a cell, unwrapping JSON; None for spans, boxes and the like."""
    return _leaves(structure_in(text))


def labels_in(text: str, separator: str | None = None) -> list[str]:
    """Return the labels in a cell, and split it if it is no list."""
    if separator and isinstance(structure_in(text), str):
        return list(map(text_of, text.split(None if separator == " " else separator)))
    if (labels := listed_labels(text)) is None:
        raise ValueError(
            f"The answer {preview([text])[1:-1]} is not a class. Spans, boxes and rankings are "
            "not classification; if another column holds classes, name it with question=."
        )
    return labels


def separator_of(texts: Collection[str], candidates: str = SEPARATORS) -> str | None:
    """Return the character that joins labels in these cells, if any."""
    joined = [text for text in texts if isinstance(structure_in(text), str)]
    return next((mark for mark in candidates if any(mark in text for text in joined)), None)


def by_position(column: Column, name: str, separators: str = "") -> list[Column]:
    """Return a column for each position of the equally long lists in the column ``name``."""
    cells = column.compact()
    separator = separator_of(cells.uses, separators)
    lists = [labels_in(text, separator) if text else [] for text in cells.texts]
    if len(lengths := set(map(len, lists)) - {0}) > 1:
        raise ValueError(
            f"The lists in {name!r} have from {min(lengths)} to {max(lengths)} entries, so their "
            "positions do not match. Make them equally long."
        )
    return [
        Column.of([entries[i] if entries else "" for entries in lists])[cells.codes]
        for i in range(max(lengths, default=0))
    ]


def word(text: str) -> str:
    """Return a cell in a form for rough comparison with the cells of other columns."""
    text = "|".join(listed_labels(text) or [""]) if text[:1] in ("[", "{") else text
    folded = whole_number(text) or text.casefold()
    return "" if folded in LOST_VALUES else folded


def is_free_text(column: Column) -> bool:
    """Tell sentences, spans and boxes from labels."""
    sample = column[column.filled][:1000].uses
    if any(listed_labels(text) is None for text in sample):
        return True
    is_long = sum(len(word(text)) for text in sample) > _LONGEST_USUAL_LABEL * len(sample)
    is_listed = any(text[0] in "[{" or "\n" in text or "|" in text for text in sample)
    return is_long and not is_listed and 2 * len(sample) > sum(sample.values()) > 4
