"""The first guess at each item's class: a vote in which monotonous annotators count for little."""

import numpy as np

from ..._arrays import Floats, normalize
from ..._votes.coded import CodedVotes
from .twins import Twins

# The tallies are raised to this power, so the winner takes most and a close second keeps some.
# With a softer start, a rare class fills up with the other classes' mistakes.
_TALLY_POWER = 4
# The higher this power, the faster a monotonous annotator loses their say.
_MONOTONY_POWER = 2
# Everybody's labels are eked out with this many of the usual ones.
_USUAL_VOTES = 3


def count_labels(votes: CodedVotes) -> tuple[Floats]:
    """Count the votes by annotator and label, in shape (n_annotators, n_classes)."""
    shape = votes.n_annotators, votes.n_classes
    cell = votes.require_annotator() * shape[1] + votes.label
    counts = np.bincount(cell, votes.weight_if_uneven, shape[0] * shape[1])
    return (counts.reshape(shape).astype(float, copy=False),)


def variety(label_counts: Floats) -> Floats:
    """Return 1 for those whose labels vary at least half as much as all do, and down to 0."""
    usual = normalize(label_counts.sum(axis=0))
    shares = normalize(label_counts + _USUAL_VOTES * usual)
    spread = 1 - np.einsum("ac,ac->a", shares, shares)
    return np.minimum(2 * spread / max(1 - usual @ usual, 1e-12), 1)


def first_weights(label_counts: Floats, n_items: int) -> Floats:
    """Return each annotator's weight in the first vote.

    One label on every item says nothing. One label on a few items, as from a keyword rule, says
    much, and the fewer items get it the more.
    """
    monotony = label_counts.sum(axis=1) / n_items * (1 - variety(label_counts))
    return np.maximum(1 - monotony, 0.02) ** _MONOTONY_POWER


def first_guess(votes: CodedVotes, twins: Twins, weights: Floats) -> Floats:
    """Return starting probabilities, of shape (n_items, n_classes)."""
    discounted = twins.vote_weights(votes)
    weight = weights[votes.require_annotator()]
    weight *= votes.weight if discounted is None else discounted
    proba = votes.matrix(votes.label, votes.n_classes, weight).toarray() ** _TALLY_POWER
    proba /= np.maximum(proba @ np.ones(votes.n_classes), 1e-300)[:, np.newaxis]
    return proba
