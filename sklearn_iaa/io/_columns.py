"""Columns of trimmed text, in which an empty cell is "".

They are categoricals, so that work on a text is done once however many cells hold it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate, chain, count
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas import Categorical

from .._arrays import Bools, Floats, Ints
from .._messages import preview
from ._cells import LOST_VALUES, are_trimmed, number_in, text_of, whole_number

_ROUNDED = re.compile(r"[0-9](?:[.,][0-9]+)?E\+[1-9][0-9]")
ROUNDED = "A spreadsheet has rounded the ids {}, so some may now be equal. Export them as text."
_LOST = re.compile(rf"\n(?:{'|'.join(map(re.escape, LOST_VALUES))})\n")
_INTEGER = re.compile("-?[0-9]*")


def _factorized(values: Sequence[Any]) -> tuple[Ints, list[Any]]:
    position: defaultdict[Any, int] = defaultdict(count().__next__)
    return np.fromiter(map(position.__getitem__, values), np.int32, len(values)), list(position)


def from_codes(codes: Ints, distinct: Any) -> Categorical:
    """Return the cells ``distinct[codes]``, for texts that are trimmed and all different."""
    # A slice of an index knows already that it is unique, which spares hashing it again.
    index = distinct if isinstance(distinct, pd.Index) else pd.Index(distinct, dtype=object)
    return Categorical.from_codes(codes, index, validate=False)


def _merged(codes: Ints, texts: list[str]) -> Categorical:
    recoded, distinct = _factorized(texts)
    return from_codes(recoded[codes], distinct)


def as_text(codes: Ints, values: Iterable[Any]) -> Categorical:
    """Return the cells ``values[codes]`` as text, for any values that are all different."""
    values = list(values)
    if are_trimmed(values):
        return from_codes(codes, values)
    return _merged(codes, list(map(text_of, values)))


def column_of(cells: Sequence[Any]) -> Categorical:
    """Return any values as text."""
    # Lists and objects cannot be keys, and as a key True is the same as 1.
    if not {list, dict, set, bool, np.ndarray}.isdisjoint(map(type, cells)):
        cells = list(map(text_of, cells))
    return as_text(*_factorized(cells))


def constant(text: str, n_rows: int) -> Categorical:
    """Return the same text in every row."""
    return from_codes(np.zeros(n_rows, np.int8), [text])


def frame_of(columns: Mapping[str, Any], rows: Any) -> pd.DataFrame:
    """Return columns as a frame whose index numbers the rows as the file does."""
    return pd.DataFrame(dict(columns), index=rows, copy=False)


def cells(frame: pd.DataFrame, name: str | None) -> Categorical:
    """Return a frame's column, which is empty if the frame lacks it."""
    return frame[name].array if name in frame.columns else constant("", len(frame))


def texts(column: Categorical) -> NDArray[np.object_]:
    """Return the different texts, including any that a slice no longer uses."""
    return column.categories.to_numpy()


def stacked(columns: Sequence[Categorical]) -> Categorical:
    """Put columns end to end."""
    used = [column for column in columns if len(column)] or columns[:1]
    if len(used) == 1:
        return used[0]
    # Many columns, such as the items of a wide table's annotators, share their texts.
    lists = {id(column.categories): column.categories for column in used}
    if len(lists) == 1:
        codes = np.concatenate([column.codes for column in used])
        return Categorical.from_codes(codes, dtype=used[0].dtype, validate=False)
    starts = dict(zip(lists, accumulate(map(len, lists.values()), initial=0), strict=False))
    codes = np.concatenate(
        [np.add(c.codes, starts[id(c.categories)], dtype=np.int32) for c in used]
    )
    return _merged(codes, list(chain.from_iterable(index.tolist() for index in lists.values())))


def compact(column: Categorical) -> Categorical:
    """Drop the unused texts, and order the others by their first row."""
    if len(column) and len(column.categories) <= 2 * len(column) + 100:
        highest = np.maximum.accumulate(column.codes)
        first, last = int(column.codes[0]), int(highest[-1])
        # Mostly the texts are in that order already, and then no hashing is needed.
        if column.codes.min() == first and np.diff(highest).max(initial=0) <= 1:
            if last - first + 1 == len(column.categories):
                return column
            return from_codes(column.codes - first, column.categories[first : last + 1])
    codes, used = pd.factorize(column.codes)
    return from_codes(codes, column.categories[used])


