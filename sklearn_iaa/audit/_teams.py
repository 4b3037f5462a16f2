"""Ranking annotators by their record on known labels, and scoring the best few together."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._arrays import Bools, Floats, Ints, normalize
from .._votes.coded import CodedVotes

# An annotator's row starts as this many votes at their overall accuracy, spread evenly over the
# wrong classes, since a few gold items an annotator cannot fill a matrix. On real panels,
# 16 to 128 did about equally well, and 4 worse.
_PRIOR_VOTES = 16.0
_FOLDS, _RESAMPLES = 10, 400


class Candidates(NamedTuple):
    """Who may be chosen, and how many; arrays have shape (n_annotators,)."""

    tie_break: Floats  # between -1/2 and 1/2, so that it never outweighs a gold item
    cost: Floats
    most: int
    budget: float

    def best(self, merit: Floats, has_record: Bools) -> list[int]:
        """Take the best first, and pass over those who would break the budget."""
        chosen, left = [], self.budget
        for who in np.argsort(-(merit + self.tie_break), kind="stable"):
            # The allowance is for rounding, as where 0.1 and 0.2 meet a budget of 0.3.
            if has_record[who] and self.cost[who] <= left + 1e-9 * self.budget:
                chosen.append(int(who))
                left -= self.cost[who]
            if len(chosen) == self.most:
                break
        return chosen


def _merits(votes: CodedVotes) -> sparse.csr_array:
    """Return how far each annotator beats a guess on each item; an item they skipped gives 0."""
    beats = (votes.label == votes.gold[votes.item]) - 1 / votes.n_classes
    return votes.matrix(votes.require_annotator(), votes.n_annotators, beats * votes.weight)


def _have_voted(votes: CodedVotes) -> Bools:
    return np.bincount(votes.require_annotator(), minlength=votes.n_annotators) > 0


def choose(votes: CodedVotes, candidates: Candidates) -> list[int]:
    """Return the annotators who are right most often; every item of ``votes`` has gold."""
    return candidates.best(_merits(votes).sum(axis=0), _have_voted(votes))


def share_chosen(votes: CodedVotes, candidates: Candidates) -> Floats:
    """Return how often each of the chosen keeps their place or a better one.

    The gold items are resampled, as in the bootstrap.
    """
    rng, n, team = np.random.default_rng(0), votes.n_items, choose(votes, candidates)
    merits, has_record, times = _merits(votes), _have_voted(votes), np.zeros(len(team))
    for _ in range(_RESAMPLES):
        copies = np.bincount(rng.integers(n, size=n), minlength=n)
        again = candidates.best(copies @ merits, has_record)
        times += [who in again[: place + 1] for place, who in enumerate(team)]
    return times / _RESAMPLES


def _log_likelihood(train: CodedVotes, test: CodedVotes, team: Ints) -> Floats:
    """Return log P(vote | class) for each vote of ``test``, by the team's record on ``train``.

    Votes from outside the team get 0.
    """
    C, place = train.n_classes, np.full(train.n_annotators, len(team))
    place[team] = np.arange(len(team))
    counts = np.zeros((len(team) + 1, C, C))
    cells = (place[train.require_annotator()], train.gold[train.item], train.label)
    np.add.at(counts, cells, train.weight)
    # Two imagined votes at chance keep the accuracy away from 0 and 1.
    accuracy = ((np.einsum("acc->a", counts) + 2 / C) / (counts.sum(axis=(1, 2)) + 2))[
        :, None, None
    ]
    start = np.where(np.eye(C, dtype=bool), accuracy, (1 - accuracy) / max(C - 1, 1))
    log_T = np.log(normalize(counts + _PRIOR_VOTES * start))
    log_T[-1] = 0
    return test.weight[:, None] * log_T[place[test.require_annotator()], :, test.label]


def held_out_hits(votes: CodedVotes, candidates: Candidates, n_steps: int) -> Bools:
    """Tell whether each item is labelled right at each step, of shape (n_items, n_steps).

    An item is labelled by annotators who were chosen and weighed without its fold's gold.
    """
    hits, fold = np.zeros((votes.n_items, n_steps), dtype=bool), np.arange(votes.n_items) % _FOLDS
    for index in np.unique(fold):
        train, test = (votes.take(np.flatnonzero(rows)) for rows in (fold != index, fold == index))
        chosen = np.array(choose(train, candidates), dtype=int)
        evidence = _log_likelihood(train, test, chosen)
        log_prior = np.log(np.bincount(train.gold, minlength=votes.n_classes) + 1)
        scores = np.tile(log_prior, (test.n_items, 1))
        for step in range(n_steps):
            # A budget may buy more annotators here, and the last step stands for all of it.
            added = chosen[step:] if step == n_steps - 1 else chosen[step : step + 1]
            theirs = np.isin(test.require_annotator(), added)
            np.add.at(scores, test.item[theirs], evidence[theirs])
            hits[fold == index, step] = scores.argmax(axis=1) == test.gold
    return hits
