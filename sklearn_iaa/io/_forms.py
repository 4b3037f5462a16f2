"""The forms that votes pass through: a document, a Spec for it, and the ballots that it holds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas import Categorical

from .._arrays import Bools
from ._columns import cells, constant, frame_of, passes, stacked
from ._formats.records import PARENT, Records, as_frame

_TEXTS = ("item", "annotator", "label", "question", "reason")
# The reason of a ballot whose label is gold.
GOLD = "gold"
# Starts the name of a column of ballots that holds the probabilities of a class.
PROBA = "proba:"


class Choice(ValueError):
    """A refusal that options may settle. Each of ``ways`` is tried before it is advised."""

    def __init__(self, cause: str, ways: Sequence[dict[str, Any]] = ()) -> None:
        super().__init__(cause)
        self.ways = list(ways)


@dataclass(frozen=True, eq=False)
class Document:
    """One table or one list of JSON records, and where it came from."""

    content: pd.DataFrame | Records  # a frame holds text, and its index numbers the file's rows
    name: str = ""
    format: str = ""
    encoding: str | None = None
    sheet: str | None = None
    header_row: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # rows that are no part of it, by kind
    # The name in the file of each column that had to be renamed, since an earlier one has it.
    repeated: Mapping[str, str] = field(default_factory=dict)
    path: str = ""  # to the records, in nested JSON
    inherited: frozenset[str] = frozenset()  # the fields that records have from their parents
    has_siblings: bool = False  # it is one of several in a ZIP
    is_named_by_sheet: bool = False  # it is one of several in a workbook

    @property
    def title(self) -> str:
        """What messages call it."""
        return f"{self.name}[{self.sheet}]" if self.is_named_by_sheet else self.name

    @property
    def stem(self) -> str:
        """The name that tells it from a project's other tables, and may be its annotator's."""
        return str(self.sheet) if self.is_named_by_sheet else PurePosixPath(self.name).stem

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The content as a frame of text."""
        return as_frame(self.content) if isinstance(self.content, list) else self.content

    @cached_property
    def records(self) -> Records:
        """The content as records. Those from a table hold text."""
        return self.content if isinstance(self.content, list) else self.content.to_dict("records")

    @cached_property
    def keys(self) -> set[str]:
        """The columns, or the keys of the records."""
        return set().union(*self.content) if isinstance(self.content, list) else set(self.content)


class Voting(NamedTuple):
    """A column of votes, and the columns that go with it."""

    label: str | None  # None where only probabilities are given
    question: str = "label"
    who: str | None = None  # the column that names the annotators
    name: str = ""  # or the name of the one annotator
    gold: str | None = None
    confidence: str | None = None
    proba: tuple[tuple[str, str], ...] = ()  # (class, column)
    certain: int = 1  # how those columns write a probability of 1: as 1, or as 100


@dataclass(frozen=True)
class Spec:
    """All that a layout needs in order to read a table. Nothing is left to guess."""

    layout: str
    item: tuple[str, ...] = ()  # none: the rows are numbered
    votes: tuple[Voting, ...] = ()  # in counts each is a class, and if transposed an item
    question: str | None = None  # the column that names each row's question
    tally: str | None = None  # the column that holds each row's number of votes
    gold_row: str | None = None  # if transposed, the annotator whose answers are gold
    classes: tuple[str, ...] = ()  # in counts, the class of each column or place in a list
    keeps_blanks: bool = True  # else an empty cell gets no ballot
    id_prefix: str = ""  # keeps the row numbers of several files apart

    def columns(self, part: str) -> list[str]:
        """Return the columns that play one part of a ``Voting``, each once."""
        found = (getattr(voting, part) for voting in self.votes)
        if part == "proba":
            found = (column for pairs in list(found) for _, column in pairs)
        return [name for name in dict.fromkeys(found) if name is not None]

    @property
    def has_row_numbers(self) -> bool:
        """Whether the items are only numbered, as rows or as the parents of records."""
        return self.item in ((), (PARENT,)) and self.layout in ("long", "wide", "counts", "lists")

    @property
    def roles(self) -> dict[str, list[str]]:
        """The columns that are used, by role."""
        roles = {"item": list(self.item), "annotator": self.columns("who")}
        roles["counts" if self.layout == "counts" else "label"] = self.columns("label")
        roles |= {part: self.columns(part) for part in ("gold", "confidence", "proba")}
        roles |= {r: [n] for r, n in (("counts", self.tally), ("question", self.question)) if n}
        return {role: names for role, names in roles.items() if names}


def ballots(rows: Any, **given: Any) -> pd.DataFrame:
    """Return a frame with a row per answer, indexed by the file's rows.

    Its texts are item, annotator, label, question (empty for every question, as in a cancelled
    task) and reason (why it is no vote). Each is given as a column, or as one text for all rows.
    It may also have the numbers times, confidence and probabilities.
    """
    columns = dict.fromkeys(_TEXTS, "") | given
    alike = {name: constant(v, len(rows)) for name, v in columns.items() if isinstance(v, str)}
    return frame_of(columns | alike, rows)


def all_ballots(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Put ballots end to end."""
    if len(parts) < 2:
        return parts[0] if parts else ballots(np.zeros(0, np.int32))
    columns = {name: stacked([part[name].array for part in parts]) for name in _TEXTS}
    for name in dict.fromkeys(name for part in parts for name in part if name not in _TEXTS):
        absent = 1 if name == "times" else np.nan
        columns[name] = np.concatenate([p.get(name, np.full(len(p), absent)) for p in parts])
    return frame_of(columns, np.concatenate([part.index for part in parts]))


def kept(cast: pd.DataFrame, rows: Bools) -> pd.DataFrame:
    """Return some ballots, without a copy if they are all."""
    return cast if rows.all() else cast[rows]


def is_about(cast: pd.DataFrame, *questions: str) -> Bools:
    """Mark the ballots that concern one of these questions."""
    return passes(cells(cast, "question"), {"", *questions}.__contains__)


@dataclass(frozen=True, eq=False)
class Poll:
    """What a layout, or a tool's reader, finds in a document."""

    ballots: pd.DataFrame
    # A row per item or more, in the file's order, with the fields that keep= can name.
    items: Categorical
    fields: pd.DataFrame
    gold: pd.DataFrame = field(default_factory=lambda: all_ballots([]))
    item_columns: Sequence[str] = ()
    ignored_columns: Sequence[str] = ()
    n_blanks: int = 0  # empty cells that got no ballot
    classes: Sequence[str] = ()  # where the file lists them
    is_anonymous: bool = False
    # The file has one question and no name for it but its column's.
    is_unnamed: bool = False
    # Annotators see all questions at once, and the file leaves out those that they left empty.
    omits_empty_answers: bool = False
