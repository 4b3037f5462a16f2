"""Letting a classifier's predictions judge the annotators."""

from dataclasses import replace
from typing import cast

import numpy as np

from .._annotations import coded_votes
from .._arrays import Floats, Ints, normalize
from .._noise.evidence import Evidence, evidence_from, parts_of
from .._theory.posterior import pin, softmax
from .._theory.refinement import refitted_log_likelihood
from .targets import Supervision

# A prediction of exactly 0 would overrule any number of votes.
_LEAST_PROBA = 1e-9
# Forests and boosters are too sure out of fold, so each class keeps this much of its share.
_LEAST_LIFT = 0.01
# A guess moves slowly, and out-of-fold predictions are costly, so they are used this many times.
_STEPS_FROM_A_GUESS = 10


def lift(predicted: Floats, shares: Floats) -> Floats:
    """Return how much likelier than its share each item's features make each class."""
    return _LEAST_LIFT + predicted / np.maximum(shares, 1e-12)


class Refinement:
    """The evidence on some items, as the annotators are re-estimated from predictions.

    A fitted noise model knows more than each annotator's matrix, such as who copies whom. So
    its evidence is kept, and moved only by what the predictions change in the matrices. A
    guess at the noise is simply replaced.
    """

    def __init__(self, supervision: Supervision, rows: Ints) -> None:
        self._votes = coded_votes(supervision.require_votes("refine")).take(rows)
        self._start = parts_of(cast(Evidence, supervision.evidence)[rows])
        self._is_guess = supervision.noise_is_guess
        self._log_likelihood = self._start.log_likelihood
        self._kept: Floats | float = 0
        if not self._is_guess:
            self._kept = self._log_likelihood - self._refit(self._start.prior)

    def _refit(self, predicted: Floats) -> Floats:
        # Without the temperature: it flattens posteriors, and the matrices would follow.
        log_joint = self._log_likelihood + np.log(np.maximum(predicted, _LEAST_PROBA))
        softmax(pin(log_joint, self._start.gold))
        return refitted_log_likelihood(self._votes, log_joint)

    def update(self, predicted: Floats) -> Evidence:
        """Return the votes' evidence, given P(class | features) of shape (n_rows, n_classes)."""
        log_likelihood = self._kept + self._refit(predicted)
        if self._is_guess:
            self._log_likelihood = log_likelihood
        return evidence_from(replace(self._start, log_likelihood=log_likelihood))

    def posterior(self, predicted: Floats, shares: Floats) -> Floats:
        """Update, and return P(class | votes, features), from predictions made out of fold.

        ``shares`` are those of the classes that the classifier was trained on.
        """
        # A guess has equal shares for want of better, so there the classifier's own must count.
        by_features = lift(predicted, self._start.prior if self._is_guess else shares)
        for _ in range(_STEPS_FROM_A_GUESS if self._is_guess else 1):
            evidence = self.update(normalize(by_features * self._start.prior))
        return normalize(evidence.posterior() * by_features)
