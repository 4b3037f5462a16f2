"""A search for hyperparameters on soft labels."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv

from .training_set import TrainingSet


def is_search(estimator: Any) -> bool:
    """Tell GridSearchCV and its kin from other classifiers."""
    return all(hasattr(estimator, name) for name in ("estimator", "scoring", "cv", "refit"))


class _Candidate(BaseEstimator):
    """Stands in for a search's estimator, under the same parameters, and fits on row numbers."""

    def __init__(self, inner: Any, fit_rows: Callable[[Any, Any], Any]) -> None:
        self.inner, self.fit_rows = inner, fit_rows

    def __sklearn_clone__(self) -> "_Candidate":
        return _Candidate(clone(self.inner), self.fit_rows)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return self.inner.get_params(deep)

    def set_params(self, **params: Any) -> Self:
        self.inner.set_params(**params)
        return self

    def fit(self, X: Any, rows: Any) -> Self:
        self.fit_rows(self.inner, rows)
        return self


def fit_search(search: Any, data: TrainingSet, fit: Callable[[Any, TrainingSet], Any]) -> Any:
    """Run a search in place, whose candidates are trained by ``fit`` and scored with weights.

    A search would give sample weights neither to a Pipeline nor, in every release, to its scorer.
    So it splits mere row numbers, and the soft labels are spelled out on each side of the split.
    """
    hard, rows = data.likeliest, np.arange(len(data.proba))
    params = dict(data.params)
    groups, data = params.pop("groups", None), replace(data, params=params)
    scorer = check_scoring(search.estimator, search.scoring)

    def score(candidate: _Candidate, X: Any, tested: Any) -> Any:
        test = data.take(tested)
        item, code, weight = test.weighted_rows()
        try:
            return scorer(
                candidate.inner, test.take(item).X, test.labels[code], sample_weight=weight
            )
        except TypeError:  # a scorer of the user's own that takes no weights
            return scorer(candidate.inner, test.X, test.likeliest)

    given = {name: getattr(search, name) for name in ("estimator", "scoring", "cv")}
    search.set_params(
        estimator=_Candidate(search.estimator, lambda inner, train: fit(inner, data.take(train))),
        scoring=score,
        cv=list(check_cv(search.cv, hard, classifier=True).split(hard, hard, groups)),
    ).fit(rows[:, None], rows)
    search.scorer_ = scorer
    if hasattr(search, "best_estimator_"):
        search.best_estimator_ = search.best_estimator_.inner
        if hasattr(search.best_estimator_, "feature_names_in_"):
            search.feature_names_in_ = search.best_estimator_.feature_names_in_
    return search.set_params(**given)
