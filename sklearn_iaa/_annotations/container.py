"""The public container of votes."""

from collections.abc import Hashable, Iterator
from copy import deepcopy
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._parameters import preview
from .._storage import stamp, unstamp
from .._theory.posterior import most_voted
from .._theory.votes import NO_GOLD, Ints, Votes
from . import layout, tables
from .labels import as_classes, encode_labels, factorize, locate, unknown_labels
from .state import index_from_state, index_to_state


class Annotations:
    """Votes on items, to pass wherever scikit-learn expects ``y``.

    Build it with :meth:`from_wide`, :meth:`from_long` or :meth:`from_counts`. It is
    immutable, stores only the votes that were cast, and is sliced by item. To
    splitters and scorers it looks like the one-dimensional majority vote, with ties
    settled by a fixed hash of the item's id.

    Attributes
    ----------
    items : pandas.Index
        The id of each row.
    annotators : pandas.Index
        The annotators' ids; empty for counts.
    classes : ndarray of shape (n_classes,)
        The sorted labels.
    counts : ndarray of shape (n_items, n_classes)
        Votes per item and class.
    gold : pandas.Series
        Each item's trusted label, or None.
    summary : dict
        The numbers of items, annotators, classes, votes, blanks, repeats and gold.

    Examples
    --------
    >>> from sklearn_iaa import Annotations
    >>> votes = Annotations.from_wide([["cat", "cat", None], ["dog", "dog", "cat"]])
    >>> votes
    Annotations(2 items, 3 annotators, 2 classes, 5 votes)
    >>> votes.counts
    array([[2., 0.],
           [1., 2.]])
    """

    __module__ = "sklearn_iaa"
    ndim = 1
    _table: tables.Table

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise TypeError("Build Annotations with Annotations.from_wide, from_long or from_counts.")

    @classmethod
    def _of(cls, table: tables.Table) -> "Annotations":
        self = cls.__new__(cls)
        self._table = table
        return self

    def _replace(self, **changes: Any) -> "Annotations":
        return self._of(self._table._replace(**changes))

    @classmethod
    def from_wide(
        cls,
        table: Any,
        *,
        classes: Any = None,
        missing_values: Any = None,
        gold: Any = None,
    ) -> "Annotations":
        """Read a table with a row per item and a column per annotator.

        Parameters
        ----------
        table : array-like of shape (n_items, n_annotators)
            Lists, an array, a masked array, or a pandas or polars frame. None, NaN,
            an empty string and a masked cell mean no vote.
        classes : array-like, default=None
            All allowed labels. By default, those that occur.
        missing_values : label or list of labels, default=None
            Further marks for no vote, such as -1.
        gold : mapping, Series or array-like, default=None
            Trusted labels; see :meth:`with_gold`.

        Returns
        -------
        Annotations

        Examples
        --------
        >>> from sklearn_iaa import Annotations
        >>> Annotations.from_wide([[1, 1, -1], [2, -1, 2]], missing_values=-1).classes
        array([1, 2])
        """
        read = cls._of(tables.read_wide(table, classes, missing_values))
        return read._with_gold(gold, classes, missing_values)

    @classmethod
    def from_long(
        cls,
        table: Any,
        *,
        item: Hashable = "task",
        annotator: Hashable = "worker",
        label: Hashable = "label",
        items: Any = None,
        classes: Any = None,
        missing_values: Any = None,
        gold: Any = None,
        repeats: str = "share",
    ) -> "Annotations":
        """Read a table with a row per vote.

        Parameters
        ----------
        table : pandas or polars frame, dict of columns, or list of records
            The votes. Other columns are ignored.
        item, annotator, label : str, default="task", "worker", "label"
            The names of the three columns.
        items : array-like, default=None
            Every item, in the order of the rows of X. By default the items that
            occur, sorted.
        classes, missing_values, gold : default=None
            As in :meth:`from_wide`.
        repeats : {"share", "last", "count"}, default="share"
            An annotator's several votes on one item share one vote between them, or
            the last stands, or each counts as if from another annotator.

        Returns
        -------
        Annotations

        Examples
        --------
        >>> from sklearn_iaa import Annotations
        >>> table = {"task": [7, 7, 3], "worker": list("aba"), "label": list("xyx")}
        >>> Annotations.from_long(table).items.tolist()
        [3, 7]
        """
        roles = {"item": item, "annotator": annotator, "label": label}
        read = tables.read_long(table, roles, items, classes, missing_values, repeats)
        return cls._of(read)._with_gold(gold, classes, missing_values)

    @classmethod
    def from_counts(cls, counts: Any, *, classes: Any = None, gold: Any = None) -> "Annotations":
        """Read the number of votes for each class, where annotators are unknown.

        Parameters
        ----------
        counts : array-like or sparse matrix of shape (n_items, n_classes)
            Whole numbers of votes.
        classes : array-like, default=None
            The label of each column. By default a frame's column names, or 0, 1, ...
        gold : mapping, Series or array-like, default=None
            Trusted labels; see :meth:`with_gold`.

        Returns
        -------
        Annotations

        Examples
        --------
        >>> from sklearn_iaa import Annotations
        >>> Annotations.from_counts([[3, 1]], classes=["yes", "no"]).counts
        array([[1., 3.]])
        """
        read = cls._of(tables.read_counts(counts, classes))
        return read._with_gold(gold, read.classes, None)

    def with_gold(self, gold: Any) -> "Annotations":
        """Return the same votes with these trusted labels, and no others.

        Gold labels inform a noise model's fit, and fix their items' labels.

        Parameters
        ----------
        gold : mapping, Series, array-like of shape (n_items,) or None
            Labels keyed by item, or one per row with None or NaN where there is
            none. A label that nobody voted for becomes a class, with a warning.

        Returns
        -------
        Annotations

        Examples
        --------
        >>> from sklearn_iaa import Annotations
        >>> votes = Annotations.from_wide([["x", "y"], ["x", "x"]])
        >>> votes.with_gold({0: "y"}).gold.tolist()
        ['y', None]
        """
        votes = replace(self._votes, gold=np.full(len(self), NO_GOLD, np.int32))
        return self._replace(votes=votes)._with_gold(gold, None, None)

    def _with_gold(self, gold: Any, classes: Any, missing_values: Any) -> "Annotations":
        if gold is None:
            return self
        codes, distinct = factorize(tables.read_gold(gold, self.items))
        if classes is None and (locate(distinct, self.classes) < 0).any():
            extra = encode_labels(codes, distinct, None, missing_values)[1]
            classes = as_classes(list({*self.classes.tolist(), *extra.tolist()}))
            layout.check_unvoted_gold(distinct[codes[codes >= 0]], extra, self.classes)
        classes = self.classes if classes is None else classes
        codes, classes = encode_labels(codes, distinct, classes, missing_values)
        recoded = self._with_classes(classes)
        return recoded._replace(votes=replace(recoded._votes, gold=codes))

    def _with_classes(self, classes: NDArray[Any]) -> "Annotations":
        """Code the votes by other sorted classes, which must hold those in use."""
        if self.classes.tolist() == classes.tolist():
            return self._replace(classes=classes)
        votes = self._votes
        code = locate(self.classes.tolist(), classes)
        used = np.union1d(np.unique(votes.label), votes.gold[votes.gold != NO_GOLD])
        if (code[used] < 0).any():
            raise unknown_labels(self.classes[used[code[used] < 0]], classes)
        gold = np.append(code, np.int32(NO_GOLD))[votes.gold]
        votes = replace(votes, label=code[votes.label], gold=gold, n_classes=len(classes))
        return self._replace(votes=votes, classes=classes)

    @property
    def _votes(self) -> Votes:
        return self._table.votes

    @property
    def items(self) -> pd.Index:
        """The id of each row."""
        return self._table.items

    @property
    def annotators(self) -> pd.Index:
        """The annotators' ids; empty for counts."""
        return self._table.annotators

    @property
    def classes(self) -> NDArray[Any]:
        """The sorted labels."""
        return self._table.classes.copy()

    @property
    def counts(self) -> NDArray[np.float64]:
        """Votes per item and class; shared repeats give fractions."""
        return self._votes.dense_counts()

    @property
    def gold(self) -> pd.Series:
        """Each item's trusted label, or None."""
        labels = np.array([*self.classes.tolist(), None], dtype=object)[self._votes.gold]
        return pd.Series(labels, index=self.items, name="gold", dtype=object)

    @property
    def summary(self) -> dict[str, Any]:
        """What was read. A slice counts only what it holds, so no blanks."""
        votes, notes = self._votes, deepcopy(self._table.notes)
        from_counts = votes.annotator is None
        return {
            "items": len(self),
            "annotators": len(self.annotators),
            "classes": votes.n_classes,
            "votes": int(votes.size.sum()) if from_counts else len(votes.label),
            "blanks": notes.pop("blanks", 0),
            "repeats": notes.pop("repeats", 0) + int(votes.same_as_previous().sum()),
            "gold": int(np.count_nonzero(votes.gold != NO_GOLD)),
            **notes,
        }

    def to_long(self) -> pd.DataFrame:
        """Return a row per vote, with the columns task, worker and label.

        Examples
        --------
        >>> from sklearn_iaa import Annotations
        >>> Annotations.from_wide([["x", None, "y"]]).to_long()
           task  worker label
        0     0       0     x
        1     0       2     y
        """
        return pd.DataFrame(
            {
                "task": self.items.to_flat_index()[self._votes.item],
                "worker": self.annotators.to_flat_index()[self._votes.voter],
                "label": self.classes[self._votes.label],
            }
        )

    def to_wide(self) -> pd.DataFrame:
        """Return a row per item and a column per annotator, with None for no vote.

        Examples
        --------
        >>> from sklearn_iaa import Annotations
        >>> Annotations.from_wide([["x", None, "y"]]).to_wide()
           0     1  2
        0  x  None  y
        """
        votes, column = self._votes, self._votes.voter
        if (repeated := votes.same_as_previous()).any():
            raise ValueError(
                f"The items {preview(self.items[np.unique(votes.item[repeated])])} have "
                "repeated votes, which do not fit in one cell. Use to_long(), or read "
                "the table with repeats='last'."
            )
        cells = np.full((len(self), len(self.annotators)), None, dtype=object)
        cells[votes.item, column] = self.classes.astype(object)[votes.label]
        return pd.DataFrame(cells, self.items, self.annotators, dtype=object)

    def _majority(self) -> Ints:
        """Return each item's most voted class code."""
        # The first of tied classes would win too often, and skew the class shares.
        hashes = pd.util.hash_pandas_object(self.items, index=False).to_numpy()
        winner = np.empty(len(self), dtype=np.intp)
        for rows, chunk in self._votes.chunks():
            rank = np.cumsum(most_voted(chunk.dense_counts()), axis=1)
            choice = (hashes[rows] >> 8).astype(np.int64) % rank[:, -1]
            winner[rows] = (rank > choice[:, None]).argmax(axis=1)
        return winner

    @property
    def shape(self) -> tuple[int]:
        """``(n_items,)``."""
        return (len(self),)

    def __len__(self) -> int:
        return self._votes.n_items

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.classes[self._majority()], dtype=dtype)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.__array__())

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            raise TypeError(
                f"Got the key {key!r}, but Annotations are indexed by position. "
                "For ids, use votes[votes.items.get_indexer(ids)]."
            )
        rows = np.arange(len(self))[key]
        if rows.ndim == 0:
            return self[[rows]].__array__()[0]
        return self._replace(votes=self._votes.take(rows), items=self.items[rows], notes={})

    def __repr__(self) -> str:
        summary = self.summary
        shown = ["items", "annotators", "classes", "votes"] + ["gold"] * bool(summary["gold"])
        return f"Annotations({', '.join(f'{summary[k]:,} {k}' for k in shown)})"

    def __getstate__(self) -> dict[str, Any]:
        state = self._table._asdict()
        state["votes"] = {f.name: getattr(self._votes, f.name) for f in fields(Votes)}
        state["items"] = index_to_state(self.items)
        state["annotators"] = index_to_state(self.annotators)
        return stamp(state)

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = unstamp(state)
        state["votes"] = Votes(**state["votes"])
        state["items"] = index_from_state(state["items"])
        state["annotators"] = index_from_state(state["annotators"])
        self._table = tables.Table(**state)
