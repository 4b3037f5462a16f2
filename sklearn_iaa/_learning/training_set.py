"""Features, soft labels and further arguments of ``fit``, kept in step."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats, Ints
from .features import take_rows

# A class below this share of an item's largest probability is not worth a row.
_REAL_WEIGHT = 1e-3
# Besides eval_set, boosters take their validation items as these two arguments.
_LABELS_OF = {"X_val": "y_val", "eval_X": "eval_y"}

Params = dict[str, Any]


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Items to fit a scikit-learn classifier on."""

    X: Any
    proba: Floats  # (n_items, n_classes)
    labels: NDArray[Any]  # what the classifier calls each class
    weight: Floats | None = None
    params: Params = field(default_factory=dict)  # further arguments of fit

    @property
    def likeliest(self) -> NDArray[Any]:
        """The label of each item's most probable class."""
        return self.labels[self.proba.argmax(axis=1)]

    def take(self, rows: Ints) -> Self:
        """Return the items in ``rows``, which may repeat."""
        params = {
            name: take_rows(value, rows) if self._is_by_item(name, value) else value
            for name, value in self.params.items()
        }
        weight = None if self.weight is None else self.weight[rows]
        X, proba = take_rows(self.X, rows), self.proba[rows]
        return replace(self, X=X, proba=proba, weight=weight, params=params)

    def _is_by_item(self, name: str, value: Any) -> bool:
        is_held_out = name.endswith("_val") or "eval_" in name
        shape = (len(value),) if isinstance(value, list) else getattr(value, "shape", ())
        return not is_held_out and shape[:1] == (len(self.proba),)

    def weighted_rows(self) -> tuple[Ints, Ints, Floats]:
        """Return an item, a class code and a weight for each class that an item may have."""
        item, code = np.nonzero(self.proba >= _REAL_WEIGHT * self.proba.max(axis=1, keepdims=True))
        share = self.proba[item, code]
        share /= np.bincount(item, share)[item]
        return item, code, share if self.weight is None else share * self.weight[item]


def with_held_out(params: Params, convert: Callable[[Any, Any], tuple[Any, Any]]) -> Params:
    """Return the arguments of ``fit``, with each validation set (X, y) converted."""
    result = dict(params)
    for name, value in params.items():
        key = name.rpartition("__")[2]
        if value is None:
            continue
        if key == "eval_set":
            is_one_pair = isinstance(value, tuple) and not isinstance(value[0], tuple)
            result[name] = [convert(*pair) for pair in ([value] if is_one_pair else value)]
        elif key in _LABELS_OF and (y_name := name.replace(key, _LABELS_OF[key])) in params:
            if isinstance(value, tuple):
                pairs = map(convert, value, params[y_name])
                result[name], result[y_name] = zip(*pairs, strict=True)
            else:
                result[name], result[y_name] = convert(value, params[y_name])
    return result
