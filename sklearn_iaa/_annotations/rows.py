"""Matching what users give for each item, such as features, gold or predictions, to the rows.

There is one rule. Ids are matched by id. Anything else is matched by position, unless we chose
the order of the rows ourselves and could as well have chosen another.
"""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arrays import Ints
from .._messages import count, preview, warn
from ..exceptions import InputWarning
from .frames import as_cells, as_objects

_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,100}")
_DIGITS = re.compile(r"[0-9]+")


class ItemRows(Protocol):
    """The rows of votes or of evidence."""

    @property
    def items(self) -> pd.Index: ...
    @property
    def has_item_ids(self) -> bool: ...
    @property
    def row_order_guessed(self) -> bool: ...


def find_ids(ids: pd.Index, among: pd.Index) -> Ints:
    """Return the position of each id ``among`` distinct ones, or -1. The text "7" matches 7."""
    ids, among = ids.to_flat_index(), among.to_flat_index()
    found = among.get_indexer(ids)
    kinds = {ids.inferred_type, among.inferred_type}
    if (lost := found < 0).any() and kinds not in ({"string"}, {"integer"}):
        keys, wanted = (
            pd.Index([_as_number(name) for name in index], dtype=object, tupleize_cols=False)
            for index in (among, ids[lost])
        )
        clear = np.flatnonzero(~keys.duplicated(keep=False))
        found[lost] = np.append(clear, -1)[keys[clear].get_indexer(wanted)]
    return found


def _as_number(name: Any) -> Any:
    if isinstance(name, tuple):
        return tuple(map(_as_number, name))
    return int(name) if isinstance(name, str) and _WHOLE_NUMBER.fullmatch(name) else name


def order_is_open(items: pd.Index, *, as_met: bool = True) -> bool:
    """Tell whether a user could as well expect these items in another order.

    They could not if the ids are the row numbers, or if the items are in the order in which they
    were met (``as_met``) and no way of sorting them would change it.
    """
    last = len(items) - 1
    if last < 1:
        return False
    has_their_ends = _as_number(items[0]) == 0 and _as_number(items[-1]) == last
    if has_their_ends and _are_same(items, pd.RangeIndex(len(items))):
        return False
    if not (as_met and items.is_monotonic_increasing):
        return True
    if items.dtype.kind != "O" or (items.inferred_type == "string" and _are_padded(items)):
        return False
    # As text, "song10" comes before "song2".
    padded = (_padded(name) for name in items)
    return any(first > second for first, second in pairwise(padded))


def _are_padded(texts: pd.Index) -> bool:
    return np.ptp(texts.str.len().to_numpy()) == 0


def _padded(name: Any) -> Any:
    if isinstance(name, tuple):
        return tuple(map(_padded, name))
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), name) if isinstance(name, str) else name


def _places(index: pd.Index, items: pd.Index) -> tuple[Ints, Ints]:
    """Code an index and the items alike, by the distinct items; -1 is no item."""
    distinct = items.unique()
    return find_ids(index, distinct), find_ids(items, distinct)


def _are_same(index: pd.Index, items: pd.Index) -> bool:
    return len(index) == len(items) and (
        index.equals(items) or np.array_equal(*_places(index, items))
    )


def may_be_row_numbers(index: pd.Index) -> bool:
    """Tell an index such as pandas gives by default, also after rows were picked."""
    return index.name is None and index.dtype.kind in "iu"


def _are_row_numbers(index: pd.Index) -> bool:
    return index.name is None and index.equals(pd.RangeIndex(len(index)))


def check_same_rows(given: Any, rows: ItemRows, name: str = "X") -> None:
    """Refuse to match something with a row per item by position, if that may be wrong."""
    if isinstance(given, pd.DataFrame | pd.Series) and rows.has_item_ids:
        index, items = given.index, rows.items
        if _are_same(index, items):
            return
        theirs, ours = _places(index, items)
        # Row numbers may share some values with the ids by accident, but hardly all.
        if np.isin(ours, theirs).all() if may_be_row_numbers(index) else (theirs >= 0).any():
            raise ValueError(
                f"The index of {name} names the items in another order than the votes: "
                f"{preview(index)} against {preview(items)}. Use votes.align({name}). If that "
                f"index holds no ids and the rows do match, pass {name}.to_numpy()."
            )
    if rows.row_order_guessed:
        raise ValueError(
            f"Nothing shows that the rows of {name} are in the order of the votes, which is "
            f"{preview(rows.items)}. First use votes = votes.align(ids), with the id of each row "
            f"of {name} or a frame that is indexed by them. If the rows are in that order already, "
            "use votes.align(votes.items)."
        )


