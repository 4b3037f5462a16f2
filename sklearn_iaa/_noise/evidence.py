"""What a noise model says about each item."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._annotations.labels import check_classes
from .._annotations.state import index_from_state, index_to_state
from .._parameters import check_prior
from .._storage import stamp, unstamp
from .._theory.posterior import log_total, most_probable, pin, posterior
from .._theory.votes import NO_GOLD, Floats, Ints


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view


class Evidence:
    """The likelihood of each item's votes under each class.

    A noise model's ``transform`` makes it, and the labeler and the classifiers take
    it. It is immutable and is sliced by item. As an array it is log P(votes, class);
    an item's posterior is the softmax of that row over its temperature.

    Parameters
    ----------
    log_likelihood : array-like of shape (n_items, n_classes)
        log P(votes | class). Gold rules out an item's other classes, with -1e30.
    prior : array-like of shape (n_classes,)
        The class shares.
    temperature : float or array-like of shape (n_items,), default=1
        Above 1 where the votes say less than independent ones would.
    classes : array-like of shape (n_classes,), default=None
        The sorted labels; by default 0, 1, ...
    items : array-like of shape (n_items,), default=None
        The ids; by default the row numbers.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_iaa import Evidence
    >>> evidence = Evidence(np.log([[0.9, 0.3]]), prior=[0.5, 0.5])
    >>> np.exp(evidence).round(2)
    array([[0.45, 0.15]])
    """

    __module__ = "sklearn_iaa"
    ndim = 2

    def __init__(
        self,
        log_likelihood: Any,
        prior: Any,
        *,
        temperature: Any = 1.0,
        classes: Any = None,
        items: Any = None,
    ) -> None:
        table = np.array(log_likelihood, dtype=float)
        if table.ndim != 2 or not np.isfinite(table.max(axis=1)).all():
            raise ValueError(
                "log_likelihood must be a table of items x classes, without NaN and "
                "with a finite maximum in each row."
            )
        n_items, n_classes = table.shape
        classes = check_classes(range(n_classes) if classes is None else classes)
        ids = pd.RangeIndex(n_items) if items is None else pd.Index(items)
        if (len(ids), len(classes)) != table.shape or (classes != np.sort(classes)).any():
            raise ValueError(
                f"Expected {n_items} items and {n_classes} sorted classes, one for each "
                "row and column of log_likelihood."
            )
        temperature = np.broadcast_to(temperature, n_items).astype(float)
        if not ((temperature > 0) & np.isfinite(temperature)).all():
            raise ValueError("temperature must be positive and finite.")
        self._raw: Floats = table
        self._prior: Floats = check_prior(prior, classes)
        self._temperature: Floats = temperature
        self._classes: NDArray[Any] = classes
        self._items: pd.Index = ids
        self._named: bool = items is not None
        # Kept apart from the votes' likelihood, which is scored without it.
        self._gold: Ints = np.full(n_items, NO_GOLD)

    @classmethod
    def _of(cls, **state: Any) -> "Evidence":
        self = cls.__new__(cls)
        vars(self).update(state)
        return self

    @property
    def log_likelihood(self) -> Floats:
        """The table of log P(votes | class), of shape (n_items, n_classes)."""
        if (self._gold == NO_GOLD).all():
            return _frozen(self._raw)
        return _frozen(pin(self._raw.copy(), self._gold))

    @property
    def prior(self) -> Floats:
        """The class shares."""
        return _frozen(self._prior)

    @property
    def temperature(self) -> Floats:
        """What each item's log posterior is divided by."""
        return _frozen(self._temperature)

    @property
    def classes(self) -> NDArray[Any]:
        """The sorted labels."""
        return self._classes.copy()

    @property
    def items(self) -> pd.Index:
        """The id of each row."""
        return self._items

    @property
    def shape(self) -> tuple[int, ...]:
        """``(n_items, n_classes)``."""
        return self._raw.shape

    def _log_joints(self) -> Iterator[tuple[slice, Floats]]:
        """Yield the table in pieces that fit in the processor's cache."""
        step, log_prior = max(2**16 // self.shape[1], 1), np.log(self._prior)
        for start in range(0, len(self), step):
            rows = slice(start, start + step)
            yield rows, pin(self._raw[rows] + log_prior, self._gold[rows])

    def _posterior(self) -> Floats:
        proba = np.empty(self.shape)
        for rows, log_joint in self._log_joints():
            proba[rows] = posterior(log_joint, self._temperature[rows])
        return proba

    def _most_probable(self) -> Ints:
        best = np.empty(len(self), dtype=np.intp)
        for rows, log_joint in self._log_joints():
            best[rows] = most_probable(log_joint)
        return best

    def _score(self) -> float:
        return float(log_total(self._raw + np.log(self._prior)).mean())

    def __len__(self) -> int:
        return len(self._raw)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.asarray(pin(self._raw + np.log(self._prior), self._gold), dtype=dtype)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):
            if len(key) != 2 or key[1] is not Ellipsis:
                return self.__array__()[key]
            key = key[0]
        rows = np.arange(len(self))[key]
        if rows.ndim == 0:
            return self[[rows]].__array__()[0]
        per_item = ("_raw", "_temperature", "_items", "_gold")
        return self._of(**vars(self) | {name: vars(self)[name][rows] for name in per_item})

    def __repr__(self) -> str:
        return f"Evidence({len(self):,} items, {self.shape[1]:,} classes)"

    def __getstate__(self) -> dict[str, Any]:
        return stamp(vars(self) | {"_items": index_to_state(self._items)})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(unstamp(state), _items=index_from_state(state["_items"]))
