"""Tables as files, in which users' text stays text."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from .._extras import needs_extra
from .._messages import printable
from .output import replacing, standard_output
from .workbook import workbook, write_sheet

with needs_extra("cli", "The sklearn-iaa command"):
    import pyarrow as pa
    import pyarrow.compute as pc

Chunks = Iterable[pd.DataFrame]

_CELLS_AT_ONCE = 2**19
_DECIMALS = 8
# A spreadsheet runs text that starts like a formula, unless it is a lone sign or a plain number.
_FORMULA, _HARMLESS = r"^[\s\v\pZ]*[-=+@]", r"^[\s\v\pZ]*[-+@][0-9.]*$"


def _slices(chunks: Chunks) -> Iterator[pd.DataFrame]:
    for chunk in chunks:
        step = max(_CELLS_AT_ONCE // chunk.shape[1], 1)
        yield from (chunk.iloc[start : start + step] for start in range(0, len(chunk) or 1, step))


def _text_cells(texts: Any, delimiter: str, escape: bool, shown: bool) -> Any:
    cells = pa.table({"cells": pd.Series(texts).astype("string")})["cells"].combine_chunks()
    cells = cells.cast(pa.string()).fill_null("")
    if escape and pc.any(runs := pc.match_substring_regex(cells, _FORMULA)).as_py():
        runs = pc.and_not(runs, pc.match_substring_regex(cells, _HARMLESS))
        cells = pc.if_else(runs, pc.binary_join_element_wise("'", cells, ""), cells)
    if shown:
        cells = pa.array(list(map(printable, cells.to_pylist())))
    if pc.any(special := pc.match_substring_regex(cells, f'["\r\n{delimiter}]')).as_py():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
        cells = pc.if_else(special, quoted, cells)
    return cells


def _number_cells(values: Any) -> Any:
    if values.dtype.kind == "b":
        return pc.if_else(pa.array(values), "True", "False")
    if values.dtype.kind != "f":
        return pa.array(values).cast(pa.string())
    values = values.round(_DECIMALS)
    cells = pa.array(values, from_pandas=True).cast(pa.string()).fill_null("")
    # A column of 0.0 and 1.0 should not be read back as integers.
    is_whole = (values == values.round()) & (np.abs(values) < 1e9)
    return (
        pc.binary_join_element_wise(cells, pc.if_else(is_whole, ".0", ""), "")
        if is_whole.any()
        else cells
    )


def write_delimited(chunks: Chunks, file: BinaryIO, delimiter: str, escape: bool) -> None:
    """Write CSV; ``escape`` puts an apostrophe before would-be formulas."""
    # pyarrow joins the cells ten times as fast as pandas writes them. Its own writer would
    # quote all text.
    as_text = partial(_text_cells, delimiter=delimiter, escape=escape, shown=file.isatty())
    for number, chunk in enumerate(_slices(chunks)):
        if not number:
            file.write((delimiter.join(as_text(list(chunk)).to_pylist()) + "\n").encode())
        if chunk.empty:
            continue
        columns = [
            _number_cells(column.to_numpy())
            if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
            else as_text(column)
            for _, column in chunk.items()
        ]
        lines = pc.binary_join_element_wise(*columns, delimiter)
        text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
        file.write(text[0].as_buffer())
        file.write(b"\n")


def _write_json(chunks: Chunks, file: BinaryIO, lines: bool) -> None:
    parts = (
        c.to_json(orient="records", lines=lines, force_ascii=False)
        for c in _slices(chunks)
        if len(c)
    )
    if lines:
        file.writelines(part.encode() for part in parts)
        return
    file.write(b"[")
    file.writelines(b"," * bool(number) + part[1:-1].encode() for number, part in enumerate(parts))
    file.write(b"]\n")


def _write_parquet(chunks: Chunks, file: BinaryIO) -> None:
    from pyarrow import parquet

    tables = (pa.Table.from_pandas(chunk, preserve_index=False) for chunk in chunks if len(chunk))
    first = next(tables)
    with parquet.ParquetWriter(file, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


def _write_excel(chunks: Chunks, file: BinaryIO) -> None:
    with workbook(file) as book:
        write_sheet(book, "labels", chunks)


def table_writer(
    target: Path | None, kind: str, *, escape: bool = True, force: bool = False
) -> Callable[[Chunks], None]:
    """Return what writes a table to the target, by its extension, or to standard output."""
    writers: dict[str, Callable[[Chunks, BinaryIO], None]] = {
        ".csv": partial(write_delimited, delimiter=",", escape=escape),
        ".tsv": partial(write_delimited, delimiter="\t", escape=escape),
        ".json": partial(_write_json, lines=False),
        ".jsonl": partial(_write_json, lines=True),
        ".parquet": _write_parquet,
        ".xlsx": _write_excel,
    }
    suffix = ".csv" if target is None else target.suffix.lower()
    if target is not None and suffix not in writers:
        raise ValueError(
            f"Cannot write {target.name}: end the name in one of {', '.join(writers)}."
        )

    def write(chunks: Chunks) -> None:
        with standard_output() if target is None else replacing(target, kind, force=force) as file:
            writers[suffix](chunks, file)

    return write
