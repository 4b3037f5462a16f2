"""Predictions for each item by a classifier that never saw its votes."""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import check_cv
from sklearn.utils.parallel import Parallel, delayed

from .._annotations import Annotations, majority_codes
from .._arrays import Bools, Floats, Ints
from .._noise.evidence import Evidence
from .features import one_row_per_item, take_rows
from .weighted_fit import widen


def out_of_fold_proba(
    estimator: Any,
    X: Any,
    target: Annotations | Evidence,
    *,
    cv: Any,
    groups: Any = None,
    n_jobs: int | None,
    trainable: Bools | None = None,
) -> tuple[Floats, NDArray[Any]]:
    """Return probabilities of shape (n_items, n_classes), and the sorted classes.

    Only the items that ``trainable`` marks are trained on; by default all.
    """
    if isinstance(target, Evidence):
        strata = np.asarray(target).argmax(axis=1)
    else:
        strata = majority_codes(target)
    splits = check_cv(cv, strata, classifier=True).split(one_row_per_item(X), strata, groups)
    folds = [(np.asarray(train), np.asarray(test)) for train, test in splits]
    tested = np.concatenate([test for _, test in folds])
    if not np.array_equal(np.sort(tested), np.arange(len(target))):
        raise ValueError("cv must test each item exactly once, as KFold does.")
    if trainable is not None:
        folds = [(train[trainable[train]], test) for train, test in folds]
    parts = Parallel(n_jobs=n_jobs)(
        delayed(_fit_and_predict)(estimator, X, target, *fold) for fold in folds
    )
    # A fold may lack a class, and a noise model may name one that no vote uses.
    classes = reduce(np.union1d, (columns for _, columns in parts), target.classes)
    proba = np.concatenate([widen(table, columns, classes) for table, columns in parts])
    return proba[np.argsort(tested)], classes


def _fit_and_predict(
    estimator: Any, X: Any, y: Any, train: Ints, test: Ints
) -> tuple[Floats, NDArray[Any]]:
    fitted = clone(estimator).fit(take_rows(X, train), y[train])
    return fitted.predict_proba(take_rows(X, test)), fitted.classes_
