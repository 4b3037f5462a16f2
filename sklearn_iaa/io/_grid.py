"""CSV, Excel and Parquet files as tables, indexed by their row numbers."""

import csv
import io
import re
import warnings
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from .._extras import needs_extra
from .._messages import preview
from . import _files, _names
from ._cells import as_text, text_of
from ._options import Options

_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 200
_UNIT = re.compile(r"[-:]*|\(.*\)|\[.*\]")


def _parse(text: str, delimiter: str, strict: bool = False) -> Any:
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )


def _delimiter(text: str, usual: str) -> str:
    """Choose the delimiter that cuts the most rows into equally many cells."""

    def regularity(delimiter: str) -> tuple[int, bool]:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            widths.update(map(len, islice(_parse(text[: 2**20], delimiter), _SAMPLE_ROWS)))
        return max((n for width, n in widths.items() if width > 1), default=0), delimiter == usual

    return max(_DELIMITERS, key=regularity)


def read_delimited(text: str, usual: str, options: Options, notes: dict[str, Any]) -> pd.DataFrame:
    """Read text whose cells are separated by one character."""
    delimiter = options.delimiter or _delimiter(text, usual)
    if len(delimiter := delimiter.replace("\\t", "\t")) != 1:
        raise ValueError(f"Got delimiter={delimiter!r}, expected one character, or \\t for a tab.")
    # Neither Excel's hint at the delimiter nor spaces after a closing quote are content.
    text = re.sub(r'\A"?sep=."?(?=[\r\n])', "", text.rstrip("\x1a"))
    text = re.sub(rf'("(?<!"")(?:"")*+) +(?=[{re.escape(delimiter)}\r\n]|\Z)', r"\1", text)
    # Unless it is strict, the reader lets a stray quote swallow the rows after it.
    rows: list[list[str]] = []
    limit = csv.field_size_limit(_files.MAX_BYTES)
    try:
        rows.extend(_parse(text, delimiter, strict=True))
    except csv.Error:
        raise ValueError(
            f"A quotation mark in row {len(rows) + 1} is not closed where its cell ends. Remove "
            "it, save the file again from a spreadsheet, or check delimiter=."
        ) from None
    finally:
        csv.field_size_limit(limit)
    return _below_header(rows, options, notes)


def read_excel(data: bytes, options: Options, notes: dict[str, Any]) -> pd.DataFrame:
    """Read the one sheet that holds a table, or the named one."""
    with needs_extra("cli", "Reading Excel files"):
        import openpyxl

    damaged = _files.damaged_as("an .xlsx workbook", KeyError, SyntaxError, OSError)
    with damaged, warnings.catch_warnings(action="ignore"):
        _files.open_archive(data).close()
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        for sheet in sheets.values():
            sheet.reset_dimensions()
        tables = [name for name, sheet in sheets.items() if _holds_a_table(sheet)] or list(sheets)[
            :1
        ]
        if options.sheet not in sheets and (options.sheet is not None or len(tables) != 1):
            raise ValueError(
                f"The workbook has the sheets {preview(list(sheets), 12)}. Choose one with sheet=."
            )
        notes["sheet"], rows, widest = options.sheet or tables[0], [], 0
        for row in sheets[notes["sheet"]].values:
            rows.append(row)
            widest = max(widest, len(row))
            _files.check_cells(len(rows), widest)
    return _below_header(rows, options, notes)


def _holds_a_table(sheet: Any) -> bool:
    rows = islice(sheet.values, _SAMPLE_ROWS)
    return sum(sum(cell is not None for cell in row) > 1 for row in rows) > 1


def read_parquet(data: bytes) -> pd.DataFrame:
    """Read a Parquet file; a stored index becomes a column."""
    with needs_extra("cli", "Reading Parquet files"):
        from pyarrow import ArrowException, parquet

    with _files.damaged_as("a Parquet file", ArrowException, OSError):
        meta = parquet.read_metadata(io.BytesIO(data))
    _files.check_cells(meta.num_rows, meta.num_columns)
    unpacked = sum(meta.row_group(index).total_byte_size for index in range(meta.num_row_groups))
    _files.check_size(unpacked, "The file unpacks to")
    with _files.damaged_as("a Parquet file", ArrowException, OSError):
        table = pd.read_parquet(io.BytesIO(data))
    if table.index.names != [None] or not table.index.equals(pd.RangeIndex(len(table))):
        table = table.reset_index(
            names=[name or "" for name in table.index.names], allow_duplicates=True
        )
    return table.rename(columns=text_of).set_axis(range(1, len(table) + 1))


def _find_header(top: pd.DataFrame) -> int:
    """Return the number of the first row that spans the table; titles are narrower."""
    for number, names in top.iterrows():
        if sum(bool(_names.find(names, role)) for role in ("item", "annotator", "label")) > 1:
            return number
    filled = (top != "").to_numpy()
    extent = top.shape[1] - filled[:, ::-1].argmax(axis=1)
    spans = (filled.sum(axis=1) > 1) & (extent >= max(np.median(extent), min(3, extent.max())))
    return top.index[spans.argmax()]


def _below_header(rows: list[Any], options: Options, notes: dict[str, Any]) -> pd.DataFrame:
    """Name the columns, and leave out the rows that are not part of the table."""
    width = max(map(len, rows), default=0)
    _files.check_cells(len(rows), width)
    rows = [row if len(row) == width else [*row, *[None] * (width - len(row))] for row in rows]
    cells = pd.DataFrame(rows, range(1, len(rows) + 1), dtype=object)
    grid = pd.DataFrame(
        {column: as_text(cells[column]) for column in cells}, cells.index, dtype=object
    )
    filled = grid != ""
    n_filled, skipped = filled.sum(axis=1), notes["skipped"]
    skipped["empty rows"] += int((n_filled == 0).sum())
    grid = grid.loc[n_filled > 0, filled.any()]
    if grid.empty:
        raise ValueError("The file is empty. Export it again.")
    if options.header_row == 0:
        return grid.set_axis([str(column + 1) for column in grid], axis=1)
    header = options.header_row or _find_header(grid.iloc[:_SAMPLE_ROWS])
    if header not in grid.index:
        raise ValueError(
            f"Row {header} is empty or absent. Give the number of the header's row in header_row=."
        )
    names, body = grid.loc[header], grid[grid.index > header]
    skipped["title rows"] += int((grid.index < header).sum())
    repeated = (body == names).all(axis=1) & bool(options.header_row or _names.find(names, "item"))
    skipped["repeated headers"] += int(repeated.sum())
    is_note = _notes(body, n_filled[body.index])
    skipped["notes"] += int(is_note.sum())
    body = body[~repeated & ~is_note]
    used = (names != "") | (body != "").any()
    return body.loc[:, used].set_axis(names[used].tolist(), axis=1)


def _notes(body: pd.DataFrame, n_filled: pd.Series) -> pd.Series:
    """Mark comments, units under the header, and totals and lone cells at the table's end."""
    lone = n_filled == 1
    trailing = lone[::-1].cummin()[::-1]
    notes = (trailing & (body.index.to_series().diff() > 1)).cummax()
    notes[lone] |= body.loc[lone].iloc[:, 0].astype(str).str.match(r"#\s|```")
    notes.iloc[-1:] |= body.iloc[-1:, 0].astype(str).str.fullmatch("(?i)totals?:?")
    units = [all(map(_UNIT.fullmatch, row)) for row in body.iloc[:2].to_numpy()]
    notes.iloc[:1] |= units == [True, False]
    return notes
