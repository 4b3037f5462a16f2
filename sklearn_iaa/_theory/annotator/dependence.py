"""Pairs of annotators whose mistakes go together, and what their votes are worth.

If two annotators err independently, their agreement beyond chance is about the product of their
reliabilities. So a reliability is fitted to each, and a pair that agrees more than the product
allows shares its mistakes. Experts among spammers fit the products exactly, and are left alone.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._arrays import Floats, Ints, normalize
from ..._votes.blocks import SumOverBlocks
from ..._votes.coded import CodedVotes
from ..overruling import sample_of

MAX_WATCHED = 1000
_MIN_SHARED_ITEMS = 30
# Of the less busy one's items. Rarer meetings would cost time and change few labels.
_MIN_SHARED_PART = 0.05
_STANDARD_ERRORS = 2
# Two annotators surely agree, or disagree, if their kappa is this many standard errors from 0.
_SURE = 3
# From this kappa on, two annotators are all but identical.
_TWINS = 0.98
# One whose two random votes differ less often than this hardly ever changes their label.
_LEAST_VARIETY = 0.02
_RELIABILITY_STEPS = 60
# Weaker correlations would hardly discount a vote.
_LEAST_CORRELATION = 0.15
# Nobody is taken as more reliable than this, so that two who always agree count as copies
# only to the extent that the others fail to confirm them.
_MOST_RELIABLE = 0.9
# Even exact copies may be experts, so together they are worth a little more than one.
_MOST_OVERLAP = 0.95
_BLOCK_CELLS = 2**21
# Up to this many correlated annotators, a dense table of their overlaps is the faster.
_DENSE_MEMBERS = 64


class CorrelatedPairs(NamedTuple):
    """Pairs of annotators whose mistakes go together. Each field has shape (n_pairs,)."""

    first: Ints = np.zeros(0, dtype=int)
    second: Ints = np.zeros(0, dtype=int)
    correlation: Floats = np.zeros(0)
    overlap: Floats = np.zeros(0)  # how much of each one's vote the other repeats

    def vote_weights(self, votes: CodedVotes) -> Floats | None:
        """Divide each vote by 1 plus its annotator's overlap with the item's other annotators.

        The result has shape (n_votes,), or is None if every vote counts in full.
        """
        if not len(self.first):
            return None
        members, place = np.unique([self.first, self.second], return_inverse=True)
        width, (a, b) = len(members) + 1, place.reshape(2, -1)
        table: Any = np.zeros((width, width))
        table[a, b] = table[b, a] = self.overlap
        if width > _DENSE_MEMBERS:
            table = sparse.csr_array(table)
        weights = [np.zeros(0)]
        for _, chunk in votes.chunks(_BLOCK_CELLS // min(width, _DENSE_MEMBERS) * votes.n_classes):
            column, weight = _position(chunk, members), chunk.weight.copy()
            if len(linked := np.flatnonzero(column < len(members))):
                repeated = chunk.matrix(column, width) @ table
                weight[linked] /= 1 + repeated[chunk.item[linked], column[linked]]
            weights.append(weight)
        return np.concatenate(weights)


def find_correlated_pairs(
    sum_blocks: SumOverBlocks, label_counts: Floats, power: float
) -> CorrelatedPairs:
    """Search the busiest annotators for pairs that agree too often.

    ``label_counts`` has shape (n_annotators, n_classes). A pair's overlap is its correlation to
    this ``power``: good annotators share some mistakes too, and should lose little for it.
    """
    load = label_counts.sum(axis=1)
    shares = normalize(label_counts + 1e-12)
    variety = 1 - np.einsum("ac,ac->a", shares, shares)
    # Agreement with one who hardly ever changes their label says nothing.
    load = np.where(variety > _LEAST_VARIETY, load, 0).round(6)
    busiest = np.sort(np.argsort(-load, kind="stable")[:MAX_WATCHED])
    busiest = busiest[load[busiest] >= _MIN_SHARED_ITEMS]
    (met,) = sum_blocks(_count_meetings, busiest)
    needed = np.maximum(_MIN_SHARED_PART * load[busiest], _MIN_SHARED_ITEMS) - 1e-6
    a, b = np.nonzero(np.triu((met >= needed) | (met >= needed[:, np.newaxis]), 1))
    if not len(a):
        return CorrelatedPairs()
    n, first, second = met[a, b], busiest[a], busiest[b]
    members, place = np.unique([first, second], return_inverse=True)
    a, b = place.reshape(2, -1)
    agreement = sum_blocks(_count_agreements, members, a, b)[0] / n
    chance = (shares[members] @ shares[members].T)[a, b]
    kappa = np.clip((agreement - chance) / np.sqrt(variety[first] * variety[second]), -1, 1)
    correlation = excess_correlation(a, b, kappa, n)
    kept = correlation >= _LEAST_CORRELATION
    overlap = np.minimum(correlation**power, _MOST_OVERLAP)
    independent = ~kept & (np.abs(kappa) * np.sqrt(n) > _SURE)
    if not _holds_triangle(a[independent], b[independent], len(members)):
        # It takes three who agree independently to measure a reliability. Without them, a group
        # that agrees may as well be experts, so it keeps enough weight to outvote any other one.
        # If nobody else agrees with anybody, the group is all that there is to go by.
        overlap /= 2
        kept &= independent.any() | (kappa > _TWINS)
    return CorrelatedPairs(first[kept], second[kept], correlation[kept], overlap[kept])


def excess_correlation(a: Ints, b: Ints, kappa: Floats, n_items: Floats) -> Floats:
    """Return a lower confidence limit for the correlation of each pair's mistakes.

    Each argument has shape (n_pairs,): the two annotators, their agreement beyond chance, and
    the number of items that it was measured on.
    """
    # When two groups each agree within themselves, the votes cannot show which of them is
    # copying. Near-perfect agreement is the likelier to come from copying, so it gets
    # little influence on the reliabilities: a pair counts by its disagreement to the fourth
    # power, which is enough to tell copies that are 80% faithful from good annotators.
    influence = np.tile(n_items * np.maximum(1 - np.abs(kappa), 0.02) ** 4, 2)
    one, other, target = (
        np.concatenate([a, b]),
        np.concatenate([b, a]),
        influence * np.tile(kappa, 2),
    )
    reliability = np.full(one.max() + 1, 0.5)
    for _ in range(_RELIABILITY_STEPS):
        partner = reliability[other]
        best = np.bincount(one, target * partner) / (
            np.bincount(one, influence * partner**2) + 1e-12
        )
        # Half steps, since full ones swing back and forth.
        reliability = (reliability + np.clip(best, -1, 1)) / 2
    excess = kappa - reliability[a] * reliability[b]
    excess -= _STANDARD_ERRORS * np.sqrt((1 - kappa**2) / n_items)
    noise = np.sqrt(1 - np.minimum(np.abs(reliability), _MOST_RELIABLE) ** 2)
    return np.clip(excess / (noise[a] * noise[b]), 0, 1)


def _holds_triangle(a: Ints, b: Ints, n_members: int) -> bool:
    """Tell whether some three members are all paired with each other, given pairs with a < b."""
    paired = sparse.csr_array((np.ones(len(a)), (a, b)), (n_members, n_members))
    return bool((paired @ paired).multiply(paired).sum())


def repeated_share(sum_blocks: SumOverBlocks, n_items: int, pairs: CorrelatedPairs) -> float:
    """Return the share of the votes' weight that only repeats other votes, on a sample."""
    if not len(pairs.first):
        return 0.0
    lost, cast = sum_blocks(_lost_weight, n_items, pairs._replace(overlap=pairs.correlation**2))
    return lost / max(cast, 1)


