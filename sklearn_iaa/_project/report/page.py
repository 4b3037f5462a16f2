"""The report as one page that needs no network."""

import base64
import hashlib
import json
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from ..._messages import count, printable
from .document import WRITERS, Column, Report, Table
from .wording import rounded

# All tables' rows together; the rest of a page is small beside them.
_MOST_BYTES = 4_000_000
_LONGEST_CELL = 5000
# A table shows all its rows up to the first number, and else starts with the second.
_FEW_ROWS, _FIRST_ROWS = 15, 10


def _cells(column: Column) -> dict[str, Any]:
    """Return a column for the page's script, with each different value once.

    ``codes`` points from the rows into ``values``, unless they are the same. Numbers also come as
    they are ``shown``.
    """
    is_text = column.kind == "text"
    codes, distinct = pd.factorize(column.values, use_na_sentinel=False)
    if not is_text:
        merged, distinct = pd.factorize(np.array([*map(rounded, distinct)]), use_na_sentinel=False)
        codes = merged[codes]
    cells: dict[str, Any] = {
        "title": column.title,
        "kind": column.kind,
        "limits": list(map(_cells, column.limits)),
    }
    if is_text:
        cells["values"] = [
            text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "\u2026"
            for text in distinct
        ]
    else:
        cells["values"] = [None if np.isnan(value) else value for value in distinct.tolist()]
        cells["shown"] = list(map(WRITERS[column.kind], distinct))
    return cells if len(distinct) == len(codes) else cells | {"codes": codes.tolist()}


def _as_json(table: Table, n_rows: int) -> str:
    columns = [_cells(column.first(n_rows)) for column in table.columns]
    data = {
        "rows": n_rows,
        "columns": columns,
        "name": table.sheet or table.title,
        "gold": [row for row in table.gold_rows if row < n_rows],
    }
    # Without a "<", no text can end the element that holds it.
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _embedded(tables: list[Table]) -> dict[Table, tuple[int, str]]:
    """Return each table's first rows as JSON, and their number: as many as there is room for."""
    found = {table: (len(table), _as_json(table, len(table))) for table in tables}
    room = _MOST_BYTES
    # The small tables come first, and leave what they do not need to the large ones.
    for done, table in enumerate(sorted(tables, key=lambda table: len(found[table][1]))):
        share, (n_rows, text) = room / (len(tables) - done), found[table]
        while (size := len(text.encode())) > share and n_rows > _FEW_ROWS:
            n_rows = max(int(0.95 * n_rows * share / size), _FEW_ROWS)
            text = _as_json(table, n_rows)
        found[table], room = (n_rows, text), max(room - size, 0)
    return found


def _first_rows(table: Table) -> list[list[tuple[Column, str, str]]]:
    """Return what a table shows before its script runs: each cell's column, text and interval."""

    def shown(column: Column, row: int) -> str:
        value = column.values[row]
        return value[:_LONGEST_CELL] if column.kind == "text" else WRITERS[column.kind](value)

    def interval(column: Column, row: int) -> str:
        known = [limit for limit in column.limits if not np.isnan(limit.values[row])]
        return " to ".join(shown(limit, row) for limit in known)

    rows = range(len(table) if len(table) <= _FEW_ROWS else _FIRST_ROWS)
    return [[(c, shown(c, row), interval(c, row)) for c in table.columns] for row in rows]


def _source(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"printable": printable, "counted": count, "first_rows": _first_rows}
    return environment.from_string(_source("report.html"))


def render(report: Report) -> str:
    """Return the page."""
    parts = [part for section in report.sections for part in section.parts]
    script = _source("report.js")
    return _template().render(
        report=report,
        embedded=_embedded([table for part in parts for table in part.tables if table.is_on_page]),
        style=_source("report.css"),
        script=script,
        # The browser is told to run this script and no other.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
