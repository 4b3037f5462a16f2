"""Counting and selecting the rows of any container of features."""

from collections.abc import Mapping
from typing import Any

from scipy import sparse
from sklearn.utils import _safe_indexing, indexable

from .._arrays import Ints


def is_named_inputs(X: Any) -> bool:
    """Tell a dict of arrays, with a row per item in each, from other features."""
    # One of scipy's sparse formats is a dict too.
    return isinstance(X, Mapping) and not sparse.issparse(X)


def count_rows(inputs: Mapping[str, Any]) -> int:
    """Return the number of items in a dict of arrays."""
    lengths = {name: len(values) for name, values in inputs.items()}
    if len(set(lengths.values())) != 1:
        raise ValueError(f"Each input in X needs a row per item, but their lengths are {lengths}.")
    return max(lengths.values())


def one_row_per_item(X: Any) -> Any:
    """Return X, or a stand-in for it whose length scikit-learn counts correctly."""
    return range(count_rows(X)) if is_named_inputs(X) else X


def take_rows(X: Any, rows: Ints) -> Any:
    """Select rows of any feature container."""
    if is_named_inputs(X):
        return {name: take_rows(values, rows) for name, values in X.items()}
    # Despite its name, _safe_indexing is in scikit-learn's documented API.
    return _safe_indexing(X.tocsr() if sparse.issparse(X) else indexable(X)[0], rows)
