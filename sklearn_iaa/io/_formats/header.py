"""From a grid of cells to a table: finding the header, and the rows that are not data."""

import re
from collections import Counter
from itertools import chain, takewhile

import numpy as np

from ..._arrays import Bools, Ints
from .. import _names
from .._options import advice
from .._table import Column, Table

SAMPLE_ROWS = 200
_UNIT = re.compile(r"[-:]*|\(.*\)|\[[^,'\"\d]+\]")
_COMMENT = re.compile(r"#\s|```")
_TOTAL = re.compile(r"totals?:?", re.IGNORECASE)
# Under its header, Qualtrics writes a row of the questions' texts, and one of cells like this.
_QUALTRICS_ID = '{"ImportId":'


def _cells(grid: list[Column], row: int) -> list[str]:
    return [column.texts[column.codes[row]] for column in grid]


def _names_roles(cells: list[str]) -> bool:
    """Tell a header by two of the usual names."""
    return sum(bool(_names.find(cells, role)) for role in ("item", "annotator", "label")) > 1


def refuse_short_header(rows: list[list[str]], grid: list[Column]) -> None:
    """Refuse a header that lacks one name, which may be the first column's or the last's.

    ``rows`` are the top of the grid, each with as many cells as the file gives it.
    """
    names, *body = list(filter(None, rows)) or [[]]
    if len(names) < 2 or {len(row) for row in body} != {len(names) + 1}:
        return
    uses = Counter(chain.from_iterable(body))
    # Below a title comes a header, whose cells do not come again.
    is_title = _names.find(body[0], "item") or sum(uses[cell] > 1 for cell in body[0] if cell) < 2
    is_title = is_title and not (_names_roles(names) and not _names_roles(body[0]))
    is_title = is_title and [row[0] for row in body[:2]] != ["1", "2"]
    could_name_rows = len({row[0] for row in body} - {""}) == len(body)
    if could_name_rows and not is_title and grid[len(names)].filled.any():
        number = rows.index(names) + 1
        raise ValueError(
            f"Row {number} is one cell shorter than the rows below it. If the first column lacks "
            'a name, start that row with "" and one more delimiter, as col.names=NA does in R. If '
            f"the last column lacks one, give {advice(header_row=number)}. If the row is a title, "
            f"give {advice(header_row=rows.index(body[0]) + 1)}."
        )


def _heads_a_vector(grid: list[Column], top: Ints) -> bool:
    """Tell one name beside unnamed ids, as R and pandas save a vector, from a title."""
    if len(grid) != 2 or len(top) < 2 or grid[0].filled[top[0]] or top[1] != top[0] + 1:
        return False
    if any(_names.find(_cells(grid, top[1]), role) for role in ("item", "label", "gold")):
        return False
    name, first, *others = grid[1][top].tolist()
    return " " not in name or first in others


def _find_header(grid: list[Column], top: Ints) -> int:
    """Return the first of the top rows that spans the table; titles are narrower."""
    filled = np.column_stack([column.filled[top] for column in grid])
    extent = len(grid) - filled[:, ::-1].argmax(axis=1)
    spans = (filled.sum(axis=1) > 1) & (extent >= max(np.median(extent), min(3, extent.max())))
    for row in top:
        names = _cells(grid, row)
        if _names_roles(names):
            return row
        if spans[top == row].any() and _names.find(names, "item"):
            break
    return top[0] if _heads_a_vector(grid, top) else top[spans.argmax()]


def _n_statistics(first: Column, body: Ints) -> int:
    """Count the last rows that sum a table up, such as "Mean" and "Kappa"."""
    names = first[body[-SAMPLE_ROWS:]].tolist()
    n_rows = len(list(takewhile(lambda name: _names.find([name], "summary row"), names[::-1])))
    if n_rows in (0, len(names)):
        return 0
    # In a list of words, "mean" is an item.
    is_set_off = body[-n_rows] - body[-n_rows - 1] > 1
    return n_rows if is_set_off or all(map(str.isdecimal, names[:-n_rows])) else 0


def _notes(grid: list[Column], body: Ints, n_filled: Ints) -> Bools:
    """Mark comments, units under the header, and totals and lone cells at the table's end."""
    notes = np.zeros(len(body), dtype=bool)
    if not len(body):
        return notes
    lone = n_filled[body] == 1
    notes[lone] = grid[0][body[lone]].compact().test(_COMMENT.match)
    # Lone cells at the end are items without votes, unless an empty row sets them off.
    last_full = max(len(body) - 1 - int(lone[::-1].argmin()), 0) if not lone.all() else 0
    notes[last_full + 1 :] |= np.logical_or.accumulate(np.diff(body[last_full:]) > 1)
    notes[-1] |= bool(_TOTAL.fullmatch(_cells(grid, body[-1])[0]))
    notes[len(body) - _n_statistics(grid[0], body) :] = True
    top = [_cells(grid, row) for row in body[:2]]
    notes[0] |= [all(map(_UNIT.fullmatch, cells)) for cells in top] == [True, False]
    notes[:2] |= top[-1][0].startswith(_QUALTRICS_ID)
    return notes


def below_header(grid: list[Column], header_row: int | None) -> tuple[Table, Counter[str]]:
    """Name the columns, and count by kind the rows that are left out."""
    positions = [position for position, column in enumerate(grid, 1) if column.filled.any()]
    if not positions:
        raise ValueError("The file is empty. Export it again.")
    grid = [grid[position - 1] for position in positions]
    n_filled = np.zeros(len(grid[0]), np.int32)
    for column in grid:
        n_filled += column.filled
    rows = np.flatnonzero(n_filled).astype(np.int32)
    skipped = Counter({"empty rows": len(n_filled) - len(rows)})
    if header_row == 0:
        names = [str(position) for position in positions]
        return Table.named(names, [column[rows] for column in grid], rows + 1), skipped
    header = _find_header(grid, rows[:SAMPLE_ROWS]) if header_row is None else header_row - 1
    if header not in rows:
        raise ValueError(
            f"Row {header_row} is empty or absent. Give the number of the header's row in "
            "header_row=."
        )
    names, body = _cells(grid, header), rows[rows > header]
    is_repeat = np.full(len(body), bool(header_row or _names.find(names, "item")))
    for column in grid:
        is_repeat[is_repeat] = column.codes[body[is_repeat]] == column.codes[header]
    is_note = _notes(grid, body, n_filled)
    skipped["title rows"] = len(rows) - len(body) - 1
    skipped["repeated headers"] = int(is_repeat.sum())
    skipped["notes"] = int(is_note.sum())
    body = body[~is_repeat & ~is_note]
    used = [i for i, name in enumerate(names) if name or grid[i].filled[body].any()]
    # Without gaps, a slice saves copying the columns.
    is_whole = len(body) > 0 and body[-1] - body[0] == len(body) - 1
    columns = [grid[i][slice(body[0], body[-1] + 1) if is_whole else body] for i in used]
    return Table.named([names[i] for i in used], columns, body + 1, int(header) + 1), skipped
