"""What a cell says, whichever program typed or saved it."""

import ast
import json
import re
import unicodedata
import warnings
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from .._messages import advise, preview

# White space, with the invisible marks that editors leave at the ends of a cell.
_EDGES = " \t\r\n\xa0\u200b\u200e\u200f\u2009\u202f\u3000\ufeff\x1a"
# Three zeros after the point could be thousands, and a leading zero marks a code.
_WHOLE = re.compile(r"[-+]?(0|[1-9][0-9]*)([.,]0{1,2}|([.,][0-9]+)?[eE][-+][0-9]{1,2})?")
_FRACTION = re.compile(
    r"[-+]?([0-9]*[.,][0-9]+([eE][-+]?[0-9]{1,2})?|[0-9](\.[0-9]+)?[eE]-[0-9]{1,3})"
)
_LONGEST_NUMBER = 25
_FULL_WIDTH_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: ord("-")}
# NumPy prints a list without commas, as in ['a' 'b'].
_GAP_IN_ARRAY = re.compile(r"(?<=['\d.])\s+(?=['\d-])")
# What programs write where a value is missing or failed.
LOST_VALUES = {"nan", "<na>", "#n/a", "#div/0!", "#name?", "#ref!", "#value!"}
NO_VALUE = LOST_VALUES | {"null", "\\n"}
# What people write for "no value", and also for a class.
_DOUBTFUL_MARKS = {"na", "n/a", "none", "-", "\u2013", "\u2014", "?", "."}
# What joins the labels in a cell, from the surest down: a comma is also common inside a label.
SEPARATORS = "\n|;,"


def text_of(cell: Any) -> str:
    """Return a cell as trimmed text. Lists and objects become JSON."""
    if isinstance(cell, str):
        text = cell.strip(_EDGES)
        if text.isascii():
            return text
        # JSON can spell half of a character, which no file could be written with.
        return unicodedata.normalize("NFC", text.encode(errors="backslashreplace").decode())
    if type(cell) is int:
        return str(cell)
    if isinstance(cell, float | np.floating) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, list | tuple | dict):
        return text_of(json.dumps(cell, ensure_ascii=False, default=str)) if cell != {} else ""
    if isinstance(cell, np.ndarray):
        return text_of(cell.tolist())
    if pd.isna(cell):
        return ""
    return text_of(cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell))


def are_trimmed(cells: list[Any]) -> bool:
    """Tell quickly that ``text_of`` would change none of many cells; False if in doubt."""
    if set(map(type, cells)) != {str}:
        return False
    text = "\0".join(["", *cells, ""])
    edges = (edge for edge in _EDGES if edge.isascii() and edge in text)
    return text.isascii() and not any(f"\0{edge}" in text or f"{edge}\0" in text for edge in edges)


def narrow(text: str) -> str:
    """Return text with full-width characters, and the minus sign, as plain ones."""
    return text if text.isascii() else text.translate(_FULL_WIDTH_TO_ASCII)


def whole_number(text: str) -> str | None:
    """Return "1" for "1", "+1", "1.0", "1,0" and "1.0E+00", and None for no integer."""
    if (
        text[:1].isalpha()
        or len(text) > _LONGEST_NUMBER
        or not _WHOLE.fullmatch(text := narrow(text))
    ):
        return None
    number = Decimal(text.replace(",", "."))
    return str(int(number)) if number == int(number) and abs(number) < 2**63 else None


def number_in(text: str) -> float | None:
    """Return the number that a cell holds, with a decimal point or comma, or None."""
    if text[:1].isalpha():
        return None
    if whole := whole_number(text):
        return float(whole)
    return float(text.replace(",", ".")) if _FRACTION.fullmatch(text := narrow(text)) else None


def structure_in(text: str) -> Any:
    """Return the list or object that a cell spells out in JSON or Python, or else the text."""
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return text
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    unreadable = ValueError, SyntaxError, TypeError, RecursionError, MemoryError
    with suppress(*unreadable), warnings.catch_warnings(action="ignore"):
        found = ast.literal_eval(text if "," in text else _GAP_IN_ARRAY.sub(",", text))
        return found if isinstance(found, list | dict) else text
    return text


def is_mark(text: str) -> bool:
    """Tell a word that programs or people write for "no value"."""
    return text.casefold() in NO_VALUE or text.casefold() in _DOUBTFUL_MARKS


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
        cause = f"The answer {preview([text])[1:-1]} is not a class. Spans, boxes and rankings are"
        remedy = "not classification; if another column holds classes, name it with {question}."
        raise ValueError(advise(cause, remedy))
    return labels


def separator_of(texts: Collection[str], candidates: str = SEPARATORS) -> str | None:
    """Return the character that joins labels in these cells, if any."""
    joined = [text for text in texts if isinstance(structure_in(text), str)]
    return next((mark for mark in candidates if any(mark in text for text in joined)), None)


def word(text: str) -> str:
    """Return a cell in a form for rough comparison with the cells of other columns."""
    text = "|".join(listed_labels(text) or [""]) if text[:1] in ("[", "{") else text
    folded = whole_number(text) or text.casefold()
    return "" if folded in NO_VALUE else folded
