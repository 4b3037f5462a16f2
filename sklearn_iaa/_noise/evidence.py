"""What a noise model says about each item."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._annotations.labels import check_classes
from .._annotations.state import index_from_state, index_to_state
from .._arrays import Bools, Floats, Ints
from .._pickling import Migrations, PickledByPublicName, State, migrated, with_version
from .._theory.posterior import log_total, most_probable, pin, posterior
from .._validation import check_prior
from .._votes.coded import NO_GOLD

_MIGRATIONS: Migrations = {2: lambda state: {**state, "_row_order_guessed": False}}


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True, eq=False)
class EvidenceParts:
    """What ``Evidence`` holds, for the rest of the package to read."""

    log_likelihood: Floats  # (n_items, n_classes), of the votes alone; all 0 without votes
    prior: Floats  # (n_classes,)
    temperature: Floats  # (n_items,)
    classes: NDArray[Any]
    items: pd.Index
    has_item_ids: bool  # False where the items are mere row numbers
    gold: Ints  # (n_items,); kept apart from the likelihood, which is scored without it
    row_order_guessed: bool = False  # as in the votes

    @property
    def informative(self) -> Bools:
        """Mark the items with a vote or gold."""
        return self.log_likelihood.any(axis=1) | (self.gold != NO_GOLD)

    def log_joints(self) -> Iterator[tuple[slice, Floats]]:
        """Yield log P(votes, class) in pieces that fit in the processor's cache."""
        step, log_prior = max(2**16 // len(self.classes), 1), np.log(self.prior)
        for start in range(0, len(self.items), step):
            rows = slice(start, start + step)
            yield rows, pin(self.log_likelihood[rows] + log_prior, self.gold[rows])

    def best_codes(self) -> Ints:
        """Return the position of each item's most probable class."""
        best = np.empty(len(self.items), dtype=np.intp)
        for rows, log_joint in self.log_joints():
            best[rows] = most_probable(log_joint)
        return best

    def mean_log_probability(self) -> float:
        """Return the mean over the items of log P(votes)."""
        return float(log_total(self.log_likelihood + np.log(self.prior)).mean())


class Evidence(metaclass=PickledByPublicName):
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

    See Also
    --------
    PosteriorLabeler : Turns evidence into labels.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_iaa import Evidence
    >>> evidence = Evidence(np.log([[0.9, 0.3]]), prior=[0.5, 0.5])
    >>> np.exp(evidence).round(2)
    array([[0.45, 0.15]])
    """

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
        no_gold = np.full(n_items, NO_GOLD)
        self._parts = EvidenceParts(
            table,
            check_prior(prior, classes),
            temperature,
            classes,
            ids,
            items is not None,
            no_gold,
        )

    @property
    def log_likelihood(self) -> Floats:
        """The table of log P(votes | class), of shape (n_items, n_classes)."""
        if (self._parts.gold == NO_GOLD).all():
            return _frozen(self._parts.log_likelihood)
        return _frozen(pin(self._parts.log_likelihood.copy(), self._parts.gold))

    @property
    def prior(self) -> Floats:
        """The class shares."""
        return _frozen(self._parts.prior)

    @property
    def temperature(self) -> Floats:
        """What each item's log posterior is divided by."""
        return _frozen(self._parts.temperature)

    @property
    def classes(self) -> NDArray[Any]:
        """The sorted labels."""
        return self._parts.classes.copy()

    @property
    def items(self) -> pd.Index:
        """The id of each row."""
        return self._parts.items

    @property
    def shape(self) -> tuple[int, ...]:
        """``(n_items, n_classes)``."""
        return self._parts.log_likelihood.shape

    def posterior(self) -> Floats:
        """Return each item's probability of each class, given its votes and any gold.

        Returns
        -------
        ndarray of shape (n_items, n_classes)
            In the order of ``classes``. Each row sums to 1.

        Examples
        --------
        >>> import numpy as np
        >>> from sklearn_iaa import Evidence
        >>> Evidence(np.log([[0.9, 0.3]]), prior=[0.5, 0.5]).posterior()
        array([[0.75, 0.25]])
        """
        proba = np.empty(self.shape)
        for rows, log_joint in self._parts.log_joints():
            proba[rows] = posterior(log_joint, self._parts.temperature[rows])
        return proba

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        parts = self._parts
        return np.asarray(pin(parts.log_likelihood + np.log(parts.prior), parts.gold), dtype=dtype)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):
            if len(key) != 2 or key[1] is not Ellipsis:
                return self.__array__()[key]
            key = key[0]
        rows, parts = np.arange(len(self))[key], self._parts
        if rows.ndim == 0:
            return self[[rows]].__array__()[0]
        return evidence_from(
            replace(
                parts,
                log_likelihood=parts.log_likelihood[rows],
                temperature=parts.temperature[rows],
                items=parts.items[rows],
                gold=parts.gold[rows],
            )
        )

    def __repr__(self) -> str:
        return f"Evidence({len(self):,} items, {self.shape[1]:,} classes)"

    def __getstate__(self) -> State:
        parts = self._parts
        return with_version(
            {
                "_raw": parts.log_likelihood,
                "_prior": parts.prior,
                "_temperature": parts.temperature,
                "_classes": parts.classes,
                "_items": index_to_state(parts.items),
                "_named": parts.has_item_ids,
                "_gold": parts.gold,
                "_row_order_guessed": parts.row_order_guessed,
            }
        )

    def __setstate__(self, stored: State) -> None:
        state = migrated(stored, _MIGRATIONS)
        self._parts = EvidenceParts(
            state["_raw"],
            state["_prior"],
            state["_temperature"],
            state["_classes"],
            index_from_state(state["_items"]),
            state["_named"],
            state["_gold"],
            state["_row_order_guessed"],
        )


def evidence_from(parts: EvidenceParts) -> Evidence:
    """Wrap a noise model's own arrays, without copying or checking them."""
    evidence = Evidence.__new__(Evidence)
    evidence._parts = parts
    return evidence


def parts_of(evidence: Evidence) -> EvidenceParts:
    """Return the inside of ``evidence``."""
    return evidence._parts