def _lost_weight(votes: CodedVotes, n_items: int, pairs: CorrelatedPairs) -> tuple[float, float]:
    sample = sample_of(votes, n_items)
    cast, kept = sample.weight.sum(), pairs.vote_weights(sample)
    return float(0 if kept is None else cast - kept.sum()), float(cast)


def _position(votes: CodedVotes, members: Ints) -> Ints:
    """Return each vote's place among the members; all others share one more place."""
    place = np.full(votes.n_annotators, len(members), dtype=np.int32)
    place[members] = np.arange(len(members))
    return place[votes.require_annotator()]


def _gram(table: Any) -> Floats:
    """Return table.T @ table, by BLAS where the sparse table is full enough for it to win."""
    n, width = table.shape
    # Measured: BLAS wins once about one cell in 25 is filled.
    if table.nnz < 0.04 * n * width:
        return (table.T.tocsr() @ table).toarray()
    product, step = np.zeros((width, width)), max(_BLOCK_CELLS // width, 1)
    for start in range(0, n, step):
        part = table[start : start + step].toarray()
        product += part.T @ part
    return product


def _count_meetings(votes: CodedVotes, members: Ints) -> tuple[Floats]:
    """Count the items that each two members both voted on."""
    met = np.zeros((len(members) + 1,) * 2)
    for _, chunk in votes.chunks(2**16 * votes.n_classes):
        met += _gram(chunk.matrix(_position(chunk, members), len(met)))
    return (met[:-1, :-1],)


def _count_agreements(votes: CodedVotes, members: Ints, a: Ints, b: Ints) -> tuple[Floats]:
    """Count the items on which the members a and b of each pair gave the same label."""
    agreed = np.zeros(len(a))
    for _, chunk in votes.chunks(2**19):
        # A row for each item and label that occurs, with a column per member.
        cell = chunk.item * chunk.n_classes + chunk.label
        occurs = np.zeros(chunk.n_items * chunk.n_classes, dtype=bool)
        occurs[cell] = True
        entries = chunk.weight, (np.cumsum(occurs)[cell] - 1, _position(chunk, members))
        agreed += _gram(sparse.csr_array(entries, (occurs.sum(), len(members) + 1)))[a, b]
    return (agreed,)
