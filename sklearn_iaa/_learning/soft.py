"""Train any scikit-learn classifier on votes."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_regressor
from sklearn.model_selection import KFold
from sklearn.utils import Tags, check_random_state, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._arrays import Floats, normalize
from .._pickling import Versioned
from .._theory.posterior import IMPOSSIBLE
from .._validation import check_choice, check_count, check_weights
from .features import take_rows
from .refine import Refinement, lift
from .score import VoteClassifierMixin
from .targets import TARGETS, supervise
from .weighted_fit import (
    aligned_proba,
    clone_for_labels,
    discrete_labels,
    fit_on_proba,
    takes_weights,
    widen,
)

_REFINE_FOLDS = 5


def _inner_has(method: str) -> Any:
    return available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), method))


def _out_of_fold(
    estimator: Any, X: Any, proba: Floats, classes: NDArray[Any], weight: Floats | None, seed: int
) -> Floats:
    """Predict each item with a copy of the estimator that was trained on the others."""
    predicted = np.empty_like(proba)
    folds = KFold(min(_REFINE_FOLDS, len(proba)), shuffle=True, random_state=seed)
    for train, test in folds.split(proba):
        if np.count_nonzero(proba[train].any(axis=0)) == 1:
            # All of a rare class is in the test fold, and few classifiers fit one class.
            predicted[test] = proba[train[0]]
            continue
        model = fit_on_proba(
            clone(estimator),
            take_rows(X, train),
            proba[train],
            classes,
            None if weight is None else weight[train],
            seed,
        )
        predicted[test] = aligned_proba(model, take_rows(X, test), classes)
    return predicted


class SoftLabelClassifier(Versioned, VoteClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Train a classifier on votes, each item weighted over its possible classes.

    Items with neither a vote nor gold are left out of training.

    Parameters
    ----------
    estimator : classifier
        Any whose ``fit`` takes ``sample_weight``, or a Pipeline that ends in one.
    noise : noise model, default=None
        None means ``AnnotatorNoiseEstimator()``.
    targets : {"posterior", "average", "majority", "random"}, default="posterior"
        Train on the noise model's probabilities, the vote shares, the most voted
        class, or one vote drawn at random.
    refine : int, default=0
        Rounds in which the features act as one more annotator. Out-of-fold predictions
        are combined with the votes and, for "posterior", re-estimate each annotator's
        matrix. It works with one vote an item. Each round costs five more fits.
    random_state : int, RandomState or None, default=None
        Seeds the random vote and the folds, but not ``estimator``.

    Attributes
    ----------
    estimator_ : classifier
        The fitted copy of ``estimator``. Labels with fractions reach it as 0, 1, ...
    noise_ : noise model or None
        As fitted on the votes alone. None if ``y`` was Evidence, or one label per item
        with no known noise.
    label_proba_ : ndarray of shape (n_items, n_classes)
        The targets of the final fit.
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.

    See Also
    --------
    sklearn_iaa.nn.NoisyNetClassifier : Trains a torch network on votes.
    sklearn_iaa.inspection.label_issues : Finds the labels that are likeliest to be wrong.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn_iaa import SoftLabelClassifier
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> X, y = load_iris(return_X_y=True)
    >>> T = [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]
    >>> votes = simulate_votes(y, T, random_state=0)
    >>> model = SoftLabelClassifier(LogisticRegression(max_iter=1000)).fit(X, votes)
    >>> model.score(X, y) > 0.9
    True
    """

    def __init__(
        self,
        estimator: Any,
        *,
        noise: Any = None,
        targets: str = "posterior",
        refine: int = 0,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.noise = noise
        self.targets = targets
        self.refine = refine
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the noise model on the votes, and the classifier on its labels.

        Parameters
        ----------
        X : array-like, sparse matrix or list of texts
            Whatever ``estimator`` takes, with a row per item.
        y : Annotations, Evidence, table of votes or array-like of shape (n_items,)
            The votes, or one label per item.
        sample_weight : array-like of shape (n_items,), default=None
            The weight of each item in the classifier's fit.

        Returns
        -------
        self
        """
        if self.targets in ("backward", "forward"):
            raise ValueError(
                f"targets={self.targets!r} is a loss for networks, and cannot be written "
                "as sample weights. Use sklearn_iaa.nn.NoisyNetClassifier(loss=...)."
            )
        check_choice("targets", self.targets, TARGETS)
        check_count("refine", self.refine, 0)
        if is_regressor(self.estimator):
            raise ValueError(f"Got the regressor {self.estimator!r}, expected a classifier.")
        if self.refine and not hasattr(self.estimator, "predict_proba"):
            raise ValueError("refine needs an estimator with predict_proba. Use refine=0.")
        if get_tags(self.estimator).input_tags.pairwise:
            raise ValueError(
                "A precomputed kernel cannot be used, since soft labels repeat rows. "
                "Pass the features, and the kernel as a callable."
            )
        rng = check_random_state(self.random_state)
        judges_annotators = self.refine > 0 and self.targets == "posterior"
        supervision = supervise(
            X, y, self.noise, refine=judges_annotators, may_soften=takes_weights(self.estimator)
        )
        classes = discrete_labels(supervision.classes)
        estimator = clone_for_labels(self.estimator, supervision.classes)
        # Under a mere guess at the noise, the votes as they are make the better first targets.
        label_proba = supervision.proba(
            "average" if supervision.noise_is_guess else self.targets, rng
        )
        rows = np.flatnonzero(supervision.informative)
        weight = None
        if sample_weight is not None:
            weight = check_weights(sample_weight, len(label_proba))[rows]
        if len(rows) < len(label_proba):
            X = take_rows(X, rows)

        seed = rng.randint(2**31 - 1)
        from_votes = proba = label_proba[rows]
        refinement = None
        if judges_annotators and supervision.noise is not None:
            refinement = Refinement(supervision, rows)
        is_settled = (from_votes.max(axis=1) == 1).all() and not supervision.noise_is_guess
        for _ in range(0 if is_settled else self.refine):
            predicted = _out_of_fold(estimator, X, proba, classes, weight, seed)
            shares = np.average(proba, axis=0, weights=weight)
            if refinement is None:
                proba = normalize(from_votes * lift(predicted, shares))
            else:
                proba = refinement.posterior(predicted, shares)
        label_proba[rows] = proba
        self.estimator_ = fit_on_proba(estimator, X, proba, classes, weight, seed)
        self.noise_, self.classes_ = supervision.fitted_noise, supervision.classes
        self.label_proba_ = label_proba
        return self

    @property
    def _inner_classes(self) -> NDArray[Any]:
        """What ``estimator_`` calls each of ``classes_``."""
        # In format 1, half points reached the estimator as they were.
        if self.classes_.dtype.kind == "f" and self.estimator_.classes_.dtype.kind == "f":
            return self.classes_
        return discrete_labels(self.classes_)

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the true class of each row of X."""
        check_is_fitted(self)
        predicted = self.estimator_.predict(X)
        is_coded = self._inner_classes.dtype != self.classes_.dtype
        return self.classes_[predicted] if is_coded else predicted

    @_inner_has("predict_proba")
    def predict_proba(self, X: Any) -> Floats:
        """Predict the probability of each of ``classes_``, for each row of X."""
        check_is_fitted(self)
        return aligned_proba(self.estimator_, X, self._inner_classes)

    @_inner_has("predict_proba")
    def predict_log_proba(self, X: Any) -> Floats:
        """Return the logarithm of ``predict_proba``."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    @_inner_has("decision_function")
    def decision_function(self, X: Any) -> Floats:
        """Return the estimator's scores; a class that it never saw scores lowest."""
        check_is_fitted(self)
        known, classes = self.estimator_.decision_function(X), self._inner_classes
        if np.array_equal(self.estimator_.classes_, classes):
            return known
        scores = np.column_stack([-known, known]) if known.ndim == 1 else known
        return widen(scores.astype(float), self.estimator_.classes_, classes, IMPOSSIBLE)

    @property
    def n_features_in_(self) -> int:
        """The number of features that the estimator saw."""
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        """The names of the features that the estimator saw."""
        return self.estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags = inner.input_tags
        if inner.classifier_tags is not None:
            tags.classifier_tags.poor_score = inner.classifier_tags.poor_score
            tags.classifier_tags.multi_class = inner.classifier_tags.multi_class
        return tags
