"""crowd-kit's GLAD."""

from typing import Any, Self

import numpy as np
import pandas as pd

from .._arrays import Floats, normalize
from .._messages import preview
from .._validation import check_count
from ._base import ProbabilityAggregator
from ._frames import Column, FrameVotes
from ._theory import glad


def _prior_means(name: str, given: Any, column: Column) -> Floats:
    """Return a mean for each worker or task: the given one, or the paper's 1."""
    means = pd.Series(given, dtype=float).reindex(column.values).fillna(1.0)
    if np.isinf(means).any():
        raise ValueError(f"{name} must be finite. Got {preview(means[np.isinf(means)].array)}.")
    return means.to_numpy()


def _with_class_prior(votes: FrameVotes, given: Any) -> tuple[FrameVotes, Floats]:
    """Return the class shares; a label that only the prior names becomes a class."""
    if given is None:
        return votes, normalize(np.ones(len(votes.label)))
    given = pd.Series(given, dtype=float)
    votes = votes.with_labels(given.index)
    shares = np.zeros(len(votes.label))
    shares[votes.label.codes_of(given.index)] = given
    if (unusable := ~(np.isfinite(shares) & (shares > 0))).any():
        raise ValueError(
            f"labels_priors has no share above 0 for {preview(votes.label.values[unusable])}. "
            "Give a Series with a positive share for every label."
        )
    return votes, normalize(shares)


class GLAD(ProbabilityAggregator):
    """Fit an ability for each worker and a difficulty for each task, by EM.

    A vote is right with probability ``sigmoid(alpha * exp(beta))``, where ``alpha`` belongs to
    the worker and ``beta`` to the task. Its wrong labels are equally likely.

    Parameters
    ----------
    n_iter : int, default=100
        The most rounds of EM.
    tol : float, default=1e-5
        Stop when ``loss_history_`` rises by less.
    silent : bool, default=True
        False prints a line after each round.
    labels_priors : pandas.Series, default=None
        The share of each label; None means equal shares.
    alphas_priors_mean : pandas.Series, default=None
        The mean of each worker's normal prior on ``alpha``; 1 for those left out.
    betas_priors_mean : pandas.Series, default=None
        The mean of each task's normal prior on ``beta``; 1 for those left out.
    m_step_max_iter : int, default=25
        The most steps of conjugate gradients in a round.
    m_step_tol : float, default=0.01
        End those steps when no entry of the gradient is larger.

    Attributes
    ----------
    labels_ : pandas.Series
        Each task's label. A tie goes to the label that sorts first.
    probas_ : pandas.DataFrame
        Probabilities by task and label.
    alphas_ : pandas.Series
        Each worker's ability. Below 0, they are wrong more often than right.
    betas_ : pandas.Series
        The logarithm of each task's ease: the lower, the harder.
    priors_ : pandas.Series
        The class shares that were assumed.
    loss_history_ : list of float
        The expected log-probability of the votes and the parameters after each round, divided
        by the numbers of votes and of labels.

    See Also
    --------
    Aggregator : Our own models, with better calibrated probabilities.

    References
    ----------
    Whitehill, Ruvolo, Wu, Bergsma and Movellan, "Whose Vote Should Count More: Optimal
    Integration of Labels from Labelers of Unknown Expertise", NeurIPS 2009.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_iaa.crowdkit import GLAD
    >>> rows = zip("sssttt", "abcabc", "xxxyyx")
    >>> data = pd.DataFrame(rows, columns=["task", "worker", "label"])
    >>> model = GLAD().fit(data)
    >>> model.labels_.to_dict(), model.alphas_.idxmin(), model.betas_.idxmin()
    ({'s': 'x', 't': 'y'}, 'c', 't')
    """

    alphas_: Any = None
    betas_: Any = None

    def __init__(
        self,
        n_iter: int = 100,
        tol: float = 1e-5,
        silent: bool = True,
        labels_priors: pd.Series | None = None,
        alphas_priors_mean: pd.Series | None = None,
        betas_priors_mean: pd.Series | None = None,
        m_step_max_iter: int = 25,
        m_step_tol: float = 1e-2,
    ) -> None:
        self.n_iter = n_iter
        self.tol = tol
        self.silent = silent
        self.labels_priors = labels_priors
        self.alphas_priors_mean = alphas_priors_mean
        self.betas_priors_mean = betas_priors_mean
        self.m_step_max_iter = m_step_max_iter
        self.m_step_tol = m_step_tol

    def fit(self, data: pd.DataFrame) -> Self:  # type: ignore[override]
        """Run EM from equal workers and equal tasks.

        Parameters
        ----------
        data : pandas.DataFrame
            A row per vote, with the columns task, worker and label.

        Returns
        -------
        self
        """
        check_count("n_iter", self.n_iter, 0)
        check_count("m_step_max_iter", self.m_step_max_iter, 0)
        votes, prior = _with_class_prior(FrameVotes.of(data), self.labels_priors)
        means = np.append(
            _prior_means("alphas_priors_mean", self.alphas_priors_mean, votes.worker),
            _prior_means("betas_priors_mean", self.betas_priors_mean, votes.task),
        )
        solution = glad.Solution(np.zeros((0, len(prior))), means, [])
        if len(votes.task):
            solution = glad.fit(
                glad.Model(votes.coded(), prior, means),
                self.n_iter,
                self.tol,
                self.m_step_max_iter,
                self.m_step_tol,
                report=None if self.silent else print,
            )
        alphas, betas = np.split(solution.parameters, [len(votes.worker)])
        self._set_probas(votes.table(solution.proba, sort=True))
        self.alphas_ = votes.worker.series(alphas, "alpha")
        self.betas_ = votes.task.series(betas, "beta")
        self.priors_ = votes.label.series(prior, "prior")
        self.loss_history_ = solution.history
        return self
