"""From a grid of cells to a table: finding the header, and the rows that are not data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from pandas import Categorical

from ..._arrays import Bools, Ints
from ..._messages import Message
from .. import _names
from .._cells import number_in
from .._columns import compact, filled, frame_of, passes, texts
from .._forms import Choice, Document
from .._options import Options

TOP_ROWS = 200
_UNIT = re.compile(r"[-:]*|\(.*\)|\[[^,'\"\d]+\]")
_COMMENT = re.compile(r"#\s|```")
# Under its header, Qualtrics writes a row of the questions' texts, and one of cells like this.
_QUALTRICS_ID = '{"ImportId":'


def _row(grid: list[Categorical], row: int) -> list[str]:
    return [texts(column)[column.codes[row]] for column in grid]


def _names_roles(cells: list[str]) -> bool:
    """Tell a header by two of the usual names."""
    return sum(bool(_names.find(cells, role)) for role in ("item", "annotator", "label")) > 1


def refuse_short_header(grid: list[Categorical], widths: list[int]) -> None:
    """Refuse a header that lacks one name, which may be the first column's or the last's.

    ``widths`` are the numbers of cells that the file gives its top rows; 0 for an empty line.
    """
    first, *rest = np.flatnonzero(widths).tolist() or [0]
    if not rest or widths[first] < 2 or {widths[row] for row in rest} != {widths[first] + 1}:
        return
    names, body = _row(grid, first), [_row(grid, row) for row in rest]
    uses = Counter(chain.from_iterable(body))
    # Below a title comes a header, whose cells do not come again.
    is_title = _names.find(body[0], "item") or sum(uses[cell] > 1 for cell in body[0] if cell) < 2
    is_title = is_title and not (_names_roles(names) and not _names_roles(body[0]))
    is_title = is_title and [row[0] for row in body[:2]] != ["1", "2"]
    could_name_rows = len({row[0] for row in body} - {""}) == len(body)
    if could_name_rows and not is_title and filled(grid[widths[first]]).any():
        raise Choice(
            f"Row {first + 1} is one cell shorter than the rows below it. If the first column "
            'lacks a name, start that row with "" and one more delimiter, as col.names=NA does in '
            "R. Otherwise the last column lacks one, or the row is a title.",
            [{"header_row": first + 1}, {"header_row": rest[0] + 1}],
        )


def _heads_a_vector(grid: list[Categorical], top: Ints) -> bool:
    """Tell one name beside unnamed ids, as R and pandas save a vector, from a title."""
    if len(grid) != 2 or len(top) < 2 or grid[0][top[0]] or top[1] != top[0] + 1:
        return False
    if any(_names.find(_row(grid, top[1]), role) for role in ("item", "label", "gold")):
        return False
    name, first, *others = grid[1][top].tolist()
    return " " not in name or first in others


def _find_header(grid: list[Categorical], top: Ints) -> int:
    """Return the first of the top rows that spans the table; titles are narrower."""
    is_filled = np.column_stack([filled(column[top]) for column in grid])
    extent = len(grid) - is_filled[:, ::-1].argmax(axis=1)
    spans = (is_filled.sum(axis=1) > 1) & (extent >= max(np.median(extent), min(3, extent.max())))
    # Below a few rows that span the table, a row of usual names is a row of data.
    for place, row in enumerate(top[np.cumsum(spans) <= 10]):
        names = _row(grid, row)
        if _names_roles(names):
            return row
        if spans[place] and _names.find(names, "item"):
            break
    return top[0] if _heads_a_vector(grid, top) else top[spans.argmax()]


def _n_summaries(grid: list[Categorical], body: Ints, options: Options) -> int:
    """Count the last rows that sum a table up, such as "Mean" and "Kappa"."""
    names = grid[0][body[-TOP_ROWS:]].tolist()
    is_summary = [bool(_names.find([name], "summary")) for name in names]
    n_rows = [*is_summary[::-1], False].index(False)
    if n_rows in (0, len(names)):
        return 0
    # An item may be called "total", so the row must also hold figures that are no labels.
    figures = {text for row in body[-n_rows:] for text in _row(grid[1:], row) if text}
    above = {text for column in grid[1:] for text in texts(compact(column[body[:-n_rows]]))}
    if figures - above and all(number_in(text.rstrip("%")) is not None for text in figures):
        return n_rows
    is_set_off = body[-n_rows] - body[-n_rows - 1] > 1
    stands_out = is_set_off or all(map(str.isdecimal, names[:-n_rows]))
    are_figures = all(number_in(text) is not None for text in figures)
    return n_rows if stands_out and are_figures and options.item is None else 0


def _notes(grid: list[Categorical], body: Ints, n_filled: Ints, options: Options) -> Bools:
    """Mark comments, units under the header, and summaries and lone cells at the table's end."""
    notes = np.zeros(len(body), dtype=bool)
    if not len(body):
        return notes
    lone = n_filled[body] == 1
    if lone.any():
        notes[lone] = passes(compact(grid[0][body[lone]]), _COMMENT.match)
    # Lone cells at the end are items without votes, unless an empty row sets them off.
    last_full = max(len(body) - 1 - int(lone[::-1].argmin()), 0) if not lone.all() else 0
    notes[last_full + 1 :] |= np.logical_or.accumulate(np.diff(body[last_full:]) > 1)
    notes[len(body) - _n_summaries(grid, body, options) :] = True
    top = [_row(grid, row) for row in body[:2]]
    notes[0] |= [all(map(_UNIT.fullmatch, cells)) for cells in top] == [True, False]
    notes[:2] |= top[-1][0].startswith(_QUALTRICS_ID)
    return notes


