"""Bayes' rule over the true class (Eq. 18 of Bucarelli et al.).

Scores, counts and probabilities have shape (n_items, n_classes), and T (n_classes, n_classes).
"""

from functools import reduce

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats, Ints, normalize
from .._votes.coded import NO_GOLD, CodedVotes

# Stands in for log 0: its exponential is 0, but 0 times it is not NaN.
IMPOSSIBLE = -1e30
# Log scores that differ by less than this are equal but for rounding.
_TIE = 1e-10


def log_likelihood(votes: CodedVotes, T: Floats) -> Floats:
    """Return log P(an item's votes | class) under one shared T."""
    log_T = np.ascontiguousarray(np.log(T).T)
    return votes.matrix(votes.label, votes.n_classes) @ log_T


def log_joint(votes: CodedVotes, T: Floats, prior: Floats) -> Floats:
    """Return log P(an item's votes, class) under one shared T, in shape (n_items, n_classes)."""
    return log_likelihood(votes, T) + np.log(prior)


def by_vote_shares(votes: CodedVotes, likelihood: Floats, prior: Floats) -> Floats:
    """Return a log-likelihood with the same P(votes), whose posterior is the vote shares.

    The shares are smoothed by one more vote, which is split evenly.
    """
    scores = np.log(votes.dense_counts() + 1 / votes.n_classes)
    likelihood = as_log_likelihood(scores, prior, log_total(likelihood + np.log(prior)))
    likelihood[votes.n_votes == 0] = 0
    return likelihood


def vote_shares(votes: CodedVotes, weight: Floats | None = None) -> Floats:
    """Return each class's share of an item's votes, or 0 where it has none."""
    tally = votes.matrix(votes.label, votes.n_classes, weight).toarray()
    tally /= np.maximum(tally @ np.ones(votes.n_classes), 1e-300)[:, np.newaxis]
    return tally


def as_log_likelihood(log_scores: Floats, prior: Floats, log_marginal: Floats) -> Floats:
    """Return the log P(votes | class) that gives these scores under Bayes' rule.

    ``log_scores``, of shape (n_items, n_classes), is the untempered log posterior up to a
    constant in each row, and is overwritten. ``log_marginal`` is each item's log P(votes).
    """
    log_scores += (log_marginal - log_total(log_scores.copy()))[:, np.newaxis]
    log_scores -= np.log(prior)
    return log_scores


def pin(scores: Floats, gold: Ints) -> Floats:
    """Rule out, in place, every class but the gold one."""
    rows = np.flatnonzero(gold != NO_GOLD)
    kept = scores[rows, gold[rows]]
    scores[rows] = IMPOSSIBLE
    scores[rows, gold[rows]] = kept
    return scores


def row_max(scores: Floats) -> Floats:
    """Return each row's maximum; numpy's own is slow along a short axis."""
    if scores.shape[1] > 24:
        return scores.max(axis=1)
    return reduce(np.maximum, scores.T).copy()


def most_voted(counts: Floats) -> NDArray[np.bool_]:
    """Mark the classes that lead each row; weighted votes tie up to rounding."""
    return counts > row_max(counts)[:, None] - 1e-9


def majority_credit(votes: CodedVotes) -> Floats:
    """Return the majority vote as probabilities, in which tied classes share equally."""
    return normalize(most_voted(votes.dense_counts()).astype(float))


def softmax(scores: Floats) -> Floats:
    """Turn log scores into probabilities in place, and return the log normalisers."""
    top = row_max(scores)
    scores -= top[:, None]
    np.exp(scores, out=scores)
    total = scores @ np.ones(scores.shape[1], scores.dtype)
    scores /= total[:, None]
    return top + np.log(total)


def temperature(n_votes: Floats, correlation: float) -> Floats:
    """Return how many times less ``n_votes`` equally correlated votes say than independent ones."""
    return 1 + correlation * np.maximum(n_votes - 1, 0)


def posterior(log_joint: Floats, temperature: Floats) -> Floats:
    """Return tempered probabilities, in place, with ties made exact."""
    log_joint -= row_max(log_joint)[:, None]
    # Otherwise rounding would pick the winner of a tie.
    log_joint[log_joint > -_TIE] = 0
    log_joint /= temperature[:, None]
    np.exp(log_joint, out=log_joint)
    log_joint /= (log_joint @ np.ones(log_joint.shape[1]))[:, None]
    return log_joint


def most_probable(log_joint: Floats) -> Ints:
    """Return the first of each row's best classes, without the cost of exponentials."""
    return (log_joint - row_max(log_joint)[:, None] > -_TIE).argmax(axis=1)


def log_total(scores: Floats) -> Floats:
    """Return the logarithm of each row's summed exponentials; ``scores`` is used up."""
    top = row_max(scores)
    scores -= top[:, None]
    return top + np.log(np.exp(scores, out=scores) @ np.ones(scores.shape[1]))


def likelihood_gain(
    votes: CodedVotes, first: tuple[Floats, Floats], second: tuple[Floats, Floats]
) -> tuple[float, float, int]:
    """Compare two (T, prior) item by item: the sum, sum of squares and number.

    The gain is the second's log-likelihood less the first's.
    """
    tables = [(np.log(T).T.copy(), np.log(prior)) for T, prior in (first, second)]
    total = squares = 0.0
    for _, chunk in votes.chunks():
        counts = chunk.counts()
        before, after = (log_total(counts @ log_T + log_nu) for log_T, log_nu in tables)
        gain = after - before
        total, squares = total + gain.sum(), squares + float(gain @ gain)
    return total, squares, int(np.count_nonzero(votes.n_votes))
