"""Votes that state probabilities: how much more, or less, than a plain vote each one says.

A voter's matrix says what their average vote is worth. Stated probabilities then move each vote
away from that average, so a voter whose confidence never changes casts plain votes.
"""

from typing import NamedTuple, Self

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._votes.blocks import SumOverBlocks
from ..._votes.coded import CodedVotes
from .matrices import Matrices

# This much of each stated probability is spread evenly, so that 0 rules nothing out.
_SMOOTHING = 0.01
# Confidence is believed in full if the other voters' support rises this fast with it.
_FULL_SLOPE = 0.5
# Until they do, it is believed this far. That start has the weight of about a hundred votes.
_FIRST_BELIEF, _FIRST_WEIGHT = 0.5, 1.5
# Departures are measured against the usual margin, or against this if that is less.
_LEAST_MARGIN = 0.5


class Departures(NamedTuple):
    """How some votes' log-probabilities differ from their voters' usual ones for that label."""

    vote: Ints  # (n,): positions among the votes
    value: Floats  # (n, n_classes), in units of the usual margin


class Confidence(NamedTuple):
    """What is known of each voter's stated probabilities."""

    is_stating: Bools  # (n_annotators,): whether any of their votes had probabilities
    usual: Floats  # (n_annotators, n_classes): their mean stated margin, for each label
    belief: Floats  # (n_annotators,): from 0 to 1, how far their confidence counts

    @classmethod
    def unseen(cls, n_annotators: int, n_classes: int) -> Self:
        """Describe voters who have cast only plain votes."""
        certain = _log_margins(np.eye(1, n_classes), np.zeros(1, int))[1]
        usual = np.broadcast_to(certain, (n_annotators, n_classes))
        return cls(np.zeros(n_annotators, bool), usual, np.full(n_annotators, _FIRST_BELIEF))

    def with_newcomer(self) -> Self:
        """Add a voter who has cast only plain votes."""
        added = self.unseen(1, self.usual.shape[1])
        return self._make(np.concatenate(both) for both in zip(self, added, strict=True))

    def departures(self, votes: CodedVotes) -> Departures:
        """Return those of all votes that may depart; anonymous votes cannot."""
        if votes.annotator is None:
            return Departures(np.zeros(0, int), np.zeros((0, votes.n_classes)))
        vote, proba = _probabilities(votes, self.is_stating)
        label = votes.label[vote]
        usual = self.usual[votes.annotator[vote], label]
        value = _log_margins(proba, label)[0]
        value -= usual[:, np.newaxis] * _unit_margins(label, votes.n_classes)
        return Departures(vote, value / np.maximum(usual, _LEAST_MARGIN)[:, np.newaxis])

    def evidence(self, votes: CodedVotes, matrices: Matrices, weight: Floats | None) -> Floats:
        """Return what confidence adds to each item's log-likelihood of each class."""
        vote, value = self.departures(votes)
        who, label, C = votes.require_annotator()[vote], votes.label[vote], votes.n_classes
        alone = CodedVotes(np.arange(len(vote) + 1), label, who, None, label, C, len(self.belief))
        # A vote twice as sure as usual is worth two, so a weak voter's confidence adds little.
        worth = _margins(matrices.log_likelihood(alone), label).clip(0) * self.belief[who]
        worth *= (votes.weight if weight is None else weight)[vote]
        return sum_by_item(votes, vote, worth[:, np.newaxis] * value)


def sum_by_item(votes: CodedVotes, vote: Ints, values: Floats) -> Floats:
    """Sum a row of values for each of some votes into shape (n_items, n_classes)."""
    cell = votes.item[vote, np.newaxis] * votes.n_classes + np.arange(votes.n_classes)
    sums = np.bincount(cell.ravel(), values.ravel(), votes.n_items * votes.n_classes)
    return sums.reshape(-1, votes.n_classes).astype(float, copy=False)


