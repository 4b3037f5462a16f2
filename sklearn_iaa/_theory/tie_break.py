"""Further votes that are cast only after a disagreement, as in "two votes, and a third if needed".

The disputed items then have more votes, some of which agree, so counting all pairs overstates the
agreement. The order of the votes is unknown, but the first ones are known to have differed. So
such an item counts as the mean over all choices of first votes that are not unanimous.
"""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from .._arrays import Bools, Floats, Ints
from .._votes.blocks import SumOverBlocks, single_block
from .._votes.coded import CodedVotes

FIRST_VOTES = (2, 3)
# The items that needed no further vote are at least this share of them all.
_LEAST_SETTLED = 0.05
# Items with further votes are unanimous at most this often, relative to what is to be expected,
# and chance explains that with at most this probability.
_MOST_UNANIMOUS, _BY_CHANCE = 0.25, 1e-3
# A tie-breaker casts at most this share of the first votes that their workload would bring.
_MOST_FIRST = 0.1


def _most_votes(first_votes: int) -> int:
    # An item with still more votes was given to everybody, whether or not it was disputed.
    return 2 * first_votes + 1


def by_size(n_votes: Floats) -> Counter[int]:
    """Count items by their number of votes."""
    if n_votes.max(initial=0) > 10**6:
        return Counter(n_votes.astype(int).tolist())
    n_items = np.bincount(n_votes.astype(np.intp))
    return Counter({int(size): int(n_items[size]) for size in np.flatnonzero(n_items)})


def is_split(votes: CodedVotes) -> Bools:
    """Mark the items whose votes are not all the same."""
    changes = np.zeros(len(votes.label) + 1, dtype=bool)
    np.not_equal(votes.label[1:], votes.label[:-1], out=changes[1:-1])
    changes[votes.indptr] = False
    return np.logical_or.reduceat(changes, votes.indptr[:-1])


def detect(sizes: Counter[int], split: Counter[int]) -> int | None:
    """Return the number of first votes, if further ones plainly follow only a disagreement.

    ``sizes`` counts all items by their number of votes, and ``split`` those that are not unanimous.
    """
    n_paired = sum(n for size, n in sizes.items() if size > 1)
    for k in FIRST_VOTES:
        further = range(k + 1, _most_votes(k) + 1)
        n_further, settled = sum(sizes[m] for m in further), sizes[k] - split[k]
        if not n_further or settled < _LEAST_SETTLED * n_paired:
            continue
        # Were further votes given regardless, each would go along at least as often as the second.
        # That rate is itself measured, so the low end of its interval is taken.
        goes_along = special.betaincinv(settled, split[k] + 1, 0.01) ** (1 / (k - 1))
        expected = sum(sizes[m] * goes_along ** (m - 1) for m in further)
        unanimous = sum(sizes[m] - split[m] for m in further)
        chance = special.bdtr(unanimous, n_further, expected / n_further)
        if unanimous <= _MOST_UNANIMOUS * expected and chance < _BY_CHANCE:
            return k
    return None


def first_votes_of(votes: CodedVotes) -> int | None:
    """Do as ``detect`` for votes in memory."""
    return detect(by_size(votes.n_votes), by_size(votes.n_votes[is_split(votes)]))


def was_disputed(votes: CodedVotes, first_votes: int) -> Bools:
    """Mark the items whose further votes were called by a disagreement."""
    m = votes.n_votes
    return (m > first_votes) & (m <= _most_votes(first_votes)) & is_split(votes)


class FirstVotes(NamedTuple):
    """How to get from an item's votes to what is to be expected of its first ones.

    With P the item's distribution over pairs of labels, that of its first votes is
    ``scale * (P - diag(unanimous))``, and likewise for its shares of the classes.
    """

    n_votes: Floats  # (n_items,)
    scale: Floats  # (n_items,)
    unanimous: Any  # sparse (n_items, n_classes): the share of choices that are all for that class


def first_votes_in(votes: CodedVotes, first_votes: int) -> FirstVotes:
    """Rule out, on the disputed items, the choices of first votes that are unanimous."""
    unanimous = votes.sparse_counts()
    row, m = unanimous.tocoo().row, votes.n_votes
    share = was_disputed(votes, first_votes)[row].astype(float)
    for drawn in range(first_votes):
        # Whole votes only, since an annotator's repeats make no pair with each other.
        share *= np.maximum(np.floor(unanimous.data + 1e-9) - drawn, 0) / np.maximum(
            m[row] - drawn, 1
        )
    unanimous.data = share
    return FirstVotes(np.minimum(m, first_votes), 1 / (1 - unanimous.sum(axis=1)), unanimous)


def tie_breakers(sum_blocks: SumOverBlocks, first_votes: int) -> Bools:
    """Mark the annotators who vote only, or almost only, after a disagreement."""
    on_disputed, on_settled = sum_blocks(_workloads, first_votes)
    if not on_disputed.any():
        return np.zeros(len(on_disputed), dtype=bool)
    usual = on_settled.sum() / (on_settled.sum() + on_disputed.sum())
    workload = on_disputed + on_settled
    # Someone with a few votes may have met only disputed items by luck.
    is_telling = special.bdtr(on_settled, workload, usual) < _BY_CHANCE / len(workload)
    return is_telling & (on_settled <= _MOST_FIRST * usual * workload)


def _workloads(votes: CodedVotes, first_votes: int) -> tuple[Ints, Ints]:
    who, row = votes.require_annotator(), votes.item
    kinds = was_disputed(votes, first_votes), votes.n_votes == first_votes
    first, second = (np.bincount(who[kind[row]], minlength=votes.n_annotators) for kind in kinds)
    return first, second


def without_tie_breakers(votes: CodedVotes) -> tuple[CodedVotes, int | None]:
    """Drop the votes that are known to have come later, and return the number of first votes."""
    k = first_votes_of(votes)
    if k is None or votes.annotator is None:
        return votes, k
    row = votes.item
    is_later = tie_breakers(single_block(votes), k)[votes.annotator]
    n_left = votes.n_votes - np.bincount(row, votes.weight * is_later, votes.n_items).round()
    return votes.only(~(is_later & (n_left >= k)[row])), k
