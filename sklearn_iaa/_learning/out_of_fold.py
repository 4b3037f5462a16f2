"""Predictions for each item by a classifier that never saw its votes."""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import check_cv
from sklearn.utils.parallel import Parallel, delayed

from .._annotations import Annotations, coded_votes, majority_codes
from .._arrays import Floats, Ints
from .._noise.evidence import Evidence, parts_of
from .features import one_row_per_item, take_rows
from .labels import aligned_proba, clone_for_labels, widen
from .score import vote_classifier_in
from .targets import one_hot
from .training_set import TrainingSet
from .weighted_fit import fit_on_proba


def out_of_fold_proba(
    estimator: Any,
    X: Any,
    target: Annotations | Evidence,
    *,
    cv: Any,
    groups: Any = None,
    n_jobs: int | None,
) -> tuple[Floats, NDArray[Any]]:
    """Return probabilities of shape (n_items, n_classes), and the sorted classes."""
    if isinstance(target, Evidence):
        strata = np.asarray(target).argmax(axis=1)
    else:
        strata = majority_codes(target)
    splits = check_cv(cv, strata, classifier=True).split(one_row_per_item(X), strata, groups)
    folds = [(np.asarray(train), np.asarray(test)) for train, test in splits]
    tested = np.concatenate([test for _, test in folds])
    if not np.array_equal(np.sort(tested), np.arange(len(target))):
        raise ValueError("cv must test each item exactly once, as KFold does.")
    fit = _fit_on_labels if vote_classifier_in(estimator) is None else _fit_on_votes
    parts = Parallel(n_jobs=n_jobs)(delayed(fit)(estimator, X, target, *fold) for fold in folds)
    # A fold may lack a class, and a noise model may name one that no vote uses.
    classes = reduce(np.union1d, (columns for _, columns in parts), target.classes)
    proba = np.concatenate([widen(table, columns, classes) for table, columns in parts])
    return proba[np.argsort(tested)], classes


def _fit_on_votes(
    estimator: Any, X: Any, y: Any, train: Ints, test: Ints
) -> tuple[Floats, NDArray[Any]]:
    fitted = clone(estimator).fit(take_rows(X, train), y[train])
    return fitted.predict_proba(take_rows(X, test)), fitted.classes_


def _fit_on_labels(
    estimator: Any, X: Any, y: Annotations | Evidence, train: Ints, test: Ints
) -> tuple[Floats, NDArray[Any]]:
    """Predict with a plain classifier, which takes one label an item."""
    if isinstance(y, Evidence):
        codes, has_label = parts_of(y).best_codes(), parts_of(y).informative
    else:
        votes = coded_votes(y)
        codes = np.where(votes.has_gold, votes.gold, majority_codes(y))
        has_label = (votes.n_votes > 0) | votes.has_gold
    train = train[has_label[train]]
    if len(present := np.unique(codes[train])) == 1:
        # All of a rare class is in the test fold, and few classifiers fit one class.
        return np.ones((len(test), 1)), y.classes[present]
    classes = y.classes
    estimator, labels = clone_for_labels(estimator, classes)
    if isinstance(y, Annotations) and labels is classes:
        # Votes look like one label an item, and a wrapper of the user's own may want them whole.
        return _fit_on_votes(estimator, X, y, train, test)
    data = TrainingSet(take_rows(X, train), one_hot(codes[train], len(labels)), labels)
    return aligned_proba(fit_on_proba(estimator, data), take_rows(X, test), labels), classes
