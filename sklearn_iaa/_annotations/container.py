"""The public container of votes."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arrays import Floats, Ints
from .._pickling import PickledByPublicName, State
from .._theory.posterior import most_voted
from .._votes.coded import CodedVotes
from . import export, recode, tables, voters
from .align import aligned
from .concat import concat
from .contents import Contents
from .order import ranks, scores
from .state import contents_from_state, contents_to_state
from .tables.proba import settle_ties


class Annotations(metaclass=PickledByPublicName):
    """Votes on items, to pass wherever scikit-learn expects ``y``.

    Build it with :meth:`from_wide`, :meth:`from_long`, :meth:`from_counts` or
    :meth:`from_proba`, and match it to the rows of X with :meth:`align`. It is immutable,
    stores only the votes that were cast, and is sliced by item. To splitters and scorers it
    looks like one label per item: the gold where there is one, and else the majority vote.

    Attributes
    ----------
    items : pandas.Index
        The id of each row.
    annotators : pandas.Index
        The annotators' ids; empty for counts.
    classes : ndarray of shape (n_classes,)
        The sorted labels.
    order : ndarray of shape (n_classes,) or None
        On an ordered scale, the classes from lowest to highest.
    counts : ndarray of shape (n_items, n_classes)
        Votes per item and class.
    n_votes : ndarray of shape (n_items,)
        Votes per item.
    gold : pandas.Series
        Each item's trusted label, or None.
    majority : ndarray of shape (n_items,)
        The most voted label, whatever the gold.
    summary : dict
        The numbers of items, annotators, classes, votes, blanks, repeats and gold.

    See Also
    --------
    io.read_annotations : Read a spreadsheet or a tool's export.
    datasets.simulate_votes : Make votes with known noise.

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

    ndim = 1
    _contents: Contents

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise TypeError("Build Annotations with Annotations.from_wide, from_long or from_counts.")

    @classmethod
    def from_wide(
        cls,
        table: Any,
        *,
        classes: Any = None,
        missing_values: Any = None,
        gold: Any = None,
        order: Any = None,
    ) -> "Annotations":
        """Read a table with a row per item and a column per annotator.

        Parameters
        ----------
        table : array-like of shape (n_items, n_annotators)
            Lists, an array, a masked array, or a pandas, polars or pyarrow frame.
            None, NaN, an empty string and a masked cell mean no vote.
        classes : array-like, default=None
            All allowed labels. By default, those that occur.
        missing_values : label or list of labels, default=None
            Further marks for no vote, such as -1.
        gold : mapping, Series or array-like, default=None
            Trusted labels; see :meth:`with_gold`.
        order : array-like or bool, default=None
            For an ordered scale, all its classes from lowest to highest, or True for
            numbers, which may then be fractions such as 1.5. By default an ordered
            Categorical or a polars Enum orders the classes that occur; with True all its
            categories are classes, and False ignores its order.

        Returns
        -------
        Annotations

        Examples
        --------
        >>> from sklearn_iaa import Annotations
        >>> Annotations.from_wide([[1, 1, -1], [2, -1, 2]], missing_values=-1).classes
        array([1, 2])
        """
        read = tables.read_wide(table, classes, missing_values, order)
        return annotations_from(_with_given_gold(read, gold, classes, missing_values, order), cls)

    @classmethod
    def from_long(
        cls,
        table: Any,
        *,
        item: Hashable | list[Hashable] = "task",
        annotator: Hashable = "worker",
        label: Hashable = "label",
        items: Any = None,
        classes: Any = None,
        missing_values: Any = None,
        gold: Any = None,
        repeats: str = "share",
        order: Any = None,
        confidence: Hashable = None,
        proba: Any = None,
    ) -> "Annotations":
        """Read a table with a row per vote.

        Parameters
        ----------
        table : pandas, polars or pyarrow frame, dict of columns, or list of records
            The votes. Other columns are ignored.
        item : str or list of str, default="task"
            The column that names the item, or several that do so together.
        annotator : str or None, default="worker"
            The column that names the annotator. With None the votes are anonymous, as
            those of :meth:`from_counts` are.
        label : str, default="label"
            The column that holds the vote.
        items : array-like, default=None
            Every item, in the order of the rows of X. For several item columns, tuples or a
            frame of those columns. By default the items that occur, sorted; see :meth:`align`.
        classes, missing_values, gold : default=None
            As in :meth:`from_wide`.
        repeats : {"share", "last", "count"}, default="share"
            An annotator's several votes on one item share one vote between them, or
            the last stands, or each counts as if from another annotator.
        order : array-like or bool, default=None
            As in :meth:`from_wide`.
        confidence : str, default=None
            A column with the voter's probability, from 0 to 1, that their label is right. The
            rest is spread evenly over the other classes. A confidence below chance counts as
            chance, and a blank makes a plain vote.
        proba : dict or list of str, default=None
            A column of probabilities for each class, as in ``{"no": "p0", "yes": "p1"}``. A list
            follows ``classes``, or else its names are the classes. The vote's label is then the
            likeliest class, and the label column is needed only for rows that are blank here.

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
        roles = tables.check_roles(
            classes, item=item, annotator=annotator, label=label, confidence=confidence, proba=proba
        )
        read = tables.read_long(table, roles, items, classes, missing_values, repeats, order)
        return annotations_from(_with_given_gold(read, gold, classes, missing_values, order), cls)

    @classmethod
    def from_counts(
        cls, counts: Any, *, classes: Any = None, gold: Any = None, order: Any = None
    ) -> "Annotations":
        """Read the number of votes for each class, where annotators are unknown.

        Parameters
        ----------
        counts : array-like or sparse matrix of shape (n_items, n_classes)
            Whole numbers of votes.
        classes : array-like, default=None
            The label of each column. By default a frame's column names, or else the
            classes that ``order`` lists, or else 0, 1, ...
        gold : mapping, Series or array-like, default=None
            Trusted labels; see :meth:`with_gold`.
        order : array-like or bool, default=None
            As in :meth:`from_wide`.

        Returns
        -------
        Annotations

        Examples
        --------
        >>> from sklearn_iaa import Annotations
        >>> Annotations.from_counts([[3, 1]], classes=["yes", "no"]).counts
        array([[1., 3.]])
        """
        read = tables.read_counts(counts, classes, order)
        return annotations_from(_with_given_gold(read, gold, read.classes, None, order), cls)

    @classmethod
    def from_proba(cls, proba: Mapping[Any, Any], *, classes: Any = None) -> "Annotations":
        """Read voters who give a probability for each class, such as classifiers or judges.

        Whatever counts votes, such as the coefficients of agreement, sees the likeliest class.

        Parameters
        ----------
        proba : dict of array-like of shape (n_items, n_classes)
            Each voter's table, whose rows sum to 1. A row of NaN is no vote. Frames are matched
            by their index and their column names, and arrays by position.
        classes : array-like, default=None
            The label of each column of an array. By default the frames' sorted column names,
            or else 0, 1, ...

        Returns
        -------
        Annotations

        Examples
        --------
        >>> from sklearn_iaa import Annotations
        >>> judges = {"a": [[0.9, 0.1], [0.4, 0.6]], "b": [[0.7, 0.3], [0.2, 0.8]]}
        >>> Annotations.from_proba(judges, classes=["fail", "pass"]).majority.tolist()
        ['fail', 'pass']
        """
        return annotations_from(voters.from_proba(proba, classes), cls)

    @classmethod
    def concat(
        cls,
        batches: Iterable["Annotations"],
        *,
        repeats: str = "share",
        match_items: bool | None = None,
    ) -> "Annotations":
        """Join batches of votes, matching items, annotators and classes by name.

        Items and annotators come in the order in which they are first met. Gold labels
        and an ordered scale carry over; batches that disagree on either are refused.

        Parameters
        ----------
        batches : list of Annotations
            From the earliest to the latest. All name their annotators, or none does.
        repeats : {"share", "last", "count"}, default="share"
            As in :meth:`from_long`, for an annotator who voted on an item in several batches.
        match_items : bool, default=None
            Whether equal ids mean the same item. By default they do, unless they are the
            row numbers of arrays or lists. With False every row stays an item of its own,
            and the rows are numbered afresh if an id would occur twice.

        Returns
        -------
        Annotations

        Examples
        --------
        >>> from sklearn_iaa import Annotations
        >>> week1 = Annotations.from_long({"task": [1, 2], "worker": "ann", "label": "x"})
        >>> week2 = Annotations.from_long({"task": [2, 3], "worker": "bo", "label": "y"})
        >>> Annotations.concat([week1, week2]).n_votes
        array([1, 2, 1])
        """
        parts = [] if isinstance(batches, Annotations) else list(batches)
        if not parts or not all(isinstance(part, Annotations) for part in parts):
            raise ValueError(
                "Expected a list of Annotations, such as [week1, week2]. Read each table with "
                "from_wide, from_long or from_counts first."
            )
        joined = concat([part._contents for part in parts], repeats, match_items)
        return annotations_from(joined, cls)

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
        return annotations_from(recode.with_gold(self._contents, gold), type(self))

    def with_proba(self, proba: Mapping[Any, Any]) -> "Annotations":
        """Return these votes with further voters, who give a probability for each class.

        Parameters
        ----------
        proba : dict of array-like of shape (n_items, n_classes)
            As in :meth:`from_proba`. An array has a row for each item, and columns in the order
            of ``classes``. A frame is matched by its index, and its new items are added at the
            end. A classifier's probabilities must be out of fold, or it repeats the votes.

        Returns
        -------
        Annotations

        Examples
        --------
        >>> import pandas as pd
        >>> from sklearn_iaa import Annotations
        >>> votes = Annotations.from_long({"task": ["a", "b"], "worker": "ann", "label": [0, 1]})
        >>> model = pd.DataFrame([[0.8, 0.2], [0.3, 0.7], [0.1, 0.9]], index=["a", "b", "c"])
        >>> votes.with_proba({"model": model}).n_votes
        array([2, 2, 1])
        """
        return annotations_from(voters.with_proba(self._contents, proba), type(self))

    def align(self, X: Any, *, allow_unvoted: bool = False) -> "Annotations":
        """Return the votes with a row for each row of X, matched by item id.

        A long table does not say in which order X has the items. So classifiers and the audit
        ask for this step wherever they could otherwise pair the wrong rows.

        Parameters
        ----------
        X : pandas.DataFrame, pandas.Series or list of ids
            Features that are indexed by item, or the id of each row. They may leave items out,
            and the text "7" matches the number 7.
        allow_unvoted : bool, default=False
            Whether an id that the votes lack gets a row without votes, instead of an error.

        Returns
        -------
        Annotations

        Examples
        --------
        >>> from sklearn_iaa import Annotations
        >>> votes = Annotations.from_long({"task": list("abc"), "worker": 1, "label": [0, 1, 1]})
        >>> votes.align(["c", "a"]).majority
        array([1, 0])
        """
        return annotations_from(aligned(self._contents, X, allow_unvoted), type(self))

    @property
    def items(self) -> pd.Index:
        """The id of each row."""
        return self._contents.items

    @property
    def annotators(self) -> pd.Index:
        """The annotators' ids; empty for counts."""
        return self._contents.annotators

    @property
    def classes(self) -> NDArray[Any]:
        """The sorted labels."""
        return self._contents.classes.copy()

    @property
    def order(self) -> NDArray[Any] | None:
        """The classes from lowest to highest, or None if they are no ordered scale."""
        return None if self._contents.order is None else self._contents.order.copy()

    @property
    def counts(self) -> NDArray[np.float64]:
        """Votes per item and class; shared repeats give fractions."""
        return self._contents.coded.dense_counts()

    @property
    def n_votes(self) -> NDArray[np.int64]:
        """The number of votes on each item; shared repeats count once."""
        return self._contents.coded.n_votes.astype(np.int64)

    @property
    def gold(self) -> pd.Series:
        """Each item's trusted label, or None."""
        labels = np.array([*self.classes.tolist(), None], dtype=object)[self._contents.coded.gold]
        return pd.Series(labels, index=self.items, name="gold", dtype=object)

    @property
    def majority(self) -> NDArray[Any]:
        """Each item's most voted label. A tie is settled by a fixed hash of the item's id."""
        return self._contents.classes[majority_codes(self)]

    @property
    def summary(self) -> dict[str, Any]:
        """What was read. A slice counts only what it holds, so no blanks."""
        return export.summary(self._contents)

    def to_long(self) -> pd.DataFrame:
        """Return a row per vote, with the columns task, worker and label.

        If any vote has probabilities, a column ``proba_<class>`` follows for each class.

        Examples
        --------
        >>> from sklearn_iaa import Annotations
        >>> Annotations.from_wide([["x", None, "y"]]).to_long()
           task  worker label
        0     0       0     x
        1     0       2     y
        """
        return export.to_long(self._contents)

    def to_wide(self) -> pd.DataFrame:
        """Return a row per item and a column per annotator, with None for no vote.

        Examples
        --------
        >>> from sklearn_iaa import Annotations
        >>> Annotations.from_wide([["x", None, "y"]]).to_wide()
           0     1  2
        0  x  None  y
        """
        return export.to_wide(self._contents)

    @property
    def shape(self) -> tuple[int]:
        """``(n_items,)``."""
        return (len(self),)

    def __len__(self) -> int:
        return self._contents.coded.n_items

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        votes = self._contents.coded
        codes = np.where(votes.has_gold, votes.gold, majority_codes(self))
        return np.asarray(self._contents.classes[codes], dtype=dtype)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.__array__())

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            raise TypeError(
                f"Got the key {key!r}, but Annotations are indexed by position. "
                "For ids, use votes.align(ids)."
            )
        rows = np.arange(len(self))[key]
        if rows.ndim == 0:
            return self[[rows]].__array__()[0]
        return with_contents(
            self, coded=self._contents.coded.take(rows), items=self.items[rows], notes={}
        )

    def __repr__(self) -> str:
        summary = self.summary
        shown = ["items", "annotators", "classes", "votes"] + ["gold"] * bool(summary["gold"])
        return f"Annotations({', '.join(f'{summary[k]:,} {k}' for k in shown)})"

    def __getstate__(self) -> State:
        return contents_to_state(self._contents)

    def __setstate__(self, state: State) -> None:
        self._contents = contents_from_state(state)


