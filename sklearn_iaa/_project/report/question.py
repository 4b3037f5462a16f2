"""What a report is made from: each question's votes, model and labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..._annotations import Annotations, class_ranks, coded_votes
from ..._arrays import Bools, Floats, Ints
from ..._theory.posterior import most_voted
from ..._theory.tie_break import first_votes_of
from ...audit._audit import Audit, Triage
from ..sheet.sample import Sample

# Plain values, with a data frame for each table. ``Report.to_dict`` has the same keys.
Figures = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Entry:
    """The batch's votes on a question with one answer, or on one option of checkboxes."""

    option: str | None
    votes: Annotations
    noise: Any
    proba: Floats  # (n_items, n_classes), as in the output, where gold items are certain
    audit: Audit

    @cached_property
    def labels(self) -> Ints:
        """The class code of each item's label."""
        return self.proba.argmax(axis=1)

    @cached_property
    def first_votes(self) -> int | None:
        """The number of votes after which only a disagreement brings more, if that is so."""
        return first_votes_of(coded_votes(self.votes))

    @property
    def class_order(self) -> Ints:
        """The class codes as they are shown: along the scale, if there is one."""
        ranks = class_ranks(self.votes)
        return np.arange(len(self.votes.classes)) if ranks is None else np.argsort(ranks)

    def against_the_count(self) -> Bools:
        """Mark in two rows the items whose label is not among their most voted, and the ties."""
        marks = np.empty((2, len(self.votes)), dtype=bool)
        for rows, chunk in coded_votes(self.votes).chunks():
            leads = most_voted(chunk.dense_counts())
            marks[0, rows] = ~leads[np.arange(chunk.n_items), self.labels[rows]]
            marks[1, rows] = (leads.sum(axis=1) > 1) & (chunk.n_votes > 0)
        return marks


@dataclass(frozen=True, eq=False)
class Asked:
    """A question as the annotators saw it."""

    name: str
    entries: Sequence[Entry]
    results: pd.DataFrame  # by item: label, confidence and so on
    sample: Sample  # what the project found of the random gold
    triage: Triage | None = None  # what must be checked to meet max_error, if that is given
    changed: Sequence[Any] = ()  # the annotators who are treated as new

    @property
    def is_checkboxes(self) -> bool:
        """Whether an answer is a set of options."""
        return self.entries[0].option is not None

    @property
    def votes(self) -> Annotations:
        """The first entry's votes. Every entry has the same items, annotators and gold items."""
        return self.entries[0].votes

    @property
    def has_gold(self) -> Bools:
        """Mark the items with gold."""
        return coded_votes(self.votes).has_gold

    @property
    def sampled(self) -> Bools:
        """Mark the gold items that measure."""
        return self.entries[0].audit.sampled

    def stack(self, tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
        """Join a table for each entry. For checkboxes, the column ``option`` tells them apart."""
        if not self.is_checkboxes:
            return tables[0]
        named = [t.assign(option=e.option) for t, e in zip(tables, self.entries, strict=True)]
        return pd.concat([table for table in named if len(table)] or named, ignore_index=True)
