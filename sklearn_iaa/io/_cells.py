"""What a cell says, whichever program typed or saved it."""

import json
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._messages import preview

Texts = NDArray[np.object_]

_EDGES = " \t\r\n\xa0\u200b\u200e\u200f\u2009\u202f\u3000\ufeff\x1a"
# Three zeros after the point could be thousands, and a leading zero marks a code.
_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]*)([.,]0{1,2}|[.,][0-9]+[eE][-+][0-9]{2})?")
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: ord("-")}
# What programs write where a value is missing or failed.
LOST_VALUES = {"nan", "<na>", "#n/a", "#div/0!", "#name?", "#ref!", "#value!"}


def text_of(cell: Any) -> str:
    """Return a cell as trimmed text. A list of one answer is that answer."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.strip(_EDGES))
    if isinstance(cell, list | tuple | np.ndarray):
        texts = [text_of(part) for part in cell]
        return json.dumps(texts, ensure_ascii=False) if len(texts) > 1 else "".join(texts)
    if isinstance(cell, dict):
        return json.dumps(cell, ensure_ascii=False, default=str) if cell else ""
    if pd.isna(cell):
        return ""
    if isinstance(cell, float | np.floating) and cell.is_integer():
        return str(int(cell))
    return text_of(cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell))


def each_distinct(function: Callable[[Any], Any], cells: Any) -> Texts:
    """Apply a function to cells, once for each distinct one."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return np.array([function(cell) for cell in distinct.tolist()], dtype=object)[codes]


def as_text(column: pd.Series) -> Texts:
    """Return a column as trimmed text."""
    try:
        return each_distinct(text_of, column)
    except TypeError:  # lists and objects have no hash
        return np.array([text_of(cell) for cell in column], dtype=object)


def narrow(text: str) -> str:
    """Return text with full-width characters, and the minus sign, as plain ones."""
    return text.translate(_NARROW)


def whole_number(text: str) -> str | None:
    """Return "1" for "1", "+1", "1.0", "1,0" and "1.0E+00", and None for no integer."""
    if len(text) > 25 or not _NUMBER.fullmatch(text := narrow(text)):
        return None
    number = Decimal(text.replace(",", "."))
    return str(int(number)) if number == int(number) and abs(number) < 2**63 else None


def as_ids(column: pd.Series) -> Texts:
    """Return ids as written, unless a program turned a column of integers into 1.0, 2.0."""
    ids = as_text(column)
    distinct = pd.Series(pd.unique(ids), dtype=str)
    if len(rounded := distinct[distinct.str.fullmatch(r"[0-9]([.,][0-9]+)?E\+[1-9][0-9]")]):
        raise ValueError(
            f"A spreadsheet has rounded the ids {preview(rounded.tolist())}, so different ones may "
            "now be equal. Export them again, as text."
        )
    plain = distinct.str.fullmatch("-?[0-9]*")
    lost = distinct.str.casefold().isin(LOST_VALUES)
    mended = dict.fromkeys(distinct[lost], "")
    odd = distinct[~plain & ~lost]
    if all(whole_number(text) and text[0] != "+" for text in odd):
        mended |= {text: str(whole_number(text)) for text in odd}
    return each_distinct(lambda text: mended.get(text, text), ids) if mended else ids


def structure_in(text: str) -> Any:
    """Return the JSON list or object that a cell spells out, or else the text."""
    if text[:1] in ("[", "{"):
        with suppress(ValueError, RecursionError):
            return json.loads(text if '"' in text else text.replace("'", '"'))
    return text
