"""The figures on one question that several sections share, each computed once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._annotations import Annotations, class_ranks, coded_votes, majority_codes
from ..._arrays import Bools, Floats, Ints
from ..._theory.posterior import most_voted
from ...audit._audit import Audit
from ...audit._design import Sample as Drawn
from ...io._project import Project
from ..sample import Sample, sample_of
from .document import Column, texts

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    """A measured share, with its interval."""

    estimate: float
    low: float
    high: float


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

    @property
    def class_order(self) -> Ints:
        """The class codes as they are shown: along the scale, if there is one."""
        ranks = class_ranks(self.votes)
        return np.arange(len(self.votes.classes)) if ranks is None else np.argsort(ranks)

    @cached_property
    def against_the_count(self) -> tuple[Bools, Bools]:
        """Mark the items whose label is not among their most voted, and those that are tied."""
        is_overruled, is_tied = np.empty((2, len(self.votes)), dtype=bool)
        for rows, chunk in coded_votes(self.votes).chunks():
            leads = most_voted(chunk.dense_counts())
            is_overruled[rows] = ~leads[np.arange(chunk.n_items), self.labels[rows]]
            is_tied[rows] = (leads.sum(axis=1) > 1) & (chunk.n_votes > 0)
        return is_overruled, is_tied


@dataclass(frozen=True, eq=False)
class Question:
    """A question as the annotators saw it."""

    name: str
    entries: Sequence[Entry]
    results: pd.DataFrame  # by item: label, confidence and so on
    sample: Sample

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
    def n_open(self) -> int:
        """The number of items without gold."""
        return int((~self.has_gold).sum())

    @property
    def n_sampled(self) -> int:
        """The number of gold items that measure."""
        return int(self.sample.items.sum())

    @property
    def is_overruled(self) -> Bools:
        """Mark the items on which the label goes against the majority vote."""
        return np.any([entry.against_the_count[0] for entry in self.entries], axis=0)

    @property
    def is_tied(self) -> Bools:
        """Mark the items on which the vote is tied."""
        return np.any([entry.against_the_count[1] for entry in self.entries], axis=0)

    def option_column(self, lengths: Any) -> list[Column]:
        """Return the column that names each entry's rows of a table; none for a single entry."""
        options = np.repeat(np.array([entry.option for entry in self.entries], object), lengths)
        return [texts("Option", options)] * self.is_checkboxes

    def measure(self, is_right: Bools, chance: Floats) -> Estimate:
        """Estimate a share of all items, from the truth on the gold and the model's chances."""
        return Estimate(*self.entries[0].audit.share(is_right, chance))

    def _judge(self, answers: Sequence[Ints]) -> tuple[Bools, Floats]:
        """Return where the codes for all entries equal the gold, and the chance that they would."""
        pairs = list(zip(self.entries, answers, strict=True))
        is_right = [coded_votes(entry.votes).gold == codes for entry, codes in pairs]
        chance = [entry.audit.proba[np.arange(len(codes)), codes] for entry, codes in pairs]
        return np.all(is_right, axis=0), np.prod(chance, axis=0)

    @cached_property
    def _held_out(self) -> tuple[Bools, Floats]:
        return self._judge([entry.audit.labels for entry in self.entries])

    @cached_property
    def accuracy(self) -> Estimate:
        """The measured accuracy of the labels, each made without its own gold."""
        return self.measure(*self._held_out)

    @cached_property
    def majority_accuracy(self) -> Estimate:
        """The measured accuracy of the majority vote."""
        return self.measure(*self._judge([majority_codes(entry.votes) for entry in self.entries]))

    @property
    def n_mended(self) -> int:
        """The number of gold items that the model would have got wrong."""
        return int((self.has_gold & ~self._held_out[0]).sum())

    @property
    def n_wrong(self) -> float:
        """The number of labels that are still wrong: measured if it can be, and else guessed."""
        if not self.n_sampled:
            return float((1 - self.results["confidence"]).sum())
        return self.n_wrong_at(self.accuracy.estimate)

    def n_wrong_at(self, accuracy: float) -> float:
        """Return how many labels the gold leaves wrong, if the model has this accuracy."""
        return max((1 - accuracy) * len(self.votes) - self.n_mended, 0)


def questions_of(
    project: Project, fitted: Mapping[str, Any], results: Mapping[str, pd.DataFrame]
) -> list[Question]:
    """Gather the figures. ``fitted`` has each entry's ``noise`` and its ``table`` of labels."""
    batch, questions = slice(project.n_batch), []
    for name, keys in project.asked.items():
        options = {key: option for option, key in project.checkboxes.get(name, {}).items()}
        votes = {key: project.questions[key][batch] for key in keys}
        sample, entries = sample_of(project, name, list(votes.values())), []
        for key in keys:
            noise, table = fitted[key]
            proba = table.iloc[batch, -len(noise.classes_) :].to_numpy()
            drawn = Drawn(sample.items)
            audit = Audit(noise, votes[key], drawn, CONFIDENCE, project.questions[key])
            option = None if key == name else options[key]
            entries.append(Entry(option, votes[key], noise, proba, audit))
        questions.append(Question(name, entries, results[name], sample))
    return questions
