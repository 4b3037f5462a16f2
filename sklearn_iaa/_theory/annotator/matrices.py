"""Every annotator's noise matrices, stored as their departure from shared ones.

An annotator has a matrix for each level of difficulty. Each row of it is proportional to the
shared matrix's row, with the diagonal multiplied by exp(tilt), plus the annotator's own cells.
Memory thus grows with the cells in use, and not with annotators x classes x classes.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..._arrays import Floats, normalize
from ..._votes.coded import CodedVotes
from .counts import Cells, by_annotator_and_label, is_dense


def tilted_cells(T: Floats, tilt: Floats, cells: Cells) -> Floats:
    """Return these cells of T, with the diagonal times exp(tilt); rows no longer sum to 1."""
    on_diagonal = cells.truth == cells.label
    return T[cells.truth, cells.label] * (1 + np.expm1(tilt)[cells.annotator] * on_diagonal)


def tilted_row_sums(T: Floats, tilt: Floats) -> Floats:
    """Return what those rows sum to, in shape (n_annotators, n_classes)."""
    return 1 + np.outer(np.expm1(tilt), T.diagonal())


@dataclass(frozen=True, eq=False)
class AnnotatorMatrices:
    """P(vote | true class, level of difficulty, annotator)."""

    shared: Floats  # (n_levels, n_classes, n_classes)
    level_shares: Floats  # (n_levels,): how common each level is
    tilt: Floats  # (n_annotators,): added to the log-odds of a right vote
    own: Cells

    @classmethod
    def alike(cls, T: Floats, n_annotators: int) -> "AnnotatorMatrices":
        """Return annotators who all have the matrix T."""
        return cls(T[np.newaxis], np.ones(1), np.zeros(n_annotators), Cells.none())

    def matrix(self, annotator: int) -> Floats:
        """Return one annotator's P(vote j | truth i), over items of every difficulty."""
        own = self.own.take(slice(*np.searchsorted(self.own.annotator, [annotator, annotator + 1])))
        by_level = self.shared * np.exp(self.tilt[annotator] * np.eye(self.shared.shape[1]))
        by_level[:, own.truth, own.label] += own.value.T
        return np.tensordot(self.level_shares, normalize(by_level), 1)

    def log_likelihood(self, votes: CodedVotes, weight: Floats | None = None) -> Floats:
        """Return log P(votes | level, class), of shape (n_items, n_levels * n_classes).

        Each vote counts by its ``weight``, of shape (n_votes,).
        """
        C, cast = votes.n_classes, by_annotator_and_label(votes, weight)
        if is_dense(votes):
            return cast @ self._log_table
        who = votes.require_annotator()
        result = (cast @ self._log_departures).toarray()
        result += votes.matrix(votes.label, C, weight) @ self._log_shared
        result -= votes.matrix(who, len(self.tilt), weight) @ self._log_row_sums
        tilt = votes.matrix(votes.label, C, cast.data * self.tilt[who]).toarray()
        result.reshape(len(result), len(self.shared), C)[:] += tilt[:, np.newaxis]
        return result

    # Each table below has a column for each level and true class.

    @cached_property
    def _log_shared(self) -> Floats:
        """A row per label."""
        return np.log(np.concatenate(self.shared)).T.copy()

    @cached_property
    def _log_row_sums(self) -> Floats:
        """A row per annotator."""
        shape = len(self.tilt), self.shared.shape[1]
        sums = [
            tilted_row_sums(T, self.tilt) + self.own.by_row(value, *shape)
            for T, value in zip(self.shared, self.own.value.T, strict=True)
        ]
        return np.log(np.hstack(sums))

    @cached_property
    def _log_departures(self) -> Any:
        """A row per annotator and label, sparse: what the annotator's own cells add."""
        (L, C, _), own = self.shared.shape, self.own
        base = np.column_stack([tilted_cells(T, self.tilt, own) for T in self.shared])
        rows = np.repeat(own.annotator * C + own.label, L)
        columns = own.truth[:, np.newaxis] + np.arange(0, L * C, C, dtype=np.int32)
        entries = np.log1p(own.value / base).ravel(), (rows, columns.ravel())
        return sparse.coo_array(entries, (len(self.tilt) * C, L * C)).tocsr()

    @cached_property
    def _log_table(self) -> Floats:
        """A row per annotator and label, dense: the whole log-probability."""
        L, C, _ = self.shared.shape
        table = self.tilt[:, np.newaxis, np.newaxis] * np.tile(np.eye(C), L)
        table += self._log_shared
        table -= self._log_row_sums[:, np.newaxis]
        return table.reshape(-1, L * C) + self._log_departures.toarray()
