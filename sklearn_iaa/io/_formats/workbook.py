"""Excel and OpenDocument workbooks."""

import io
import re
from typing import Any
from zipfile import ZipFile

from pandas import Categorical

from ..._extras import needs_extra
from .._columns import column_of
from . import limits
from .packing import open_archive

_ZIP_SIGNATURE = b"PK"
# In a sheet's XML: a cell past column Z that has content, and the number of a row.
_FAR_CELL = re.compile(rb'<c r="([A-Z]{2,3})[0-9]+"[^>/]*><(?!/)')
_ROW = re.compile(rb'<row r="([0-9]+)"')


def _check_extent(archive: ZipFile) -> None:
    """Refuse a sheet with a value so far out that the empty cells before it would fill memory."""
    for xml in (archive.read(n) for n in archive.namelist() if n.startswith("xl/worksheets/")):
        last_value = max(xml.rfind(b"</v>"), xml.rfind(b"</is>"), 0)
        if last_row := _ROW.match(xml, max(xml.rfind(b"<row ", 0, last_value), 0)):
            for letters in set(_FAR_CELL.findall(xml)):
                column = sum((letter - 64) * 26**i for i, letter in enumerate(letters[::-1]))
                limits.check_cells(int(last_row[1]), column)


def _grid(sheet: Any, has_merges: bool) -> list[Categorical]:
    rows = sheet.to_python(skip_empty_area=False)
    # A cell that is merged downwards speaks for each of its rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
        if top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                if any(cell != "" for cell in row):
                    row[left] = rows[top][left]
    return [column_of(cells) for cells in zip(*rows, strict=True)]


def read_grids(data: bytes, choose: Any) -> dict[str, list[Categorical]]:
    """Return the columns of the sheets that ``choose`` picks from all names and the visible."""
    with needs_extra("cli", "Reading workbooks"):
        import python_calamine as calamine

    has_merges = True
    with limits.damaged_as("a workbook", calamine.CalamineError, OSError):
        if data.startswith(_ZIP_SIGNATURE):
            with open_archive(data) as archive:
                _check_extent(archive)
                has_merges = "content.xml" not in archive.namelist()  # the library has none in .ods
        book = calamine.load_workbook(io.BytesIO(data))
        shown = calamine.SheetVisibleEnum.Visible, calamine.SheetTypeEnum.WorkSheet
        visible = [s.name for s in book.sheets_metadata if (s.visible, s.typ) == shown]
        names = choose(book.sheet_names, visible)
        sheets = [book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in names]
    limits.check_cells(
        sum(sheet.total_height + 1 for sheet in sheets),
        max(sheet.total_width + 1 for sheet in sheets),
    )
    return {sheet.name: _grid(sheet, has_merges) for sheet in sheets}
