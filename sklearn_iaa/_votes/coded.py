"""Votes as integer codes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._arrays import Bools, Floats, Ints

NO_GOLD = -1
# Up to here a dense table of counts is both small and the faster one.
_DENSE_CLASSES = 32
# Cells in an items x classes table that still fits in the processor's cache.
_CHUNK_CELLS = 2**16


class Stated(NamedTuple):
    """The probabilities that some votes carry. Such a vote's label is a likeliest class."""

    vote: Ints  # (n_stated,): the positions of those votes, ascending
    proba: Floats  # (n_stated, n_classes); each row sums to 1

    def among(self, votes: "slice | Ints") -> "Stated | None":
        """Return the probabilities that go with a selection of the votes, or None if none do."""
        if isinstance(votes, slice):
            rows: Any = slice(*np.searchsorted(self.vote, [votes.start, votes.stop]))
            kept = self.vote[rows] - votes.start
        else:
            rows = np.searchsorted(self.vote, votes)
            kept = np.flatnonzero(np.append(self.vote, -1)[rows] == votes)
            rows = rows[kept]
        return Stated(kept, self.proba[rows]) if len(kept) else None


@dataclass(frozen=True, eq=False)
class CodedVotes:
    """Votes stored by item, as in a CSR matrix; an annotator's repeats are adjacent.

    A weight below 1 is a share of one annotator's vote, and a weight above 1 stands
    for that many separate votes.
    """

    indptr: Ints  # (n_items + 1,): item i has the votes indptr[i] to indptr[i + 1]
    label: Ints  # (n_votes,)
    annotator: Ints | None  # (n_votes,), or None where nobody's name is known
    weight_if_uneven: Floats | None  # (n_votes,), or None where every weight is 1
    gold: Ints  # (n_items,): a class code, or NO_GOLD
    n_classes: int
    n_annotators: int
    stated: Stated | None = None

    @property
    def n_items(self) -> int:
        return len(self.indptr) - 1

    @property
    def weight(self) -> Floats:
        """The weight of each vote, spelled out."""
        return np.ones(len(self.label)) if self.weight_if_uneven is None else self.weight_if_uneven

    @property
    def confidence(self) -> Floats:
        """The probability that each vote gives its own label, or NaN if it states none."""
        confidence = np.full(len(self.label), np.nan)
        if self.stated is not None:
            confidence[self.stated.vote] = self.stated.proba.max(axis=1)
        return confidence

    def require_annotator(self) -> Ints:
        """Return the annotator of each vote, or say that they are unknown."""
        if self.annotator is None:
            raise ValueError(
                "Counts do not say who voted, and nor do anonymous votes. Read the votes with "
                "their annotators, or use .counts instead."
            )
        return self.annotator

    @property
    def has_gold(self) -> Bools:
        """Mark the items with a gold label."""
        return self.gold != NO_GOLD

    @property
    def item(self) -> Ints:
        """The row of each vote."""
        return np.repeat(np.arange(self.n_items), np.diff(self.indptr))

    @cached_property
    def n_votes(self) -> Floats:
        """Votes on each item, with shared repeats counted once."""
        if self.weight_if_uneven is None:
            return np.diff(self.indptr).astype(float)
        return (self.matrix(self.label, self.n_classes) @ np.ones(self.n_classes)).round()

    def matrix(self, column: Ints, width: int, data: Floats | None = None) -> Any:
        """Return a sparse matrix with a row per item and an entry per vote."""
        data = self.weight if data is None else data
        return sparse.csr_array((data, column, self.indptr), (self.n_items, width))

    def counts(self) -> Any:
        """Return votes per item and class: dense for few classes, else sparse."""
        return self.dense_counts() if self.n_classes <= _DENSE_CLASSES else self.sparse_counts()

    def sparse_counts(self) -> Any:
        """Return votes per item and class, with one entry for each pair that has any."""
        counts = self.matrix(self.label, self.n_classes).copy()
        counts.sum_duplicates()
        return counts

    def dense_counts(self) -> Floats:
        """Return votes per item and class."""
        return self.matrix(self.label, self.n_classes).toarray()

    def same_as_previous(self) -> Bools:
        """Mark the votes that repeat an annotator on an item."""
        same = np.zeros(len(self.label) + 1, dtype=bool)
        if self.annotator is not None:
            same[1:-1] = self.annotator[1:] == self.annotator[:-1]
            same[self.indptr] = False
        return same[:-1]

    def repeats(self) -> tuple["CodedVotes", Ints]:
        """Return a row for each annotator's votes that share a weight, and each row's item."""
        shared = np.flatnonzero(self.weight < 1)
        starts = np.flatnonzero(~self.same_as_previous()[shared])
        item = np.searchsorted(self.indptr, shared[starts], side="right") - 1
        return self._subset(np.append(starts, len(shared)), item, shared), item

    def take(self, rows: Ints) -> "CodedVotes":
        """Return the items in ``rows``, which may repeat."""
        lengths = np.diff(self.indptr)[rows]
        indptr = np.concatenate([[0], np.cumsum(lengths)])
        shift = np.repeat(self.indptr[rows] - indptr[:-1], lengths)
        return self._subset(indptr, rows, shift + np.arange(indptr[-1]))

    def only(self, kept: Bools) -> "CodedVotes":
        """Return the same items with only the marked votes."""
        span = np.flatnonzero(kept)
        return self._subset(np.searchsorted(span, self.indptr), slice(None), span)

    def with_empty_items(self, n: int) -> "CodedVotes":
        """Return the votes with ``n`` more items at the end, which have neither votes nor gold."""
        gold = np.pad(self.gold, (0, n), constant_values=NO_GOLD)
        return replace(self, indptr=np.pad(self.indptr, (0, n), "edge"), gold=gold)

    def chunks(self, cells: int = _CHUNK_CELLS) -> Iterator[tuple[slice, "CodedVotes"]]:
        """Yield views of consecutive items, with about ``cells`` items x classes."""
        step = max(cells // self.n_classes, 1)
        for start in range(0, self.n_items, step):
            rows = slice(start, start + step)
            indptr = self.indptr[start : start + step + 1]
            span = slice(indptr[0], indptr[-1])
            yield rows, self._subset(indptr - indptr[0], rows, span)

    def _subset(self, indptr: Ints, rows: Any, span: Any) -> "CodedVotes":
        return replace(
            self,
            indptr=indptr,
            label=self.label[span],
            annotator=None if self.annotator is None else self.annotator[span],
            weight_if_uneven=None if self.weight_if_uneven is None else self.weight_if_uneven[span],
            gold=self.gold[rows],
            stated=None if self.stated is None else self.stated.among(span),
        )
