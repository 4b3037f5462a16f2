"""Annotators whose votes are all but identical, and what their votes are worth together.

Agreement that is merely high is left alone. Votes cannot tell near-copies from experts, and on
real panels the experts are the commoner case.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._arrays import Floats, Ints, normalize
from ..._votes.blocks import SumOverBlocks
from ..._votes.coded import CodedVotes

# Only this many annotators, the busiest, are compared with each other.
MAX_WATCHED = 200
# Twins have at least this kappa, on items where chance would make them differ this many times.
_LEAST_KAPPA, _LEAST_CHANCES = 0.995, 20
# Even exact copies may be experts. So any number of twins can outvote one other, but not two.
_OVERLAP = 0.8
_BLOCK_CELLS = 2**20


class PairedKappas(NamedTuple):
    """How well some pairs of annotators agree. Each field has shape (n_pairs,)."""

    first: Ints
    second: Ints
    kappa: Floats
    chances: Floats  # how many times chance alone would make the two differ
    error: Floats  # the standard error of kappa, if they agree only by chance


class Twins(NamedTuple):
    """Pairs of annotators who repeat each other. Each field has shape (n_pairs,)."""

    first: Ints = np.zeros(0, dtype=int)
    second: Ints = np.zeros(0, dtype=int)
    kappa: Floats = np.zeros(0)
    overlap: Floats = np.zeros(0)  # how much of each one's vote the other repeats

    def vote_weights(self, votes: CodedVotes) -> Floats | None:
        """Divide each vote by 1 plus its annotator's overlap with the item's other annotators.

        The result has shape (n_votes,), or is None if every vote counts in full.
        """
        if not len(self.first) or votes.annotator is None:
            return None
        members, place = np.unique([self.first, self.second], return_inverse=True)
        width, (a, b) = len(members) + 1, place.reshape(2, -1)
        table = np.zeros((width, width))
        table[a, b] = table[b, a] = self.overlap
        weights = []
        for _, chunk in votes.chunks(_BLOCK_CELLS // width * votes.n_classes):
            column = _position(chunk, members)
            repeated = chunk.matrix(column, width) @ table
            weights.append(chunk.weight / (1 + repeated[chunk.item, column]))
        return np.concatenate([np.zeros(0), *weights])


def paired_kappas(sum_blocks: SumOverBlocks, label_counts: Floats) -> PairedKappas:
    """Compare the busiest annotators; ``label_counts`` has shape (n_annotators, n_classes)."""
    load = label_counts.sum(axis=1).round(6)
    busiest = np.sort(np.argsort(-load, kind="stable")[:MAX_WATCHED])
    met, agreed = sum_blocks(_count_meetings, busiest)
    shares = normalize(label_counts[busiest] + 1e-12)
    luck = shares @ shares.T
    a, b = np.nonzero(np.triu(met * (1 - luck) > 1, 1))
    met, agreed, luck = met[a, b], agreed[a, b], luck[a, b]
    chances = met * (1 - luck)
    kappa = 1 - (met - agreed) / chances
    return PairedKappas(busiest[a], busiest[b], kappa, chances, np.sqrt(luck / chances))


def find_twins(pairs: PairedKappas) -> Twins:
    """Pick out the pairs that all but never differ."""
    kept = (pairs.kappa >= _LEAST_KAPPA) & (pairs.chances >= _LEAST_CHANCES)
    overlap = np.full(kept.sum(), _OVERLAP)
    return Twins(pairs.first[kept], pairs.second[kept], pairs.kappa[kept], overlap)


def _position(votes: CodedVotes, members: Ints) -> Ints:
    """Return each vote's place among the members; all others share one more place."""
    place = np.full(votes.n_annotators, len(members), dtype=np.int32)
    place[members] = np.arange(len(members))
    return place[votes.require_annotator()]


def _count_meetings(votes: CodedVotes, members: Ints) -> tuple[Floats, Floats]:
    """Count, for each two members, the items that both voted on and those where they agreed."""
    met, agreed = np.zeros((2, len(members), len(members)))
    for _, chunk in votes.chunks(_BLOCK_CELLS):
        column = _position(chunk, members)
        watched = np.flatnonzero(column < len(members))
        item, column, weight = chunk.item[watched], column[watched], chunk.weight[watched]
        met += _gram(item, column, weight, len(members))
        agreed += _gram(item * chunk.n_classes + chunk.label[watched], column, weight, len(members))
    return met, agreed


def _gram(row: Ints, column: Ints, value: Floats, width: int) -> Floats:
    """Return X.T @ X, where X has these entries."""
    row = np.cumsum(np.bincount(row) > 0)[row] - 1
    table: Any = sparse.csr_array((value, (row, column)), (row.max(initial=0) + 1, width))
    # Measured: a dense product wins once about one cell in 25 is filled.
    if table.nnz < 0.04 * table.shape[0] * width:
        return (table.T.tocsr() @ table).toarray()
    step = _BLOCK_CELLS // width
    parts = (table[start : start + step].toarray() for start in range(0, table.shape[0], step))
    return sum((part.T @ part for part in parts), np.zeros((width, width)))
