"""What the noise models have in common."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._annotations import Annotations, coded_votes, contents_of, with_contents
from .._annotations.coerce import as_annotations
from .._annotations.state import index_from_state, index_to_state
from .._arrays import Floats
from .._pickling import Migrations, Versioned
from .._theory.posterior import log_likelihood
from .._votes.blocks import SumOverBlocks, single_block
from .evidence import Evidence, EvidenceParts, evidence_from, parts_of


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


@dataclass(frozen=True, eq=False)
class NoiseTraits:
    """What differs among fitted noise models, in one form that all of them give."""

    # P(label j | truth i) for one entry of the input, which may have been aggregated.
    label_matrix: Floats
    aggregation: str | None = None
    order: NDArray[Any] | None = None  # the classes from lowest to highest, on a scale
    # The rest is empty unless the model has a matrix for each annotator.
    per_annotator: bool = False
    annotators_differ: bool = False
    skills: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))
    annotator_matrices: Mapping[Hashable, Floats] = field(default_factory=dict)
    correlated_pairs: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["annotator", "other", "correlation"])
    )


class NoiseModel(Versioned, TransformerMixin, BaseEstimator):
    """A transformer from votes to Evidence.

    A subclass writes ``_fit``, and may replace ``_weigh`` and ``_traits``. The rest of the
    package uses the attributes declared here, and the functions at the end of this module.
    """

    classes: Any
    classes_: NDArray[Any]
    T_: Floats
    M_: Floats
    kappa_: float
    prior_: Floats
    _order: NDArray[Any] | None
    _takes_flat = False
    _migrations: ClassVar[Migrations] = {1: lambda state: {"_order": None} | state}

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # A data frame cannot hold Evidence, so set_output must not wrap transform.
        super().__init_subclass__(auto_wrap_output_keys=None, **kwargs)

    @abstractmethod
    def _fit(self, sum_blocks: SumOverBlocks, classes: NDArray[Any], annotators: pd.Index) -> None:
        """Set the fitted attributes from sums over the votes."""

    def _weigh(self, votes: Annotations) -> tuple[Floats, Floats]:
        """Return the log-likelihoods and temperatures of votes coded by classes_."""
        return log_likelihood(coded_votes(votes), self.T_), np.ones(len(votes))

    def _weigh_unhedged(self, votes: Annotations) -> Floats:
        """Return the log-likelihoods by Bayes' rule alone, to be taken at a temperature of 1."""
        return self._weigh(votes)[0]

    def _traits(self) -> NoiseTraits:
        """Describe the fitted model."""
        return NoiseTraits(self.T_, order=self._order)

    def _with_other_gold(self, votes: Annotations) -> Self:
        """Return a copy that labels as if it had been fitted on the same votes with this gold."""
        return clone(self).fit(votes)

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
        blocks = single_block(coded_votes(votes))
        fit_on_blocks(self, blocks, votes.classes, votes.annotators, votes.order)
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
        return self._evidence(votes, *self._weigh(votes))

    def _evidence(self, votes: Annotations, likelihood: Floats, temperature: Floats) -> Evidence:
        contents = contents_of(votes)
        return evidence_from(
            EvidenceParts(
                likelihood,
                self.prior_.copy(),
                temperature,
                self.classes_,
                contents.items,
                contents.has_item_ids,
                contents.coded.gold,
                contents.row_order_guessed,
            )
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
        return parts_of(self.transform(X)).mean_log_probability()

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
                votes = with_contents(votes, annotators=columns)
        return votes

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "T_")

    def __sklearn_tags__(self) -> Tags:
        return tag_as_taking_votes(super().__sklearn_tags__())


def unfrozen(noise: Any) -> Any:
    """Return the model inside a FrozenEstimator, or the model itself."""
    return noise.estimator if isinstance(noise, FrozenEstimator) else noise


def traits_of(noise: Any) -> NoiseTraits:
    """Describe a fitted noise model, which may be frozen."""
    return unfrozen(noise)._traits()


def read_votes(noise: Any, X: Any) -> Annotations:
    """Read votes as a fitted noise model does, coded by its classes."""
    return unfrozen(noise)._read(X, noise.classes_, reset=False)


def unhedged_evidence(noise: Any, X: Any) -> Evidence:
    """Return a fitted model's evidence without the modesty that suits labels.

    A learner multiplies it by what the features say, which is right only for a likelihood.
    """
    model, votes = unfrozen(noise), read_votes(noise, X)
    return model._evidence(votes, model._weigh_unhedged(votes), np.ones(len(votes)))


def with_other_gold(noise: Any, votes: Annotations) -> NoiseModel:
    """Return a model that labels as if it had been fitted on its own votes with this gold."""
    return unfrozen(noise)._with_other_gold(votes)


def fit_on_blocks(
    noise: NoiseModel,
    sum_blocks: SumOverBlocks,
    classes: NDArray[Any],
    annotators: pd.Index,
    order: NDArray[Any] | None,
) -> None:
    """Fit in place, on votes that can be reached only through sums."""
    noise._order = order
    noise._fit(sum_blocks, classes, annotators)
