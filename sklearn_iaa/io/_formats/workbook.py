"""Excel and OpenDocument workbooks."""

import io
import re
from itertools import islice
from typing import Any

from ..._extras import needs_extra
from ..._messages import preview
from .. import _names
from .._options import Options, advice
from .._table import Column
from . import limits
from .document import Document
from .header import SAMPLE_ROWS, below_header
from .packing import open_archive

_ZIP_SIGNATURE = b"PK"
# In a sheet's XML: a cell past column Z that has content, and the number of a row.
_FAR_CELL = re.compile(rb'<c r="([A-Z]{2,3})[0-9]+"[^>/]*><(?!/)')
_ROW = re.compile(rb'<row r="([0-9]+)"')


def _check_extent(data: bytes) -> None:
    """Refuse a sheet with a value so far out that the empty cells before it would fill memory."""
    with open_archive(data) as archive:
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/"):
                continue
            xml = archive.read(name)
            last_value = max(xml.rfind(b"</v>"), xml.rfind(b"</is>"), 0)
            last_row = _ROW.match(xml, max(xml.rfind(b"<row ", 0, last_value), 0))
            for letters in set(_FAR_CELL.findall(xml)) if last_row else ():
                column = sum((letter - 64) * 26**i for i, letter in enumerate(letters[::-1]))
                limits.check_cells(int(last_row[1]), column)  # type: ignore[index]


def _holds_a_table(sheet: Any) -> bool:
    rows = islice(sheet.iter_rows(), sheet.start[0] + SAMPLE_ROWS) if sheet.start else ()
    return sum(sum(cell != "" for cell in row) > 1 for row in rows) > 1


def _headings(sheet: Any) -> set[str]:
    """Return the names of a sheet's columns."""
    rows = sheet.to_python(nrows=SAMPLE_ROWS)
    return set(below_header([Column.of(cells) for cells in zip(*rows, strict=True)], None)[0])


def _alike(tables: list[Any]) -> list[str]:
    """Name the most sheets with like columns, but for those named like a result."""
    headers = {
        sheet.name: _headings(sheet)
        for sheet in tables
        if not (_names.is_aside(sheet.name) or _names.find([sheet.name], "gold"))
    }
    # A list of the items shares its columns with the annotators' sheets, but has none for votes.
    headers = {
        name: own
        for name, own in headers.items()
        if not all(_names.is_aside(heading) or _names.find([heading], "item") for heading in own)
    }
    groups = (
        [name for name, other in headers.items() if 2 * len(own & other) >= len(own)]
        for own in headers.values()
    )
    return max(groups, key=len, default=[])


def _choose_sheets(book: Any, visible: list[str], wanted: Any) -> list[Any]:
    named = list(dict.fromkeys(_names.listed(book.sheet_names, wanted)))
    if named and set(named) <= set(book.sheet_names):
        return list(map(book.get_sheet_by_name, named))
    names = visible or book.sheet_names
    tables = [sheet for sheet in map(book.get_sheet_by_name, names) if _holds_a_table(sheet)]
    if wanted is None and len(tables) < 2:
        return tables or [book.get_sheet_by_name(names[0])]
    message = (
        f"The workbook has the sheets {preview(book.sheet_names, 12)}. Choose one, as with "
        f"{advice(sheet=tables[0].name if tables else names[0])}."
    )
    if len(alike := _alike(tables)) > 1:
        message += f" If each is an annotator's, or a batch, give {advice(sheet=alike)}."
        if rest := [sheet.name for sheet in tables if sheet.name not in alike]:
            message += f" Add any of {preview(rest, 12)} that hold votes too."
    raise ValueError(message)


def _document(sheet: Any, header_row: int | None, is_one_of_several: bool) -> Document:
    rows = sheet.to_python(skip_empty_area=False)
    # A cell that is merged downwards speaks for each of its rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        if top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                if any(cell != "" for cell in row):
                    row[left] = rows[top][left]
    grid = [Column.of(cells) for cells in zip(*rows, strict=True)]
    try:
        table, skipped = below_header(grid, header_row)
    except ValueError as error:
        raise ValueError(f"In the sheet {sheet.name!r}: {error}") from None
    return Document(table, skipped, sheet=sheet.name, is_named_by_sheet=is_one_of_several)


def read(data: bytes, options: Options) -> list[Document]:
    """Read the one sheet that holds a table, or the named ones."""
    with needs_extra("cli", "Reading workbooks"):
        import python_calamine as calamine

    with limits.damaged_as("a workbook", calamine.CalamineError, OSError):
        if data.startswith(_ZIP_SIGNATURE):
            _check_extent(data)
        book = calamine.load_workbook(io.BytesIO(data))
        shown = calamine.SheetVisibleEnum.Visible, calamine.SheetTypeEnum.WorkSheet
        visible = [s.name for s in book.sheets_metadata if (s.visible, s.typ) == shown]
        sheets = _choose_sheets(book, visible, options.sheet)
    limits.check_cells(
        sum(sheet.total_height + 1 for sheet in sheets),
        max(sheet.total_width + 1 for sheet in sheets),
    )
    return [_document(sheet, options.header_row, len(sheets) > 1) for sheet in sheets]
