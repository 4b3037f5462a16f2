"""The agreement matrix (Eq. 9) and the coefficients that follow from it."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._arrays import Floats
from .._votes.coded import CodedVotes

# Votes on one item err together, so a gold item counts for at most this many.
_GOLD_VOTES = 3
# Gold is no fair sample if its items' agreement is off by this, and by three standard errors.
_UNFAIR_GAP = 0.03


class AgreementSums(NamedTuple):
    """All that the agreement estimators need of the votes. Batches add up."""

    pairs: Floats  # Krippendorff's coincidence matrix
    labels: Floats  # votes per class
    sizes: Counter[int]  # items by their number of votes
    gold_votes: Floats  # votes on gold items, by true class and vote
    gold_items: Floats  # gold items per class
    gold_moments: Floats  # over gold items with pairs: 1, votes, votes x agreement and its square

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
        return sum(size * count for size, count in self.sizes.items() if size > 1)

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


def agreement_sums(votes: CodedVotes) -> AgreementSums:
    """Count pairs, labels and gold."""
    C = votes.n_classes
    sizes, n_items = np.unique(votes.n_votes, return_counts=True)
    trusted = votes.take(np.flatnonzero(votes.has_gold))
    row = trusted.item
    weight = trusted.weight * np.minimum(1, _GOLD_VOTES / trusted.n_votes[row])
    confusion = np.bincount(trusted.gold[row] * C + trusted.label, weight, C * C)
    return AgreementSums(
        coincidences(votes, votes.n_votes),
        np.bincount(votes.label, votes.weight_if_uneven, C).astype(float),
        Counter(dict(zip(map(int, sizes), map(int, n_items), strict=True))),
        confusion.reshape(C, C).astype(float),
        np.bincount(trusted.gold, minlength=C).astype(float),
        _agreement_moments(trusted),
    )


def _agreement_moments(votes: CodedVotes) -> Floats:
    paired = votes.n_votes > 1
    m, squares = votes.n_votes[paired], (votes.counts() ** 2).sum(axis=1)[paired]
    agreement = (squares - m) / (m * (m - 1))
    return np.array([len(m), m.sum(), m @ agreement, m @ agreement**2])


def coincidences(votes: CodedVotes, item_weight: Floats) -> Floats:
    """Sum each item's distribution over ordered pairs of different annotators."""
    C, m = votes.n_classes, votes.n_votes
    factor = np.divide(item_weight, m * (m - 1), out=np.zeros(len(m)), where=m > 1)
    pairs = np.zeros((C, C))
    # Each chunk makes a dense classes x classes table, so many classes call for large chunks.
    for rows, chunk in votes.chunks(max(2**16, 4 * C**3)):
        counts = chunk.counts()
        product = counts.T @ (counts * factor[rows, None])
        pairs += product.toarray() if sparse.issparse(product) else product
        pairs -= np.diag(counts.T @ factor[rows])
    if votes.weight_if_uneven is not None and (shared := votes.weight_if_uneven < 1).any():
        # An annotator's repeated votes must not pair with each other. For their shares n, the
        # pairs to remove are the whole of n n', and only diag(n) was removed above.
        group = np.cumsum(~votes.same_as_previous()[shared]) - 1
        row = np.searchsorted(votes.indptr, np.flatnonzero(shared), side="right") - 1
        share, label = votes.weight_if_uneven[shared], votes.label[shared]
        n = sparse.csr_array((share, (group, label)), (group[-1] + 1, C))
        scaled = sparse.csr_array((share * factor[row], (group, label)), n.shape)
        pairs += np.diag(scaled.sum(axis=0)) - (n.T @ scaled).toarray()
    # The subtractions leave rounding dust where no pair was seen.
    pairs[pairs < 1e-12 * pairs.sum(axis=1, keepdims=True)] = 0
    return np.minimum(pairs, pairs.T)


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
    spread = sum(2 * m * n / (m - 1) for m, n in sums.sizes.items() if m > 1)
    return float(np.sqrt(max(per_pair, 0) * spread) / sums.n_paired_votes)