def fit_confidence(sum_blocks: SumOverBlocks) -> Confidence | None:
    """Measure how sure each voter usually is, and whether the others bear their sureness out."""
    (n_stated,) = sum_blocks(_count_stated)
    if not n_stated.any():
        return None
    is_stating = n_stated > 0
    n, margin, m, x, y, xx, xy = sum_blocks(_moments, is_stating)[0]
    usual = np.where(n > 0, margin / np.maximum(n, 1e-9), Confidence.unseen(*n.shape).usual)
    # A regression, within each label, of the others' support y on the stated confidence x.
    covariance, variance = ((s - x * t / np.maximum(m, 1e-9)).sum(1) for s, t in [(xy, y), (xx, x)])
    belief = (covariance / _FULL_SLOPE + _FIRST_WEIGHT * _FIRST_BELIEF) / (variance + _FIRST_WEIGHT)
    return Confidence(is_stating, usual, belief.clip(0, 1))


def claimed_accuracy(sum_blocks: SumOverBlocks) -> float | None:
    """Return the mean confidence of items' lone voters, or None if all are certain.

    The confidence of one who voted several times is the share of their commonest label.
    """
    n, doubt = sum_blocks(_doubt)
    return 1 - doubt / n if doubt > 1e-9 * n else None


def _doubt(votes: CodedVotes) -> tuple[int, float]:
    doubt = 0.0
    for _, chunk in votes.chunks() if votes.annotator is not None else ():
        vote, proba = _probabilities(chunk, np.ones(chunk.n_annotators, bool))
        shares = sum_by_item(chunk, vote, chunk.weight[vote, np.newaxis] * proba)
        doubt += (shares.sum(axis=1) - shares.max(axis=1)).sum()
    return int(np.count_nonzero(votes.n_votes)), doubt


def _probabilities(votes: CodedVotes, of_voters: Bools) -> tuple[Ints, Floats]:
    """Return the votes that are stated or by these voters, with 1 for a plain vote's label."""
    wanted = of_voters[votes.require_annotator()]
    if votes.stated is not None:
        wanted[votes.stated.vote] = True
    vote = np.flatnonzero(wanted)
    proba = (votes.label[vote, np.newaxis] == np.arange(votes.n_classes)).astype(float)
    if votes.stated is not None:
        proba[np.searchsorted(vote, votes.stated.vote)] = votes.stated.proba
    return vote, proba


def _unit_margins(label: Ints, n_classes: int) -> Floats:
    """Return rows that sum to 0, each with a margin of 1 for its label."""
    return (label[:, np.newaxis] == np.arange(n_classes)) - 1 / n_classes


def _margins(scores: Floats, label: Ints) -> Floats:
    C = scores.shape[1]
    return (scores[np.arange(len(label)), label] - scores.mean(axis=1)) * C / max(C - 1, 1)


def _log_margins(proba: Floats, label: Ints) -> tuple[Floats, Floats]:
    """Return log-probabilities less each row's mean, and the margin of each row's label."""
    scores = np.log((1 - _SMOOTHING) * proba + _SMOOTHING / proba.shape[1])
    return scores - scores.mean(axis=1, keepdims=True), _margins(scores, label)


def _count_stated(votes: CodedVotes) -> tuple[Ints]:
    vote = np.zeros(0, int) if votes.stated is None else votes.stated.vote
    return (np.bincount(votes.require_annotator()[vote], minlength=votes.n_annotators),)


def _moments(votes: CodedVotes, is_stating: Bools) -> tuple[Floats]:
    """Sum what ``fit_confidence`` needs by voter and label: (7, n_annotators, n_classes)."""
    A, C = votes.n_annotators, votes.n_classes
    sums = np.zeros((7, A * C))
    for _, chunk in votes.chunks(max(2**16, A * C)):
        vote, proba = _probabilities(chunk, is_stating)
        item, label, weight = chunk.item[vote], chunk.label[vote], chunk.weight[vote]
        others = chunk.n_votes[item] - 1
        x = proba[np.arange(len(vote)), label]
        y = (chunk.dense_counts()[item, label] - weight) / np.maximum(others, 1)
        paired = weight * (others > 0)
        terms = [weight, weight * _log_margins(proba, label)[1]]
        terms += [paired * term for term in (1, x, y, x * x, x * y)]
        cell = chunk.require_annotator()[vote] * C + label
        sums += [np.bincount(cell, term, A * C) for term in terms]
    return (sums.reshape(7, A, C),)
