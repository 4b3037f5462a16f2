"""Tables of text. A column keeps each different text once, so work on text is done once."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, count
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arrays import Bools, Ints
from .._messages import preview
from ._cells import LOST_VALUES, are_trimmed, text_of, whole_number

_ROUNDED = re.compile(r"\n([0-9](?:[.,][0-9]+)?E\+[1-9][0-9])(?=\n)")
_LOST = re.compile(rf"\n(?:{'|'.join(map(re.escape, LOST_VALUES))})\n")
_INTEGER = re.compile("-?[0-9]*")


def _coded(values: Sequence[Any]) -> tuple[Ints, list[Any]]:
    """Return each value's position among the different values, and those."""
    position: defaultdict[Any, int] = defaultdict(count().__next__)
    return np.fromiter(map(position.__getitem__, values), np.int32, len(values)), list(position)


@dataclass(frozen=True, eq=False)
class Column:
    """Cells of trimmed text; an empty cell is ""."""

    codes: Ints  # (n_rows,): positions in texts
    texts: NDArray[np.object_]  # all different; a slice keeps those that it does not use

    @classmethod
    def coded(cls, codes: Ints, values: Iterable[Any]) -> "Column":
        """Return the cells ``values[codes]`` as text; the values are all different."""
        if are_trimmed(values := list(values)):
            return cls(codes, np.array(values, dtype=object))
        return cls._merged(codes, list(map(text_of, values)))

    @classmethod
    def _merged(cls, codes: Ints, texts: list[str]) -> "Column":
        recoded, distinct = _coded(texts)
        return cls(recoded[codes], np.array(distinct, dtype=object))

    @classmethod
    def of(cls, cells: Sequence[Any]) -> "Column":
        """Return any values as text."""
        # Lists and objects cannot be keys, and as a key True is the same as 1.
        if not {list, dict, bool, np.ndarray}.isdisjoint(map(type, cells)):
            cells = list(map(text_of, cells))
        return cls.coded(*_coded(cells))

    @classmethod
    def constant(cls, text: str, n_rows: int) -> "Column":
        """Return the same text in every row."""
        return cls(np.zeros(n_rows, np.int8), np.array([text], dtype=object))

    @classmethod
    def concat(cls, columns: Sequence["Column"]) -> "Column":
        """Put columns end to end."""
        used = [column for column in columns if len(column)] or columns[:1]
        if len(used) == 1:
            return used[0]
        if all(column.texts is used[0].texts for column in used):
            return cls(np.concatenate([column.codes for column in used]), used[0].texts)
        # Many columns, such as the items of a wide table's annotators, share their texts.
        lists = {id(column.texts): column.texts for column in used}
        starts = dict(zip(lists, accumulate(map(len, lists.values()), initial=0), strict=False))
        codes = [column.codes + np.int32(starts[id(column.texts)]) for column in used]
        return cls._merged(np.concatenate(codes), list(chain.from_iterable(lists.values())))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Column":
        return Column(self.codes[rows], self.texts)

    def compact(self) -> "Column":
        """Drop the unused texts, and order the others by their first row."""
        if len(self):
            highest = np.maximum.accumulate(self.codes)
            first, last = int(self.codes[0]), int(highest[-1])
            # Mostly the texts are in that order already, and then no hashing is needed.
            if self.codes.min() == first and np.diff(highest).max(initial=0) <= 1:
                if last - first + 1 == len(self.texts) and self.codes.dtype == np.int32:
                    return self
                codes = np.subtract(self.codes, first, dtype=np.int32)
                return Column(codes, self.texts[first : last + 1])
        codes, used = pd.factorize(self.codes)
        return Column(codes.astype(np.int32), self.texts[used])

    def map(self, function: Callable[[str], str]) -> "Column":
        """Change each text."""
        used = self.compact()
        return self._merged(used.codes, list(map(function, used.texts)))

    def test(self, predicate: Callable[[str], Any]) -> Bools:
        """Mark the rows whose text passes."""
        passes = np.array([bool(predicate(text)) for text in self.texts], dtype=bool)
        return np.repeat(passes, len(self)) if len(passes) == 1 else passes[self.codes]

    def says(self, word: str) -> Bools:
        """Mark the rows that hold a word, in any case."""
        return self.test(lambda text: text.casefold() == word)

    def only(self, rows: Bools) -> "Column":
        """Return the column with the other rows empty."""
        return self._merged(np.where(rows, self.codes, len(self.texts)), [*self.texts, ""])

    def tolist(self) -> list[str]:
        """Return each row's text."""
        return self.texts[self.codes].tolist()

    @cached_property
    def filled(self) -> Bools:
        """Mark the rows that are not empty."""
        (empty,) = np.nonzero(self.texts == "")
        return self.codes != empty[0] if len(empty) else np.ones(len(self), dtype=bool)

    @cached_property
    def uses(self) -> dict[str, int]:
        """The number of rows that hold each text, leaving out the empty ones."""
        counts = np.bincount(self.codes, minlength=len(self.texts))
        used = (counts > 0) & (self.texts != "")
        return dict(zip(self.texts[used].tolist(), counts[used].tolist(), strict=True))

    @cached_property
    def n_distinct(self) -> int:
        """The number of different texts, leaving out the empty one."""
        is_used = np.zeros(len(self.texts), dtype=bool)
        is_used[self.codes] = True
        return int(np.count_nonzero(is_used)) - (not self.filled.all())

    @property
    def is_unique(self) -> bool:
        """Whether there is text, and none of it occurs twice."""
        return 0 < self.n_distinct == int(self.filled.sum())


