"""crowd-kit's majority vote."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._arrays import Floats
from .._messages import preview
from .._validation import check_choice
from ._frames import Coded, FrameAggregator, most_probable


class MajorityVote(FrameAggregator):
    """Give each task its most voted label, with votes weighted by skill if you wish.

    Parameters
    ----------
    default_skill : float, default=None
        The weight of a worker whom ``skills`` lacks, under ``on_missing_skill="value"``.
    on_missing_skill : {"error", "ignore", "value"}, default="error"
        Refuse such a worker, leave their votes out, or use ``default_skill``.

    Attributes
    ----------
    labels_ : pandas.Series
        Each task's label.
    probas_ : pandas.DataFrame
        The vote shares, by task and label.
    skills_ : pandas.Series
        How often each worker's last vote on a task agrees with ``labels_``.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_iaa.crowdkit import MajorityVote
    >>> data = pd.DataFrame({"task": "t", "worker": list("abc"), "label": list("xyy")})
    >>> MajorityVote().fit_predict(data).to_dict()
    {'t': 'y'}
    """

    skills_: pd.Series | None = None

    def __init__(self, default_skill: float | None = None, on_missing_skill: str = "error") -> None:
        self.default_skill = default_skill
        self.on_missing_skill = on_missing_skill

    def fit(self, data: pd.DataFrame, skills: pd.Series | None = None) -> Self:  # type: ignore[override]
        """Count the votes.

        Parameters
        ----------
        data : pandas.DataFrame
            A row per vote, with the columns task, worker and label.
        skills : pandas.Series, default=None
            The weight of each worker's votes, which ``predict`` uses too.

        Returns
        -------
        self
        """
        skills = None if skills is None else pd.Series(skills, dtype=float, copy=True)
        votes = Coded.of(data, sort=skills is not None)
        weight = self._weights(votes, skills)
        shares = votes.shares(weight)
        self._given_skills = skills
        self.probas_ = pd.DataFrame(shares, votes.tasks, votes.labels)
        self.labels_ = most_probable(self.probas_)
        agrees = votes.labels.get_indexer(self.labels_)[votes.task] == votes.label
        last = ~pd.Index(votes.task * len(votes.workers) + votes.worker).duplicated(keep="last")
        accuracy = np.bincount(votes.worker, agrees & last) / np.bincount(votes.worker, last)
        self.skills_ = pd.Series(accuracy, votes.workers, name="skill").sort_index()
        return self

    def predict_proba(self, data: pd.DataFrame) -> pd.DataFrame:
        """Return the vote shares of new tasks."""
        check_is_fitted(self)
        votes = Coded.of(data)
        shares = votes.shares(self._weights(votes, self._given_skills))
        labels = self.probas_.columns.union(votes.labels, sort=False)
        return pd.DataFrame(shares, votes.tasks, votes.labels).reindex(
            columns=labels, fill_value=0.0
        )

    def _weights(self, votes: Coded, skills: pd.Series | None) -> Floats | None:
        if skills is None:
            return None
        check_choice("on_missing_skill", self.on_missing_skill, ("error", "ignore", "value"))
        if (self.on_missing_skill == "value") != (self.default_skill is not None):
            raise ValueError(
                "Give default_skill together with on_missing_skill='value', or neither."
            )
        known = skills.reindex(votes.workers)
        if self.on_missing_skill == "error" and known.hasnans:
            raise ValueError(
                f"skills lacks the workers {preview(votes.workers[known.isna()])}. Add them, or "
                "set on_missing_skill to 'ignore' or 'value'."
            )
        weight = known.fillna(self.default_skill or 0.0).to_numpy()[votes.worker]
        if (unweighted := np.bincount(votes.task, weight) == 0).any():
            raise ValueError(
                f"No worker on the tasks {preview(votes.tasks[unweighted])} has a skill above 0. "
                "Give them one, or use on_missing_skill='value'."
            )
        return weight
