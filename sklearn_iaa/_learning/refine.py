"""Combining an item's votes with what a classifier predicts from its features."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from .._annotations import coded_votes
from .._arrays import Floats, Ints
from .._noise.base import unfrozen
from .._noise.known import KnownNoise
from .._theory.posterior import IMPOSSIBLE, pin, softmax
from .matrices import refitted_log_likelihood
from .targets import Supervision

# Forests and boosters can predict exactly 0, so each class keeps this much of its share.
_LEAST_LIFT = 0.01
# The matrices move slowly, and out-of-fold predictions are costly, so they are used this often.
_UPDATES_PER_ROUND = 3
# The votes settle a class if they give other classes less than this share of its items.
_LITTLE_DOUBT = 0.03


def leaves_doubt(proba: Floats) -> bool:
    """Tell whether the features have much to add, for any class that has an item."""
    size = proba.sum(axis=0)
    return bool(((proba * (1 - proba)).sum(axis=0) > _LITTLE_DOUBT * size)[size >= 1].any())


def calibrated(predicted: Floats, log_likelihood: Floats, *, only_flatten: bool = False) -> Floats:
    """Return log P(class | features), under which the votes are likeliest.

    The logarithm of each class's prediction over its mean is multiplied by one slope, and gets a
    bias for the class. So the classifier need only rank the items: it may be too sure, or trained
    on other class shares. A unit normal prior keeps the change small where items are few.
    """
    shares = predicted.mean(axis=0) + 1e-12
    lift = np.log(_LEAST_LIFT + predicted / shares)
    start = np.r_[1, np.zeros(len(shares))]

    def logits(weights: Floats) -> Floats:
        return weights[0] * lift + weights[1:] + np.log(shares)

    def loss(weights: Floats) -> tuple[float, Floats]:
        before = logits(weights)
        after, shift = before + log_likelihood, weights - start
        value = (softmax(before) - softmax(after)).sum() + shift @ shift / 2
        gap = before - after
        return value, np.r_[np.vdot(gap, lift), gap.sum(axis=0)] + shift

    slope, bias = ((0, 1), (0, 0)) if only_flatten else ((0, None), (None, None))
    bounds = [slope] + [bias] * len(shares)
    return log_softmax(logits(minimize(loss, start, jac=True, bounds=bounds).x), axis=1)


class Refinement:
    """The likelihood of some items' votes, as predictions show how each annotator errs.

    The noise model may know more than a matrix for each annotator can hold: gold labels, stated
    probabilities, or who copies whom. So its likelihood is kept, and moved by the difference that
    the predictions make to those matrices. A mere guess at the noise is replaced.

    ``proba`` holds each row's class probabilities by its votes alone. Without ``by_noise``, they
    are taken as they are, and no matrices are fitted.
    """

    def __init__(
        self, supervision: Supervision, rows: Ints, proba: Floats, by_noise: bool = True
    ) -> None:
        self._is_guess, self._gold = supervision.noise_is_guess, supervision.gold[rows]
        evidence = supervision.evidence if by_noise else None
        prior = (proba.mean(axis=0) + 1e-12) if evidence is None else evidence.prior
        with np.errstate(divide="ignore"):
            self._start = np.log(proba / prior).clip(IMPOSSIBLE)
        self._log_likelihood, self._votes = self._start, None
        if by_noise and has_matrices_to_fit(supervision):
            self._votes = coded_votes(supervision.require_votes("refine")).take(rows)
            self._beyond_matrices = (
                0 if self._is_guess else self._start - refitted_log_likelihood(self._votes, proba)
            )

    def update(self, log_predicted: Floats) -> Floats:
        """Return log P(votes | class), given log P(class | features). Gold pins its class."""
        if self._votes is not None:
            # A kept likelihood must not feed on its own changes, or they grow without end.
            posterior = log_predicted + (self._log_likelihood if self._is_guess else self._start)
            softmax(posterior)
            refitted = refitted_log_likelihood(self._votes, posterior)
            self._log_likelihood = pin(self._beyond_matrices + refitted, self._gold)
        return self._log_likelihood

    def posterior(self, predicted: Floats) -> Floats:
        """Update, and return P(class | votes, features), from predictions made out of fold."""
        for _ in range(1 if self._votes is None else _UPDATES_PER_ROUND):
            # Single votes cannot tell a surer classifier from noisier annotators. Judged by the
            # refitted matrices, one that is too sure would end up overruling them all.
            judge = self._start if self._is_guess else self._log_likelihood
            by_features = calibrated(predicted, judge, only_flatten=self._is_guess)
            proba = by_features + self.update(by_features)
        softmax(proba)
        return proba


def has_matrices_to_fit(supervision: Supervision) -> bool:
    """Tell whether predictions can teach anything about the annotators."""
    if supervision.votes is None or supervision.noise is None:
        return False
    is_known = isinstance(unfrozen(supervision.noise), KnownNoise)
    return supervision.noise_is_guess or (len(supervision.votes.annotators) > 1 and not is_known)
