"""How often each annotator gave each label to each class, in expectation."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._arrays import Floats, Ints
from ..._votes.blocks import SumOverBlocks
from ..._votes.coded import CodedVotes

# Up to this many annotators x classes x classes, dense tables are small and faster.
_DENSE_CELLS = 2**21
# In a larger table, smaller probabilities are not counted, which keeps it sparse.
_LEAST_COUNTED = 0.01


class Cells(NamedTuple):
    """Some cells of a table of annotators x true classes x labels, in the annotators' order."""

    annotator: Ints  # (n_cells,), as are the others
    truth: Ints
    label: Ints
    value: Floats

    @classmethod
    def of(cls, table: Any) -> "Cells":
        """Return the cells that are not 0 in a table of (annotators x labels) x true classes."""
        entries = sparse.coo_array(table)
        annotator, label = np.divmod(entries.row, table.shape[1])
        return cls(annotator, entries.col, label, entries.data)

    @classmethod
    def none(cls) -> "Cells":
        """Return no cells."""
        empty = np.zeros(0, dtype=np.int32)
        return cls(empty, empty, empty, np.zeros(0))

    def take(self, cells: Any) -> "Cells":
        """Return the cells that a slice or a mask selects."""
        return Cells(*(field[cells] for field in self))

    def by_annotator(self, values: Floats, n_annotators: int) -> Floats:
        """Sum a value per cell into shape (n_annotators,)."""
        return np.bincount(self.annotator, values, n_annotators).astype(float, copy=False)

    def by_row(self, n_annotators: int, n_classes: int) -> Floats:
        """Sum over the labels, into shape (n_annotators, n_classes)."""
        row = self.annotator * n_classes + self.truth
        sums = np.bincount(row, self.value, n_annotators * n_classes)
        return sums.reshape(n_annotators, n_classes).astype(float, copy=False)

    def pooled(self, n_classes: int) -> Floats:
        """Sum over the annotators, into shape (n_classes, n_classes)."""
        sums = np.bincount(self.truth * n_classes + self.label, self.value, n_classes**2)
        return sums.reshape(n_classes, n_classes).astype(float, copy=False)


class Counts(NamedTuple):
    """The votes, each counted towards every true class by the probability of that class."""

    cells: Cells
    rows: Floats  # (n_annotators, n_classes): the cells summed over the labels
    items: Floats  # (n_classes,): the expected number of items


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


def count_against(
    sum_blocks: SumOverBlocks, guess: Callable[[CodedVotes], Floats], *, lone_votes: bool = False
) -> Counts:
    """Count the votes against guessed probabilities, of shape (n_items, n_classes).

    An item's only vote would just confirm itself, so it is left out unless it has gold, or
    ``lone_votes`` is set.
    """
    table, items = sum_blocks(_count_block, guess, lone_votes)
    cells = Cells.of(table)
    return Counts(cells, cells.by_row(table.shape[0] // len(items), len(items)), items)


def _count_block(
    votes: CodedVotes, guess: Callable[[CodedVotes], Floats], lone_votes: bool
) -> tuple[Any, Floats]:
    shape = votes.n_annotators * votes.n_classes, votes.n_classes
    table: Any = 0
    items, entries = np.zeros(votes.n_classes), [(np.zeros(0), *np.zeros((2, 0), np.int32))]
    for _, chunk in votes.chunks(chunk_cells(votes)):
        proba = guess(chunk)
        items += np.ones(len(proba)) @ proba
        if not lone_votes:
            proba[(chunk.n_votes == 1) & ~chunk.has_gold] = 0
        if is_dense(votes):
            table += by_annotator_and_label(chunk).T @ proba
        else:
            entries.append(_sparse_counts(chunk, proba))
    if is_dense(votes):
        return table, items
    value, row, truth = map(np.concatenate, zip(*entries, strict=True))
    return sparse.csr_array((value, (row, truth)), shape), items


def _sparse_counts(votes: CodedVotes, proba: Floats) -> tuple[Floats, Ints, Ints]:
    """Return the values, rows and columns of a chunk's counts, at a cost that suits its size."""
    kept = np.flatnonzero(proba >= _LEAST_COUNTED)
    counted = sparse.csr_array((proba.ravel()[kept], np.divmod(kept, votes.n_classes)), proba.shape)
    rows, place = np.unique(by_annotator_and_label(votes).indices, return_inverse=True)
    table = (votes.matrix(place, len(rows)).T.tocsr() @ counted).tocoo()
    return table.data, rows[table.row].astype(np.int32), table.col.astype(np.int32)
