"""What the classes are called before another library's classifier."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from .._annotations.labels import locate
from .._arrays import Floats, Ints
from .._messages import preview
from .._theory.posterior import IMPOSSIBLE


def needs_codes(estimator: Any) -> bool:
    """Tell whether the labels must be 0, 1, ... with none left out, as XGBoost's must."""
    parts = [estimator, *estimator.get_params().values()]
    return any(c.__module__.startswith("xgboost.") for part in parts for c in type(part).__mro__)


def clone_for_labels(estimator: Any, classes: NDArray[Any]) -> tuple[Any, NDArray[Any]]:
    """Return an unfitted copy, and its label for each class.

    The labels are the classes themselves where it can take those. No classifier takes half points.
    """
    copy = clone(estimator)
    if classes.dtype.kind != "f" and not needs_codes(estimator):
        return copy, classes
    label_of = {name: code for code, name in enumerate(classes.tolist())}
    for name, weights in copy.get_params().items():
        if name.endswith("class_weight") and isinstance(weights, dict):
            if unknown := [key for key in weights if key not in label_of]:
                raise ValueError(
                    f"class_weight names {preview(unknown)}, but the classes are "
                    f"{preview(classes)}. Give weights to those alone."
                )
            given = {label: weights.get(key, 1) for key, label in label_of.items()}
            copy.set_params(**{name: given})
    return copy, np.arange(len(classes))


def positions(found: NDArray[Any], classes: NDArray[Any]) -> Ints:
    """Return the position among the classes of each label that a classifier gave."""
    position = locate(found.tolist(), classes)
    if (position < 0).any():
        raise ValueError(
            f"The classifier predicts the classes {preview(np.unique(found[position < 0]))}, "
            f"which are not among those of y, {preview(classes)}. Name them in the classes= of "
            "Annotations."
        )
    return position


def widen(table: Floats, columns: NDArray[Any], classes: NDArray[Any], fill: float = 0) -> Floats:
    """Give a table whose columns are some of the classes a column for each of them."""
    wide = np.full((len(table), len(classes)), fill, dtype=table.dtype)
    wide[:, positions(columns, classes)] = table
    return wide


def aligned_proba(estimator: Any, X: Any, labels: NDArray[Any]) -> Floats:
    """Predict a column for every label, also those that the estimator never saw."""
    return widen(estimator.predict_proba(X), estimator.classes_, labels)


def aligned_scores(estimator: Any, X: Any, labels: NDArray[Any]) -> Floats:
    """Return the decision function with a column for every label; unseen ones score lowest."""
    scores = estimator.decision_function(X).astype(float)
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    return widen(scores, estimator.classes_, labels, IMPOSSIBLE)
