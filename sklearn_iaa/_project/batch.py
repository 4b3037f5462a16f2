"""All that is worked out for a project's batch of items, each thing once and only when needed."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from .._annotations import Annotations, coded_votes
from .._arrays import Bools, Ints
from .._messages import Message, count, preview, warn
from .._noise.annotator import AnnotatorNoiseEstimator
from .._noise.shared import NoiseTransitionEstimator
from .._validation import check_choice
from ..io._names import require
from ..io._study import Study
from .fit import Fit, fit_votes
from .labels import checkboxes_of, ticked_sets
from .sheet.identity import Identity
from .sheet.read import GoldSheet

if TYPE_CHECKING:
    from ..audit._audit import Audit, Triage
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


def _check_share(max_error: float) -> None:
    if not 0 < max_error < 1:
        expected = ", expected a share between 0 and 1, such as 0.05 for 5%."
        raise ValueError(Message("Got ", {"max_error": max_error}, expected))


@dataclass(frozen=True, eq=False)
class Batch:
    """A study with its gold."""

    study: Study
    identity: Identity
    sheets: Sequence[GoldSheet]
    noise: Any  # unfitted
    notes: Sequence[str]  # the warnings from reading
    fit_notes: list[str] = field(default_factory=list)
    _triages: dict[float, dict[str, "Triage"]] = field(default_factory=dict)
    _results: dict[float | None, dict[str, pd.DataFrame]] = field(default_factory=dict)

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
                    fits[name] = fit_votes(clone(self.noise), votes, self.study.n_batch)
                except ValueError as error:
                    raise ValueError(self.about([name], message_of(error))) from None
            for found in caught:
                warned.setdefault((message_of(found.message), found.category), []).append(name)
        with noting(self.fit_notes):
            for (message, category), names in warned.items():
                warn(self.about(names, message), category)
        return fits

    def tables(self, max_error: float | None = None) -> dict[str, pd.DataFrame]:
        """Return the labels for each question with one answer, and for each checkbox."""
        tables = {key: fit.table for key, fit in self.fits.items()}
        for name, triage in ({} if max_error is None else self.triages(max_error)).items():
            for key, audit in zip(self.study.asked[name], self.audits[name], strict=True):
                tables[key] = self.fits[key].held_to(
                    audit.proba_by_sample, triage.status == "accept"
                )
        return tables

    def results(self, max_error: float | None = None) -> dict[str, pd.DataFrame]:
        """Return each question's labels, with their status if there is a bound on the errors."""
        if max_error not in self._results:
            tables, boxes, found = self.tables(max_error), checkboxes_of(self.study), {}
            for name in self.study.asked:
                ticks = {option: tables[key] for option, key in boxes.get(name, {}).items()}
                found[name] = ticked_sets(ticks) if ticks else tables[name].copy(deep=False)
                if max_error is not None:
                    found[name].insert(2, "status", self.triages(max_error)[name].status)
            self._results[max_error] = found
        return self._results[max_error]

    def least_sure(self, max_error: float | None = None) -> Ints:
        """Order the rows by their expected number of wrong labels, and those with gold last."""
        sureness = np.sum(
            [table["confidence"] for table in self.results(max_error).values()], axis=0
        )
        return np.lexsort((sureness, ~self.lacks_gold))

    @cached_property
    def samples(self) -> dict[str, "Sample"]:
        """The gold that may measure each question's labels."""
        from .sheet.sample import judge_samples

        return judge_samples(self.study, self.sheets, self.identity)

    @cached_property
    def questions(self) -> dict[str, Annotations]:
        """The votes on each question, which remember what the sheets drew."""
        from .sheet.questions import questions_of

        return questions_of(self.study, self.sheets, lambda: self.samples)

    @cached_property
    def audits(self) -> dict[str, list["Audit"]]:
        """What measures each question's labels: an audit for it, or for each of its checkboxes."""
        from ..audit._audit import Audit
        from ..audit._design import Sample as Drawn

        audits = {}
        for name, sample in self.samples.items():
            drawn = Drawn(sample.items | sample.gaps, sample.strata, covers_all=sample.covers_all)
            fits = [self.fits[key] for key in self.study.asked[name]]
            audits[name] = [Audit(f.noise, f.batch_votes, drawn, history=f.votes) for f in fits]
        return audits

    def triages(self, max_error: float) -> dict[str, "Triage"]:
        """Say for each question what must be checked, so that at most this share is wrong."""
        from ..audit._audit import triage

        _check_share(max_error)
        if max_error not in self._triages:
            self._triages[max_error] = {n: triage(a, max_error) for n, a in self.audits.items()}
        return self._triages[max_error]

    @property
    def doubts(self) -> list[str]:
        """What is wrong with the samples, and how to mend it."""
        found: dict[str, list[str]] = {}
        for name, sample in self.samples.items():
            for doubt in sample.doubts:
                found.setdefault(doubt, []).append(name)
        is_shared = {doubt: len(names) == len(self.samples) for doubt, names in found.items()}
        return [d if is_shared[d] else self.about(names, d) for d, names in found.items()]

    def more_to_draw(self, max_error: float) -> int:
        """Return how many more random items it takes to promise anything."""
        from ..audit._bound import smallest_sample

        _check_share(max_error)
        if self.lacks_gold.all():  # then a lone annotator has no model yet
            return smallest_sample(self.study.n_batch, max_error, confidence=0.95)
        return max(triage.more_to_draw for triage in self.triages(max_error).values())

    def shortfalls(self, max_error: float) -> list[str]:
        """Say why more must be checked than a sound sample would ask for."""
        if not (n := self.more_to_draw(max_error)):
            return self.doubts
        cause = (
            f"The random sample is too small to accept any label with at most {100 * max_error:g}% "
            f"wrong. Draw {count(n, 'more item')} at random: review lists them, given "
        )
        return [*self.doubts, Message(cause, {"max_error": max_error}, ".")]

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
