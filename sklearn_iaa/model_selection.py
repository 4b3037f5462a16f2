"""Out-of-fold predictions from votes."""

from typing import Any

from ._arrays import Floats
from ._learning.out_of_fold import out_of_fold_proba
from ._learning.targets import read_target

__all__ = ["cross_val_predict_proba"]


def cross_val_predict_proba(
    estimator: Any, X: Any, y: Any, *, cv: Any = None, groups: Any = None, n_jobs: int | None = None
) -> Floats:
    """Predict each item's probabilities with a model that never saw its votes.

    scikit-learn's ``cross_val_predict`` encodes ``y`` first, which loses the votes.

    Parameters
    ----------
    estimator : classifier
        One of this package's classifiers, or a Pipeline that ends in one. Any other is
        trained on the majority vote.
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
        A column for each class of ``y`` and any other that the classifier's noise model
        names, in sorted order: the columns of its ``predict_proba``.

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
    return out_of_fold_proba(estimator, X, target, cv=cv, groups=groups, n_jobs=n_jobs)[0]
