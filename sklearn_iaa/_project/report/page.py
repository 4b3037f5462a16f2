"""The report as one page that needs no network."""

import base64
import hashlib
import json
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ...io._cells import text_of
from .drawings import drawings
from .listings import Field, Listing, source, tally
from .question import Figures
from .sections import TITLES, heading, sections, template
from .wording import WRITERS, rounded

_LONGEST_CELL = 5000
# A table shows all its rows up to the first number, and else starts with the second.
_FEW_ROWS, _FIRST_ROWS = 15, 10


def _cells(field: Field, n_rows: int) -> dict[str, Any]:
    """Return a column's first rows for the page's script, with each different value once.

    ``codes`` points from the rows into ``values``, unless they are the same. Numbers also come as
    they are ``shown``. For votes, each row has a list of codes.
    """
    values, limits = field.values[:n_rows], [_cells(limit, n_rows) for limit in field.limits]
    cells: dict[str, Any] = {"title": field.title, "kind": field.kind, "limits": limits}
    if field.kind == "votes":
        place = {vote: code for code, vote in enumerate(dict.fromkeys(chain(*values)))}
        cells["values"] = [[text_of(who), text_of(answer), n] for who, answer, n in place]
        return cells | {"codes": [[place[vote] for vote in votes] for votes in values]}
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    if field.kind == "text":
        cut = _LONGEST_CELL
        cells["values"] = [text[:cut] + "\u2026" * (len(text) > cut) for text in distinct]
    else:
        merged, distinct = pd.factorize(np.array([*map(rounded, distinct)]), use_na_sentinel=False)
        codes, cells["shown"] = merged[codes], [*map(WRITERS[field.kind], distinct)]
        cells["values"] = [None if np.isnan(value) else value for value in distinct.tolist()]
    return cells if len(distinct) == len(codes) else cells | {"codes": codes.tolist()}


def _embedded(table: Listing, room: float) -> tuple[int, str]:
    """Return as many of a table's first rows as there is room for: their number, and their JSON."""
    n_rows = min(len(table.fields[0].values), int(room) // (4 * len(table.fields)) + _FEW_ROWS)
    while True:
        columns = [_cells(field, n_rows) for field in table.fields]
        data = {"rows": n_rows, "columns": columns, "name": table.sheet}
        # Without a "<", no text can end the element that holds it.
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
        if (size := len(text.encode())) <= room or n_rows <= _FEW_ROWS:
            return n_rows, text
        n_rows = max(int(0.95 * n_rows * room / size), _FEW_ROWS)


def _first_rows(table: Listing) -> list[list[tuple[Field, str, str]]]:
    """Return what a table shows before its script runs: each cell's field, text and interval."""
    writers = WRITERS | {"text": lambda text: text[:_LONGEST_CELL], "votes": tally}

    def cell(field: Field, row: int) -> tuple[Field, str, str]:
        ends = [limit.values[row] for limit in field.limits if not np.isnan(limit.values[row])]
        write: Any = writers[field.kind]
        return field, write(field.values[row]), " to ".join(map(write, ends))

    n_rows = len(table.fields[0].values)
    rows = range(n_rows if n_rows <= _FEW_ROWS else _FIRST_ROWS)
    return [[cell(field, row) for field in table.fields] for row in rows]


def render(figures: Figures, room: float) -> str:
    """Return the page; ``room`` is the number of bytes for the rows of all its tables."""
    found, script, embedded = sections(figures), source("report.js"), {}
    tables = [table for parts in found.values() for part in parts for table in part.tables]
    # The small tables come first, and leave what they do not need to the items.
    tables.sort(key=lambda table: (table.path == "items", len(table.fields[0].values)))
    for done, table in enumerate(tables):
        share = room / (len(tables) - done + 3 * (table.path != "items"))
        embedded[id(table)] = _embedded(table, max(share, 0))
        room -= len(embedded[id(table)][1].encode())
    return template("report.html").render(
        figures,
        heading=heading(figures),
        titles=TITLES,
        sections=found,
        drawings=drawings,
        contents=lambda table: (*embedded[id(table)], _first_rows(table)),
        style=source("report.css"),
        script=script,
        # The browser is told to run this script and no other.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
