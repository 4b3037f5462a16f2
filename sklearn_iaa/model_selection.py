"""Out-of-fold predictions from votes."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import check_cv
from sklearn.utils.parallel import Parallel, delayed

from ._annotations import Annotations
from ._arrays import Floats, Ints
from ._learning.targets import read_target
from ._learning.weighted_fit import aligned_proba, take_rows

__all__ = ["cross_val_predict_proba"]


def _fold(estimator: Any, X: Any, y: Any, train: Ints, test: Ints) -> Floats:
    fitted = clone(estimator).fit(take_rows(X, train), y[train])
    return aligned_proba(fitted, take_rows(X, test), y.classes)


def cross_val_predict_proba(
    estimator: Any, X: Any, y: Any, *, cv: Any = None, groups: Any = None, n_jobs: int | None = None
) -> Floats:
    """Predict each item's probabilities with a model that never saw its votes.

    scikit-learn's ``cross_val_predict`` encodes ``y`` first, which loses the votes.

    Parameters
    ----------
    estimator : classifier
        One of this package's classifiers, or a Pipeline that ends in one.
    X : array-like, sparse matrix or list of texts
        A row per item.
    y : Annotations, Evidence, table of votes or array-like of shape (n_items,)
        The votes.
    cv : int, splitter or iterable of splits, default=None
        By default five folds, stratified by majority vote. Each item must be tested
        exactly once.
    groups : array-like of shape (n_items,), default=None
        Passed to the splitter.
    n_jobs : int, default=None
        The number of folds to fit at once.

    Returns
    -------
    ndarray of shape (n_items, n_classes)
        In the order of the sorted classes of ``y``.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn_iaa import SoftLabelClassifier
    >>> from sklearn_iaa.datasets import make_bands, simulate_votes
    >>> from sklearn_iaa.model_selection import cross_val_predict_proba
    >>> X, y = make_bands(200, prior=[0.5, 0.5], random_state=0)
    >>> votes = simulate_votes(y, [[0.8, 0.2], [0.2, 0.8]], random_state=0)
    >>> model = SoftLabelClassifier(LogisticRegression())
    >>> cross_val_predict_proba(model, X, votes).shape
    (200, 2)
    """
    target = read_target(X, y)
    strata = np.asarray(target)
    if not isinstance(target, Annotations):
        strata = strata.argmax(axis=1)
    folds = list(check_cv(cv, strata, classifier=True).split(X, strata, groups))
    tested = np.concatenate([test for _, test in folds])
    if not np.array_equal(np.sort(tested), np.arange(len(target))):
        raise ValueError("cv must test each item exactly once, as KFold does.")
    parts = Parallel(n_jobs=n_jobs)(delayed(_fold)(estimator, X, target, *fold) for fold in folds)
    return np.concatenate(parts)[np.argsort(tested)]
