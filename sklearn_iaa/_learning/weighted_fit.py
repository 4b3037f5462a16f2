"""Fit any scikit-learn classifier on distributions over the classes."""

from inspect import Parameter, signature
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import check_cv, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from .._annotations.labels import locate
from .._arrays import Floats, Ints
from .._messages import preview, warn
from ..exceptions import InputWarning
from .features import take_rows

# A class below this share of an item's largest probability is not worth a row.
_REAL_WEIGHT = 1e-3
# Where HistGradientBoosting's early_stopping="auto" turns on.
_AUTO_STOPPING_ROWS = 10_000


def widen(table: Floats, columns: NDArray[Any], classes: NDArray[Any], fill: float = 0) -> Floats:
    """Give a table whose columns are some of the classes a column for each of them."""
    position = locate(columns.tolist(), classes)
    if (position < 0).any():
        raise ValueError(
            f"The classifier predicts the classes {preview(columns[position < 0])}, which are "
            f"not among those of y, {preview(classes)}. Name them in the classes= of Annotations."
        )
    wide = np.full((len(table), len(classes)), fill, dtype=table.dtype)
    wide[:, position] = table
    return wide


def discrete_labels(classes: NDArray[Any]) -> NDArray[Any]:
    """Return what to call the classes before a classifier, which refuses half points."""
    return np.arange(len(classes)) if classes.dtype.kind == "f" else classes


def clone_for_labels(estimator: Any, classes: NDArray[Any]) -> Any:
    """Return an unfitted copy whose class weights go by the names of ``discrete_labels``."""
    copy, labels = clone(estimator), discrete_labels(classes)
    if labels is classes:
        return copy
    label_of = dict(zip(classes.tolist(), labels.tolist(), strict=True))
    for name, weights in copy.get_params().items():
        if name.endswith("class_weight") and isinstance(weights, dict):
            if unknown := [key for key in weights if key not in label_of]:
                raise ValueError(
                    f"class_weight names {preview(unknown)}, but the classes are "
                    f"{preview(classes)}. Give weights to those alone."
                )
            given = {label: weights.get(key, 1) for key, label in label_of.items()}
            copy.set_params(**{name: given})
    return copy


def aligned_proba(estimator: Any, X: Any, classes: NDArray[Any]) -> Floats:
    """Predict a column for every class, also those that the estimator never saw."""
    return widen(estimator.predict_proba(X), estimator.classes_, classes)


def fit_on_proba(
    estimator: Any,
    X: Any,
    proba: Floats,
    classes: NDArray[Any],
    weight: Floats | None,
    seed: int,
) -> Any:
    """Fit in place, with a weighted row for each class that an item may have."""
    hard = classes[proba.argmax(axis=1)]
    if isinstance(estimator, Pipeline):
        if len(estimator) > 1:
            # Repeated rows would distort vocabularies, scales and the like.
            head = estimator[:-1]
            X = head.fit_transform(X, hard)
            estimator.steps[:-1] = head.steps
        fit_on_proba(estimator[-1], X, proba, classes, weight, seed)
        return estimator
    if weight is None and (proba.max(axis=1) == 1).all():
        return estimator.fit(X, hard)
    _require_weights(estimator)
    item, label = np.nonzero(proba >= _REAL_WEIGHT * proba.max(axis=1, keepdims=True))
    share = proba[item, label]
    share /= np.bincount(item, share)[item]
    share *= 1 if weight is None else weight[item]
    if len(item) == len(proba):
        return estimator.fit(X, hard, sample_weight=share)

    rows, held_rows, changes = _validate_by_item(estimator, item, hard, seed)
    held_out = {}
    if held_rows is not None:
        held_out = {
            "X_val": take_rows(X, item[held_rows]),
            "y_val": classes[label[held_rows]],
            "sample_weight_val": share[held_rows],
        }
    original = {name: getattr(estimator, name) for name in changes}
    estimator.set_params(**changes).fit(
        take_rows(X, item[rows]), classes[label[rows]], sample_weight=share[rows], **held_out
    )
    _warn_of_out_of_bag(estimator)
    return estimator.set_params(**original)


def _warn_of_out_of_bag(estimator: Any) -> None:
    asked = (v for name, v in estimator.get_params().items() if name.endswith("oob_score"))
    if any(asked):
        warn(
            f"{type(estimator).__name__}'s oob_score_ is misleading here: soft labels repeat each "
            "item under several classes, so a row that is out of the bag has twins in it. Turn "
            "oob_score off, and use cross_val_score on the SoftLabelClassifier.",
            InputWarning,
        )


def takes_weights(estimator: Any) -> bool:
    """Tell whether a classifier, or a Pipeline's last step, can be fitted on soft labels."""
    if isinstance(estimator, Pipeline):
        return takes_weights(estimator[-1])
    kinds = [p.kind for p in signature(estimator.fit).parameters.values()]
    return has_fit_parameter(estimator, "sample_weight") or Parameter.VAR_KEYWORD in kinds


def _require_weights(estimator: Any) -> None:
    if not takes_weights(estimator):
        raise ValueError(
            f"{type(estimator).__name__}.fit takes no sample_weight, which soft labels "
            "need. Choose a classifier that does, or use targets='majority'."
        )


def _validate_by_item(
    estimator: Any, item: Ints, hard: NDArray[Any], seed: int
) -> tuple[Any, Any, dict[str, Any]]:
    """Keep an item's rows on one side of the estimator's own validation split.

    Returns the rows to train on, those to validate on, and parameters to set.
    """
    params, everything = estimator.get_params(deep=False), slice(None)
    if "cv" in params and not isinstance(params["cv"], str):
        folds = check_cv(params["cv"], hard, classifier=True).split(hard, hard)
        by_row = [tuple(np.flatnonzero(np.isin(item, side)) for side in fold) for fold in folds]
        return everything, None, {"cv": by_row}
    stopping = params.get("early_stopping", params.get("n_iter_no_change") is not None)
    changes = {}
    if stopping == "auto":
        stopping = changes["early_stopping"] = len(hard) > _AUTO_STOPPING_ROWS
    if not stopping or params.get("validation_fraction") is None:
        return everything, None, changes
    if not has_fit_parameter(estimator, "X_val"):
        warn(
            f"{type(estimator).__name__} stops early on a validation split of its own, "
            "which shares items with the training rows under soft labels. Turn early "
            "stopping off, and tune the number of iterations by cross-validation.",
            InputWarning,
        )
        return everything, None, changes
    held = train_test_split(
        np.arange(len(hard)), test_size=params["validation_fraction"], random_state=seed
    )[1]
    validation = np.isin(item, held)
    return ~validation, validation, changes
