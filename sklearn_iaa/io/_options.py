"""The choices that a user can make outright, for Python and the command line alike.

This file imports nothing heavy, so that the command's help can be made from it at once.
"""

# ruff: noqa: RUF009 (_option returns a field)

import csv
from dataclasses import dataclass, field
from typing import Any

# As the item's column, this name means the number of each row.
ROW_NUMBER = "#"
# As the question, this name means every question.
ALL = "all"


def _option(text: str, metavar: str | None = None, default: Any = None) -> Any:
    return field(default=default, metadata={"help": text, "metavar": metavar})


@dataclass(frozen=True)
class Options:
    """The arguments of ``read_annotations``; None leaves a choice to the reader.

    Where several names are allowed, they come as a list or as text with commas, and may be
    patterns.
    """

    gold: Any = _option(
        "Trusted labels: a column, or a file of items and labels. Repeatable.", "COLUMN|FILE"
    )
    history: Any = _option(
        "Earlier votes, which inform the model and get no rows. Repeatable.", "FILE"
    )
    keep: Any = _option("Columns or data fields to carry into the output.", "A,B,...")
    item: Any = _option("The column or columns of item ids; '#' numbers the rows.", "A,B,...")
    annotator: Any = _option("The column that says who voted.", "COLUMN")
    label: Any = _option("With a row per vote, the column of each question.", "A,B,...")
    annotators: Any = _option(
        "With a row per item, the columns of votes, or a pattern such as 'judge_*'.", "A,B,..."
    )
    confidence: Any = _option("The column of each vote's confidence, or several.", "A,B,...")
    proba: Any = _option("The columns of each vote's probabilities, one per class.", "A,B,...")
    question: Any = _option("The questions to read, or all.", "A,B,...")
    checkboxes: Any = _option("The questions whose answers are sets.", "A,B,...")
    order: Any = _option(
        "A scale from lowest to highest, or 'numbers'. Repeatable.", "[QUESTION=]A,B,..."
    )
    classes: Any = _option("All allowed labels; for counts, their columns.", "A,B,...")
    missing_values: Any = _option("Marks for no vote; '' for none.", "A,B,...")
    repeats: str = _option(
        "An annotator's several votes on an item: share (the default), last or count.",
        "RULE",
        "share",
    )
    merge_spellings: bool = _option("Merge labels that differ only in case or spacing.", None, True)
    transpose: bool = _option("Each row is an annotator, and each column an item.", None, False)
    anonymous: bool = _option("Nothing says who voted.", None, False)
    layout: str | None = _option(
        "wide, long, counts, lists, or a tool's name, such as label-studio.", "NAME"
    )
    format: str | None = _option("csv, tsv, excel, parquet, json or jsonl.", "NAME")
    sheet: Any = _option("The sheets of a workbook, or the files in a ZIP.", "A,B,...")
    records: str | None = _option("In nested JSON, the path to the list of records.", "A.B")
    header_row: int | None = _option("The header's row, from 1; 0 if there is none.", "N")
    delimiter: str | None = _option("The character between cells.", "CHAR")
    encoding: str | None = _option("If the text is not Unicode.", "NAME")


def split_list(text: str) -> list[str]:
    """Split text at its commas; double quotes protect one."""
    return next(csv.reader([text], skipinitialspace=True), [])
