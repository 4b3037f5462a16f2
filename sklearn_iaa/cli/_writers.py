"""Tables as files, in which users' text stays text."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from .._extras import needs_extra
from .._messages import printable, warn
from ..exceptions import InputWarning
from ._output import replacing, standard_output

with needs_extra("cli", "The sklearn-iaa command"):
    import pyarrow as pa
    import pyarrow.compute as pc

Chunks = Iterable[pd.DataFrame]

_CELLS_AT_ONCE = 2**19
_DECIMALS = 8
EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
# Excel keeps 15 digits of a number.
_EXCEL_INTEGERS = 10**15
# A spreadsheet runs text that starts like a formula, unless it is a lone sign or a plain number.
_FORMULA, _HARMLESS = r"^[\s\v\pZ]*[-=+@]", r"^[\s\v\pZ]*[-+@][0-9.]*$"


def _slices(chunks: Chunks) -> Iterator[pd.DataFrame]:
    for chunk in chunks:
        step = max(_CELLS_AT_ONCE // chunk.shape[1], 1)
        yield from (chunk.iloc[start : start + step] for start in range(0, len(chunk), step))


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
    parts = (c.to_json(orient="records", lines=lines, force_ascii=False) for c in _slices(chunks))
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


@contextmanager
def workbook(file: BinaryIO) -> Iterator[Any]:
    """Yield an XlsxWriter workbook for a file from ``replacing``. Write each sheet row by row."""
    with needs_extra("cli", "Writing workbooks"):
        import xlsxwriter

    # The archive is built in memory: one that fails halfway complains again when it is deleted.
    content = io.BytesIO()
    options = {"constant_memory": True, "tmpdir": Path(file.name).parent, "use_zip64": True}
    book = xlsxwriter.Workbook(content, options)
    try:
        yield book
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None
    finally:
        for sheet in book.worksheets():
            with suppress(OSError):
                sheet.row_data_fh.close()
    file.write(content.getbuffer())


def write_cell(sheet: Any, row: int, column: int, value: Any) -> None:
    """Write a value as what it is: text never becomes a formula, a number or a link."""
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, int | float) and abs(value) < _EXCEL_INTEGERS:
        sheet.write_number(row, column, value)
    elif not pd.isna(value) and (text := str(value)):
        if len(text) > _EXCEL_CHARACTERS:
            warn(
                f"Some text was cut to the {_EXCEL_CHARACTERS:,} characters that a cell holds.",
                InputWarning,
            )
            text = text[:_EXCEL_CHARACTERS]
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would copy such text into the file as XML; in pieces, it escapes it.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(row, column, text)


def write_sheet(book: Any, name: str, chunks: Chunks, layout: Iterable[Any] = ()) -> Any:
    """Add a sheet with a table, and return it. ``layout`` has each column's width and format."""
    sheet, row = book.add_worksheet(name), 0
    sheet.freeze_panes(1, 0)
    for column, (width, look) in enumerate(layout):
        sheet.set_column(column, column, width, look)
    sheet.set_row(0, None, book.add_format({"bold": True}))
    for chunk in chunks:
        if max(row, 1) + len(chunk) > EXCEL_ROWS or chunk.shape[1] > _EXCEL_COLUMNS:
            raise ValueError(
                f"An Excel sheet holds at most {EXCEL_ROWS:,} rows and {_EXCEL_COLUMNS:,} "
                "columns. Write .csv or .parquet."
            )
        for values in chain([chunk.columns] * (not row), chunk.itertuples(index=False, name=None)):
            for column, value in enumerate(values):
                write_cell(sheet, row, column, value)
            row += 1
    return sheet


def _write_excel(chunks: Chunks, file: BinaryIO) -> None:
    with workbook(file) as book:
        write_sheet(book, "labels", chunks)


def table_writer(target: Path | None, escape: bool = True) -> Callable[[Chunks], None]:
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
        with standard_output() if target is None else replacing(target) as file:
            writers[suffix](chunks, file)

    return write
