"""A noise matrix for each annotator, stored as its departure from a shared one.

    P(vote j | truth c, annotator a) = (K[a, c, j] + strength m[a, c, j]) / (row's total)

K holds expected counts, and m is the shared T with its diagonal times exp(skill[a]).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._arrays import Floats, Ints, normalize
from ..._votes.coded import CodedVotes

# Up to this many annotators x classes x classes, dense tables are small and faster.
_DENSE_CELLS = 2**22


class Counts(NamedTuple):
    """The non-zero cells of K, in the order of the annotators."""

    annotator: Ints
    truth: Ints
    label: Ints
    value: Floats

    @classmethod
    def of(cls, table: Any) -> "Counts":
        """Read a sum of ``expected_counts``."""
        cells = sparse.csr_array(table).tocoo()
        annotator, label = np.divmod(cells.row, table.shape[1])
        return cls(annotator, cells.col, label, cells.data)

    def totals(self, n_annotators: int, n_classes: int) -> Floats:
        """Return each annotator's votes on each true class."""
        row = self.annotator * n_classes + self.truth
        totals = np.bincount(row, self.value, n_annotators * n_classes)
        return totals.reshape(n_annotators, n_classes).astype(float, copy=False)

    def right(self, n_annotators: int) -> Floats:
        """Return each annotator's votes for the true class."""
        right = self.value * (self.truth == self.label)
        return np.bincount(self.annotator, right, n_annotators).astype(float, copy=False)

    def take(self, cells: Any) -> "Counts":
        """Return the cells that a slice or a mask selects."""
        return Counts(
            self.annotator[cells], self.truth[cells], self.label[cells], self.value[cells]
        )


def is_dense(votes: CodedVotes) -> bool:
    """Tell whether all the annotators' matrices make a small table."""
    return votes.n_annotators * votes.n_classes**2 <= _DENSE_CELLS


def chunk_cells(votes: CodedVotes) -> int:
    """Return a chunk size at which adding up the chunks' counts costs little."""
    return int(np.clip(2 * votes.n_annotators * votes.n_classes**2, 2**17, 2**22))


def by_annotator_and_label(votes: CodedVotes, weight: Floats | None = None) -> Any:
    """Return a row per item, and a column per annotator and label."""
    column = votes.require_annotator() * votes.n_classes
    column += votes.label
    return votes.matrix(column, votes.n_annotators * votes.n_classes, weight)


def expected_counts(votes: CodedVotes, belief: Floats) -> Any:
    """Return K, with a row per annotator and label, and a column per true class."""
    return by_annotator_and_label(votes).T @ (
        belief if is_dense(votes) else sparse.csc_array(belief)
    )


def tilted(T: Floats, skill: Floats, truth: Ints, label: Ints) -> Floats:
    """Return cells of T after its diagonal is multiplied by exp(skill)."""
    gain = np.expm1(skill)
    return T[truth, label] * (1 + gain * (truth == label)) / (1 + gain * T[truth, truth])


@dataclass(frozen=True, eq=False)
class Panel:
    """Every annotator's matrix. One without counts or skill has the shared T."""

    T: Floats
    skill: Floats
    counts: Counts
    strength: float

    @classmethod
    def alike(cls, T: Floats, n_annotators: int) -> "Panel":
        """Return annotators who all have the shared matrix."""
        none = np.zeros(0, dtype=np.int32)
        return cls(T, np.zeros(n_annotators), Counts(none, none, none, np.zeros(0)), np.inf)

    def matrix(self, annotator: int) -> Floats:
        """Return one annotator's P(vote j | truth i)."""
        cells = slice(*np.searchsorted(self.counts.annotator, [annotator, annotator + 1]))
        _, truth, label, value = self.counts.take(cells)
        matrix = normalize(self.T * np.exp(self.skill[annotator] * np.eye(len(self.T))))
        matrix[truth, label] += value / self.strength
        return normalize(matrix)

    def accuracy(self, prior: Floats) -> tuple[Floats, Floats]:
        """Return each annotator's chance of being right, and of being so by luck."""
        who, truth, label, value = self.counts
        A, diagonal = len(self.skill), self.T.diagonal()
        scale, gain = np.exp(self._log_scale) * prior, np.expm1(self.skill)
        # The counts' part of each cell, on the scale of T's part.
        seen = scale[who, truth] * value / self.strength * (1 + gain[who] * diagonal[truth])
        right = (1 + gain) * (scale @ diagonal) + np.bincount(who, seen * (truth == label), A)
        lucky = scale @ (self.T @ prior) + gain * (scale @ (diagonal * prior))
        return right, lucky + np.bincount(who, seen * prior[label], A)

    def log_likelihood(self, votes: CodedVotes, weight: Floats | None = None) -> Floats:
        """Return log P(an item's votes | class), with each vote counted by its weight."""
        C, cast = len(self.T), by_annotator_and_label(votes, weight)
        if is_dense(votes):
            return cast @ self._table
        result = (cast @ self._departures).toarray()
        result += votes.matrix(votes.label, C, weight) @ self._log_T
        result += votes.matrix(votes.require_annotator(), len(self.skill), weight) @ self._log_scale
        result += votes.matrix(
            votes.label, C, cast.data * self.skill[votes.require_annotator()]
        ).toarray()
        return result

    @cached_property
    def _log_T(self) -> Floats:
        return np.log(self.T).T.copy()

    @cached_property
    def _log_scale(self) -> Floats:
        """What makes each annotator's rows sum to 1."""
        totals = self.counts.totals(len(self.skill), len(self.T))
        tilt = np.outer(np.expm1(self.skill), self.T.diagonal())
        return -np.log1p(tilt) - np.log1p(totals / self.strength)

    @cached_property
    def _departures(self) -> Any:
        who, truth, label, value = self.counts
        C, mean = len(self.T), tilted(self.T, self.skill[who], truth, label)
        data = np.log1p(value / (self.strength * mean))
        return sparse.csr_array((data, (who * C + label, truth)), (len(self.skill) * C, C))

    @cached_property
    def _table(self) -> Floats:
        C = len(self.T)
        table = self._log_T + self._log_scale[:, None] + self.skill[:, None, None] * np.eye(C)
        return table.reshape(-1, C) + self._departures.toarray()
