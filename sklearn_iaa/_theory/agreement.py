"""The agreement matrix (Eq. 9) and the coefficients that follow from it."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._arrays import Floats
from .._votes.blocks import SumOverBlocks
from .._votes.coded import CodedVotes
from . import tie_break

# Votes on one item err together, so a gold item counts for at most this many.
_GOLD_VOTES = 3
# Gold is no fair sample if its items' agreement is off by this, and by three standard errors.
_UNFAIR_GAP = 0.03


class AgreementSums(NamedTuple):
    """All that the agreement estimators need of the votes. Batches add up.

    Where further votes follow only a disagreement, ``sum_agreement`` counts the pairs, labels and
    moments of each item's first votes.
    """

    pairs: Floats  # Krippendorff's coincidence matrix
    labels: Floats  # votes per class
    sizes: Counter[int]  # items by their number of votes
    gold_votes: Floats  # votes on gold items, by true class and vote
    gold_items: Floats  # gold items per class
    gold_moments: Floats  # over gold items with pairs: 1, votes, votes x agreement and its square
    split: Counter[int]  # the items that are not unanimous, by their number of votes

    @property
    def first_votes(self) -> int | None:
        """The number of votes after which only a disagreement brings more, if that is the rule."""
        return tie_break.detect(self.sizes, self.split)

    @property
    def paired_sizes(self) -> Counter[int]:
        """The items with two or more votes, by the number of votes that their pairs count."""
        sizes: Counter[int] = Counter()
        most = self.first_votes
        for size, count in self.sizes.items():
            if size > 1:
                sizes[min(size, most or size)] += count
        return sizes

    @property
    def M(self) -> Floats:
        """The agreement matrix, which is NaN if no item has two votes."""
        return self.pairs / (self.pairs.sum() or np.nan)

    @property
    def n_overlap(self) -> int:
        """Items with two or more votes."""
        return sum(count for size, count in self.sizes.items() if size > 1)

    @property
    def n_paired_votes(self) -> int:
        """Votes on the items with two or more."""
        return sum(size * count for size, count in self.paired_sizes.items())

    @property
    def gold_is_picked(self) -> bool:
        """Tell whether gold sits on items that were picked as doubtful, or as easy.

        Votes counted against such gold would misstate the noise on all the other items.
        """
        n, weight, first, second = self.gold_moments
        if not n:
            return False
        overall, mean = np.trace(self.M), first / weight
        # A few gold items may all agree equally by luck, and so show no variance. Two imagined
        # items with the largest possible variance are added to guard against that.
        variance = (n * (second / weight - mean**2) + 2 * overall * (1 - overall)) / (n + 2)
        return bool(abs(mean - overall) > max(3 * np.sqrt(max(variance, 0) / n), _UNFAIR_GAP))


def sum_agreement(sum_blocks: SumOverBlocks) -> AgreementSums:
    """Return the sums of all the votes or, under a design with tie-breaks, of the first ones."""
    sums = sum_blocks(agreement_sums)
    first_votes = sums.first_votes
    return sums if first_votes is None else sum_blocks(agreement_sums, first_votes)


def agreement_sums(votes: CodedVotes, first_votes: int | None = None) -> AgreementSums:
    """Count pairs, labels and gold; with ``first_votes``, as if no item had any further ones."""
    C, m = votes.n_classes, votes.n_votes
    pairs = coincidences(votes, first_votes)
    labels = pairs.sum(axis=1)
    if len(alone := np.flatnonzero(m == 1)):
        single = votes.take(alone)
        labels += np.bincount(single.label, single.weight_if_uneven, C)
    sizes, split = tie_break.by_size(m), tie_break.by_size(m[tie_break.is_split(votes)])
    return AgreementSums(pairs, labels, sizes, *_gold_sums(votes, first_votes), split)


def _gold_sums(votes: CodedVotes, first_votes: int | None) -> tuple[Floats, Floats, Floats]:
    C, rows = votes.n_classes, np.flatnonzero(votes.has_gold)
    if not len(rows):
        return np.zeros((C, C)), np.zeros(C), np.zeros(4)
    trusted = votes.take(rows)
    row, m = trusted.item, trusted.n_votes
    weight = trusted.weight * np.minimum(1, _GOLD_VOTES / m[row])
    confusion = np.bincount(trusted.gold[row] * C + trusted.label, weight, C * C)
    unlike = (m**2 - (trusted.counts() ** 2).sum(axis=1)) / np.maximum(m * (m - 1), 1)
    if first_votes is not None:
        m, scale, _ = tie_break.first_votes_in(trusted, first_votes)
        unlike *= scale
    m, agreement = m[m > 1], 1 - unlike[m > 1]
    return (
        confusion.reshape(C, C).astype(float),
        np.bincount(trusted.gold, minlength=C).astype(float),
        np.array([len(m), m.sum(), m @ agreement, m @ agreement**2]),
    )


def coincidences(
    votes: CodedVotes, first_votes: int | None = None, *, by_votes: bool = True
) -> Floats:
    """Sum each item's distribution over ordered pairs of different annotators.

    An item weighs as much as its votes, or else 1. See ``agreement_sums`` for ``first_votes``.
    """
    m = votes.n_votes
    first = None if first_votes is None else tie_break.first_votes_in(votes, first_votes)
    weight = (m if first is None else first.n_votes) if by_votes else np.ones(len(m))
    if first is not None:
        weight = weight * first.scale
    factor = np.divide(weight, m * (m - 1), out=np.zeros(len(m)), where=m > 1)
    pairs = _pairs_within_rows(votes, factor)
    if votes.weight_if_uneven is not None and (votes.weight_if_uneven < 1).any():
        # An annotator's repeated votes must not pair with each other.
        repeats, row = votes.repeats()
        pairs -= _pairs_within_rows(repeats, factor[row])
    if first is not None:
        pairs -= np.diag(weight @ first.unanimous)
    # The subtractions leave rounding dust where no pair was seen.
    pairs[pairs < 1e-12 * pairs.sum(axis=1, keepdims=True)] = 0
    return np.minimum(pairs, pairs.T)


def _pairs_within_rows(votes: CodedVotes, factor: Floats) -> Floats:
    """Sum ``factor`` x (n n' - diag(n)) over the rows n of counts."""
    C = votes.n_classes
    pairs = np.zeros((C, C))
    # Each chunk makes a dense classes x classes table, so many classes call for large chunks.
    for rows, chunk in votes.chunks(max(2**16, 4 * C**3)):
        counts = chunk.counts()
        product = counts.T @ (counts * factor[rows, None])
        pairs += product.toarray() if sparse.issparse(product) else product
        pairs.flat[:: C + 1] -= counts.T @ factor[rows]
    return pairs


def kappa(M: Floats) -> float:
    """Return chance-corrected agreement, or NaN where only one class occurs."""
    chance = M.sum(axis=1) @ M.sum(axis=0)
    if chance > 1 - 1e-12:
        return float("nan")
    return float((np.trace(M) - chance) / (1 - chance))


def chance_kappa(sums: AgreementSums) -> float:
    """Return the standard deviation of kappa if annotators voted at random."""
    q = sums.M.sum(axis=1)
    chance = q @ q
    per_pair = (chance + chance**2 - 2 * (q**3).sum()) / (1 - chance) ** 2
    spread = sum(2 * m * n / (m - 1) for m, n in sums.paired_sizes.items())
    return float(np.sqrt(max(per_pair, 0) * spread) / sums.n_paired_votes)


def is_at_chance(sums: AgreementSums) -> bool:
    """Tell whether votes cast at random might agree as well as these."""
    if np.count_nonzero(sums.pairs.sum(axis=1)) < 2:
        return False
    return bool(kappa(sums.M) < np.clip(2.5 * chance_kappa(sums), 0.02, 0.2))


def is_below_chance(sums: AgreementSums) -> bool:
    """Tell whether votes cast at random would plainly agree better than these."""
    return is_at_chance(sums) and kappa(sums.M) < -max(3 * chance_kappa(sums), 0.05)
