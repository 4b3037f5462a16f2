"""Any library's tables and columns, as those of pandas and numpy."""

from collections.abc import Collection, Hashable, Mapping
from os import PathLike
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse


def as_cells(table: Any) -> NDArray[Any]:
    """Return any array-like's cells, with None where a mask hides one."""
    if sparse.issparse(table):
        raise TypeError(
            "A sparse matrix cannot tell the label 0 from no vote. Pass its entries to "
            "Annotations.from_long, or sparse counts to Annotations.from_counts."
        )
    if isinstance(table, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(table), None, table.data.astype(object))  # type: ignore[call-overload]
    if isinstance(table, list | tuple):
        # Left to itself, numpy would turn NaN beside strings into the class "nan".
        return np.array(table, dtype=object)
    table = as_pandas(table)
    if isinstance(table, pd.Series | pd.DataFrame) and _floats_would_round(table):
        return table.astype(object).to_numpy()
    return np.asarray(table)


def _floats_would_round(table: pd.Series | pd.DataFrame) -> bool:
    """Tell whether integers are too large for the floats that a gap turns them into."""
    columns = [table] if isinstance(table, pd.Series) else [c for _, c in table.items()]
    for column in columns:
        is_coded = isinstance(column.dtype, pd.CategoricalDtype)
        values = column.cat.categories if is_coded else column
        if values.dtype.kind in "iu" and ((values > 2**53) | (values < -(2**53))).any():
            return True
    return False


def as_pandas(table: Any, columns: Collection[Hashable] | None = None) -> Any:
    """Return another library's frame or column, or a dict of columns, in pandas.

    Anything else comes back as it is. If ``columns`` all exist, only they are converted.
    """
    if isinstance(table, pd.DataFrame | pd.Series | np.ndarray) or sparse.issparse(table):
        return table
    if isinstance(table, Mapping):
        return pd.DataFrame({name: _as_column(values) for name, values in table.items()})
    other = nw.from_native(table, allow_series=True, pass_through=True)
    if isinstance(other, nw.LazyFrame) or (columns and isinstance(other, str | PathLike)):
        raise TypeError(
            f"Got a {type(table).__name__}, expected a table in memory. Read a file with "
            "sklearn_iaa.io.read_annotations, and collect a lazy frame."
        )
    if isinstance(other, nw.Series):
        return _converted(other)
    if not isinstance(other, nw.DataFrame):
        return table
    names = other.columns
    if columns is not None and set(columns) <= set(names):
        names = [name for name in names if name in columns]
    return pd.DataFrame({name: _converted(other[name]) for name in names}, copy=False)


def _as_column(values: Any) -> Any:
    if isinstance(values, list | tuple) and any(value is None for value in values):
        return np.fromiter(values, dtype=object)  # pandas would turn integers into floats
    return _converted(nw.from_native(values, series_only=True)) if _is_foreign(values) else values


def _is_foreign(values: Any) -> bool:
    return not isinstance(values, pd.Series) and nw.dependencies.is_into_series(values)


def _converted(column: "nw.Series[Any]") -> pd.Series:
    # Narwhals' own to_pandas needs pyarrow, and turns integers beside a null into floats.
    values: Any
    if column.dtype.is_integer() and column.null_count():
        values = pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy())
    elif isinstance(column.dtype, nw.Enum):
        values = pd.Categorical(column.to_numpy(), column.dtype.categories, ordered=True)
    elif column.dtype == nw.Categorical:
        # Straight to numpy, pyarrow puts a category in the place of each null.
        values = column.to_numpy().astype(object)
        values[column.is_null().to_numpy()] = None
    else:
        values = column.to_numpy()
    return pd.Series(values, dtype=values.dtype, name=column.name, copy=False)
