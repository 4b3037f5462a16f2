"""Majority votes that are weighted by each worker's measured accuracy."""

from typing import Any, Self

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._messages import preview
from ._accuracy import mark_by_labels, mark_by_majority, worker_skills
from ._base import PredictingAggregator
from ._frames import FrameVotes
from ._majority import weighted_shares


class _SkillVote(PredictingAggregator):
    """As in crowd-kit, ``fit`` only measures the skills, and predicting sets the labels."""

    skills_: Any = None

    def predict_proba(self, data: pd.DataFrame) -> pd.DataFrame:
        """Return the weighted vote shares of any tasks, and keep them as ``probas_``."""
        check_is_fitted(self)
        votes = FrameVotes.of(data)
        skills = self.skills_.reindex(votes.worker.values)
        if skills.hasnans:
            raise ValueError(
                f"The workers {preview(skills.index[skills.isna()])} have no skill, since fit "
                "saw no vote of theirs that it could check. Leave their votes out, or pass "
                "skills_ to MajorityVote(on_missing_skill='value', default_skill=...)."
            )
        self._set_probas(votes.table(weighted_shares(votes, skills.to_numpy()), sort=True))
        return self.probas_

    def predict(self, data: pd.DataFrame) -> pd.Series:
        """Return the labels of any tasks, and keep them as ``labels_``."""
        self.predict_proba(data)
        return self.labels_

    def fit_predict(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> pd.Series:
        """Fit, with the arguments of ``fit``, and return each task's label."""
        return self.fit(data, *args, **kwargs).predict(data)

    def fit_predict_proba(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> pd.DataFrame:
        """Fit, with the arguments of ``fit``, and return the shares by task and label."""
        return self.fit(data, *args, **kwargs).predict_proba(data)


class Wawa(_SkillVote):
    """Weight each worker by how often they agree with the majority, and vote again.

    The name is short for "worker agreement with aggregate".

    Attributes
    ----------
    skills_ : pandas.Series
        How often each worker agrees with the plain majority vote.
    labels_ : pandas.Series
        The label of each task that was last predicted.
    probas_ : pandas.DataFrame
        The weighted vote shares of those tasks.

    See Also
    --------
    GoldMajorityVote : Measures the workers on trusted labels.

    Examples
    --------
    The majority cannot settle task "u", but it shows that "a" is the better worker.

    >>> import pandas as pd
    >>> from sklearn_iaa.crowdkit import Wawa
    >>> rows = zip("ssstttuu", "abcabcac", "xxyyyxyx")
    >>> data = pd.DataFrame(rows, columns=["task", "worker", "label"])
    >>> Wawa().fit_predict(data).to_dict()
    {'s': 'x', 't': 'y', 'u': 'y'}
    """

    def fit(self, data: pd.DataFrame) -> Self:  # type: ignore[override]
        """Measure each worker against the majority vote.

        Parameters
        ----------
        data : pandas.DataFrame
            A row per vote, with the columns task, worker and label.

        Returns
        -------
        self
        """
        votes = FrameVotes.of(data)
        self.skills_ = worker_skills(votes, mark_by_majority(votes, votes.shares()))
        return self


class GoldMajorityVote(_SkillVote):
    """Weight each worker by their accuracy on the tasks with a trusted label.

    Every worker needs a vote on such a task. The trusted labels only set the weights: those
    tasks are labelled by the vote, like the others.

    Attributes
    ----------
    skills_ : pandas.Series
        The accuracy of each worker who voted on a task with a trusted label.
    labels_ : pandas.Series
        The label of each task that was last predicted.
    probas_ : pandas.DataFrame
        The weighted vote shares of those tasks.

    See Also
    --------
    Aggregator : Takes trusted labels too, and needs none for each worker.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_iaa.crowdkit import GoldMajorityVote
    >>> rows = zip("sssttt", "abcabc", "xyyyxx")
    >>> data = pd.DataFrame(rows, columns=["task", "worker", "label"])
    >>> GoldMajorityVote().fit_predict(data, pd.Series({"s": "x"})).to_dict()
    {'s': 'x', 't': 'y'}
    """

    def fit(self, data: pd.DataFrame, true_labels: pd.Series) -> Self:  # type: ignore[override]
        """Measure each worker against the trusted labels.

        Parameters
        ----------
        data : pandas.DataFrame
            A row per vote, with the columns task, worker and label.
        true_labels : pandas.Series
            Trusted labels, by task. A task that is listed twice has two right answers.

        Returns
        -------
        self
        """
        votes = FrameVotes.of(data)
        self.skills_ = worker_skills(votes, mark_by_labels(votes, true_labels))
        return self
