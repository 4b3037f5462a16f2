"""Parquet files, folders of them, and users' own data frames."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas import Categorical

from ..._extras import needs_extra
from .._cells import text_of
from .._columns import as_text, column_of
from . import SUFFIXES, limits

_PURPOSE = "Reading Parquet files"


def text_column(values: pd.Series) -> Categorical:
    """Return a column of any type as text."""
    if values.dtype == object:
        return column_of(values.tolist())
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    # As a Python float, a 32-bit 0.1 would be written 0.10000000149011612.
    return as_text(codes, distinct.to_numpy() if values.dtype == np.float32 else distinct.tolist())


def own_columns(frame: pd.DataFrame) -> list[tuple[str, pd.Series]]:
    """Return the named columns, after an index that does more than count the rows."""
    limits.check_cells(*frame.shape)
    names = ["_".join(map(text_of, n)) if isinstance(n, tuple) else text_of(n) for n in frame]
    columns = [(name, values) for name, (_, values) in zip(names, frame.items(), strict=True)]
    if frame.index.names == [None] and frame.index.equals(pd.RangeIndex(len(frame))):
        return columns
    levels = [frame.index.get_level_values(i) for i in range(frame.index.nlevels)]
    return [
        (text_of(ids.name), ids.to_series()) for ids in levels if ids.name not in names
    ] + columns


def from_arrow(table: Any) -> pd.DataFrame:
    """Return a pyarrow table as a frame in which no integer has become a float."""
    from pyarrow import types

    def kept_as_it_is(kind: Any) -> Any:
        return pd.ArrowDtype(kind) if types.is_integer(kind) or types.is_nested(kind) else None

    frame = table.to_pandas(types_mapper=kept_as_it_is)
    for name in (part.name for part in table.schema if types.is_nested(part.type)):
        frame[name] = pd.Series(table[name].to_pylist(), frame.index, dtype=object)
    return frame


def _check_limits(files: list[Any]) -> None:
    """Refuse too much data, from the metadata of some files."""
    limits.check_cells(sum(meta.num_rows for meta in files), files[0].num_columns)
    row_groups = [meta.row_group(i) for meta in files for i in range(meta.num_row_groups)]
    limits.check_size(sum(group.total_byte_size for group in row_groups), "The file unpacks to")


def read_parquet(data: bytes) -> pd.DataFrame:
    """Read a Parquet file."""
    with needs_extra("cli", _PURPOSE):
        from pyarrow import ArrowException, parquet

    with limits.damaged_as("a Parquet file", ArrowException, OSError):
        file = parquet.ParquetFile(io.BytesIO(data))
        _check_limits([file.metadata])
        return from_arrow(file.read())


def open_folder(path: Path) -> Any:
    """Return the Parquet files in a folder and below it, as a pyarrow dataset."""
    with needs_extra("cli", _PURPOSE):
        from pyarrow import ArrowException, dataset

    # Spark keeps unfinished work and its own notes under names that start with _ or a dot.
    path = path.resolve()
    files = sorted(
        str(file)
        for file in path.rglob("*")
        if file.suffix in SUFFIXES["parquet"]
        and file.is_file()
        and not any(part[0] in "._" for part in file.relative_to(path).parts)
    )
    if not files:
        raise ValueError(f"The folder {path} holds no Parquet files. Name the files of votes.")
    with limits.damaged_as("a Parquet file", ArrowException, OSError):
        return dataset.dataset(files, partitioning="hive", partition_base_dir=str(path))


def read_folder(path: Path) -> pd.DataFrame:
    """Read a folder of Parquet files as one table."""
    folder = open_folder(path)
    from pyarrow import ArrowException

    with limits.damaged_as("a Parquet file", ArrowException, OSError):
        _check_limits([part.metadata for part in folder.get_fragments()])
        return from_arrow(folder.to_table())
