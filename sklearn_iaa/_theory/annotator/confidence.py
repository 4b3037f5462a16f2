"""Votes that state probabilities: how much more, or less, than a plain vote each one says.

A voter's matrix says what their average vote is worth. Stated probabilities then move each vote
away from that average, so a voter whose confidence never changes casts plain votes.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._votes.blocks import SumOverBlocks
from ..._votes.coded import CodedVotes, Stated
from ..posterior import temperature
from .matrices import Matrices
from .start import count_labels

# This much of each stated probability is spread evenly, so that 0 rules nothing out.
_SMOOTHING = 0.01
# Confidence is believed in full if the other voters' support rises this fast with it.
_FULL_SLOPE = 0.5
# Until they do, it is believed this far. That start has the weight of about a hundred votes.
_FIRST_BELIEF, _FIRST_WEIGHT = 0.5, 1.5
# Departures are measured against the usual margin, or against this if that is less.
_LEAST_MARGIN = 0.5
# From 0 to 1: how much of the plain votes' temperature a voter with proven confidence is spared.
_SPARED = 0.5


class Departures(NamedTuple):
    """How some votes' log-probabilities differ from their voters' usual ones for that label."""

    vote: Ints  # (n,): positions among the votes
    value: Floats  # (n, n_classes), in units of the usual margin
    place: Ints  # (n,): among the cells of the Confidence, or -1


class Confidence(NamedTuple):
    """What is known of the voters' stated probabilities. By default, nothing is."""

    # (n_cells,), ascending: annotator * n_classes + label, for the labels that they were unsure of.
    cells: Ints = np.zeros(0, int)
    usual: Floats = np.zeros((0, 1))  # (n_cells, n_classes): the mean of their log scores
    belief: Floats = np.zeros(0)  # (n_cells,): from 0 to 1, how far that voter's confidence counts
    proven: Floats = np.zeros(0)  # (n_cells,): the part of it that the other voters have borne out

    def departures(self, votes: CodedVotes) -> Departures:
        """Return those of all votes that may depart; anonymous votes cannot."""
        vote, place, proba = _probabilities(votes, self.cells)
        label, is_known = votes.label[vote], place >= 0
        # With any other label, the voter has so far been certain.
        usual = _log_scores(_certain(label, votes.n_classes))
        if is_known.any():
            usual[is_known] = self.usual[place[is_known]]
        unit = np.maximum(_margins(usual, label), _LEAST_MARGIN)[:, np.newaxis]
        return Departures(vote, (_log_scores(proba) - usual) / unit, place)

    def evidence(
        self,
        votes: CodedVotes,
        matrices: Matrices,
        weight: Floats | None,
        n_counted: Floats,
        correlation: float,
    ) -> Floats:
        """Return what stated probabilities add to each item's log-likelihood of each class."""
        vote, value, place = self.departures(votes)
        who, label, item = votes.require_annotator()[vote], votes.label[vote], votes.item[vote]
        weight = (votes.weight if weight is None else weight)[vote]
        alone = replace(votes, indptr=np.arange(len(vote) + 1), label=label, annotator=who)
        plain = matrices.log_likelihood(alone, np.ones(len(vote)))
        # A vote twice as sure as usual is worth two, so a weak voter's confidence adds little.
        worth = _margins(plain, label).clip(0) * np.append(self.belief, _FIRST_BELIEF)[place]
        added = worth[:, np.newaxis] * value

        # A model among people shares few of their mistakes, so it is spared some of the
        # temperature that their votes bring.
        n_stating = np.bincount(item, weight * (place >= 0), votes.n_items).astype(float)
        excess = temperature(n_counted, correlation) / temperature(n_stating, correlation) - 1
        spared = _SPARED * excess.clip(0)[item] * np.append(self.proven, 0)[place]
        added += spared[:, np.newaxis] * (plain + added)
        return sum_by_item(votes, vote, weight[:, np.newaxis] * added)


def sum_by_item(votes: CodedVotes, vote: Ints, values: Floats) -> Floats:
    """Sum a row of values for each of some votes into shape (n_items, n_classes)."""
    cell = votes.item[vote, np.newaxis] * votes.n_classes + np.arange(votes.n_classes)
    sums = np.bincount(cell.ravel(), values.ravel(), votes.n_items * votes.n_classes)
    return sums.reshape(-1, votes.n_classes).astype(float, copy=False)


