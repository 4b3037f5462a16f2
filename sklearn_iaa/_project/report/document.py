"""What a report says, apart from how a page or a workbook shows it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...io._cells import text_of
from . import wording

# How each kind of number is written. A "shade" is a share that also colours its cell.
WRITERS = {
    "count": wording.whole,
    "percent": wording.percent,
    "shade": wording.percent,
    "decimal": wording.decimal,
    "coefficient": wording.coefficient,
}


class Finding(NamedTuple):
    """A sentence that can stand alone, what backs it, and any text that is meant to be copied."""

    lead: str
    detail: str = ""
    to_copy: str = ""


@dataclass(frozen=True, eq=False)
class Column:
    """A table's column: text, or numbers of a kind in ``WRITERS``."""

    title: str
    values: Any  # an array
    kind: str = "text"
    limits: tuple["Column", ...] = ()  # the ends of an interval, if there is one

    def first(self, n_rows: int) -> "Column":
        """Return the first rows."""
        limits = tuple(limit.first(n_rows) for limit in self.limits)
        return replace(self, values=self.values[:n_rows], limits=limits)


def texts(title: str, values: Any) -> Column:
    """Return a column of any values as text."""
    codes, distinct = pd.factorize(np.asarray(values, dtype=object), use_na_sentinel=False)
    return Column(title, np.array(list(map(text_of, distinct)), dtype=object)[codes])


def numbers(title: str, values: Any, kind: str) -> Column:
    """Return a column of numbers, with NaN where there is none."""
    return Column(title, np.asarray(values, dtype=float), kind)


def estimates(title: str, table: pd.DataFrame, kind: str = "percent") -> Column:
    """Return the ``estimate`` of a table, with its ``low`` and ``high`` if it has any."""
    limits = tuple(numbers(f"{title}, {end}", table[end], kind) for end in ("low", "high"))
    column = numbers(title, table["estimate"], kind)
    return replace(column, limits=limits) if table["low"].notna().any() else column


@dataclass(frozen=True, eq=False)
class Table:
    """Columns under a title, with the rows that matter most first."""

    title: str
    columns: Sequence[Column]
    note: str = ""
    sheet: str | None = None  # its name in a workbook; None if it only pictures another table
    gold_rows: Sequence[int] = ()  # a page colours them
    is_wide: bool = False  # it needs the whole width of a page, however few its columns
    is_on_page: bool = True

    def __len__(self) -> int:
        return len(self.columns[0].values)


@dataclass(frozen=True, eq=False)
class Part:
    """What one section says about one question, or about them all."""

    findings: Sequence[Finding]
    tables: Sequence[Table] = ()
    question: str | None = None  # given only where there are several


@dataclass(frozen=True, eq=False)
class Section:
    """The answer to one thing that a reader wants to know."""

    key: str
    title: str
    parts: Sequence[Part]
    is_summarised: bool = True


@dataclass(frozen=True, eq=False)
class Report:
    """A whole report."""

    title: str
    subtitle: str
    sections: Sequence[Section]
    warnings: Sequence[str] = field(default_factory=list)
    account: Sequence[str] = field(default_factory=list)  # what was read, and how
