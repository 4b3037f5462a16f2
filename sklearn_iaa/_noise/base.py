"""What the noise models have in common."""

import warnings
from abc import ABCMeta, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._annotations import Annotations
from .._annotations.coerce import as_annotations
from .._annotations.state import index_from_state, index_to_state
from .._storage import Versioned
from .._theory.posterior import log_likelihood
from .._theory.votes import Floats, Total, over
from .evidence import Evidence


def tag_as_taking_votes(tags: Tags) -> Tags:
    """Declare a transformer whose X is a table of votes."""
    tags.input_tags.categorical = True
    tags.input_tags.allow_nan = True
    tags.input_tags.positive_only = True
    tags.transformer_tags.preserves_dtype = []
    return tags


def class_feature_names(estimator: Any, prefix: str, input_features: Any) -> NDArray[Any]:
    """Name a column per class, after checking the input names as sklearn does."""
    check_is_fitted(estimator, "classes_")
    if input_features is not None:
        fitted = getattr(estimator, "feature_names_in_", input_features)
        if list(fitted) != list(input_features):
            raise ValueError("input_features is not equal to feature_names_in_.")
        expected = getattr(estimator, "n_features_in_", len(input_features))
        if expected != len(input_features):
            raise ValueError(f"input_features should have length equal to {expected}.")
    return np.array([f"{prefix}_{label}" for label in estimator.classes_], dtype=object)


class NoiseModel(Versioned, TransformerMixin, BaseEstimator, metaclass=ABCMeta):
    """A transformer from votes to Evidence."""

    classes: Any
    classes_: NDArray[Any]
    T_: Floats
    prior_: Floats
    _takes_flat = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # A data frame cannot hold Evidence, so set_output must not wrap transform.
        super().__init_subclass__(auto_wrap_output_keys=None, **kwargs)

    @abstractmethod
    def _fit(self, total: Total, classes: NDArray[Any], annotators: pd.Index) -> list[str]:
        """Set the fitted attributes from sums over the votes, and return warnings."""

    def _weigh(self, votes: Annotations) -> tuple[Floats, Floats]:
        """Return the log-likelihoods and temperatures of votes coded by classes_."""
        return log_likelihood(votes._votes, self.T_), np.ones(len(votes))

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the noise model to votes.

        Parameters
        ----------
        X : Annotations or array-like of shape (n_items, n_annotators)
            The votes, with None or NaN where there is none.
        y : ignored
            Trusted labels go in ``Annotations.with_gold``.

        Returns
        -------
        self
        """
        votes = self._read(X, self.classes, reset=True)
        for message in self._fit(over(votes._votes), votes.classes, votes.annotators):
            warnings.warn(message, stacklevel=2)
        return self

    def transform(self, X: Any) -> Evidence:
        """Turn votes into evidence about each item's class.

        Parameters
        ----------
        X : Annotations or array-like of shape (n_items, n_annotators)
            The votes. A raw table has the columns that it had in ``fit``.

        Returns
        -------
        Evidence
        """
        check_is_fitted(self, "T_")
        votes = self._read(X, self.classes_, reset=False)
        likelihood, temperature = self._weigh(votes)
        return Evidence._of(
            _raw=likelihood,
            _prior=self.prior_.copy(),
            _temperature=temperature,
            _classes=self.classes_,
            _items=votes.items,
            _named=votes._table.named,
            _gold=votes._votes.gold,
        )

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean log-probability of an item's votes; higher is better.

        Parameters
        ----------
        X : Annotations or array-like of shape (n_items, n_annotators)
            Held-out votes. Their gold labels and temperatures play no part.
        y : ignored
            Accepted for scikit-learn's sake.

        Returns
        -------
        float
        """
        return self.transform(X)._score()

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept a Pipeline's setting; the output stays Evidence."""
        return self

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """Name the evidence's columns ``evidence_<class>``."""
        return class_feature_names(self, "evidence", input_features)

    def _read(self, X: Any, classes: Any, *, reset: bool) -> Annotations:
        if isinstance(X, Evidence):
            raise TypeError(
                "Got Evidence, expected votes: a noise model has already been applied. "
                "Use only one, either as a Pipeline step or as noise=."
            )
        if reset:
            for name in ("n_features_in_", "feature_names_in_", "_columns"):
                self.__dict__.pop(name, None)
        if isinstance(X, Annotations):
            return as_annotations(X, classes)
        if not reset and hasattr(self, "_columns") and hasattr(X, "columns"):
            # Wrong columns explain unknown labels, so they are reported first.
            validate_data(self, X, reset=False, skip_check_array=True)
        flat_ok = self._takes_flat and getattr(self, "n_features_in_", 1) == 1
        votes = as_annotations(X, classes, flat_ok=flat_ok)
        shaped = X if hasattr(X, "columns") else np.empty((0, len(votes.annotators)))
        if reset:
            validate_data(self, shaped, skip_check_array=True)
            self._columns = index_to_state(votes.annotators)
        elif hasattr(self, "_columns"):
            if shaped is not X:
                validate_data(self, shaped, reset=False, skip_check_array=True)
            columns = index_from_state(self._columns)
            if not (shaped is X and votes.annotators.isin(columns).all()):
                votes = votes._replace(annotators=columns)
        return votes

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "T_")

    def __sklearn_tags__(self) -> Tags:
        return tag_as_taking_votes(super().__sklearn_tags__())
