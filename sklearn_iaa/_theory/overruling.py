"""How a model's labels depart from the majority vote."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._arrays import Floats, Ints
from .._votes.blocks import SumOverBlocks
from .._votes.coded import CodedVotes
from .posterior import majority_credit, most_probable

# A sample of this size gives each share to about a point, at a cost that does not grow.
_SAMPLED_ITEMS = 5000
_SAMPLED_CELLS = 2**19


class Overruling(NamedTuple):
    """Sums over a sample of the items that have votes and no gold."""

    n_items: int
    wins: Ints  # (n_classes,): items on which the class alone has the most votes
    labels: Ints  # (n_classes,): items that the model gives the class


def compare_with_majority(
    sum_blocks: SumOverBlocks, n_items: int, scores: Callable[[CodedVotes], Floats]
) -> Overruling:
    """Compare the majority vote with the highest of ``scores``, on a sample of the items."""
    return sum_blocks(_compare, n_items, scores)


def _sample_of(votes: CodedVotes, n_items: int) -> CodedVotes:
    """Return a block's part of the sample, where all blocks hold ``n_items``."""
    size = min(_SAMPLED_ITEMS, _SAMPLED_CELLS // votes.n_classes)
    wanted = min(-(-size * votes.n_items // n_items), votes.n_items)
    rows = np.sort(np.random.default_rng(0).choice(votes.n_items, wanted, replace=False))
    return votes.take(rows[(votes.n_votes[rows] > 0) & ~votes.has_gold[rows]])


def _compare(votes: CodedVotes, n_items: int, scores: Callable[[CodedVotes], Floats]) -> Overruling:
    sample = _sample_of(votes, n_items)
    credit, label = majority_credit(sample), most_probable(scores(sample))
    wins = (credit == 1).sum(axis=0)
    labels = np.bincount(label, minlength=votes.n_classes)
    return Overruling(len(label), wins, labels)
