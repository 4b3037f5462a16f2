"""Fitting the model to the votes on one question, and to their history."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._annotations import Annotations, coded_votes, with_contents
from .._arrays import Bools, Floats
from .._label_table import table_of_proba
from .._messages import warn
from ..exceptions import InputWarning


class Fit(NamedTuple):
    """The model of a question with one answer, or of one checkbox."""

    noise: Any
    votes: Annotations  # to which it was fitted, with the history's items last
    batch_votes: Annotations
    proba: Floats  # (n_batch, n_classes)
    table: pd.DataFrame  # the batch's labels, without ids
    changed: list[Any]  # the annotators whose history counts as somebody else's

    def held_to(self, proba: Floats, rows: Bools) -> pd.DataFrame:
        """Return the table with other probabilities in those rows whose label they change.

        A bound on the errors holds for the labels that the random gold gives. Further gold may
        change a few of them, and a row that was accepted must then keep its label.
        """
        differs = rows & (proba.argmax(axis=1) != self.proba.argmax(axis=1))
        proba = np.where(differs[:, None], proba, self.proba)
        return table_of_proba(self.batch_votes, proba, self.noise.classes_)


def _with_newcomers(votes: Annotations, n_batch: int) -> tuple[Annotations, list[Any]]:
    """Give the history of annotators who have changed to namesakes, so that it vouches no more."""
    from ..audit._drift import changed_annotators

    changed = changed_annotators(votes, np.arange(len(votes)) < n_batch)
    if changed.empty:
        return votes, []
    for name, before, now in changed.itertuples():
        warn(
            f"{name!r} votes otherwise in this batch than in the history, and is treated as a new "
            f"annotator. They matched the others on {before:.0%} of their votes, and now on "
            f"{now:.0%}.",
            InputWarning,
        )
    coded, n = coded_votes(votes), len(votes.annotators)
    earlier = np.arange(n)
    earlier[votes.annotators.get_indexer(changed.index)] = n + np.arange(len(changed))
    who = coded.require_annotator()
    who = np.where(coded.item < n_batch, who, earlier[who])
    renamed = with_contents(
        votes,
        coded=replace(coded, annotator=who, n_annotators=n + len(changed)),
        annotators=votes.annotators.append(changed.index.astype(str) + " (before)"),
    )
    return renamed, changed.index.tolist()


def fit_votes(noise: Any, votes: Annotations, n_batch: int) -> Fit:
    """Fit the model to all votes, and label the first ``n_batch`` items."""
    batch_votes, changed = votes, list[Any]()
    if len(votes) > n_batch:
        votes, changed = _with_newcomers(votes, n_batch)
        batch_votes = votes[:n_batch]
    proba = noise.fit_transform(votes).posterior()[:n_batch]
    table = table_of_proba(batch_votes, proba, noise.classes_)
    return Fit(noise, votes, batch_votes, proba, table, changed)
