"""How often each annotator gave each label to each class, in expectation."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._arrays import Floats, Ints
from ..._votes.coded import CodedVotes

# Up to this many annotators x classes x classes, dense tables are small and faster.
_DENSE_CELLS = 2**21
# Smaller probabilities are not counted, which keeps the table sparse when classes are many.
_LEAST_COUNTED = 0.002


class Cells(NamedTuple):
    """Some cells of a table of annotators x true classes x labels, by annotator."""

    annotator: Ints  # (n_cells,)
    truth: Ints  # (n_cells,)
    label: Ints  # (n_cells,)
    value: Floats  # (n_cells, n_levels): an entry for each level of difficulty

    @classmethod
    def of(cls, table: Any, n_classes: int) -> "Cells":
        """Return the cells that are not 0 in a sum of ``expected_counts``."""
        table = table.tocsr() if sparse.issparse(table) else table
        levels = [table[:, s : s + n_classes] for s in range(0, table.shape[1], n_classes)]
        row, truth = sum(levels[1:], levels[0]).nonzero()
        value = np.column_stack([level[row, truth] for level in levels])
        annotator, label = np.divmod(row.astype(np.int32), n_classes)
        return cls(annotator, truth.astype(np.int32), label, value)

    @classmethod
    def none(cls) -> "Cells":
        """Return no cells, at one level."""
        empty = np.zeros(0, dtype=np.int32)
        return cls(empty, empty, empty, np.zeros((0, 1)))

    def take(self, cells: Any) -> "Cells":
        """Return the cells that a slice or a mask selects."""
        return Cells(self.annotator[cells], self.truth[cells], self.label[cells], self.value[cells])

    def merged(self) -> Floats:
        """Return each cell's sum over the levels, of shape (n_cells,)."""
        return self.value @ np.ones(self.value.shape[1])

    def by_annotator(self, values: Floats, n_annotators: int) -> Floats:
        """Sum a value per cell into shape (n_annotators,)."""
        return np.bincount(self.annotator, values, n_annotators).astype(float, copy=False)

    def by_row(self, values: Floats, n_annotators: int, n_classes: int) -> Floats:
        """Sum a value per cell over the labels, into shape (n_annotators, n_classes)."""
        row = self.annotator * n_classes + self.truth
        sums = np.bincount(row, values, n_annotators * n_classes)
        return sums.reshape(n_annotators, n_classes).astype(float, copy=False)

    def pooled(self, values: Floats, n_classes: int) -> Floats:
        """Sum a value per cell over the annotators, into shape (n_classes, n_classes)."""
        sums = np.bincount(self.truth * n_classes + self.label, values, n_classes**2)
        return sums.reshape(n_classes, n_classes).astype(float, copy=False)


def is_dense(votes: CodedVotes) -> bool:
    """Tell whether all the annotators' matrices make a small table."""
    return votes.n_annotators * votes.n_classes**2 <= _DENSE_CELLS


def chunk_cells(votes: CodedVotes) -> int:
    """Return a chunk size at which adding up the chunks' counts costs little."""
    return int(np.clip(2 * votes.n_annotators * votes.n_classes**2, 2**16, 2**21))


def by_annotator_and_label(votes: CodedVotes, weight: Floats | None = None) -> Any:
    """Return the votes as a sparse matrix of shape (n_items, n_annotators * n_classes)."""
    column = votes.require_annotator() * votes.n_classes
    column += votes.label
    return votes.matrix(column, votes.n_annotators * votes.n_classes, weight)


def expected_counts(votes: CodedVotes, proba: Floats) -> Any:
    """Count each vote towards each true class, by the probability of that class.

    ``proba`` has shape (n_items, n_levels * n_classes). The result has as many columns, and a
    row for each annotator and label.
    """
    counted = proba * (proba >= _LEAST_COUNTED)
    return by_annotator_and_label(votes).T @ (
        counted if is_dense(votes) else sparse.csc_array(counted)
    )
