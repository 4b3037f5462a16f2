"""Pairs of annotators whose mistakes go together, and what their votes are worth.

A vote's residual is its one-hot vector less the belief about the item's class. Two
annotators are correlated if their residuals are, beyond what their matrices explain.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._arrays import Floats, Ints
from ..._votes.blocks import SumOverBlocks
from ..._votes.coded import CodedVotes
from .matrices import Counts

MAX_WATCHED = 1000
_MIN_SHARED_ITEMS = 30
# Of the less busy one's items. Rarer meetings would cost time and change few labels.
_MIN_SHARED_PART = 0.05
_STANDARD_ERRORS = 2
_BLOCK_CELLS = 2**21


class Pairs(NamedTuple):
    """The annotators who often label the same items."""

    members: Ints
    first: Ints  # positions among the members
    second: Ints
    shared: Floats  # items that both labelled
    agreed: Floats  # those on which they agree


def _gram(left: Any, right: Any) -> Floats:
    """Return left.T @ right, by BLAS where the tables are full enough for it to win."""
    n, width = left.shape
    if left.nnz < 0.04 * n * width:
        return (left.T.tocsr() @ right).toarray()
    product, step = np.zeros((width, width)), max(_BLOCK_CELLS // width, 1)
    for start in range(0, n, step):
        product += left[start : start + step].toarray().T @ right[start : start + step].toarray()
    return product


def _position(votes: CodedVotes, members: Ints) -> Ints:
    """Return each vote's place among the members; all others share one more place."""
    place = np.full(votes.n_annotators, len(members), dtype=np.int32)
    place[members] = np.arange(len(members))
    return place[votes.require_annotator()]


def workloads(votes: CodedVotes) -> tuple[Floats]:
    """Count each annotator's votes."""
    return (
        np.bincount(votes.require_annotator(), votes.weight_if_uneven, votes.n_annotators).astype(
            float
        ),
    )


def _meetings(votes: CodedVotes, members: Ints) -> tuple[Floats]:
    shared = np.zeros((len(members) + 1,) * 2)
    for _, chunk in votes.chunks(2**16 * votes.n_classes):
        present = chunk.matrix(_position(chunk, members), len(shared))
        shared += _gram(present, present)
    return (shared[:-1, :-1],)


def _agreements(votes: CodedVotes, members: Ints, first: Ints, second: Ints) -> tuple[Floats]:
    row = np.unique(votes.item * votes.n_classes + votes.label, return_inverse=True)[1]
    shape = (row.max(initial=0) + 1, len(members) + 1)
    said = sparse.csr_array((votes.weight, (row, _position(votes, members))), shape)
    return (_gram(said, said)[first, second],)


def find_pairs(sum_blocks: SumOverBlocks) -> Pairs | None:
    """Return the pairs, among the busiest annotators, who share enough items to judge."""
    (load,) = sum_blocks(workloads)
    busiest = np.sort(np.argsort(-load.round(6), kind="stable")[:MAX_WATCHED])
    busiest = busiest[load[busiest] >= _MIN_SHARED_ITEMS]
    shared = sum_blocks(_meetings, busiest)[0]
    needed = np.maximum(_MIN_SHARED_PART * load[busiest], _MIN_SHARED_ITEMS) - 1e-6
    a, b = np.nonzero(np.triu((shared >= needed) | (shared >= needed[:, None]), 1))
    if not len(a):
        return None
    used, place = np.unique([a, b], return_inverse=True)
    members, (first, second) = busiest[used], place.reshape(2, -1)
    agreed = sum_blocks(_agreements, members, first, second)[0]
    return Pairs(members, first, second, shared[a, b], agreed)


def residual_sums(votes: CodedVotes, belief: Floats, pairs: Pairs) -> Floats:
    """Sum, for each side of each pair, all of its residuals that depends on the belief."""
    item, place, width = votes.item, _position(votes, pairs.members), len(pairs.members) + 1
    nearness = belief[item, votes.label] - np.einsum("ic,ic->i", belief, belief)[item] / 2
    sums = _gram(votes.matrix(place, width, votes.weight * nearness), votes.matrix(place, width))
    return np.array([sums[pairs.first, pairs.second], sums[pairs.second, pairs.first]])


def _habits(counts: Counts, members: Ints, n_classes: int) -> Floats:
    """Return the products of the members' mean residuals, class by class."""
    who, truth, label, value = counts.take(np.isin(counts.annotator, members))
    who, wrong = np.searchsorted(members, who), truth != label
    totals = Counts(who, truth, label, value).totals(len(members), n_classes)
    mean = (value / np.sqrt(totals[who, truth] * totals.sum(axis=1)[who]))[wrong]
    who, truth, label = who[wrong], truth[wrong], label[wrong]
    # A mistake adds to the voted class what it takes from the true one.
    cells = (np.tile(who, 2), np.tile(truth * n_classes, 2) + np.concatenate([label, truth]))
    habits = sparse.csr_array((np.concatenate([mean, -mean]), cells), (len(members), n_classes**2))
    return (habits @ habits.T).toarray()


def correlations(pairs: Pairs, sums: Floats, counts: Counts | None, n_classes: int) -> Floats:
    """Return a lower confidence limit for each pair's correlation, from 0 to 1."""
    n = pairs.shared
    # The half makes annotators who never leave the belief count as copies.
    covariance = pairs.agreed - sums.sum(axis=0) + 0.5
    variance = np.maximum(n - 2 * sums, 0) + 0.5
    if counts is not None:
        habits, sides = _habits(counts, pairs.members, n_classes), [pairs.first, pairs.second]
        covariance -= n * habits[pairs.first, pairs.second]
        variance = np.maximum(variance - n * habits.diagonal()[np.array(sides)], 0.5)
    r = np.clip(covariance / np.sqrt(variance.prod(axis=0)), -1, 1)
    return np.maximum(r - _STANDARD_ERRORS * (1 - r**2) / np.sqrt(n), 0)


def vote_weights(votes: CodedVotes, first: Ints, second: Ints, overlap: Floats) -> Floats:
    """Divide each vote by 1 plus its annotator's overlap with the item's other voters."""
    members, place = np.unique([first, second], return_inverse=True)
    width, (a, b) = len(members) + 1, place.reshape(2, -1)
    table = np.zeros((width, width))
    table[a, b] = table[b, a] = overlap
    weights = [np.zeros(0)]
    for _, chunk in votes.chunks(_BLOCK_CELLS // width * votes.n_classes):
        seat = _position(chunk, members)
        weights.append(chunk.weight / (1 + (chunk.matrix(seat, width) @ table)[chunk.item, seat]))
    return np.concatenate(weights)
