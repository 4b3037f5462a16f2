"""Lining up what users give for each item, such as gold, predictions or groups."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._messages import preview, warn
from ..exceptions import InputWarning
from .frames import as_cells, as_objects


def align_to_items(
    values: Any, items: pd.Index, name: str = "gold", *, extra_ok: bool = False
) -> NDArray[Any]:
    """Return a value for each item, with None or NaN where there is none.

    A mapping or a pandas Series is matched by item, and anything else by position. Keys that
    are no items give a warning, unless ``extra_ok``, and an error if no key is an item.
    ``name`` is what messages call the values.
    """
    if not isinstance(values, Mapping | pd.Series):
        return _by_position(values, len(items), name)
    if isinstance(values, pd.Series) and values.index.equals(items):
        return as_objects(values)
    keyed = keyed_by_item(values, name)
    keys, items = keyed.index, items.to_flat_index()
    unknown = keys[~keys.isin(items)]
    if len(unknown):
        cause = f"{name} names {len(unknown):,} unknown items, such as {preview(unknown)}"
        if len(unknown) == len(keyed):
            raise ValueError(f"{cause}. Key it by the items, such as {preview(items)}.")
        if not extra_ok:
            warn(f"{cause}. Their labels are not used.", InputWarning)
    # An item that is no key has the position -1, and so gets the None at the end.
    return np.append(keyed.to_numpy(), [None])[keys.get_indexer(items)]  # type: ignore[arg-type]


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


def _by_position(values: Any, n_items: int, name: str) -> NDArray[Any]:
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
