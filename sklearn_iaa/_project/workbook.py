"""Workbooks, in which users' text stays text."""

import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from .._extras import needs_extra
from .._messages import warn
from ..exceptions import InputWarning

EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
# Excel keeps 15 digits of a number.
_EXCEL_INTEGERS = 10**15
# Widths of columns, in characters. A column is fitted to its first rows, and longer text wraps.
_NARROWEST, _WIDEST, _FITTED_ROWS = 10, 70, 200


@contextmanager
def workbook(file: BinaryIO) -> Iterator[Any]:
    """Yield an XlsxWriter workbook for a file from ``replacing``. Write each sheet row by row."""
    with needs_extra("cli", "Writing workbooks"):
        import xlsxwriter

    # The archive is built in memory: one that fails halfway complains again when it is deleted.
    content = io.BytesIO()
    options = {"constant_memory": True, "tmpdir": Path(file.name).parent, "use_zip64": True}
    book = xlsxwriter.Workbook(content, options)
    book.set_properties({"created": datetime(2000, 1, 1)})  # the same table gives the same bytes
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


def write_sheet(
    book: Any, name: str, chunks: Iterable[pd.DataFrame], columns: Iterable[Any] = ()
) -> Any:
    """Add a sheet with a table, and return it. ``columns`` has each column's width and format."""
    sheet, row = book.add_worksheet(name), 0
    sheet.freeze_panes(1, 0)
    for column, (width, look) in enumerate(columns):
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


def layout(book: Any, table: pd.DataFrame, looks: Mapping[str, dict[str, Any]]) -> list[Any]:
    """Return each column's width and format; ``looks`` adds to the formats of some."""
    found = []
    for name, values in table.head(_FITTED_ROWS).items():
        texts = [value for value in [name, *values] if isinstance(value, str)]
        width = min(max(_NARROWEST, *map(len, texts)) + 3, _WIDEST)
        look = {"text_wrap": True, "valign": "top"} | looks.get(str(name), {})
        found.append((width, book.add_format(look)))
    return found