def fit_confidence(sum_blocks: SumOverBlocks) -> Confidence | None:
    """Measure how sure each voter usually is, and whether the others bear their sureness out."""
    (by_label,) = sum_blocks(_count_unsure)
    if not np.any(by_label):
        return None
    cells = np.flatnonzero(by_label)
    (n, m, x, y, xx, xy), scores = sum_blocks(_moments, cells)
    # A regression, within each label, of the others' support y on the stated confidence x.
    voter = cells // by_label.shape[1]
    covariance, variance = (
        np.bincount(voter, s - x * t / np.maximum(m, 1e-9)) for s, t in [(xy, y), (xx, x)]
    )
    proven = covariance / _FULL_SLOPE / (variance + _FIRST_WEIGHT)
    belief = proven + _FIRST_BELIEF * _FIRST_WEIGHT / (variance + _FIRST_WEIGHT)
    return Confidence(cells, scores / n[:, np.newaxis], *np.clip([belief, proven], 0, 1)[:, voter])


def claimed_accuracy(sum_blocks: SumOverBlocks) -> float | None:
    """Return the mean confidence of items' lone voters, or None if all are certain.

    The confidence of one who voted several times is the share of their commonest label.
    """
    n, doubt = sum_blocks(_doubt)
    return 1 - doubt / n if doubt > 1e-9 * n else None


def _doubt(votes: CodedVotes) -> tuple[int, float]:
    doubt = 0.0
    for _, chunk in votes.chunks():
        shares = chunk.dense_counts()
        vote, _, proba = _probabilities(chunk, np.zeros(0, int))
        proba -= _certain(chunk.label[vote], chunk.n_classes)
        shares += sum_by_item(chunk, vote, chunk.weight[vote, np.newaxis] * proba)
        doubt += (shares.sum(axis=1) - shares.max(axis=1)).sum()
    return int(np.count_nonzero(votes.n_votes)), doubt


def _probabilities(votes: CodedVotes, cells: Ints) -> tuple[Ints, Ints, Floats]:
    """Return the votes that are stated or in these cells, with their place and probabilities.

    A vote in no cell has the place -1. A plain vote has the probability 1 for its label.
    """
    if votes.annotator is None:
        return np.zeros(0, int), np.zeros(0, int), np.zeros((0, votes.n_classes))
    cell = votes.annotator * votes.n_classes + votes.label
    place = np.searchsorted(cells, cell)
    place[np.append(cells, -1)[place] != cell] = -1
    stated = votes.stated or Stated(np.zeros(0, int), np.zeros((0, votes.n_classes)))
    vote = np.union1d(np.flatnonzero(place >= 0), stated.vote)
    proba = _certain(votes.label[vote], votes.n_classes)
    proba[np.searchsorted(vote, stated.vote)] = stated.proba
    return vote, place[vote], proba


def _certain(label: Ints, n_classes: int) -> Floats:
    return (label[:, np.newaxis] == np.arange(n_classes)).astype(float)


def _log_scores(proba: Floats) -> Floats:
    """Return smoothed log-probabilities, less each row's mean."""
    scores = np.log((1 - _SMOOTHING) * proba + _SMOOTHING / proba.shape[1])
    return scores - scores.mean(axis=1, keepdims=True)


def _margins(scores: Floats, label: Ints) -> Floats:
    C = scores.shape[1]
    return (scores[np.arange(len(label)), label] - scores.mean(axis=1)) * C / max(C - 1, 1)


def _count_unsure(votes: CodedVotes) -> tuple[Any]:
    """Count the votes with a probability below 1, by annotator and label; 0 if there are none."""
    return (0,) if votes.stated is None else count_labels(votes.only(votes.confidence < 1))


def _moments(votes: CodedVotes, cells: Ints) -> tuple[Floats, Floats]:
    """Sum, in each cell, six terms for ``fit_confidence`` and the log scores."""
    sums, scores = np.zeros((6, len(cells))), np.zeros((len(cells), votes.n_classes))
    for _, chunk in votes.chunks(max(2**16, len(cells))):
        vote, place, proba = _probabilities(chunk, cells)
        is_known = place >= 0
        vote, place, proba = vote[is_known], place[is_known], proba[is_known]
        item, label, weight = chunk.item[vote], chunk.label[vote], chunk.weight[vote]
        others = chunk.n_votes[item] - 1
        x = proba[np.arange(len(vote)), label]
        y = (chunk.dense_counts()[item, label] - weight) / np.maximum(others, 1)
        terms = [weight, *(weight * (others > 0) * term for term in (1, x, y, x * x, x * y))]
        sums += [np.bincount(place, term, len(cells)) for term in terms]
        np.add.at(scores, place, weight[:, np.newaxis] * _log_scores(proba))
    return sums, scores
