"""How often votes agree with labels that are taken as true."""

from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Floats
from .._messages import preview, warn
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
    return given[has_votes]


def credit(
    votes: FrameVotes, true_labels: Any, weight: Floats | None = None
) -> tuple[Floats, Floats]:
    """Return, (n_votes,) each, the credit that a vote earns and the most that it could.

    A vote on a task without a true label is not counted, nor is an exact repeat of a heavier
    vote. A task may have several true labels, and each is right.
    """
    truth = labels_of_tasks(votes, true_labels)
    task, given = votes.task.values.get_indexer(truth.index), Column.of(truth)
    label = votes.label.codes_of(given.values)[given.codes]
    cell = pd.Index(votes.task.codes * len(votes.label) + votes.label.codes)
    is_right = cell.isin((task * len(votes.label) + label)[label >= 0])

    rows = np.arange(len(cell)) if weight is None else np.argsort(-weight, kind="stable")
    counted = np.zeros(len(cell))
    counted[rows] = ~(cell * len(votes.worker) + votes.worker.codes)[rows].duplicated()
    counted *= np.isin(votes.task.codes, task) * (1 if weight is None else weight)
    return counted * is_right, counted


def accuracy_by(groups: Column, earned: Floats, possible: Floats) -> pd.Series:
    """Return the share of credit that each group earned, for those with a counted vote."""
    total_earned, total = (np.bincount(groups.codes, part) for part in (earned, possible))
    counted = total > 0
    return pd.Series(total_earned[counted] / total[counted], groups.values[counted])


def worker_skills(votes: FrameVotes, true_labels: Any) -> pd.Series:
    """Return the accuracy of each worker who voted on a task with a true label."""
    return accuracy_by(votes.worker, *credit(votes, true_labels)).rename("skill")
