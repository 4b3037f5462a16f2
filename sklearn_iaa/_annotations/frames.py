"""Any library's tables and columns, as those of pandas and numpy.

The usual conversions turn integers beside a gap into floats, which merges large ids. These do not.
"""

from collections.abc import Collection, Hashable, Mapping
from os import PathLike
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

# Past this, floats skip integers.
_LARGEST_EXACT = 2**53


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
    if isinstance(table, pd.Series) and _has_large_integers(table):
        return as_objects(table)
    if isinstance(table, pd.DataFrame) and any(_has_large_integers(c) for _, c in table.items()):
        return np.column_stack([as_objects(column) for _, column in table.items()])
    return np.asarray(table)


def as_objects(column: pd.Series) -> NDArray[Any]:
    """Return a column's values as Python objects, with None for a gap."""
    cells, filled = np.full(len(column), None, dtype=object), column.notna().to_numpy()
    cells[filled] = column[filled].to_numpy(dtype=object)
    return cells


def _has_large_integers(column: pd.Series) -> bool:
    values = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    if values.dtype.kind not in "iu":
        return False
    return bool(((values > _LARGEST_EXACT) | (values < -_LARGEST_EXACT)).any())


def as_pandas(table: Any, columns: Collection[Hashable] | None = None) -> Any:
    """Return another library's frame or column, or a dict of columns, in pandas.

    Anything else comes back as it is. If ``columns`` all exist, only they are converted.
    """
    if isinstance(table, pd.DataFrame | pd.Series | np.ndarray) or sparse.issparse(table):
        return table
    if isinstance(table, pd.api.extensions.ExtensionArray):
        return pd.Series(table)
    if isinstance(table, Mapping):
        return pd.DataFrame({name: _as_column(values) for name, values in table.items()})
    pyarrow = nw.dependencies.get_pyarrow()
    if pyarrow and isinstance(table, pyarrow.Array):
        table = pyarrow.chunked_array([table])  # the only kind of its columns that narwhals takes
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
    if hasattr(values, "with_gold"):
        raise ValueError(
            "Got a dict of Annotations, as read_questions returns, expected the votes on one "
            "question. Choose one, as in questions[name]."
        )
    if isinstance(values, list | tuple):
        has_gaps = any(value is None for value in values)
        return np.fromiter(values, dtype=object) if has_gaps else values
    if isinstance(values, Mapping | pd.api.extensions.ExtensionArray):
        return values
    return as_pandas(values)


def _converted(column: "nw.Series[Any]") -> pd.Series:
    # Narwhals' own to_pandas needs pyarrow, and rounds too.
    values: Any
    if column.dtype.is_integer() and column.null_count():
        values = pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy())
    elif isinstance(column.dtype, nw.Enum):
        values = _coded_text(column, list(column.dtype.categories)).as_ordered()
    elif column.dtype in (nw.String, nw.Categorical):
        distinct = [value for value in column.unique().to_list() if value is not None]
        if distinct and isinstance(distinct[0], str):
            values = _coded_text(column, distinct)
        else:  # only gaps, or one of pyarrow's dictionaries of numbers
            values = np.fromiter(column.to_list(), dtype=object)
    else:
        values = column.to_numpy()
    # Pandas would otherwise search a column of objects for a narrower type.
    dtype = object if values.dtype == object else None
    return pd.Series(values, dtype=dtype, name=column.name, copy=False)


def _coded_text(column: "nw.Series[Any]", distinct: list[str]) -> pd.Categorical:
    """Code text where it lies, which makes a Python string for each value, not for each row."""
    positions = range(len(distinct))
    codes = column.cast(nw.String).replace_strict(distinct, positions, return_dtype=nw.Int32)
    return pd.Categorical.from_codes(codes.fill_null(-1).to_numpy(), pd.Index(distinct))
