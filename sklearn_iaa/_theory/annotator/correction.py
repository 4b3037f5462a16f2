"""A small correction of the model's probabilities, learned from gold labels.

It is a multinomial logistic regression of the gold class on features of the votes, which starts
from the model's own log-probabilities. It models the class given the votes, so it does not
matter whether the gold items were drawn at random or picked by their votes.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from ..._arrays import Floats, Ints
from ..._votes.coded import CodedVotes
from ..posterior import softmax
from .features import FeatureSpace, Weights, log_floored

# Prior standard deviations of the weights. Where several are listed, each is tried.
_SHARPEN, _BIAS, _SCALE, _SLOPE = 0.35, 0.3, 0.3, 0.7
_SURENESS, _OWN_SURENESS = 1.0, 0.6
_CONFUSIONS = (0.15, 1.0)
_TRUSTS = (0.5, 1.5, 4.5)
# This many gold labels get half of their correction, since one odd item can sway so few.
_HANDFUL = 5
# With this many, sharper probabilities and the annotators' description follow the gold halfway.
_HALFWAY = 25
# The search stops when a step gains less than this share of the log-likelihood.
_TOLERANCE = 1e-4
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

    def log_likelihood(self, theta: Floats) -> tuple[float, Floats]:
        """Return it with the contenders' probabilities."""
        proba = self.offset + np.tensordot(self.design, theta, 1)
        of_answer = proba[np.arange(len(proba)), self.answer]
        return float((of_answer - softmax(proba)).sum()), proba

    def gradient(self, proba: Floats) -> Floats:
        residual = -proba
        residual[np.arange(len(proba)), self.answer] += 1
        return np.tensordot(residual, self.design, 2)

    def curvature(self, proba: Floats) -> Floats:
        mean = proba[:, np.newaxis] @ self.design
        rows = ((self.design - mean) * np.sqrt(proba)[..., np.newaxis]).reshape(proba.size, -1)
        return rows.T @ rows


def share_of_gold(n_gold: int) -> float:
    """Return how far to follow so much gold, in matters where the votes have a say too."""
    return n_gold / (n_gold + _HALFWAY)


def fit_correction(
    gold: CodedVotes, proba: Floats, space: FeatureSpace, temperature: float
) -> Correction:
    """Fit on gold items and the model's probabilities for them, of shape (n_items, n_classes).

    ``temperature`` is that of a typical item.
    """
    contenders, offset = _contenders(proba, gold.gold)
    answer = (contenders == gold.gold[:, np.newaxis]).argmax(axis=1)
    problem = _Problem(space.design(gold, proba, contenders), offset, answer)

    # The modes under the several priors are averaged by how well each prior explains the gold.
    # One of the candidates is to change nothing.
    theta = np.zeros(problem.design.shape[2])
    modes, marginals = [theta], [problem.log_likelihood(theta)[0]]
    for trust, confusion in product(_TRUSTS, _CONFUSIONS):
        spread = space.spelled_out(
            Weights(_SHARPEN, _BIAS, confusion, trust, _SCALE, _SLOPE, _SURENESS, _OWN_SURENESS)
        )
        theta, marginal = _mode(problem, spread, theta)
        modes.append(theta)
        marginals.append(marginal)
    # As likely as all those together: the annotators err independently, so the labels are right
    # and only the temperature is needless. Otherwise the luck of a few votes would explain that.
    sharpen = np.eye(1, len(theta))[0]
    marginals.append(problem.log_likelihood((temperature - 1) * sharpen)[0] + np.log(len(modes)))
    modes.append((temperature ** share_of_gold(gold.n_items) - 1) * sharpen)
    chances = np.array([marginals])
    softmax(chances)
    caution = 1 / (1 + (_HANDFUL / gold.n_items) ** 2)
    return Correction(space, space.split(caution * chances[0] @ modes))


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


def _mode(problem: _Problem, spread: Floats, start: Floats) -> tuple[Floats, float]:
    """Return the most probable weights, and Laplace's estimate of the log marginal likelihood."""

    def loss(standardised: Floats) -> tuple[float, Floats]:
        value, proba = problem.log_likelihood(spread * standardised)
        prior = float(standardised @ standardised) / 2
        return prior - value, standardised - spread * problem.gradient(proba)

    found = minimize(loss, start / spread, jac=True, method="L-BFGS-B", tol=_TOLERANCE)
    theta = spread * found.x
    curvature = problem.curvature(problem.log_likelihood(theta)[1]) * np.outer(spread, spread)
    return theta, -found.fun - np.linalg.slogdet(curvature + np.eye(len(theta)))[1] / 2
