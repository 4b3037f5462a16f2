"""crowd-kit's majority vote."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._arrays import Floats
from .._messages import preview
from .._validation import check_choice
from ._accuracy import mark_by_majority, worker_skills
from ._base import PredictingAggregator
from ._frames import FrameVotes


def weighted_shares(votes: FrameVotes, skills: Floats) -> Floats:
    """Return (n_tasks, n_labels): the shares of the votes, each weighted by its worker's skill."""
    weight = skills[votes.worker.codes]
    if (unweighted := np.bincount(votes.task.codes, weight) == 0).any():
        raise ValueError(
            f"No worker on the tasks {preview(votes.task.values[unweighted])} has a skill above "
            "0. Leave those tasks out, or give MajorityVote a skill above 0 for their workers."
        )
    return votes.shares(weight)


class MajorityVote(PredictingAggregator):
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
        Each task's label. A tie goes to the label that sorts first.
    probas_ : pandas.DataFrame
        The vote shares, by task and label.
    skills_ : pandas.Series
        How often each worker agrees with ``labels_``. An exact repeat of a vote counts once.

    See Also
    --------
    Wawa, GoldMajorityVote : Estimate the weights.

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
        votes = FrameVotes.of(data)
        shares = self._shares(votes, skills)
        self._set_probas(votes.table(shares, sort=skills is not None))
        self._given_skills = skills
        self.skills_ = worker_skills(votes, mark_by_majority(votes, shares))
        if skills is not None and self.on_missing_skill == "ignore":
            self.skills_ = self.skills_[self.skills_.index.isin(skills.dropna().index)]
        return self

    def predict_proba(self, data: pd.DataFrame) -> pd.DataFrame:
        """Return the vote shares of new tasks."""
        check_is_fitted(self)
        votes = FrameVotes.of(data)
        shares = votes.table(self._shares(votes, self._given_skills))
        labels = self.probas_.columns.union(shares.columns, sort=False)
        return shares.reindex(columns=labels, fill_value=0.0)

    def _shares(self, votes: FrameVotes, skills: pd.Series | None) -> Floats:
        if skills is None:
            return votes.shares()
        check_choice("on_missing_skill", self.on_missing_skill, ("error", "ignore", "value"))
        if (self.on_missing_skill == "value") != (self.default_skill is not None):
            raise ValueError(
                "Give default_skill together with on_missing_skill='value', or neither."
            )
        known = skills.reindex(votes.worker.values)
        if self.on_missing_skill == "error" and known.hasnans:
            raise ValueError(
                f"skills lacks the workers {preview(known.index[known.isna()])}. Add them, or "
                "set on_missing_skill to 'ignore' or 'value'."
            )
        return weighted_shares(votes, known.fillna(self.default_skill or 0.0).to_numpy())
