"""Votes in, probabilities and labels out."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Self

import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._annotations import Annotations
from ._arrays import Floats
from ._messages import preview
from ._noise.base import class_feature_names, tag_as_taking_votes
from ._noise.evidence import Evidence, parts_of
from ._noise.parameter import fit_noise
from ._pickling import Versioned


class PosteriorLabeler(Versioned, TransformerMixin, BaseEstimator):
    """Turn each item's votes into class probabilities, and a label.

    It applies Bayes' rule to a noise model's evidence (Eq. 18 of the paper). Once
    fitted, it labels new votes too. An item without votes gets the prior.

    Parameters
    ----------
    noise : noise model, default=None
        Fitted on the votes; wrap it in ``FrozenEstimator`` to reuse a fitted one.
        None means ``AnnotatorNoiseEstimator()``, or the previous Pipeline step.

    Attributes
    ----------
    noise_ : noise model or None
        The fitted model; None if the input was Evidence.
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.

    Examples
    --------
    >>> from sklearn_iaa import PosteriorLabeler
    >>> votes = [["cat", "cat", "cat"], ["dog", "dog", "cat"], ["dog", "dog", None]] * 10
    >>> labeler = PosteriorLabeler().fit(votes)
    >>> labeler.predict([["dog", "cat", "dog"]])
    array(['dog'], dtype=object)
    >>> labeler.predict_proba([["dog", "cat", "dog"]]).round(2)
    array([[0.14, 0.86]])
    """

    def __init__(self, noise: Any = None) -> None:
        self.noise = noise

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the noise model.

        Parameters
        ----------
        X : Annotations, Evidence or array-like of shape (n_items, n_annotators)
            The votes, with None or NaN where there is none.
        y : ignored
            Trusted labels go in ``Annotations.with_gold``.

        Returns
        -------
        self
        """
        self.noise_ = fit_noise(self.noise, X)
        self.classes_ = X.classes if self.noise_ is None else self.noise_.classes_
        return self

    def _evidence(self, X: Any) -> Evidence:
        check_is_fitted(self)
        if not isinstance(X, Evidence):
            if self.noise_ is None:
                raise TypeError(
                    "This labeler was fitted on Evidence, so it cannot read votes. Pass "
                    "them through the noise model, or through the whole Pipeline."
                )
            return self.noise_.transform(X)
        if self.noise is not None:
            raise ValueError("Got Evidence together with noise=. Pass the votes instead.")
        if X.classes.tolist() != self.classes_.tolist():
            raise ValueError(
                f"The Evidence has the classes {preview(X.classes)}, but the labeler was "
                f"fitted on {preview(self.classes_)}. Fit it on this Evidence."
            )
        return X

    def predict_proba(self, X: Any) -> Floats:
        """Return each item's probability of each class.

        Parameters
        ----------
        X : Annotations, Evidence or array-like of shape (n_items, n_annotators)
            The votes.

        Returns
        -------
        ndarray of shape (n_items, n_classes)
        """
        return self._evidence(X).posterior()

    def transform(self, X: Any) -> Any:
        """Return ``predict_proba(X)``, in the container that ``set_output`` chose."""
        return self.predict_proba(X)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each item's most probable label; a tie goes to the first class.

        Parameters
        ----------
        X : Annotations, Evidence or array-like of shape (n_items, n_annotators)
            The votes.

        Returns
        -------
        ndarray of shape (n_items,)
        """
        best = parts_of(self._evidence(X)).best_codes()
        return self.classes_[best]

    def fit_predict(self, X: Any, y: Any = None) -> NDArray[Any]:
        """Fit on the votes, and return their labels."""
        return self.fit(X).predict(X)

    def fit_predict_proba(self, X: Any, y: Any = None) -> Floats:
        """Fit on the votes, and return their probabilities."""
        return self.fit(X).predict_proba(X)

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean log-probability of an item's votes; ``y`` is ignored."""
        return parts_of(self._evidence(X)).mean_log_probability()

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """Name the output columns ``proba_<class>``."""
        return class_feature_names(self, "proba", input_features)

    @property
    def n_features_in_(self) -> int:
        """The number of columns, if ``fit`` saw a raw table."""
        return self.noise_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        """The column names, if ``fit`` saw a data frame."""
        return self.noise_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        return tag_as_taking_votes(super().__sklearn_tags__())


def _indexed_by_items(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def transform(self: PosteriorLabeler, X: Any) -> Any:
        output = method(self, X)
        if isinstance(output, pd.DataFrame) and isinstance(X, Annotations | Evidence):
            output.index = X.items
        return output

    return transform


# scikit-learn adds its set_output wrapper as the class is made, and ours goes outside.
PosteriorLabeler.transform = _indexed_by_items(PosteriorLabeler.transform)  # type: ignore[method-assign]
