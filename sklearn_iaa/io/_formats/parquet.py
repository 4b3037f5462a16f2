"""Parquet files, and folders of them."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from ..._extras import needs_extra
from .._cells import text_of
from .._options import Options
from .._table import Column, Table
from . import limits
from .document import Document

SUFFIXES = (".parquet", ".parq", ".pq")
_PURPOSE = "Reading Parquet files"


def _column(cells: Any) -> Column:
    from pyarrow import types

    if types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if types.is_nested(cells.type) or types.is_null(cells.type) or not len(cells):
        return Column.of(cells.to_pylist())
    coded = cells.dictionary_encode(null_encoding="encode").combine_chunks()
    values = coded.dictionary
    # As a Python float, a 32-bit 0.1 would be written 0.10000000149011612.
    plain = values.to_numpy(False) if types.is_floating(values.type) else values.to_pylist()
    return Column.coded(coded.indices.to_numpy(), plain)


def _named_columns(name: str, cells: Any) -> list[tuple[str, Column]]:
    """Return a column, or one for each part of an object of lists, as Hugging Face stores votes."""
    from pyarrow import types

    parts = list(cells.type) if types.is_struct(cells.type) else []
    if len(parts) > 1 and all(
        types.is_list(part.type) and not types.is_struct(part.type.value_type) for part in parts
    ):
        pairs = zip(parts, cells.flatten(), strict=True)
        return [(f"{name}.{part.name}", _column(inner)) for part, inner in pairs]
    return [(name, _column(cells))]


def from_arrow(arrow: Any) -> Table:
    """Return a pyarrow table as text; an index that pandas stored becomes the first column."""
    columns = [
        pair for i, name in enumerate(arrow.column_names) for pair in _named_columns(name, arrow[i])
    ]
    for index in reversed((arrow.schema.pandas_metadata or {}).get("index_columns", [])):
        if isinstance(index, str):
            columns.sort(key=lambda pair: pair[0] != index)
            continue
        numbers = range(index["start"], index["stop"], index["step"])
        if len(numbers) == len(arrow) and (index["name"] or numbers != range(len(arrow))):
            columns.insert(0, (index["name"] or "", Column.of(numbers)))
    names = ["" if name.startswith("__index_level_") else text_of(name) for name, _ in columns]
    return Table.named(names, [column for _, column in columns], np.arange(1, len(arrow) + 1))


def _check_limits(files: list[Any]) -> None:
    """Refuse too much data, from the metadata of some files."""
    limits.check_cells(sum(meta.num_rows for meta in files), files[0].num_columns)
    row_groups = [meta.row_group(i) for meta in files for i in range(meta.num_row_groups)]
    limits.check_size(sum(group.total_byte_size for group in row_groups), "The file unpacks to")


def read(data: bytes, options: Options) -> list[Document]:
    """Read a Parquet file."""
    with needs_extra("cli", _PURPOSE):
        from pyarrow import ArrowException, parquet

    with limits.damaged_as("a Parquet file", ArrowException, OSError):
        file = parquet.ParquetFile(io.BytesIO(data))
        _check_limits([file.metadata])
        return [Document(from_arrow(file.read()))]


def open_folder(path: Path) -> Any:
    """Return the Parquet files in a folder and below it, as a pyarrow dataset."""
    with needs_extra("cli", _PURPOSE):
        from pyarrow import ArrowException, dataset

    files = sorted(str(file) for file in path.rglob("[!._]*") if file.suffix in SUFFIXES)
    if not files:
        raise ValueError(f"The folder {path} holds no Parquet files. Name the files of votes.")
    with limits.damaged_as("a Parquet file", ArrowException, OSError):
        return dataset.dataset(files, partitioning="hive", partition_base_dir=str(path))


def read_folder(path: Path) -> Document:
    """Read a folder of Parquet files as one table."""
    folder = open_folder(path)
    from pyarrow import ArrowException

    with limits.damaged_as("a Parquet file", ArrowException, OSError):
        _check_limits([part.metadata for part in folder.get_fragments()])
        return Document(from_arrow(folder.to_table()), name=path.name, format="parquet")