def named(
    names: Sequence[str], columns: Sequence[Categorical], rows: Any, **about: Any
) -> Document:
    """Return a table in which every column has a name of its own."""
    table: dict[str, Categorical] = {}
    repeated = {}
    for position, (name, column) in enumerate(zip(names, columns, strict=True), 1):
        own = name if name or position == 1 else f"unnamed {position}"
        if own in table:
            own = f"{name} (column {position})"
            repeated[own] = name
        table[own] = column
    return Document(frame_of(table, rows), repeated=repeated, **about)


def below_header(grid: list[Categorical], options: Options) -> Document:
    """Name the columns, and count by kind the rows that are left out."""
    positions, n_filled = [], np.zeros(len(grid[0]) if grid else 0, np.int32)
    for position, is_filled in enumerate(map(filled, grid), 1):
        n_filled += is_filled
        positions += [position] * bool(is_filled.any())
    if not positions:
        raise ValueError("The file is empty. Export it again.")
    grid, given = [grid[position - 1] for position in positions], options.header_row
    rows = np.flatnonzero(n_filled).astype(np.int32)
    skipped = Counter({"empty rows": len(n_filled) - len(rows)})
    if given == 0:
        return named(list(map(str, positions)), [c[rows] for c in grid], rows + 1, skipped=skipped)
    header = _find_header(grid, rows[:TOP_ROWS]) if given is None else given - 1
    if header not in rows:
        cause = f"Row {given} is empty or absent. Give the number of the header's row in "
        raise ValueError(Message(cause, {"header_row": ...}, "."))
    names, body = _row(grid, header), rows[rows > header]
    repeats = body if given or _names.find(names, "item") else body[:0]
    for column in grid:
        repeats = repeats[column.codes[repeats] == column.codes[header]]
    is_note = _notes(grid, body, n_filled, options)
    skipped["title rows"] = len(rows) - len(body) - 1
    skipped["repeated headers"], skipped["notes"] = len(repeats), int(is_note.sum())
    body = body[~is_note & ~np.isin(body, repeats)]
    used = [i for i, name in enumerate(names) if name or filled(grid[i])[body].any()]
    # Without gaps, a slice saves copying the columns.
    is_whole = len(body) > 0 and body[-1] - body[0] == len(body) - 1
    columns = [grid[i][slice(body[0], body[-1] + 1) if is_whole else body] for i in used]
    about = {"skipped": skipped, "header_row": int(header) + 1}
    return named([names[i] for i in used], columns, body + 1, **about)
