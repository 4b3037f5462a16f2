"""Choosing a few annotators whose votes together best predict known labels."""

from typing import NamedTuple

import numpy as np

from .._arrays import Bools, Floats, Ints, normalize
from .._theory.posterior import softmax
from .._votes.coded import CodedVotes

# An annotator's row starts as this many votes at their overall accuracy, spread evenly over the
# wrong classes, since a few gold items an annotator cannot fill a matrix. On real panels,
# 16 to 128 did about equally well, and 4 worse.
_PRIOR_VOTES = 16.0
# Votes on one item err together; this is AnnotatorNoiseEstimator's default allowance for it.
_CORRELATION = 0.5
_FOLDS = 10
# Votes x classes that a search may look at in each step; past it, items are sampled.
_SEARCHED_CELLS = 500_000
_FEWEST_SEARCHED = 100


class Limits(NamedTuple):
    """What may be chosen."""

    cost: Floats  # (n_annotators,)
    most: int
    budget: float


class Tally:
    """How each annotator voted on items of known class."""

    def __init__(self, votes: CodedVotes) -> None:
        C, A = votes.n_classes, votes.n_annotators
        who, truth = votes.require_annotator(), votes.gold[votes.item]
        self._cast = np.bincount(who, votes.weight, A)
        self._right = np.bincount(who, votes.weight * (votes.label == truth), A)
        self._by_truth = np.zeros((A, C))
        np.add.at(self._by_truth, (who, truth), votes.weight)
        # A row for each (annotator, label) that occurs, and a last one for all that do not.
        self._cells, cell = np.unique(who.astype(np.int64) * C + votes.label, return_inverse=True)
        self._by_vote = np.zeros((len(self._cells) + 1, C))
        np.add.at(self._by_vote, (cell, truth), votes.weight)
        self.log_prior = np.log(normalize(np.bincount(votes.gold, minlength=C) + np.ones(C)))

    def log_likelihood(self, votes: CodedVotes, *, counted: bool = False) -> Floats:
        """Return log P(vote | class), of shape (n_votes, n_classes).

        ``counted`` says that these votes are in the tally, so each must be left out of its row.
        """
        C, who, classes = votes.n_classes, votes.require_annotator(), np.arange(votes.n_classes)
        key = who.astype(np.int64) * C + votes.label
        cell = np.where(
            np.isin(key, self._cells), np.searchsorted(self._cells, key), len(self._cells)
        )
        weight, truth = votes.weight * counted, votes.gold[votes.item]
        own = weight[:, None] * (truth[:, None] == classes)
        # Two imagined votes at chance keep the accuracy away from 0 and 1.
        right = self._right[who] - weight * (votes.label == truth) + 2 / C
        accuracy = (right / (self._cast[who] - weight + 2))[:, None]
        start = np.where(votes.label[:, None] == classes, accuracy, (1 - accuracy) / max(C - 1, 1))
        seen, total = self._by_vote[cell] - own, self._by_truth[who] - own
        return votes.weight[:, None] * np.log(
            (seen + _PRIOR_VOTES * start) / (total + _PRIOR_VOTES)
        )


def _brier(log_likelihood: Floats, n_votes: Floats, log_prior: Floats, truth: Ints) -> Floats:
    """Return the squared error of each row's tempered posterior."""
    proba = log_likelihood + log_prior
    proba /= 1 + _CORRELATION * np.maximum(n_votes - 1, 0)[:, None]
    softmax(proba)
    return np.einsum("ic,ic->i", proba, proba) - 2 * proba[np.arange(len(truth)), truth] + 1


def _greedy(
    votes: CodedVotes, tally: Tally, limits: Limits, price: Floats
) -> tuple[list[int], float]:
    """Add the annotator who lowers the error most for their price; return them and the error."""
    row, who, weight = votes.item, votes.require_annotator(), votes.weight
    # An annotator's repeats on an item enter together.
    starts = np.flatnonzero(~votes.same_as_previous())
    evidence = np.add.reduceat(tally.log_likelihood(votes, counted=True), starts)
    row, who, weight = row[starts], who[starts], np.add.reduceat(weight, starts)
    total, n_votes = np.zeros((votes.n_items, votes.n_classes)), np.zeros(votes.n_items)
    is_open, left = np.bincount(who, minlength=votes.n_annotators) > 0, limits.budget
    chosen: list[int] = []
    while True:
        now = _brier(total, n_votes, tally.log_prior, votes.gold)
        # The allowance is for rounding, as where 0.1 and 0.2 meet a budget of 0.3.
        is_open &= limits.cost <= left + 1e-9 * limits.budget
        if len(chosen) == limits.most or not is_open.any():
            break
        after = _brier(
            total[row] + evidence, n_votes[row] + weight, tally.log_prior, votes.gold[row]
        )
        gain = np.where(is_open, np.bincount(who, now[row] - after, len(is_open)), -np.inf)
        if gain.max() <= 0 and chosen and np.isfinite(limits.budget):
            break
        best = int(np.argmax(gain / price if gain.max() > 0 else gain))
        chosen.append(best)
        is_open[best], left, theirs = False, left - limits.cost[best], who == best
        total[row[theirs]] += evidence[theirs]
        n_votes[row[theirs]] += weight[theirs]
    return chosen, float(now.sum())


def choose(votes: CodedVotes, limits: Limits) -> list[int]:
    """Return annotators in the order in which they help; every item of ``votes`` has gold."""
    if not len(votes.label):
        return []
    tally, voted = Tally(votes), np.flatnonzero(votes.n_votes)
    share = _SEARCHED_CELLS / (len(votes.label) * votes.n_classes)
    n_searched = max(int(share * len(voted)), _FEWEST_SEARCHED)
    searched = votes.take(np.random.default_rng(0).permutation(voted)[:n_searched])
    # A free annotator comes first if they help at all.
    prices = [np.maximum(limits.cost, 1e-12)]
    if np.isfinite(limits.budget) and np.ptp(limits.cost) > 0:
        # Going by value for money alone can spend just enough to rule out the one good annotator.
        prices.append(np.ones(votes.n_annotators))
    return min((_greedy(searched, tally, limits, p) for p in prices), key=lambda found: found[1])[0]


def held_out_hits(votes: CodedVotes, limits: Limits, n_steps: int) -> Bools:
    """Tell whether each item is labelled right at each step, of shape (n_items, n_steps).

    An item is labelled by annotators who were chosen and weighed without its fold's gold.
    """
    hits = np.zeros((votes.n_items, n_steps), dtype=bool)
    fold = np.random.default_rng(0).permutation(votes.n_items) % _FOLDS
    for index in np.unique(fold):
        train, test = (votes.take(np.flatnonzero(rows)) for rows in (fold != index, fold == index))
        tally, chosen = Tally(train), choose(train, limits)
        evidence, scores = tally.log_likelihood(test), np.tile(tally.log_prior, (test.n_items, 1))
        for step in range(n_steps):
            # A budget may buy more annotators here, and the last step stands for all of it.
            added = chosen[step:] if step == n_steps - 1 else chosen[step : step + 1]
            theirs = np.isin(test.require_annotator(), added)
            np.add.at(scores, test.item[theirs], evidence[theirs])
            hits[fold == index, step] = scores.argmax(axis=1) == test.gold
    return hits
