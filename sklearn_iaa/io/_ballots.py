"""Ballots, the one table that every layout is read into, and the account of a reading."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from .._arrays import Bools, Ints
from ._table import Column, Table

_TEXTS = ("item", "annotator", "label", "question", "reason")


@dataclass(frozen=True, eq=False)
class Ballots:
    """A row per answer. Any text may be empty."""

    rows: Ints  # the row or record of the file that each came from
    item: Column
    annotator: Column
    label: Column
    question: Column  # empty where it concerns every question, as a cancelled task does
    reason: Column  # why it is no vote
    times: Ints  # the number of votes that it stands for

    @classmethod
    def of(cls, rows: Any, times: Any = None, **texts: Column | str) -> "Ballots":
        """Return ballots from some of their columns, or from one text for a whole column."""
        given = (texts.get(name, "") for name in _TEXTS)
        columns = [c if isinstance(c, Column) else Column.constant(c, len(rows)) for c in given]
        item, annotator, label, question, reason = columns
        times = np.ones(len(rows), np.int8) if times is None else times
        return cls(np.asarray(rows, np.int32), item, annotator, label, question, reason, times)

    @classmethod
    def from_tuples(cls, tuples: Sequence[tuple[Any, ...]]) -> "Ballots":
        """Return ballots from (row, item, annotator, label, question, reason)."""
        rows, *cells = zip(*tuples, strict=True) if tuples else [()] * (len(_TEXTS) + 1)
        return cls.of(rows, **dict(zip(_TEXTS, map(Column.of, cells), strict=True)))

    @classmethod
    def concat(cls, parts: Sequence["Ballots"]) -> "Ballots":
        """Put ballots end to end."""
        if len(parts) < 2:
            return parts[0] if parts else cls.of([])
        texts = {name: Column.concat([vars(part)[name] for part in parts]) for name in _TEXTS}
        rows = np.concatenate([part.rows for part in parts])
        return cls.of(rows, np.concatenate([part.times for part in parts]), **texts)

    def is_about(self, *questions: str) -> Bools:
        """Mark the ballots that concern one of these questions."""
        return self.question.test({"", *questions}.__contains__)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Any) -> "Ballots":
        if rows.dtype == bool and rows.all():
            return self
        return Ballots(*(vars(self)[f.name][rows] for f in fields(self)))


@dataclass(frozen=True, eq=False)
class Reading:
    """What a layout finds in a document."""

    ballots: Ballots
    # A row per item or more, in the file's order, with the fields that keep= can name.
    items: Column
    fields: Table
    gold: Ballots = field(default_factory=lambda: Ballots.of([]))
    item_columns: Sequence[str] = ()
    columns: dict[str, Any] = field(default_factory=dict)  # the name that each role has
    ignored_columns: Sequence[str] = ()
    n_blanks: int = 0  # empty cells that got no ballot
    classes: Sequence[str] = ()  # where the file lists them
    is_anonymous: bool = False
    # The file has one question and no name for it but its column's.
    is_unnamed: bool = False
    # Annotators see all questions at once, and the file leaves out those that they left empty.
    omits_empty_answers: bool = False


@dataclass(frozen=True)
class Account:
    """How one file, one member of a ZIP or one sheet was read."""

    name: str
    stem: str
    format: str
    layout: str
    encoding: str | None
    sheet: str | None
    columns: dict[str, Any]  # the name that each role has
    ignored_columns: list[str]
    skipped: Counter[str]  # rows that are no part of the table, by kind
    is_history: bool
