"""A small correction of the model's probabilities, learned from gold labels.

It is a multinomial logistic regression of the gold class on features of the votes, which starts
from the model's own log-probabilities. It models the class given the votes, so it does not
matter whether the gold items were drawn at random or picked by their votes.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import linalg

from ..._arrays import Floats, Ints
from ..._votes.coded import CodedVotes
from ..posterior import softmax
from .features import FeatureSpace, Weights, log_floored

# Prior standard deviations of the weights. Where several are listed, each is tried.
_SHARPEN, _SHARE, _BIAS, _SCALE, _SLOPE = 0.35, 0.5, 0.3, 0.3, 0.7
_SURENESS, _OWN_SURENESS = 0.7, 0.7
_CONFUSIONS = (0.15, 1.0)
_TRUSTS = (0.5, 1.5, 4.5)
# The chance that a gold label is itself wrong, so that one such cannot outweigh the rest.
_WRONG_GOLD = 0.01
_MAX_STEPS = 12
# In log-likelihood.
_TOLERANCE = 0.05
# A gold item is weighed among its likeliest classes only.
MOST_CONTENDERS = 10


@dataclass(frozen=True, eq=False)
class Correction:
    """Fitted weights, and the features that they belong to."""

    space: FeatureSpace
    weights: Weights

    def log_scores(self, votes: CodedVotes, proba: Floats) -> Floats:
        """Return corrected log-probabilities, up to a constant in each row."""
        return log_floored(proba) + self.space.weighted_sum(votes, proba, self.weights)

    def proba(self, votes: CodedVotes, proba: Floats) -> Floats:
        """Return corrected probabilities, of shape (n_items, n_classes)."""
        scores = self.log_scores(votes, proba)
        softmax(scores)
        return scores


class _Problem(NamedTuple):
    """The regression, over K contending classes for each of n gold items."""

    design: Floats  # (n, K, n_weights)
    offset: Floats  # (n, K)
    answer: Ints  # (n,): the gold class's place among the contenders

    def log_likelihood(self, theta: Floats) -> tuple[float, Floats, Floats]:
        """Return it with the contenders' probabilities and the chance that each gold is right."""
        proba = self.offset + self.design @ theta
        softmax(proba)
        if_right = (1 - _WRONG_GOLD) * proba[np.arange(len(proba)), self.answer]
        either = if_right + _WRONG_GOLD / proba.shape[1]
        return float(np.log(either).sum()), proba, if_right / either

    def gradient(self, proba: Floats, right: Floats) -> Floats:
        residual = -proba
        residual[np.arange(len(proba)), self.answer] += 1
        return np.tensordot(residual * right[:, np.newaxis], self.design, 2)

    def curvature(self, proba: Floats) -> Floats:
        mean = proba[:, np.newaxis] @ self.design
        rows = ((self.design - mean) * np.sqrt(proba)[..., np.newaxis]).reshape(proba.size, -1)
        return rows.T @ rows


def fit_correction(gold: CodedVotes, proba: Floats, space: FeatureSpace) -> Correction:
    """Fit on gold items and the model's probabilities for them, of shape (n_items, n_classes)."""
    contenders, offset = _contenders(proba, gold.gold)
    answer = (contenders == gold.gold[:, np.newaxis]).argmax(axis=1)
    problem = _Problem(space.design(gold, proba, contenders), offset, answer)

    # The modes under the several priors are averaged by how well each prior explains the gold.
    # One of the candidates is to change nothing.
    theta = np.zeros(problem.design.shape[2])
    modes, marginals = [theta], [problem.log_likelihood(theta)[0]]
    curvature = None
    for trust, confusion in product(_TRUSTS, _CONFUSIONS):
        spread = space.spelled_out(
            Weights(
                _SHARPEN, _SHARE, _BIAS, confusion, trust, _SCALE, _SLOPE, _SURENESS, _OWN_SURENESS
            )
        )
        theta, marginal, curvature = _mode(problem, spread**-2.0, theta, curvature)
        modes.append(theta)
        marginals.append(marginal)
    chances = np.array([marginals])
    softmax(chances)
    return Correction(space, space.split(chances[0] @ modes))


def _contenders(proba: Floats, gold: Ints) -> tuple[Ints, Floats]:
    """Return each item's contending classes, and their log-probabilities, in shape (n, K)."""
    if proba.shape[1] <= MOST_CONTENDERS:
        return np.broadcast_to(np.arange(proba.shape[1]), proba.shape), log_floored(proba)
    contenders = np.argpartition(-proba, np.arange(MOST_CONTENDERS), axis=1)[:, :MOST_CONTENDERS]
    # The last one stands for all the remaining classes, and so for the gold if it is among them.
    outside = (contenders != gold[:, np.newaxis]).all(axis=1)
    contenders[outside, -1] = gold[outside]
    chances = np.take_along_axis(proba, contenders, 1)
    chances[:, -1] = 1 - chances[:, :-1].sum(axis=1)
    return contenders, log_floored(chances)


def _mode(
    problem: _Problem, precision: Floats, theta: Floats, curvature: Floats | None
) -> tuple[Floats, float, Floats]:
    """Maximise the posterior by Newton's method, from ``theta``.

    Returns the mode, Laplace's approximation of the log marginal likelihood, and the
    likelihood's curvature. That is the costly part, so it is kept for as long as it serves.
    """

    def evaluate(theta: Floats) -> tuple[float, Floats, Floats]:
        value, proba, right = problem.log_likelihood(theta)
        return value - float(precision @ theta**2) / 2, proba, right

    value, proba, right = evaluate(theta)
    for _ in range(_MAX_STEPS):
        curvature = problem.curvature(proba) if curvature is None else curvature
        factor = linalg.cho_factor(curvature + np.diag(precision), check_finite=False)
        gradient = problem.gradient(proba, right) - precision * theta
        step = linalg.cho_solve(factor, gradient, check_finite=False)
        promised, kept = gradient @ step / 2, curvature
        if promised < _TOLERANCE:
            break
        for length in 0.5 ** np.arange(8):
            trial = evaluate(theta + length * step)
            if trial[0] > value:
                break
        # If the step gained much more or less than the curvature promised, that is out of date.
        if abs(trial[0] - value - promised) > 0.1 * promised:
            curvature = None
        theta, (value, proba, right) = theta + length * step, trial
    log_occam_factor = np.log(precision).sum() / 2 - np.log(factor[0].diagonal()).sum()
    return theta, float(value + log_occam_factor), kept
