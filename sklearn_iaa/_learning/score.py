"""A classifier's score, which needs no clean labels."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.pipeline import Pipeline

from .._annotations.coerce import is_flat
from .._annotations.labels import locate
from .._noise.evidence import Evidence, parts_of
from .._noise.parameter import declared_classes
from .._validation import check_weights
from ..metrics._accuracy import ranking_score
from .targets import read_target


class VoteClassifierMixin(ClassifierMixin):
    """Scores against votes, by a yardstick that the classifier cannot influence."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Estimate the accuracy against the truth.

        For votes this is :func:`sklearn_iaa.metrics.corrected_accuracy`, for one
        label per item plain accuracy, and for Evidence the mean posterior probability
        of the predicted class. Items with neither a vote nor gold are left out.

        Parameters
        ----------
        X : array-like of shape (n_items, ...)
            Held-out features.
        y : Annotations, Evidence, table of votes or array-like of shape (n_items,)
            Their votes or labels.
        sample_weight : array-like of shape (n_items,), default=None
            The weight of each item.

        Returns
        -------
        float
        """
        predicted = self.predict(X)
        classes = declared_classes(self.noise)
        if classes is None and self.classes_.dtype.kind == "f" and is_flat(y):
            # Half points are labels only where they are named, and an array names none.
            classes = self.classes_
        target = read_target(X, y, classes)
        if not isinstance(target, Evidence):
            return ranking_score(target, predicted, sample_weight=sample_weight)
        guess = locate(predicted.tolist(), target.classes)
        credit = target.posterior()[np.arange(len(guess)), guess] * (guess >= 0)
        weight = check_weights(sample_weight, len(guess)) * parts_of(target).informative
        if not weight.any():
            raise ValueError("No item has a vote or a gold label, so there is nothing to score.")
        return float(np.average(credit, weights=weight))


def vote_classifier_in(estimator: Any) -> VoteClassifierMixin | None:
    """Return our classifier inside any Pipelines and searches, or None for a plain one."""
    while estimator is not None and not isinstance(estimator, VoteClassifierMixin):
        is_pipeline = isinstance(estimator, Pipeline)
        estimator = estimator[-1] if is_pipeline else getattr(estimator, "estimator", None)
    return estimator