def is_keyed(given: pd.Series | pd.DataFrame, rows: ItemRows, name: str) -> bool:
    """Tell an index that names items from one that only numbers a row for each of them."""
    index, items = given.index, rows.items
    if len(index) != len(items):
        return True
    if _are_same(index, items):
        return False
    is_item = _places(index, items)[0] >= 0
    is_numbered = may_be_row_numbers(index) or _are_row_numbers(items)
    if is_item.all():
        # Votes that were reordered keep their row numbers, which then serve as ids.
        if rows.has_item_ids or index.name is not None or not items.is_monotonic_increasing:
            return True
    elif not rows.has_item_ids or (is_numbered and not is_item.any()):
        return False
    elif not may_be_row_numbers(index):
        return True
    raise ValueError(
        f"The index of {name}, {preview(index)}, may or may not name the items "
        f"{preview(items)}. If {name} has a row for each item in that order, pass "
        f"{name}.to_numpy(). If the index holds ids, pass {name}.rename_axis('item')."
    )


def align_to_items(
    values: Any, rows: ItemRows, name: str = "gold", *, extra_ok: bool = False
) -> NDArray[Any]:
    """Return a value for each item, with None or NaN where there is none.

    ``name`` is what messages call the values. Keys that are no items give a warning, unless
    ``extra_ok``.
    """
    is_series = isinstance(values, pd.Series)
    if isinstance(values, Mapping) or (is_series and is_keyed(values, rows, name)):
        return by_id(values, rows.items, name, extra_ok=extra_ok)
    cells = as_objects(values) if is_series else _one_for_each(values, len(rows.items), name)
    if not (is_series and values.index.equals(rows.items)):
        check_same_rows(values, rows, name)
    return cells


def by_id(values: Any, items: pd.Index, name: str, *, extra_ok: bool = False) -> NDArray[Any]:
    """Look up each item in a mapping or Series, and refuse one in which no key is an item."""
    keyed = keyed_by_item(values, name)
    found = find_ids(items, keyed.index)
    unknown = keyed.index.delete(found[found >= 0])
    if len(unknown):
        cause = f"{name} names {count(len(unknown), 'unknown item')}, such as {preview(unknown)}"
        if len(unknown) == len(keyed):
            raise ValueError(f"{cause}. Key it by the items, such as {preview(items)}.")
        if not extra_ok:
            warn(f"{cause}. Their labels are not used.", InputWarning)
    # An item that is no key has the position -1, and so gets the None at the end.
    return np.append(keyed.to_numpy(), [None])[found]  # type: ignore[arg-type]


def keyed_by_item(values: Mapping[Any, Any] | pd.Series, name: str = "gold") -> pd.Series:
    """Return a Series of objects without gaps, in which each item occurs once."""
    if isinstance(values, Mapping):
        keys = pd.Index(list(values.keys()), tupleize_cols=False)
        values = pd.Series(list(values.values()), index=keys, dtype=object)
    keyed = values.dropna().astype(object)
    keyed.index = keyed.index.to_flat_index()
    if keyed.index.has_duplicates:
        keyed = keyed[~pd.MultiIndex.from_arrays([keyed.index, keyed]).duplicated()]
    if keyed.index.has_duplicates:
        raise ValueError(
            f"{name} gives the items {preview(keyed.index[keyed.index.duplicated()])} two "
            "different labels. Keep one."
        )
    return keyed


def _one_for_each(values: Any, n_items: int, name: str) -> NDArray[Any]:
    cells = None if isinstance(values, str) else as_cells(values)
    if cells is None or cells.ndim != 1:
        raise ValueError(
            f"Got {name} as a {type(values).__name__}, expected a label or None per item, or "
            f"labels keyed by item, such as table.set_index('task')[{name!r}]."
        )
    if cells.shape != (n_items,):
        raise ValueError(
            f"{name} has shape {cells.shape} for {n_items:,} items, so the lengths "
            "differ. Give a label or None per item, or a mapping from item to label."
        )
    return cells
