"""Every annotator's noise matrix, stored as its departure from a shared one.

Each row of an annotator's matrix is proportional to the shared matrix's row, with the diagonal
multiplied by exp(tilt), plus the annotator's own cells. Memory thus grows with the cells in use,
and not with annotators x classes x classes.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from scipy import sparse

from ..._arrays import Floats, normalize
from ..._votes.coded import CodedVotes
from .counts import Cells, by_annotator_and_label, is_dense


class Matrices(Protocol):
    """P(vote | true class, annotator)."""

    def matrix(self, annotator: int) -> Floats:
        """Return one annotator's P(vote j | truth i)."""

    def log_likelihood(self, votes: CodedVotes, weight: Floats | None = None) -> Floats:
        """Return log P(votes | class) for each item; each vote counts by its ``weight``."""

    def with_newcomer(self) -> Self:
        """Return the matrices with one more annotator, who is average."""


def tilted_cells(T: Floats, tilt: Floats, cells: Cells) -> Floats:
    """Return these cells of T, with the diagonal times exp(tilt); rows no longer sum to 1."""
    values = T.ravel()[cells.truth * len(T) + cells.label]
    on_diagonal = np.flatnonzero(cells.truth == cells.label)
    values[on_diagonal] *= np.exp(tilt)[cells.annotator[on_diagonal]]
    return values


def tilted_row_sums(T: Floats, tilt: Floats) -> Floats:
    """Return what those rows sum to, in shape (n_annotators, n_classes)."""
    return 1 + np.outer(np.expm1(tilt), T.diagonal())


@dataclass(frozen=True, eq=False)
class AnnotatorMatrices:
    """The ``Matrices`` that a fit gives."""

    shared: Floats  # (n_classes, n_classes)
    tilt: Floats  # (n_annotators,): added to the log-odds of a right vote
    own: Cells

    @classmethod
    def alike(cls, T: Floats, n_annotators: int) -> Self:
        """Return annotators who all have the matrix T."""
        return cls(T, np.zeros(n_annotators), Cells.none())

    def with_newcomer(self) -> Self:
        return replace(self, tilt=np.append(self.tilt, 0))

    def matrix(self, annotator: int) -> Floats:
        own = self.own.take(slice(*np.searchsorted(self.own.annotator, [annotator, annotator + 1])))
        matrix = self.shared * np.exp(self.tilt[annotator] * np.eye(len(self.shared)))
        matrix[own.truth, own.label] += own.value
        return normalize(matrix)

    def log_likelihood(self, votes: CodedVotes, weight: Floats | None = None) -> Floats:
        C, cast = votes.n_classes, by_annotator_and_label(votes, weight)
        if is_dense(votes):
            return cast @ self._log_table
        who = votes.require_annotator()
        result = votes.matrix(votes.label, C, weight) @ self._log_shared
        result -= votes.matrix(who, len(self.tilt), weight) @ self._log_row_sums
        tilted = votes.matrix(votes.label, C, cast.data * self.tilt[who])
        result += (cast @ self._log_departures + tilted).toarray()
        return result

    # Each table below has a column for each true class.

    @cached_property
    def _log_shared(self) -> Floats:
        """A row per label."""
        return np.log(self.shared).T.copy()

    @cached_property
    def _log_row_sums(self) -> Floats:
        """A row per annotator."""
        sums = tilted_row_sums(self.shared, self.tilt)
        sums += self.own.by_row(*sums.shape)
        return np.log(sums, out=sums)

    @cached_property
    def _log_departures(self) -> Any:
        """A row per annotator and label, sparse: what the annotator's own cells add."""
        C, own = len(self.shared), self.own
        added = np.log1p(own.value / tilted_cells(self.shared, self.tilt, own))
        entries = added, (own.annotator * C + own.label, own.truth)
        return sparse.coo_array(entries, (len(self.tilt) * C, C)).tocsr()

    @cached_property
    def _log_table(self) -> Floats:
        """A row per annotator and label, dense: the whole log-probability."""
        C, own = len(self.shared), self.own
        table = np.tile(self.shared.T.copy(), (len(self.tilt), 1, 1))
        table[:, range(C), range(C)] *= np.exp(self.tilt)[:, np.newaxis]
        table.ravel()[(own.annotator * C + own.label) * C + own.truth] += own.value
        table /= (np.ones(C) @ table)[:, np.newaxis]
        return np.log(table, out=table).reshape(-1, C)
