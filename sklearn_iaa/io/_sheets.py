"""A file's tables as plain text, for reading gold and for showing what a file holds."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ._columns import column_of, joined_ids
from ._detect.documents import load
from ._exports import read_export, tool_of
from ._options import Options


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table of a file, indexed by its rows' numbers. An export has a row per task."""

    name: str
    frame: pd.DataFrame
    tool: str | None = None
    # An export's row, item, annotator, question, label, and reason why that is no vote.
    answers: pd.DataFrame | None = None


def item_ids(frame: pd.DataFrame, names: list[str]) -> pd.Series:
    """Return each row's id, as the reader makes it from these columns."""
    ids = joined_ids([column_of(frame[name].tolist()) for name in names])
    return pd.Series(ids.tolist(), frame.index, dtype=object)


def read_sheets(path: Path) -> list[Sheet]:
    """Return every table of a file, with no guess about its columns."""
    sheets = []
    # A row that is named "total" is an item here, as it is wherever the items are named.
    for document in load(path, Options(item="item"), every=True):
        name, tool = document.sheet or document.name, tool_of(document, Options())
        if tool in (None, "doccano"):
            sheets.append(Sheet(name, document.frame.astype(object)))
            continue
        with warnings.catch_warnings(action="ignore"):  # they are about votes
            poll = read_export(tool, document, Options(question="all"))
        answers = poll.ballots.astype(object).rename_axis("row").reset_index()
        sheets.append(Sheet(name, poll.fields.astype(object), tool, answers))
    return sheets
