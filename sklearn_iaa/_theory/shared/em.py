"""Maximum likelihood for one T that all annotators share."""

import numpy as np

from ..._arrays import Floats, normalize
from ..._votes.blocks import SumOverBlocks
from ..._votes.coded import CodedVotes
from ..posterior import log_likelihood, pin, softmax
from .transition import smooth

_MAX_STEPS = 1000
_TOLERANCE = 1e-6


def _expected_counts(votes: CodedVotes, T: Floats, prior: Floats) -> tuple[Floats, Floats]:
    proba = pin(log_likelihood(votes, T) + np.log(prior), votes.gold)
    softmax(proba)
    confusion = votes.matrix(votes.label, votes.n_classes).T @ proba
    return confusion.T, proba.sum(axis=0)


def fit_shared(
    sum_blocks: SumOverBlocks, T: Floats, prior: Floats, *, fixed_prior: bool
) -> tuple[Floats, Floats, bool]:
    """Run EM from (T, prior). Return both, and whether they settled."""
    start = T
    for _ in range(_MAX_STEPS):
        confusion, mass = sum_blocks(_expected_counts, smooth(T, 1e-9), prior)
        # A class that no item belongs to keeps the row that it started with.
        previous, T = T, normalize(confusion + 1e-6 * start)
        if not fixed_prior:
            prior = normalize(mass + 1e-6)
        if np.abs(T - previous).max() < _TOLERANCE:
            return T, prior, True
    return T, prior, False