def mapped(column: Categorical, function: Callable[[str], str]) -> Categorical:
    """Change each text; several may become one."""
    column = compact(column)
    return _merged(column.codes, list(map(function, texts(column))))


def passes(column: Categorical, predicate: Callable[[str], Any]) -> Bools:
    """Mark the rows whose text passes."""
    passing = np.array([bool(predicate(text)) for text in texts(column)], dtype=bool)
    return np.repeat(passing, len(column)) if len(passing) == 1 else passing[column.codes]


def says(column: Categorical, word: str) -> Bools:
    """Mark the rows that hold a word, in any case."""
    return passes(column, lambda text: text.casefold() == word)


def filled(column: Categorical) -> Bools:
    """Mark the rows that are not empty."""
    empty = np.flatnonzero(texts(column) == "")
    return column.codes != empty[0] if len(empty) else np.ones(len(column), dtype=bool)


def uses(column: Categorical) -> dict[str, int]:
    """Count the rows that hold each text, leaving out the empty ones."""
    counts = np.bincount(column.codes, minlength=len(column.categories))
    used = (counts > 0) & (texts(column) != "")
    return dict(zip(texts(column)[used].tolist(), counts[used].tolist(), strict=True))


def numbers(column: Categorical) -> Floats:
    """Return each row's number, or NaN; 85% is 0.85."""

    def number(text: str) -> float:
        found = number_in(text.removesuffix("%").rstrip())
        return np.nan if found is None else found / 100 if text.endswith("%") else found

    column = compact(column)
    return np.array(list(map(number, texts(column))), dtype=float)[column.codes]


def groups(*codes: Ints) -> Ints:
    """Give each combination of codes a number from 0, in the order of their first rows."""
    group = np.zeros(len(codes[0]), np.int64)
    for part in codes:
        group = pd.factorize(group * (int(part.max(initial=0)) + 1) + part)[0]
    return group


def n_groups(*codes: Ints) -> int:
    """Count the different combinations of codes."""
    return int(groups(*codes).max(initial=-1)) + 1


def varies_within(item: Ints, codes: Ints) -> bool:
    """Tell whether some item's rows differ in a column."""
    return n_groups(item, codes) > n_groups(item)


def joined(columns: Sequence[Categorical], join: Callable[[Sequence[str]], str]) -> Categorical:
    """Make one text from each row's cells."""
    group = groups(*(column.codes for column in columns))
    first = np.unique(group, return_index=True)[1]
    rows = zip(*(column[first].tolist() for column in columns), strict=True)
    return column_of(list(map(join, rows)))[group]


def rounded_ids(column: Categorical) -> list[str]:
    """Return the ids that a spreadsheet has turned into numbers such as 1.23457E+11."""
    ids = texts(column).tolist()
    return list(filter(_ROUNDED.fullmatch, ids)) if "E+" in "".join(ids) else []


def as_ids(column: Categorical, *, is_alone: bool = True) -> Categorical:
    """Return ids as written, unless a program turned a column of integers into 1.0, 2.0.

    Ids that a spreadsheet has rounded are refused, unless other columns help to tell them apart.
    """
    column = compact(column)
    # One search through all ids is much faster than a search in each.
    lines = "\n".join(["", *texts(column).tolist(), ""])
    if "E+" in lines and (rounded := rounded_ids(column)):
        if not is_alone:
            return column
        raise ValueError(ROUNDED.format(preview(rounded)))
    if _LOST.search(lines.lower()):
        column = mapped(column, lambda text: "" if text.casefold() in LOST_VALUES else text)
    if ("." in lines or "," in lines or not lines.isascii()) and all(
        _INTEGER.fullmatch(text) or (whole_number(text) and text[0] != "+")
        for text in texts(column)
    ):
        return mapped(column, lambda text: whole_number(text) or text)
    return column


def joined_ids(columns: Sequence[Categorical]) -> Categorical:
    """Return the ids that one column holds, or several, joined by "/"."""
    parts = [as_ids(column, is_alone=len(columns) == 1) for column in columns]
    if len(parts) == 1:
        return parts[0]
    ids = joined(parts, lambda row: "/".join(row) if any(row) else "")
    if len(ids.categories) == n_groups(*(part.codes for part in parts)):
        return ids
    # Without escapes, ("a/b", "c") and ("a", "b/c") would be one item.
    escapes = {ord("\\"): "\\\\", ord("/"): "\\/"}
    return joined(parts, lambda row: "/".join(part.translate(escapes) for part in row))
