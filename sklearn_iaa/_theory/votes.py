"""Votes as integer codes, and sums over blocks of them.

A model is fitted only through sums over items, so the same code serves one block in
memory and many blocks on a cluster.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
SumsT = TypeVar("SumsT", bound=tuple[Any, ...])

NO_GOLD = -1
# Up to here a dense table of counts is both small and the faster one.
_DENSE_CLASSES = 32
# Cells in an items x classes table that still fits in the processor's cache.
_CHUNK_CELLS = 2**16


@dataclass(frozen=True, eq=False)
class Votes:
    """Votes stored by item, as in a CSR matrix; an annotator's repeats are adjacent.

    A weight below 1 is a share of one annotator's vote, and a weight above 1 stands
    for that many separate votes. ``annotator`` is None for counts, and ``weight`` is
    None where every weight is 1.
    """

    indptr: Ints
    label: Ints
    annotator: Ints | None
    weight: Floats | None
    gold: Ints
    n_classes: int
    n_annotators: int

    @property
    def n_items(self) -> int:
        return len(self.indptr) - 1

    @property
    def weights(self) -> Floats:
        """The weight of each vote, spelled out."""
        return np.ones(len(self.label)) if self.weight is None else self.weight

    @property
    def voter(self) -> Ints:
        """The annotator of each vote."""
        if self.annotator is None:
            raise ValueError("Counts do not say who voted. Use .counts instead.")
        return self.annotator

    @property
    def item(self) -> Ints:
        """The row of each vote."""
        return np.repeat(np.arange(self.n_items), np.diff(self.indptr))

    @cached_property
    def size(self) -> Floats:
        """Votes on each item, with shared repeats counted once."""
        if self.weight is None:
            return np.diff(self.indptr).astype(float)
        return np.bincount(self.item, self.weight, self.n_items).round().astype(float)

    def matrix(self, column: Ints, width: int, data: Floats | None = None) -> Any:
        """Return a sparse matrix with a row per item and an entry per vote."""
        data = self.weights if data is None else data
        return sparse.csr_array((data, column, self.indptr), (self.n_items, width))

    def counts(self) -> Any:
        """Return votes per item and class: dense for few classes, else sparse."""
        counts = self.matrix(self.label, self.n_classes)
        if self.n_classes <= _DENSE_CLASSES:
            return counts.toarray()
        counts = counts.copy()
        counts.sum_duplicates()
        return counts

    def dense_counts(self) -> Floats:
        """Return votes per item and class."""
        return self.matrix(self.label, self.n_classes).toarray()

    def same_as_previous(self) -> NDArray[np.bool_]:
        """Mark the votes that repeat an annotator on an item."""
        same = np.zeros(len(self.label) + 1, dtype=bool)
        if self.annotator is not None:
            same[1:-1] = self.annotator[1:] == self.annotator[:-1]
            same[self.indptr] = False
        return same[:-1]

    def take(self, rows: Ints) -> "Votes":
        """Return the items in ``rows``, which may repeat."""
        lengths = np.diff(self.indptr)[rows]
        indptr = np.concatenate([[0], np.cumsum(lengths)])
        shift = np.repeat(self.indptr[rows] - indptr[:-1], lengths)
        return self._subset(indptr, rows, shift + np.arange(indptr[-1]))

    def chunks(self, cells: int = _CHUNK_CELLS) -> Iterator[tuple[slice, "Votes"]]:
        """Yield views of consecutive items, with about ``cells`` items x classes."""
        step = max(cells // self.n_classes, 1)
        for start in range(0, self.n_items, step):
            rows = slice(start, start + step)
            indptr = self.indptr[start : start + step + 1]
            span = slice(indptr[0], indptr[-1])
            yield rows, self._subset(indptr - indptr[0], rows, span)

    def _subset(self, indptr: Ints, rows: Any, span: Any) -> "Votes":
        return replace(
            self,
            indptr=indptr,
            label=self.label[span],
            annotator=None if self.annotator is None else self.annotator[span],
            weight=None if self.weight is None else self.weight[span],
            gold=self.gold[rows],
        )


def collect(
    item: Ints,
    annotator: Ints,
    label: Ints,
    shape: tuple[int, int, int],
    repeats: str = "share",
) -> Votes:
    """Order coded votes by item, annotator and label, and settle the repeats.

    ``shape`` holds the numbers of items, annotators and classes.
    """
    n_items, n_annotators, n_classes = shape
    label_bits, annotator_bits = n_classes.bit_length(), n_annotators.bit_length()
    # Sorting one packed key is several times faster than an argsort.
    key = item.astype(np.int64)
    key <<= annotator_bits
    key |= annotator
    if repeats == "last":
        last = len(key) - 1 - np.unique(key[::-1], return_index=True)[1]
        key, item, label = key[last], item[last], label[last]
    key <<= label_bits
    key |= label
    key.sort()
    label = np.bitwise_and(key, 2**label_bits - 1, out=np.empty(len(key), np.int32))
    key >>= label_bits
    repeated = key[1:] == key[:-1]
    annotator = np.bitwise_and(key, 2**annotator_bits - 1, out=np.empty_like(label))
    key >>= annotator_bits
    indptr: Any = np.zeros(n_items + 1, np.int32 if len(key) < 2**31 else np.int64)
    np.cumsum(np.bincount(key, minlength=n_items), out=indptr[1:])
    weight = None
    if repeats == "share" and repeated.any():
        weight = np.ones(len(key))
        second = np.flatnonzero(repeated) + 1
        shared = np.union1d(second - 1, second)
        group = np.cumsum(~np.isin(shared, second)) - 1
        weight[shared] = 1 / np.bincount(group)[group]
    gold = np.full(n_items, NO_GOLD, np.int32)
    return Votes(indptr, label, annotator, weight, gold, n_classes, n_annotators)


class Total(Protocol):
    """Call ``function(block, *args)`` on each block of votes and add the results."""

    def __call__(self, function: Callable[..., SumsT], /, *args: Any) -> SumsT: ...


def over(votes: Votes) -> Total:
    """Return the ``Total`` of a single block."""
    return lambda function, *args: function(votes, *args)


def blind_to_gold(total: Total) -> Total:
    """Return the ``Total`` of the same votes without their gold labels."""
    return lambda function, *args: total(_without_gold, function, *args)


def _without_gold(votes: Votes, function: Callable[..., Any], *args: Any) -> Any:
    return function(replace(votes, gold=np.full_like(votes.gold, NO_GOLD)), *args)


def add(first: SumsT, second: SumsT) -> SumsT:
    """Add two tuples of sums, field by field."""
    fields = (a + b for a, b in zip(first, second, strict=True))
    make: Any = getattr(first, "_make", tuple)
    return make(fields)
