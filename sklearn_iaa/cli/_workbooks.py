"""Workbooks that are laid out for people: the review sheet and the report."""

from collections.abc import Mapping
from typing import Any, BinaryIO, NamedTuple

import pandas as pd

from .._project.report.workbook import Sheet
from ._writers import EXCEL_ROWS, workbook, write_cell, write_sheet

# Widths of columns, in characters. A column is fitted to its first rows, and longer text wraps.
_NARROWEST, _WIDEST, _FITTED_ROWS = 10, 70, 200
_AS_TEXT = "@"
_ANSWER_COLOUR = "#FFF7D6"


class Choices(NamedTuple):
    """What a person may answer."""

    answers: list[str]
    takes_several: bool


def _layout(book: Any, table: pd.DataFrame, looks: Mapping[str, dict[str, Any]]) -> list[Any]:
    """Return each column's width and format; ``looks`` adds to the formats of some."""
    layout = []
    for name, values in table.head(_FITTED_ROWS).items():
        texts = [value for value in [name, *values] if isinstance(value, str)]
        width = min(max(_NARROWEST, *map(len, texts)) + 3, _WIDEST)
        look = {"text_wrap": True, "valign": "top"} | looks.get(str(name), {})
        layout.append((width, book.add_format(look)))
    return layout


def write_review(table: pd.DataFrame, choices: Mapping[str, Choices], file: BinaryIO) -> None:
    """Write a sheet whose gold columns offer their answers in a drop-down list."""
    with workbook(file) as book:
        from xlsxwriter.utility import xl_range_abs

        # Formatted as text, so that a chosen "007", "1-2" or "=1+1" stays what it is.
        look = {"num_format": _AS_TEXT, "bg_color": _ANSWER_COLOUR, "border": 7}
        sheet = write_sheet(
            book, "review", [table], _layout(book, table, dict.fromkeys(choices, look))
        )
        # A list that is spelled out in the rule could hold no comma, and only 255 characters.
        lists = book.add_worksheet("answers")
        lists.hide()
        for row, (name, found) in enumerate(choices.items()):
            for place, answer in enumerate(found.answers):
                write_cell(lists, row, place, answer)
            rule = {
                "validate": "list",
                "source": f"=answers!{xl_range_abs(row, 0, row, len(found.answers) - 1)}",
                "show_error": not found.takes_several,
                "error_type": "warning",
                "error_message": "No annotator gave this answer. Keep it as a new class?",
            }
            if found.takes_several:
                rule["input_message"] = "To give several options, join them with |."
            column = table.columns.get_loc(name)
            sheet.data_validation(1, column, len(table), column, rule)


def write_report(sheets: Mapping[str, Sheet], file: BinaryIO) -> None:
    """Write each table with filters on its header. One that is too long goes on to more sheets."""
    with workbook(file) as book:
        for name, (table, number_formats) in sheets.items():
            looks = {title: {"num_format": form} for title, form in number_formats.items()}
            for number, start in enumerate(range(0, len(table), EXCEL_ROWS - 1), 1):
                part, title = table.iloc[start : start + EXCEL_ROWS - 1], f"{name} {number}"
                sheet = write_sheet(
                    book, title if start else name, [part], _layout(book, part, looks)
                )
                sheet.autofilter(0, 0, len(part), part.shape[1] - 1)
