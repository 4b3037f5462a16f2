"""The review sheet as an object, and as a file."""

import codecs
import html
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from ..output import replacing
from ..workbook import layout, workbook, write_cell, write_sheet
from . import label_studio
from .table import Choices

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
# The cells are formatted as text, so that a chosen "007", "1-2" or "=1+1" stays what it is.
_ANSWER_LOOK = {"num_format": "@", "bg_color": "#FFF7D6", "border": 7}


def check_name(path: Path) -> None:
    """Refuse a name that says no format of a sheet."""
    if path.suffix.lower() not in (".xlsx", *_DELIMITERS, ".json"):
        raise ValueError(
            f"Cannot write {path.name}: end the name in .xlsx, .csv or .tsv, or in .json for "
            "Label Studio."
        )


def _write_workbook(table: pd.DataFrame, choices: dict[str, Choices], file: BinaryIO) -> None:
    """Write a sheet whose gold columns offer their answers in a drop-down list."""
    with workbook(file) as book:
        from xlsxwriter.utility import xl_range_abs

        columns = layout(book, table, dict.fromkeys(choices, _ANSWER_LOOK))
        sheet = write_sheet(book, "review", [table], columns)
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
            sheet.data_validation(1, column, max(len(table), 1), column, rule)


class ReviewSheet:
    """Items for a person to check. :meth:`Project.review` makes it.

    Attributes
    ----------
    notes : list of str
        How the items were chosen.
    choices : dict
        For each column to fill in, the ``answers`` on offer and whether it ``takes_several``.
    """

    def __init__(self, table: pd.DataFrame, choices: dict[str, Choices], notes: list[str]) -> None:
        self._table, self.choices, self.notes = table, choices, notes

    def to_frame(self) -> pd.DataFrame:
        """Return the rows. Fill in ``gold``, and give the frame to :meth:`Project.with_gold`."""
        return self._table.copy()

    @property
    def label_studio_interface(self) -> str:
        """The XML to paste into Label Studio, for the tasks that ``save`` writes as .json."""
        return label_studio.interface(self._table, self.choices)

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write a workbook (.xlsx), text (.csv, .tsv), or tasks for Label Studio (.json).

        Only an untouched earlier sheet is replaced, unless ``force`` is true.
        """
        check_name(path := Path(path))
        suffix = path.suffix.lower()
        with replacing(path, "review sheet", force=force) as file:
            if suffix == ".xlsx":
                _write_workbook(self._table, self.choices, file)
            elif suffix == ".json":
                file.write(label_studio.tasks(self._table, self.choices).encode())
            else:
                from ..tables import write_delimited

                # Only this mark makes Excel open and save UTF-8. Plain ASCII does without it.
                texts = [*self._table, *self._table.to_numpy().ravel(), *self.choices.values()]
                file.write(b"" if all(str(text).isascii() for text in texts) else codecs.BOM_UTF8)
                write_delimited([self._table], file, _DELIMITERS[suffix], escape=True)

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        return "\n".join([repr(self._table), *self.notes])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        return self._table.to_html(max_rows=10, index=False) + notes
