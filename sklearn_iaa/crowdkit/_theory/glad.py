"""An ability for each annotator and an ease for each item (Whitehill et al., 2009).

A vote is right with probability sigmoid(ability * exp(log_ease)), and its wrong labels are
equally likely. Abilities and log eases have normal priors with a variance of 1. Both are
kept in one vector of *parameters*, (n_annotators + n_items,), with the abilities first.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from ..._arrays import Floats
from ..._theory.posterior import softmax
from ..._votes.coded import CodedVotes

# Keeps exp finite when a line search tries a long step. The prior rules such values out.
_MOST_LOG_EASE = 100.0


class Solution(NamedTuple):
    """Where EM stopped."""

    proba: Floats  # (n_items, n_classes)
    parameters: Floats
    history: list[float]


class Model:
    """The two steps of EM, for one set of votes."""

    def __init__(self, votes: CodedVotes, class_prior: Floats, prior_means: Floats) -> None:
        self.votes, self.log_prior, self.prior_means = votes, np.log(class_prior), prior_means
        self.item, self.annotator = votes.item, votes.require_annotator()
        # Each vote's place in a flattened (n_items, n_classes) table.
        self.cell = self.item * votes.n_classes + votes.label
        self.log_n_wrong = np.log(max(votes.n_classes - 1, 1))

    def _log_odds(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return, (n_votes,) each, the log odds that a vote is right and its item's ease."""
        ability, log_ease = np.split(parameters, [self.votes.n_annotators])
        ease = np.exp(np.minimum(log_ease, _MOST_LOG_EASE))[self.item]
        return ability[self.annotator] * ease, ease

    def posterior(self, parameters: Floats) -> Floats:
        """Return P(class | votes), (n_items, n_classes)."""
        shape = self.votes.n_items, self.votes.n_classes
        # A vote favours its own label by this much, and treats all other classes alike.
        support = self._log_odds(parameters)[0] + self.log_n_wrong
        scores = np.bincount(self.cell, support, shape[0] * shape[1]).reshape(shape)
        proba = scores.astype(float, copy=False) + self.log_prior
        softmax(proba)
        return proba

    def loss(self, parameters: Floats, p_right: Floats) -> tuple[float, Floats]:
        """Return minus the paper's Q, and its gradient.

        ``p_right``, (n_votes,), is the posterior probability that each vote is right.
        """
        log_odds, ease = self._log_odds(parameters)
        # One exponential, which cannot overflow, gives both the sigmoid and its logarithm.
        size = np.abs(log_odds)
        small = np.exp(-size)
        sigmoid = 0.5 + np.copysign(1 / (1 + small) - 0.5, log_odds)
        log_p_wrong = -np.log1p(small).sum() - (size.sum() + log_odds.sum()) / 2
        n_wrong = len(p_right) - p_right.sum()
        expected = p_right @ log_odds + log_p_wrong - n_wrong * self.log_n_wrong
        offset = parameters - self.prior_means
        log_prior = -(offset @ offset + len(offset) * np.log(2 * np.pi)) / 2

        surprise = p_right - sigmoid
        by_ability = np.bincount(self.annotator, surprise * ease, self.votes.n_annotators)
        by_log_ease = np.bincount(self.item, surprise * log_odds, self.votes.n_items)
        return -float(expected + log_prior), offset - np.concatenate([by_ability, by_log_ease])


def fit(
    model: Model,
    n_iter: int,
    tol: float,
    m_step_max_iter: int,
    m_step_tol: float,
    report: Callable[[str], object] | None = None,
) -> Solution:
    """Run EM from parameters of 1, with conjugate gradients for the M-step as in the paper."""
    parameters, history = np.ones(len(model.prior_means)), [-np.inf]
    proba = model.posterior(parameters)
    for round_number in range(1, n_iter + 1):
        proba = model.posterior(parameters)
        best = minimize(
            model.loss,
            parameters,
            args=(proba.ravel()[model.cell],),
            method="CG",
            jac=True,
            tol=m_step_tol,
            options={"maxiter": m_step_max_iter},
        )
        parameters = best.x
        # This is crowd-kit's scale, which gives ``tol`` the meaning that it has there.
        history.append(-float(best.fun) / (len(model.cell) * model.votes.n_classes))
        if report:
            report(f"Round {round_number}: Q = {history[-1]:.6f}")
        if history[-1] - history[-2] < tol:
            break
    return Solution(proba, parameters, history[1:])
