"""Coefficients that pool all annotators: Fleiss' kappa, Krippendorff's alpha and Gwet's AC."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..._arrays import Floats, normalize
from ..._theory.tie_break import first_votes_in, without_tie_breakers
from ..._votes.coded import CodedVotes
from .distance import nominal, one_step
from .estimate import Coefficient, coefficient, share_of_chance


def _distance_within_rows(counts: Any, distance: Floats) -> Floats:
    """Return n' distance n for each row n of sparse counts, touching only its entries."""
    row = counts.tocoo().row
    row_end, total = counts.indptr[1:][row], np.zeros(counts.nnz)
    first, offset = np.arange(counts.nnz), 1
    while len(first := first[first + offset < row_end[first]]):
        second = first + offset
        total[first] += (
            counts.data[second] * distance[counts.indices[first], counts.indices[second]]
        )
        offset += 1
    return 2 * np.bincount(row, total * counts.data, counts.shape[0]).astype(float)


def _unlike_pairs_by_class(counts: Any) -> Any:
    """Count, by row and class, the ordered pairs in which just one vote is for that class."""
    pairs = counts.copy()
    pairs.data = 2 * counts.data * (counts.sum(axis=1)[counts.tocoo().row] - counts.data)
    return pairs


def _scale_rows(matrix: Any, factor: Floats) -> Any:
    return sparse.diags_array(factor) @ matrix


class PooledAgreement:
    """The coefficients of one set of votes, in which some item has two."""

    def __init__(self, votes: CodedVotes) -> None:
        votes, first_votes = without_tie_breakers(votes)
        self.votes = votes
        self._counts = votes.sparse_counts()  # (n_items, n_classes)
        m = votes.n_votes
        self._paired = m > 1
        self._per_pair = self._paired / np.maximum(m * (m - 1), 1)
        self._shares = _scale_rows(self._counts, 1 / np.maximum(m, 1))
        if first_votes is not None:
            m, scale, unanimous = first_votes_in(votes, first_votes)
            self._per_pair *= scale
            self._shares = _scale_rows(self._shares - unanimous, scale)
        self._n_by_item = m
        # Alpha weighs an item by its votes, and the other coefficients weigh items alike.
        self._by_votes, self._alike = (
            normalize(m * self._paired),
            normalize(self._paired.astype(float)),
        )
        self._n_items, self._n_votes = int(self._paired.sum()), m @ self._paired

    @property
    def votes_by_class(self) -> Floats:
        """The votes for each class, on items with two or more."""
        return (self._paired * self._n_by_item) @ self._shares

    @cached_property
    def _repeats(self) -> tuple[Any, Any]:
        """A row of class shares for each repeated vote, and the matrix that sums rows by item.

        An annotator's repeats on one item share a vote, and make no pair with each other.
        """
        rows, item = self.votes.repeats()
        place = item, np.arange(len(item))
        to_items = sparse.csr_array((np.ones(len(item)), place), (self.votes.n_items, len(item)))
        return rows.sparse_counts(), to_items

    def _disagreement(self, distance: Floats) -> Floats:
        """Return each item's mean distance between two annotators' votes."""
        repeats, to_items = self._repeats
        own = to_items @ _distance_within_rows(repeats, distance)
        return (_distance_within_rows(self._counts, distance) - own) * self._per_pair

    def _against(
        self, distance: Floats, weight: Floats, by_chance: Floats, chance_weight: Floats
    ) -> Coefficient:
        """Set the items' disagreements against ``by_chance``, each one's with a random vote."""
        seen = self._disagreement(distance)
        observed, chance = weight @ seen, chance_weight @ by_chance
        # Chance is a product of two class shares, so an item moves it twice.
        moves_chance = 2 * chance_weight * (by_chance - chance)
        moves = weight * (seen - observed) - share_of_chance(observed, chance) * moves_chance
        return coefficient(
            observed,
            chance,
            moves @ moves,
            n_items=self._n_items,
            n_votes=self._n_votes,
            step=one_step(distance),
        )

    def _against_class_shares(self, distance: Floats, weight: Floats) -> Coefficient:
        by_chance = self._shares @ (distance @ (weight @ self._shares))
        return self._against(distance, weight, by_chance, weight)

    def _without_replacement(self, kappa: Coefficient) -> Coefficient:
        """Turn kappa into alpha, whose chance never pairs a vote with itself."""
        return kappa._replace(value=1 - (1 - kappa.value) * (1 - 1 / self._n_votes))

    def raw(self) -> Coefficient:
        """Return the share of an item's pairs of votes that agree, as a mean over items."""
        # Even where one class occurs, a vote could have differed.
        distance, always = nominal(max(self.votes.n_classes, 2)), np.ones(self.votes.n_items)
        return self._against(distance, self._alike, always, self._alike)

    def fleiss_kappa(self) -> Coefficient:
        """Return Fleiss' kappa."""
        return self._against_class_shares(nominal(self.votes.n_classes), self._alike)

    def alpha(self, distance: Floats) -> Coefficient:
        """Return Krippendorff's alpha."""
        return self._without_replacement(self._against_class_shares(distance, self._by_votes))

    def gwet_ac(self, distance: Floats) -> Coefficient:
        """Return Gwet's AC1 or AC2, whose class shares count the items with one vote too."""
        C, voted = len(distance), normalize(np.sign(self.votes.n_votes))
        if C == 1:
            return Coefficient(np.nan, np.nan, self._n_items)
        distance = distance / distance.max()
        credit = (1 - distance).sum() / (C * (C - 1))
        by_chance = 1 - credit * (self._shares @ (1 - voted @ self._shares))
        return self._against(distance, self._alike, by_chance, voted)

    def by_class(self) -> tuple[Coefficient, Floats, Floats]:
        """Return alpha for each class against the rest, as arrays of shape (n_classes,).

        With it come the chance that a second annotator confirms a vote for the class, and the
        number of items with two votes on which it got one.
        """
        (repeats, to_items), weight = self._repeats, self._by_votes
        pairs = _unlike_pairs_by_class(self._counts) - to_items @ _unlike_pairs_by_class(repeats)
        seen = _scale_rows(pairs, self._per_pair)
        observed, share = weight @ seen, self.votes_by_class / self._n_votes
        # Rounded, since the share of a sole class may miss 1 by a hair.
        chance = (2 * share * (1 - share)).round(14)
        slope = 2 * np.nan_to_num(share_of_chance(observed, chance)) * (1 - 2 * share)
        # As in _against, but centred afterwards, so that the table stays sparse.
        moves = seen - self._shares @ sparse.diags_array(slope)
        mean, squared = weight @ moves, weight**2
        squares = squared @ moves**2 - 2 * mean * (squared @ moves) + mean**2 * squared.sum()
        kappa = coefficient(
            observed,
            chance,
            squares,
            n_items=np.full(len(share), self._n_items),
            n_votes=self._n_votes,
            step=1,
        )
        confirmed = 1 - share_of_chance(observed / 2, share)
        return self._without_replacement(kappa), confirmed, (1 * self._paired) @ (self._counts > 0)
