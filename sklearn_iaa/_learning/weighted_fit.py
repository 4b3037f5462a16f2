"""Fit any scikit-learn classifier on distributions over the classes."""

from dataclasses import replace
from functools import partial
from inspect import Parameter, signature
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.model_selection import check_cv, train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from .._arrays import Ints
from .._messages import warn
from ..exceptions import InputWarning
from .features import take_rows
from .labels import needs_codes
from .search import fit_search, is_search
from .training_set import TrainingSet, with_held_out

# Where HistGradientBoosting's early_stopping="auto" turns on.
_AUTO_STOPPING_ROWS = 10_000


def fit_on_proba(estimator: Any, data: TrainingSet, seed: int = 0) -> Any:
    """Fit in place, with a weighted row for each class that an item may have."""
    # The arguments are passed on by name, whatever the user has chosen for their own code.
    with config_context(enable_metadata_routing=False):
        if isinstance(estimator, Pipeline):
            return _fit_pipeline(estimator, data, seed)
        if is_search(estimator):
            return fit_search(estimator, data, partial(fit_on_proba, seed=seed))
        return _fit_rows(estimator, data, seed)


def _fit_pipeline(pipeline: Pipeline, data: TrainingSet, seed: int) -> Pipeline:
    """Fit the transformers on a row per item, since repeats would distort counts and scales."""
    prefix = f"{pipeline.steps[-1][0]}__"
    params = {name.removeprefix(prefix): value for name, value in data.params.items()}
    X = data.X
    if len(pipeline) > 1:
        head = pipeline[:-1]
        own = [name for name in data.params if name.partition("__")[0] in head.named_steps]
        X = head.fit_transform(X, data.likeliest, **{name: params.pop(name) for name in own})
        pipeline.steps[:-1] = head.steps
        params = with_held_out(params, lambda X, y: (head.transform(X), y))
    fit_on_proba(pipeline[-1], replace(data, X=X, params=params), seed)
    return pipeline


def _fit_rows(estimator: Any, data: TrainingSet, seed: int) -> Any:
    item, code, share = data.weighted_rows()
    if needs_codes(estimator):
        absent = np.setdiff1d(np.arange(len(data.labels)), code)
        item, code, share = np.r_[item, 0 * absent], np.r_[code, absent], np.r_[share, 0 * absent]
    if len(item) == len(data.proba) and data.weight is None:
        return estimator.fit(data.X, data.likeliest, **data.params)
    _require_weights(estimator)

    has_own = "X_val" in data.params
    rows, held, changes = _validate_by_item(estimator, item, data.likeliest, has_own, seed)
    train = data.take(item[rows])
    params = train.params | {"sample_weight": share[rows]}
    if held is not None:
        params["X_val"], params["y_val"] = take_rows(data.X, item[held]), data.labels[code[held]]
        params["sample_weight_val"] = share[held]
    original = {name: getattr(estimator, name) for name in changes}
    with config_context(enable_metadata_routing=_route_weights(estimator)):
        estimator.set_params(**changes).fit(train.X, data.labels[code[rows]], **params)
    if len(item) > len(data.proba):
        _warn_of_out_of_bag(estimator)
    return estimator.set_params(**original)


def _route_weights(estimator: Any) -> bool:
    """Let every part ask for weights where they would otherwise not be handed on to it."""
    parts = estimator.get_params().values()
    takes_only_routed = isinstance(estimator, OneVsRestClassifier)
    if not (takes_only_routed or any(isinstance(part, Pipeline) for part in parts)):
        return False
    with config_context(enable_metadata_routing=True):
        for part in parts:
            if hasattr(part, "set_fit_request") and has_fit_parameter(part, "sample_weight"):
                part.set_fit_request(sample_weight=True)
    return True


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
    if is_search(estimator):
        return takes_weights(estimator.estimator)
    kinds = [p.kind for p in signature(estimator.fit).parameters.values()]
    return has_fit_parameter(estimator, "sample_weight") or Parameter.VAR_KEYWORD in kinds


def _require_weights(estimator: Any) -> None:
    if not takes_weights(estimator):
        raise ValueError(
            f"{type(estimator).__name__}.fit takes no sample_weight, which soft labels "
            "need. Choose a classifier that does, or use targets='majority'."
        )


def _validate_by_item(
    estimator: Any, item: Ints, hard: NDArray[Any], has_own: bool, seed: int
) -> tuple[Any, Any, dict[str, Any]]:
    """Keep an item's rows on one side of the estimator's own validation split.

    Returns the rows to train on, those to validate on, and parameters to set. ``has_own`` says
    that the user has given validation items.
    """
    params, everything = estimator.get_params(deep=False), slice(None)
    if has_own or len(item) == len(hard):
        return everything, None, {}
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
