"""Putting the rows of votes in the order of a user's ids."""

from collections.abc import Mapping, Set
from typing import Any

import pandas as pd

from .._messages import count, preview
from .contents import Contents
from .frames import as_pandas
from .rows import find_ids, may_be_row_numbers


def aligned(source: Contents, X: Any, allow_unvoted: bool) -> Contents:
    """Do as :meth:`Annotations.align` describes."""
    items = source.items
    ids = _ids_of(X, items)
    if ids.equals(items):
        return source._replace(row_order_guessed=False)
    if items.has_duplicates:
        raise ValueError(
            f"The votes have several rows for the items {preview(items[items.duplicated()])}, "
            "so they cannot be matched by id. Give each item an id of its own."
        )
    rows = find_ids(ids, items)
    unknown = ids[rows < 0]
    if len(unknown) and (len(unknown) == len(ids) or not allow_unvoted):
        remedy = "Pass the id of each row, or index X by them, as in X.set_index('id')."
        if len(unknown) < len(ids):
            remedy += " If these are items that nobody voted on, pass allow_unvoted=True."
        raise ValueError(
            f"The votes lack {count(len(unknown), 'item')} of X, such as {preview(unknown)}; "
            f"their items are {preview(items)}. {remedy}"
        )
    votes = source.coded
    if len(unknown):
        votes = votes.with_empty_items(1)
        rows[rows < 0] = len(items)
    if ids.nlevels == items.nlevels and not any(ids.names):
        ids = ids.set_names(items.names)
    return source._replace(coded=votes.take(rows), items=ids, notes={}, row_order_guessed=False)


def _n_named(ids: pd.Index, items: pd.Index) -> int:
    return len(set(find_ids(ids, items.unique()).tolist()) - {-1})


def _refuse_column_of_ids(X: pd.DataFrame, items: pd.Index) -> None:
    """Refuse row numbers as ids, where a column names more of the items than they do."""
    if (by_index := _n_named(X.index, items)) == len(X):
        return
    for place, (name, top) in enumerate(X.iloc[:1000].items()):
        could_be = pd.api.types.infer_dtype(top) in ("integer", "string") and top.is_unique
        if could_be and _n_named(pd.Index(X.iloc[:, place]), items) > by_index:
            raise ValueError(
                f"The index of X numbers its rows, and the items are in the column {name!r}. "
                f"Use votes.align(X[{name!r}])."
            )


def _ids_of(X: Any, items: pd.Index) -> pd.Index:
    if isinstance(X, pd.Index):
        return X
    if isinstance(X, pd.DataFrame):
        if may_be_row_numbers(X.index) and not items.equals(pd.RangeIndex(len(items))):
            _refuse_column_of_ids(X, items)
        return X.index
    if isinstance(X, pd.Series):
        # It may be a column of ids, or a column of features, such as texts, indexed by ids.
        values = pd.Index(X, tupleize_cols=False)
        return values if 2 * _n_named(values, items) > _n_named(X.index, items) else X.index
    ids = None if isinstance(X, Mapping | Set) else as_pandas(X)
    if not pd.api.types.is_list_like(ids) or getattr(ids, "ndim", 1) != 1:
        raise ValueError(
            f"Got a {type(X).__name__}, which does not list ids. Pass the id of each row of X, "
            "as in votes.align(table['id']), or a pandas frame that is indexed by them."
        )
    return pd.Index(ids)
