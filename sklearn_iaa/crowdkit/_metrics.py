"""crowd-kit's measures of a frame of votes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import entropy

from .._arrays import Floats
from .._messages import preview, warn
from .._theory.posterior import row_max, softmax
from ..exceptions import InputWarning
from ._accuracy import accuracy_by, credit, mark_by_labels
from ._frames import Column, FrameVotes, cross_count, rows_with_votes
from ._majority import MajorityVote


def _skills(votes: FrameVotes, given: Any, aggregator: Any) -> pd.Series:
    """Return the given skills or else a fitted aggregator's, by worker, with NaN for the rest."""
    if given is None and (given := getattr(aggregator, "skills_", None)) is None:
        # An AssertionError, as in crowd-kit.
        raise AssertionError(
            f"{type(aggregator).__name__} has no skills_. Give workers_skills, or an aggregator "
            "such as MajorityVote()."
        )
    skills = pd.Series(given, dtype=float).reindex(votes.worker.values)
    if (outside := (skills < 0) | (skills > 1)).any():
        raise ValueError(
            "A skill is the probability of a right vote, from 0 to 1. Got "
            f"{preview(skills[outside].array)} for the workers {preview(skills.index[outside])}."
        )
    return skills


def _vote_probabilities(votes: FrameVotes, skills: pd.Series) -> tuple[Column, Floats]:
    """Return each vote's pair of worker and label, and P(label | truth) by pair and truth."""
    pair, pairs = votes.pairs()
    return pair, pairs.errors_of_skills(skills.to_numpy(), len(votes.label))


def consistency(
    answers: pd.DataFrame,
    workers_skills: pd.Series | None = None,
    aggregator: Any = None,
    by_task: bool = False,
) -> float | pd.Series:
    """Return the probability that the aggregated labels are right, given the workers' skills.

    Each worker is taken to be right with the probability of their skill, to give every wrong
    label equally often, and to vote independently. All labels are equally likely beforehand.
    A task on which workers of skill 1 disagree scores 0.

    Parameters
    ----------
    answers : pandas.DataFrame
        A row per vote, with the columns task, worker and label.
    workers_skills : pandas.Series, default=None
        By worker, from 0 to 1. None means the aggregator's ``skills_``.
    aggregator : aggregator, default=None
        Is fitted, and gives the labels. None means ``MajorityVote()``.
    by_task : bool, default=False
        Return each task's probability, not their mean.

    Returns
    -------
    float or pandas.Series

    See Also
    --------
    uncertainty : How evenly the votes are spread.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_iaa.crowdkit import consistency
    >>> data = pd.DataFrame({"task": "t", "worker": list("abc"), "label": list("xyy")})
    >>> round(consistency(data, pd.Series(0.8, index=list("abc"))), 3)
    0.8
    """
    answers = rows_with_votes(answers)
    votes = FrameVotes.of(answers)
    aggregator = MajorityVote() if aggregator is None else aggregator
    label = votes.label.codes_of(aggregator.fit_predict(answers).reindex(votes.task.values))
    skills = _skills(votes, workers_skills, aggregator)
    if skills.hasnans:
        warn(
            f"The workers {preview(skills.index[skills.isna()])} have no skill, so their votes "
            "are taken as no evidence. Add them to workers_skills.",
            InputWarning,
        )
    pair, errors = _vote_probabilities(votes, skills)
    with np.errstate(divide="ignore"):
        scores = cross_count(votes.task, pair) @ np.log(np.nan_to_num(errors, nan=1.0))
    right = pd.Series(0.0, votes.task.values)
    if len(right):
        possible = np.isfinite(row_max(scores)) & (label >= 0)
        softmax(proba := scores[possible])
        right[possible] = proba[np.arange(len(proba)), label[possible]]
    return right if by_task else float(right.mean())


def uncertainty(
    answers: pd.DataFrame,
    workers_skills: pd.Series | None = None,
    aggregator: Any = None,
    compute_by: str = "task",
    aggregate: bool = True,
) -> float | pd.Series:
    """Return the entropy, in nats, of the votes on each task or of each worker.

    With skills, a vote gives its worker's skill to its own label, and shares the rest equally
    among the other labels.

    Parameters
    ----------
    answers : pandas.DataFrame
        A row per vote, with the columns task, worker and label.
    workers_skills : pandas.Series, default=None
        By worker, from 0 to 1. None means the aggregator's ``skills_``, or 1 without one.
    aggregator : aggregator, default=None
        Is fitted if ``workers_skills`` is None.
    compute_by : str, default="task"
        The column that groups the votes.
    aggregate : bool, default=True
        Return the mean over the groups, not each one's entropy.

    Returns
    -------
    float or pandas.Series

    See Also
    --------
    consistency : The probability that the aggregated labels are right.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_iaa.crowdkit import uncertainty
    >>> data = pd.DataFrame({"task": list("sstt"), "worker": list("abab"), "label": list("xxxy")})
    >>> uncertainty(data, aggregate=False).round(3).to_dict()
    {'s': 0.0, 't': 0.693}
    """
    answers = rows_with_votes(answers, compute_by)
    votes = FrameVotes.of(answers)
    if workers_skills is None and aggregator is None:
        workers_skills = pd.Series(1.0, votes.worker.values)
    elif workers_skills is None:
        aggregator.fit(answers)
    skills = _skills(votes, workers_skills, aggregator)
    if skills.hasnans:
        raise AssertionError(
            f"The workers {preview(skills.index[skills.isna()])} have no skill. Add them to "
            "workers_skills."
        )
    pair, errors = _vote_probabilities(votes, skills)
    groups = Column.of(answers[compute_by])
    entropies = pd.Series(entropy(cross_count(groups, pair) @ errors, axis=1), groups.values)
    return float(entropies.mean()) if aggregate else entropies


def accuracy_on_aggregates(
    answers: pd.DataFrame,
    aggregator: Any = None,
    aggregates: pd.Series | None = None,
    by: str | None = None,
) -> float | pd.Series:
    """Return the share of the votes that agree with the aggregated labels.

    An exact repeat of a vote counts once, and a task without an aggregated label not at all.

    Parameters
    ----------
    answers : pandas.DataFrame
        A row per vote, with the columns task, worker and label. A column named weight, if
        there is one, weights the votes.
    aggregator : aggregator, default=None
        Is fitted if ``aggregates`` is None. None means ``MajorityVote()``.
    aggregates : pandas.Series, default=None
        Labels by task. A task that is listed twice has two right answers.
    by : str, default=None
        A column, such as "worker", for each of whose values to give the share.

    Returns
    -------
    float or pandas.Series

    See Also
    --------
    sklearn_iaa.inspection.annotator_table : Each annotator's skill under a noise model.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_iaa.crowdkit import accuracy_on_aggregates
    >>> rows = zip("sssttt", "abcabc", "xxxyyx")
    >>> data = pd.DataFrame(rows, columns=["task", "worker", "label"])
    >>> accuracy_on_aggregates(data, by="worker").to_dict()
    {'a': 1.0, 'b': 1.0, 'c': 0.5}
    """
    answers = rows_with_votes(answers, by or "task")
    if aggregates is None:
        aggregates = (MajorityVote() if aggregator is None else aggregator).fit_predict(answers)
    weight = answers["weight"].fillna(0).to_numpy(float) if "weight" in answers else None
    votes = FrameVotes.of(answers)
    earned, possible = credit(votes, mark_by_labels(votes, aggregates), weight)
    if by is not None:
        return accuracy_by(Column.of(answers[by]), earned, possible)
    return float(earned.sum() / possible.sum()) if possible.any() else np.nan
