"""Letting a classifier's predictions judge the annotators."""

from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator

from .._annotations import coded_votes
from .._arrays import Bools, Floats, Ints, normalize
from .._noise.base import traits_of
from .._noise.evidence import Evidence, evidence_from, parts_of
from .._theory.posterior import pin, softmax
from .._theory.refinement import (
    discounted,
    has_a_one_label_annotator,
    refitted_log_likelihood,
)
from .._votes.coded import CodedVotes
from .targets import Supervision

# A prediction of exactly 0 would overrule any number of votes.
_LEAST_PROBA = 1e-9
# Forests and boosters are too sure out of fold, so each class keeps this much of its share.
_LEAST_LIFT = 0.01
# The matrices move slowly, and out-of-fold predictions are costly, so they are used this often.
_UPDATES_PER_ROUND = 10


def lift(predicted: Floats, shares: Floats) -> Floats:
    """Return how much likelier than its share each item's features make each class."""
    return _LEAST_LIFT + predicted / np.maximum(shares, 1e-12)


class Refinement:
    """The evidence on some items, as the annotators are re-estimated from predictions.

    Where the noise model knows more than a matrix for each annotator can hold, its evidence is
    kept, and moved only by what the predictions change in those matrices. Elsewhere it is just
    the start, and is replaced.
    """

    def __init__(self, supervision: Supervision, rows: Ints) -> None:
        self._votes = _discounted_votes(supervision).take(rows)
        self._start = parts_of(cast(Evidence, supervision.evidence)[rows])
        self._is_guess = supervision.noise_is_guess
        self._is_kept = _keeps_evidence(supervision)[rows, None]
        self._log_likelihood = self._start.log_likelihood
        self._beyond_matrices = self._is_kept * (
            self._log_likelihood - self._refit(self._start.prior)
        )

    def _refit(self, predicted: Floats) -> Floats:
        # Without the temperature: it flattens posteriors, and the matrices would follow.
        log_joint = self._log_likelihood + np.log(np.maximum(predicted, _LEAST_PROBA))
        softmax(pin(log_joint, self._start.gold))
        return refitted_log_likelihood(self._votes, log_joint)

    def update(self, predicted: Floats) -> Evidence:
        """Return the votes' evidence, given P(class | features) of shape (n_rows, n_classes)."""
        log_likelihood = self._beyond_matrices + self._refit(predicted)
        # Kept evidence must not feed on its own changes, or they grow without end.
        self._log_likelihood = np.where(self._is_kept, self._log_likelihood, log_likelihood)
        return evidence_from(replace(self._start, log_likelihood=log_likelihood))

    def posterior(self, predicted: Floats, shares: Floats) -> Floats:
        """Update, and return P(class | votes, features), from predictions made out of fold.

        ``shares`` are those of the classes that the classifier was trained on.
        """
        # A guess has equal shares for want of better, so there the classifier's own must count.
        by_features = lift(predicted, self._start.prior if self._is_guess else shares)
        for _ in range(1 if self._is_kept.all() else _UPDATES_PER_ROUND):
            evidence = self.update(normalize(by_features * self._start.prior))
        return normalize(evidence.posterior() * by_features)


def _discounted_votes(supervision: Supervision) -> CodedVotes:
    """Return the votes, with less weight where annotators err together."""
    annotations = supervision.require_votes("refine")
    votes, pairs = coded_votes(annotations), traits_of(supervision.noise).correlated_pairs
    names = annotations.annotators.to_flat_index()
    first, second = (
        names.get_indexer(pd.Index(pairs[side], tupleize_cols=False))
        for side in ("annotator", "other")
    )
    # A frozen model may know annotators who gave none of these votes.
    here = (first >= 0) & (second >= 0)
    if not here.any():
        return votes
    return discounted(votes, first[here], second[here], pairs["correlation"].to_numpy(float)[here])


def _keeps_evidence(supervision: Supervision) -> Bools:
    """Mark the items on which the noise model knows more than refitted matrices would."""
    votes, noise = coded_votes(supervision.require_votes("refine")), supervision.noise
    if supervision.noise_is_guess:
        return np.zeros(votes.n_items, dtype=bool)
    # Gold, or the earlier votes of a frozen model, may have shaped the evidence on any item.
    knows_more = votes.has_gold.any() or isinstance(noise, FrozenEstimator)
    if knows_more or not traits_of(noise).annotators_differ:
        return np.ones(votes.n_items, dtype=bool)
    return has_a_one_label_annotator(votes)
