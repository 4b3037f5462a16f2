"""All that is worked out for a project's batch of items, each thing once and only when needed."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from .._annotations import Annotations, coded_votes, with_contents
from .._arrays import Bools, Floats, Ints
from .._label_table import label_table
from .._messages import Message, preview, warn
from .._noise.annotator import AnnotatorNoiseEstimator
from .._noise.shared import NoiseTransitionEstimator
from .._validation import check_choice
from ..io._names import require
from ..io._study import Study
from .labels import checkboxes_of, ticked_sets
from .sheet.identity import Identity
from .sheet.read import GoldSheet

if TYPE_CHECKING:
    from .sheet.sample import Sample

_MODELS = {"annotator": AnnotatorNoiseEstimator, "shared": NoiseTransitionEstimator}
_NO_GROUP = "(empty)"


def noise_model(model: str) -> Any:
    """Return the unfitted model of that name."""
    check_choice("model", model, tuple(_MODELS))
    return _MODELS[model]()


def message_of(problem: Any) -> str:
    """Return the text of an error or a warning, with the options in it still as data."""
    return problem.args[0] if problem.args and isinstance(problem.args[0], str) else str(problem)


@contextmanager
def noting(notes: list[str]) -> Iterator[None]:
    """Let warnings through, and add them to the notes, so that a report can repeat them."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield
    for found in caught:
        warn(message_of(found.message), found.category)
        if issubclass(found.category, UserWarning):
            notes.append(message_of(found.message))


class Fit(NamedTuple):
    """The model of a question with one answer, or of one checkbox."""

    noise: Any
    votes: Annotations  # to which it was fitted, with the history's items last
    table: pd.DataFrame  # the batch's labels, without ids
    changed: list[Any]  # the annotators whose history counts as somebody else's

    @property
    def proba(self) -> Floats:
        """The probabilities in the table."""
        return self.table.iloc[:, -len(self.noise.classes_) :].to_numpy()


def _as_newcomers(votes: Annotations, names: pd.Index, n_batch: int) -> Annotations:
    """Give some annotators' votes on the history's items to namesakes."""
    coded, n = coded_votes(votes), len(votes.annotators)
    earlier = np.arange(n)
    earlier[votes.annotators.get_indexer(names)] = n + np.arange(len(names))
    who = coded.require_annotator()
    who = np.where(coded.item < n_batch, who, earlier[who])
    return with_contents(
        votes,
        coded=replace(coded, annotator=who, n_annotators=n + len(names)),
        annotators=votes.annotators.append(names.astype(str) + " (before)"),
    )


def _fit(noise: Any, votes: Annotations, n_batch: int) -> Fit:
    changed: list[Any] = []
    table = label_table(votes, noise.fit_transform(votes))
    return Fit(noise, votes, table.iloc[:n_batch, 1:], changed)


