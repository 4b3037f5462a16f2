"""The report as a workbook, with every row."""

from collections import defaultdict
from typing import BinaryIO

import pandas as pd

from ..workbook import EXCEL_ROWS, layout, workbook, write_sheet
from .listings import tally
from .question import Figures
from .sections import TITLES, heading, sections

_NUMBER_FORMATS = {"count": "#,##0", "percent": "0.0%", "decimal": "0.00", "coefficient": "0.000"}
_NUMBER_FORMATS["points"] = "0.0%"


def _sheets(figures: Figures) -> tuple[dict[str, pd.DataFrame], dict[str, dict[str, str]]]:
    """Return the findings and each kind of table, and the kind of each sheet's columns."""
    rows = [("Report", "", *heading(figures), "")]
    rows += [("Warnings", "", "", warning, "") for warning in figures["warnings"]]
    frames, kinds = defaultdict(list), defaultdict[str, dict[str, str]](dict)
    for key, part in ((key, part) for key, parts in sections(figures).items() for part in parts):
        place = TITLES[key], part.name or ""
        rows += [(*place, *finding) for finding in part.findings]
        rows += [(*place, f"On the sheet {t.sheet}:", t.note, "") for t in part.tables if t.note]
        for table in part.tables:
            fields = [end for field in table.fields for end in (field, *field.limits)]
            values = [[*map(tally, f.values)] if f.kind == "votes" else f.values for f in fields]
            # Built by position, since a kept column may have the title of one of ours.
            frame = pd.DataFrame(dict(enumerate(values))).set_axis(
                [f.title for f in fields], axis=1
            )
            if part.name is not None:
                frame.insert(0, "Question", part.name)
            frames[table.sheet].append(frame)
            kinds[table.sheet] |= {field.title: field.kind for field in fields}
    rows += [("What was read", "", "", line, "") for line in figures["account"]]
    first = pd.DataFrame(rows, columns=["Section", "Question", "Finding", "Detail", "To copy"])
    tables = {name: pd.concat(parts) for name, parts in frames.items()}
    return {"Findings": first.loc[:, (first != "").any()]} | tables, kinds


def write(figures: Figures, file: BinaryIO) -> None:
    """Write each table with filters on its header. One that is too long goes on to more sheets."""
    tables, kinds = _sheets(figures)
    with workbook(file) as book:
        for name, table in tables.items():
            forms = {title: _NUMBER_FORMATS.get(kind) for title, kind in kinds[name].items()}
            looks = {title: {"num_format": form} for title, form in forms.items() if form}
            for number, start in enumerate(range(0, len(table), EXCEL_ROWS - 1), 1):
                part = table.iloc[start : start + EXCEL_ROWS - 1]
                title = f"{name} {number}" if start else name
                sheet = write_sheet(book, title, [part], layout(book, part, looks))
                sheet.autofilter(0, 0, len(part), part.shape[1] - 1)