def groups(*columns: Column) -> Ints:
    """Give each combination of texts a number from 0, in the order of their first rows."""
    group = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        group = pd.factorize(group * len(column.texts) + column.codes)[0]
    return group


def n_groups(*columns: Column) -> int:
    """Count the different combinations of texts."""
    return int(groups(*columns).max(initial=-1)) + 1


def varies_within(item: Column, column: Column) -> bool:
    """Tell whether some item's rows differ in a column."""
    return n_groups(item, column) > n_groups(item)


def joined(columns: Sequence[Column], join: Callable[[Sequence[str]], str]) -> Column:
    """Make one text from each row's cells."""
    group = groups(*columns)
    first = np.unique(group, return_index=True)[1]
    rows = zip(*(column[first].tolist() for column in columns), strict=True)
    return Column.of(list(map(join, rows)))[group]


def as_ids(column: Column) -> Column:
    """Return ids as written, unless a program turned a column of integers into 1.0, 2.0."""
    column = column.compact()
    # One search through all ids is much faster than a search in each.
    lines = "\n".join(["", *column.texts, ""])
    if "E+" in lines and (rounded := _ROUNDED.findall(lines)):
        raise ValueError(
            f"A spreadsheet has rounded the ids {preview(rounded)}, so different ones may "
            "now be equal. Export them again, as text."
        )
    if _LOST.search(lines.lower()):
        column = column.map(lambda text: "" if text.casefold() in LOST_VALUES else text)
    if ("." in lines or "," in lines or not lines.isascii()) and all(
        _INTEGER.fullmatch(text) or (whole_number(text) and text[0] != "+") for text in column.texts
    ):
        return column.map(lambda text: whole_number(text) or text)
    return column


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of equal length. Iterating gives the names."""

    columns: dict[str, Column]
    rows: Ints  # each row's number in the file, from 1
    header_row: int = 0
    # The name in the file of each column that had to be renamed, since an earlier one has it.
    repeated: tuple[tuple[str, str], ...] = ()

    @classmethod
    def named(
        cls, names: Sequence[str], columns: Sequence[Column], rows: Ints, header_row: int = 0
    ) -> "Table":
        """Return a table in which every column has a name of its own."""
        named: dict[str, Column] = {}
        repeated = []
        for position, (name, column) in enumerate(zip(names, columns, strict=True), 1):
            if not name and position > 1:
                name = f"unnamed {position}"
            if name in named:
                repeated.append((f"{name} (column {position})", name))
                name = repeated[-1][0]
            named[name] = column
        return cls(named, rows, header_row, tuple(repeated))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def get(self, name: str | None) -> Column:
        """Return a column, which is empty if the table lacks it."""
        return self.columns[name] if name in self.columns else Column.constant("", len(self))

    def take(self, rows: Any) -> "Table":
        """Return some of the rows."""
        columns = {name: column[rows].compact() for name, column in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[rows])

    def refuse_repeated(self, used: Iterable[str | None]) -> None:
        """Refuse to use a column whose name the header holds twice."""
        wanted = set(used)
        if twice := [name for renamed, name in self.repeated if {renamed, name} & wanted]:
            raise ValueError(
                f"The header repeats {preview(twice)}. Rename those columns or, if the file "
                "has no header, give header_row=0."
            )