@dataclass(frozen=True, eq=False)
class Batch:
    """A study with its gold."""

    study: Study
    identity: Identity
    sheets: Sequence[GoldSheet]
    noise: Any  # unfitted
    notes: Sequence[str]  # the warnings from reading
    fit_notes: list[str] = field(default_factory=list)
    _triages: dict[float, dict[str, Any]] = field(default_factory=dict)

    @property
    def kept(self) -> pd.DataFrame:
        """The kept columns, by item."""
        return self.study.kept.iloc[: self.study.n_batch]

    def shown(self, groups: pd.Series | None) -> pd.DataFrame:
        """Return what a person sees of each item: the kept columns, or else the items' text."""
        by = {} if groups is None else {str(groups.name): groups}
        kept = self.kept.assign(**{name: by[name] for name in by if name not in self.kept})
        if not {*self.study.accounts[0].item_columns, *by}.issuperset(kept):
            return kept
        texts = self.identity.cells([n for n in self.identity.text_columns if n not in kept])
        return pd.concat([texts.iloc[: len(kept)], kept], axis=1)

    @cached_property
    def lacks_gold(self) -> Bools:
        """Mark the items that have a question without gold."""
        has_gold = [coded_votes(votes).has_gold for votes in self.study.questions.values()]
        return ~np.all(has_gold, axis=0)[: self.study.n_batch]

    def about(self, names: Sequence[str], message: str) -> str:
        """Say which questions a message is about, if there are several."""
        is_alone = len(self.study.questions) == 1
        return message if is_alone else Message(f"For {preview(names)}: ", message)

    @cached_property
    def fits(self) -> dict[str, Fit]:
        """A model for each question, and for each checkbox."""
        fits, warned = {}, dict[tuple[str, type[Warning]], list[str]]()
        for name, votes in self.study.questions.items():
            with warnings.catch_warnings(record=True, action="always") as caught:
                try:
                    fits[name] = _fit(clone(self.noise), votes, self.study.n_batch)
                except ValueError as error:
                    raise ValueError(self.about([name], message_of(error))) from None
            for found in caught:
                warned.setdefault((message_of(found.message), found.category), []).append(name)
        with noting(self.fit_notes):
            for (message, category), names in warned.items():
                warn(self.about(names, message), category)
        return fits

    @cached_property
    def votes(self) -> dict[str, Annotations]:
        """The batch's votes, without the history."""
        n = self.study.n_batch
        return {key: v if len(v) == n else v[:n] for key, v in self.study.questions.items()}

    @cached_property
    def _results(self) -> dict[str, pd.DataFrame]:
        boxes = checkboxes_of(self.study)
        return {
            name: ticked_sets({option: self.fits[key].table for option, key in boxes[name].items()})
            if name in boxes
            else self.fits[name].table
            for name in self.study.asked
        }

    def results(self, max_error: float | None = None) -> dict[str, pd.DataFrame]:
        """Return each question's labels, with their status if there is a bound on the errors."""
        return self._results

    @cached_property
    def least_sure(self) -> Ints:
        """The rows by their expected number of wrong labels, and those with gold last."""
        sureness = np.sum([table["confidence"] for table in self._results.values()], axis=0)
        return np.lexsort((sureness, ~self.lacks_gold))

    @cached_property
    def samples(self) -> dict[str, "Sample"]:
        """The gold that may measure each question's labels."""
        from .sheet.sample import judge_sample

        return {
            name: judge_sample(name, [self.votes[key] for key in keys], self.sheets, self.identity)
            for name, keys in self.study.asked.items()
        }

    @property
    def doubts(self) -> list[str]:
        """What is wrong with the samples, and how to mend it."""
        found: dict[str, list[str]] = {}
        for name, sample in self.samples.items():
            for doubt in sample.doubts:
                found.setdefault(doubt, []).append(name)
        is_shared = {doubt: len(names) == len(self.samples) for doubt, names in found.items()}
        return [d if is_shared[d] else self.about(names, d) for d, names in found.items()]

    def groups(self, by: str) -> pd.Series:
        """Return each item's group, under the name of its column."""
        accounts = [account for account in self.study.accounts if not account.is_history]
        by = require(dict.fromkeys(name for a in accounts for name in a.fields), by, "by")
        holders = [account for account in accounts if by in account.fields]
        if by in self.study.asked or any(by in account.annotators for account in holders):
            raise ValueError(
                Message(f"The column {by!r} was read as votes. Give ", {"keep": by}, " too.")
            )
        values = pd.concat([account.texts([by])[by] for account in holders])
        differs = len(holders) > 1 and (values[values != ""].groupby(level=0).nunique() > 1).any()
        if differs or any(account.varies(by) for account in holders):
            raise ValueError(
                Message(
                    f"The column {by!r} varies within an item, so it puts no item in one group. "
                    "Choose another or, if each of its values makes an item of its own, give ",
                    {"item": [*holders[0].item_columns, by]},
                    ".",
                )
            )
        return self.identity.cells([by])[by].iloc[: self.study.n_batch].replace("", _NO_GROUP)
