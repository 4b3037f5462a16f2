"""The report as the sheets of a workbook, with every row."""

from collections import defaultdict
from typing import NamedTuple

import pandas as pd

from .document import Column, Report, Table

_NUMBER_FORMATS = {"count": "#,##0", "percent": "0.0%", "decimal": "0.00", "coefficient": "0.000"}


class Sheet(NamedTuple):
    """A table, and Excel's format for each of its columns of numbers."""

    table: pd.DataFrame
    number_formats: dict[str, str]


def _flat(table: Table) -> list[Column]:
    return [part for column in table.columns for part in (column, *column.limits)]


def _summary(report: Report) -> pd.DataFrame:
    rows = [("Report", "", report.title, report.subtitle, "")]
    for section in report.sections:
        for part in section.parts:
            place = section.title, part.question or ""
            rows += [(*place, *finding) for finding in part.findings]
            rows += [
                (*place, f"On the sheet {table.sheet}:", table.note, "")
                for table in part.tables
                if table.sheet and table.note
            ]
    rows += [("Warnings", "", "", warning, "") for warning in report.warnings]
    rows += [("What was read", "", "", line, "") for line in report.account]
    table = pd.DataFrame(rows, columns=["Section", "Question", "Finding", "Detail", "To copy"])
    return table.loc[:, (table != "").any()]


def sheets(report: Report) -> dict[str, Sheet]:
    """Return the findings, and then each kind of table, with all questions' rows together."""
    frames: dict[str, list[pd.DataFrame]] = defaultdict(list)
    formats: dict[str, dict[str, str]] = defaultdict(dict)
    for part in (part for section in report.sections for part in section.parts):
        for table in part.tables:
            if table.sheet is None:
                continue
            columns = _flat(table)
            # Built by position, since a kept column may have the title of one of ours.
            frame = pd.DataFrame(dict(enumerate(column.values for column in columns)))
            frame.columns = [column.title for column in columns]
            if part.question is not None:
                frame.insert(0, "Question", part.question)
            frames[table.sheet].append(frame)
            formats[table.sheet] |= {
                c.title: _NUMBER_FORMATS[c.kind] for c in columns if c.kind != "text"
            }
    found = {name: Sheet(pd.concat(parts), formats[name]) for name, parts in frames.items()}
    return {"Findings": Sheet(_summary(report), {})} | found
