"""The first guess at each item's class: a vote in which those at chance count for little."""

import numpy as np
from scipy.special import chdtrc

from ..._arrays import Floats, normalize
from ..._votes.blocks import SumOverBlocks
from ..._votes.coded import CodedVotes
from .dependence import CorrelatedPairs

# An annotator keeps a full say if they may be half as well confirmed as the average one.
_ENOUGH = 0.5
# "May be" means within this many standard errors. Nobody loses their say altogether.
_STANDARD_ERRORS = 2.25
_LEAST_SAY = 0.1
# The chance of finding a difference among annotators who are alike.
_SIGNIFICANCE = 1e-4
# An item starts as clear to the degree that more than this share of its votes agree.
_CLEAR_SHARE = 0.5
# Every item starts with at least this probability of each level.
_LEAST_LEVEL = 0.1


def count_labels(votes: CodedVotes) -> tuple[Floats]:
    """Count the votes by annotator and label, in shape (n_annotators, n_classes)."""
    shape = votes.n_annotators, votes.n_classes
    cell = votes.require_annotator() * shape[1] + votes.label
    counts = np.bincount(cell, votes.weight_if_uneven, shape[0] * shape[1])
    return (counts.reshape(shape).astype(float, copy=False),)


def confirmation(
    sum_blocks: SumOverBlocks, label_counts: Floats, pairs: CorrelatedPairs, n_items: int
) -> tuple[Floats, Floats, float]:
    """Measure how far the other votes on an item confirm each annotator's, beyond chance.

    Returns that on the scale of kappa and its standard error, both of shape (n_annotators,),
    and its mean over all votes.
    """
    n, support, total_weight, squares = sum_blocks(_support, pairs)
    load, shares = label_counts.sum(axis=1), normalize(label_counts + 1e-12)
    discounted = shares * total_weight[:, np.newaxis]
    # The support that each annotator would get by luck, from everyone else's shares of labels.
    chance = np.einsum("ac,ac->a", shares, normalize(discounted.sum(axis=0) - discounted + 1))
    excess, most_excess = support - n * chance, n * (1 - chance) + 1e-9
    # Of one vote's support around chance, pooled over all annotators.
    variance = max(squares - 2 * chance @ support + n @ chance**2, 0) / n.sum()
    # One who gives the same label to every item is exactly at chance, with no error.
    random_part = 1 - np.minimum(load / n_items, 1) * np.einsum("ac,ac->a", shares, shares)
    error = np.sqrt(variance * (n + 1) * np.maximum(random_part, 0))
    return excess / most_excess, error / most_excess, float(excess.sum() / most_excess.sum())


def confirmation_varies(confirmed: Floats, error: Floats, mean: float) -> bool:
    """Tell whether some annotators are confirmed more than others, by a chi-square test."""
    deviation = ((confirmed - mean) / np.maximum(error, 1e-6)) ** 2
    return bool(chdtrc(len(deviation), deviation.sum()) < _SIGNIFICANCE)


def say_in_first_vote(confirmed: Floats, error: Floats, mean: float) -> Floats:
    """Return each annotator's weight in the first vote, from ``confirmation``."""
    upper_limit = confirmed + _STANDARD_ERRORS * error
    return np.clip(upper_limit / (_ENOUGH * max(mean, 1e-3)), _LEAST_SAY, 1)


def first_guess(
    votes: CodedVotes, weight: Floats, say: Floats, power: float, n_levels: int
) -> Floats:
    """Return starting probabilities, of shape (n_items, n_levels * n_classes).

    ``weight`` has shape (n_votes,) and ``say`` (n_annotators,). The tallies are raised to a
    ``power``, so the winner takes most and a close second keeps some.
    """
    C = votes.n_classes
    proba = votes.matrix(votes.label, C, weight * say[votes.require_annotator()]).toarray()
    np.power(proba, power, out=proba, where=proba > 0)
    proba /= np.maximum(proba @ np.ones(C), 1e-300)[:, np.newaxis]
    if n_levels == 1:
        return proba
    tally = votes.matrix(votes.label, C, weight).toarray()
    agreeing = np.einsum("ic,ic->i", tally, proba) / np.maximum(tally @ np.ones(C), 1e-9)
    clear = np.clip((agreeing - _CLEAR_SHARE) / (1 - _CLEAR_SHARE), _LEAST_LEVEL, 1 - _LEAST_LEVEL)
    return np.hstack([proba * clear[:, np.newaxis], proba * (1 - clear[:, np.newaxis])])


def _support(votes: CodedVotes, pairs: CorrelatedPairs) -> tuple[Floats, Floats, Floats, float]:
    """Sum, by annotator, each vote's support: the share of the item's other votes that agree.

    Returns the votes that have company, their support, the weight of all votes, and the sum
    of the squared support over all annotators.
    """
    sums, squares = np.zeros((3, votes.n_annotators)), 0.0
    for _, chunk in votes.chunks(2**19):
        discounted = pairs.vote_weights(chunk)
        weight, item = chunk.weight if discounted is None else discounted, chunk.item
        tally = chunk.matrix(chunk.label, chunk.n_classes, weight).toarray()
        others = (tally @ np.ones(chunk.n_classes))[item] - weight
        support = (tally[item, chunk.label] - weight) / np.maximum(others, 1e-6)
        counted = chunk.weight * (chunk.n_votes > 1)[item]
        for row, values in zip(sums, (counted, counted * support, weight), strict=True):
            row += np.bincount(chunk.require_annotator(), values, votes.n_annotators)
        squares += float(counted @ support**2)
    return sums[0], sums[1], sums[2], squares
