"""crowd-kit's frames into codes.

Codes follow the sorted order of the values, so that neither a tie nor rounding depends on the
order of the rows. Most of crowd-kit's results are in order of appearance, so that is kept too.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import Floats, Ints, normalize
from .._messages import preview, warn
from .._votes.coded import NO_GOLD, CodedVotes
from ..exceptions import InputWarning
from ._theory.dawid_skene import Pairs

COLUMNS = ("task", "worker", "label")


def check_frame(data: Any, *more_columns: str) -> None:
    """Refuse anything but a frame with crowd-kit's three columns, and any others named."""
    *needed, last = dict.fromkeys([*COLUMNS, *more_columns])
    if not isinstance(data, pd.DataFrame) or any(
        list(data.columns).count(name) != 1 for name in (*needed, last)
    ):
        found = preview(list(data.columns), 12) if hasattr(data, "columns") else type(data).__name__
        # A KeyError, as in crowd-kit.
        raise KeyError(
            f"Expected a pandas frame with the columns {', '.join(needed)} and {last}, once each, "
            f"got {found}. Rename a frame's columns, or call to_long() on Annotations."
        )


def rows_with_votes(data: Any, *more_columns: str) -> pd.DataFrame:
    """Check a frame, and leave out the rows without a label."""
    check_frame(data, *more_columns)
    if not data["label"].hasnans:
        return data
    every, data = data["task"].dropna(), data[data["label"].notna()]
    if len(lost := every[~every.isin(data["task"])].unique()):
        warn(f"The tasks {preview(lost)} have no label but NaN, and are left out.", InputWarning)
    return data


def sorting_order(values: pd.Index) -> Ints:
    """Return the positions that sort distinct values, even of types that do not compare."""
    if not values.inferred_type.startswith("mixed") or values.inferred_type.endswith("float"):
        return values.argsort()
    # Equal sets may list their members in different orders.
    texts = [repr(sorted(map(repr, v)) if isinstance(v, frozenset) else v) for v in values]
    return np.argsort(np.array(texts, dtype=object))


@dataclass(frozen=True)
class Column:
    """A column as codes into its distinct values."""

    codes: Ints  # (n_rows,)
    values: pd.Index  # (n_values,), sorted
    as_seen: Ints  # (n_values,): the codes in order of appearance

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        """Encode a column of any hashable values, without blanks."""
        try:
            codes, values = pd.factorize(column)
        except TypeError as error:
            raise TypeError(
                f"The column {column.name!r} holds values such as lists ({error}). Give one "
                "value a row, or use BinaryRelevance for lists of labels."
            ) from None
        if (blank := codes < 0).any():
            raise ValueError(
                f"The votes at rows {preview(column.index[blank])} have no {column.name}. Fill "
                "it in, or drop those rows."
            )
        if isinstance(values, pd.CategoricalIndex):
            values = values.astype(values.categories.dtype)
        order = sorting_order(values)
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order))
        return cls(rank[codes], values[order].rename(column.name), rank)

    def __len__(self) -> int:
        return len(self.values)

    def codes_of(self, values: Any) -> Ints:
        """Return the code of each value, or -1. As in Python, 1, 1.0 and True are one value."""
        known = {value: code for code, value in enumerate(self.values)}
        return np.array([known.get(value, -1) for value in values], dtype=int)

    def including(self, values: Any) -> Self:
        """Return the column with codes, after its own, for the values that it lacks."""
        distinct = Column.of(pd.Series(values)).values
        new = distinct[self.codes_of(distinct) < 0]
        if not len(new):
            return self
        return replace(
            self,
            values=self.values.append(new).rename(self.values.name),
            as_seen=np.append(self.as_seen, len(self) + np.arange(len(new))),
        )

    def series(self, numbers: Floats, name: str) -> pd.Series:
        """Label a number for each value, in order of appearance."""
        return pd.Series(numbers[self.as_seen], self.values[self.as_seen], name=name)


@dataclass(frozen=True)
class FrameVotes:
    """A frame of votes as codes. Any hashable label will do, as in crowd-kit."""

    task: Column
    worker: Column
    label: Column

    @classmethod
    def of(cls, data: Any) -> Self:
        """Read a frame; a row without a label is no vote."""
        data = rows_with_votes(data)
        return cls(*(Column.of(data[name]) for name in COLUMNS))

    @property
    def cells(self) -> Ints:
        """Each vote's place in a flattened (n_tasks, n_labels) table."""
        return self.task.codes * len(self.label) + self.label.codes

    def with_labels(self, labels: Any) -> Self:
        """Return the votes with a class for each of these labels too."""
        return replace(self, label=self.label.including(labels))

    def pairs(self) -> tuple[Column, Pairs]:
        """Return the pairs of worker and label that occur, as a column and taken apart."""
        n_labels = max(len(self.label), 1)
        column = Column.of(pd.Series(self.worker.codes * n_labels + self.label.codes))
        return column, Pairs(*np.divmod(column.values.to_numpy(), n_labels))

    def coded(self) -> CodedVotes:
        """Return the votes sorted by task, worker and label."""
        order = np.lexsort((self.label.codes, self.worker.codes, self.task.codes))
        return CodedVotes(
            indptr=np.append(0, np.bincount(self.task.codes).cumsum()),
            label=self.label.codes[order],
            annotator=self.worker.codes[order],
            weight_if_uneven=None,
            gold=np.full(len(self.task), NO_GOLD),
            n_classes=len(self.label),
            n_annotators=len(self.worker),
        )

    def shares(self, weight: Floats | None = None) -> Floats:
        """Return (n_tasks, n_labels): each task's share of the votes for each label."""
        shape = len(self.task), len(self.label)
        counts = np.bincount(self.cells, weight, shape[0] * shape[1]).astype(float, copy=False)
        return normalize(counts.reshape(shape))

    def table(self, proba: Floats, *, sort: bool = False) -> pd.DataFrame:
        """Label (n_tasks, n_labels), in order of appearance or sorted."""
        table = pd.DataFrame(proba, self.task.values, self.label.values, copy=False)
        return table if sort else table.iloc[self.task.as_seen, self.label.as_seen]


def cross_count(rows: Column, columns: Column) -> Any:
    """Count the votes for each value of two columns, in a sparse matrix."""
    cells = rows.codes.astype(np.int32), columns.codes.astype(np.int32)
    return sparse.csr_array((np.ones(len(rows.codes)), cells), (len(rows), len(columns)))