# The rest of the package reaches the inside of Annotations through the functions below.


def annotations_from(contents: Contents, cls: type[Annotations] = Annotations) -> Annotations:
    """Wrap coded votes and their names; ``cls`` may be a user's subclass."""
    votes = cls.__new__(cls)
    votes._contents = contents
    return votes


def contents_of(votes: Annotations) -> Contents:
    """Return the coded votes, with the names behind the codes."""
    return votes._contents


def coded_votes(votes: Annotations) -> CodedVotes:
    """Return the votes as integer codes."""
    return votes._contents.coded


def with_contents(votes: Annotations, **changes: Any) -> Annotations:
    """Return a copy in which some fields of the contents differ."""
    return annotations_from(votes._contents._replace(**changes), type(votes))


def in_own_order(votes: Annotations) -> Annotations:
    """Return the votes, ready to be matched with arrays that were made from their own rows."""
    return with_contents(votes, row_order_guessed=False)


def _with_given_gold(
    read: Contents, gold: Any, classes: Any, missing_values: Any, order: Any
) -> Contents:
    fixed = classes is not None or pd.api.types.is_list_like(order)
    return recode.with_gold(read, gold, classes_fixed=fixed, missing_values=missing_values)


def with_classes(source: Annotations, classes: NDArray[Any]) -> Annotations:
    """Code the votes by other sorted classes, which must hold those in use."""
    return annotations_from(recode.recoded(source._contents, classes), type(source))


def class_ranks(votes: Annotations) -> Ints | None:
    """Return the rank, from 0, of each of the sorted classes; None without an order."""
    contents = votes._contents
    return None if contents.order is None else ranks(contents.order, contents.classes)


def class_scores(votes: Annotations) -> Floats | None:
    """Return each sorted class's value, or its rank from 1 if no number; None without an order."""
    contents = votes._contents
    return None if contents.order is None else scores(contents.order, contents.classes)


def majority_codes(source: Annotations) -> Ints:
    """Return each item's most voted class code."""
    hashes = pd.util.hash_pandas_object(source.items, index=False).to_numpy()
    winner = np.empty(len(source), dtype=np.intp)
    for rows, chunk in coded_votes(source).chunks():
        winner[rows] = settle_ties(most_voted(chunk.dense_counts()), hashes[rows])
    return winner
