"""How often votes agree with labels that are taken as true."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._arrays import Bools, Floats
from .._messages import preview, warn
from .._theory.posterior import most_voted
from ..exceptions import InputWarning
from ._frames import Column, FrameVotes


def labels_of_tasks(votes: FrameVotes, true_labels: Any) -> pd.Series:
    """Return the labels that are given for the votes' tasks, by task.

    As in crowd-kit, one Series may serve many batches of votes, so other tasks are no error.
    """
    given = pd.Series(true_labels).dropna()
    given.index = given.index.to_flat_index()
    has_votes = votes.task.values.get_indexer(given.index) >= 0
    if len(given) and len(votes.task) and not has_votes.any():
        warn(
            f"The labels are given for the tasks {preview(given.index)}, but the votes are on "
            f"{preview(votes.task.values)}, so none is used. Index them by task.",
            InputWarning,
        )
    given = given[has_votes]
    if len(given) and (votes.label.codes_of(given.unique()) < 0).all():
        warn(
            f"Nobody voted for any of the given labels {preview(given.unique())}. The votes are "
            f"for {preview(votes.label.values)}: check that both have one type and spelling.",
            InputWarning,
        )
    return given


class Marks(NamedTuple):
    """The verdict on each vote."""

    is_right: Bools  # (n_votes,)
    is_checked: Bools  # (n_votes,): whether its task has a label to compare it with


def mark_by_labels(votes: FrameVotes, true_labels: Any) -> Marks:
    """Compare the votes with labels by task. A task may have several, and each is right."""
    truth = labels_of_tasks(votes, true_labels)
    task, given = votes.task.values.get_indexer(truth.index), Column.of(truth)
    label = votes.label.codes_of(given.values)[given.codes]
    right_cells = (task * len(votes.label) + label)[label >= 0]
    return Marks(np.isin(votes.cells, right_cells), np.isin(votes.task.codes, task))


def mark_by_majority(votes: FrameVotes, shares: Floats) -> Marks:
    """Compare the votes with the first label to lead in ``shares`` (n_tasks, n_labels)."""
    winner = most_voted(shares).argmax(axis=1) if shares.size else np.zeros(0)
    is_right = votes.label.codes == winner[votes.task.codes]
    return Marks(is_right, np.ones_like(is_right))


def credit(votes: FrameVotes, marks: Marks, weight: Floats | None = None) -> tuple[Floats, Floats]:
    """Return, (n_votes,) each, the credit that a vote earns and the most that it could.

    Of a vote and its exact repeats, only the heaviest counts.
    """
    rows = slice(None) if weight is None else np.argsort(-weight, kind="stable")
    keys = pd.Index(votes.cells * len(votes.worker) + votes.worker.codes)
    possible = np.zeros(len(keys))
    possible[rows] = ~keys[rows].duplicated()
    possible *= marks.is_checked * (1 if weight is None else weight)
    return possible * marks.is_right, possible


def accuracy_by(groups: Column, earned: Floats, possible: Floats) -> pd.Series:
    """Return the share of credit that each group earned, for those with a counted vote."""
    total_earned, total = (np.bincount(groups.codes, part) for part in (earned, possible))
    counted = total > 0
    return pd.Series(total_earned[counted] / total[counted], groups.values[counted])


def worker_skills(votes: FrameVotes, marks: Marks) -> pd.Series:
    """Return the accuracy of each worker with a checked vote."""
    return accuracy_by(votes.worker, *credit(votes, marks)).rename("skill")
