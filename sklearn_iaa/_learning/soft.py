"""Train any scikit-learn classifier on votes."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_regressor
from sklearn.utils import Tags, check_random_state, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._arrays import Floats
from .._pickling import Migrations, State, Versioned
from .._validation import check_choice, check_number, check_weights
from .features import take_rows
from .labels import aligned_proba, aligned_scores, clone_for_labels, positions
from .refine import Refinement, leaves_doubt
from .score import VoteClassifierMixin
from .targets import TARGETS, Supervision, supervise, supervise_held_out
from .training_set import TrainingSet, with_held_out
from .weighted_fit import fit_on_proba, takes_weights

# More folds cost more, and gave no better classifiers on real votes.
_FOLDS = 3


def _inner_has(method: str) -> Any:
    return available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), method))


def _from_format_2(state: State) -> State:
    if "classes_" not in state:
        return state
    classes, seen = state["classes_"], state["estimator_"].classes_
    # Half points have been coded since format 2.
    is_coded = classes.dtype.kind == "f" and seen.dtype.kind != "f"
    return state | {"_labels": np.arange(len(classes)) if is_coded else classes}


def _out_of_fold(estimator: Any, data: TrainingSet, rng: np.random.RandomState) -> Floats:
    """Predict each item with a copy of the estimator that was trained on the others."""
    # Dealt out class by class, so that every fold has its share of a rare one.
    fold = np.lexsort((rng.rand(len(data.proba)), data.proba.argmax(axis=1))).argsort() % _FOLDS
    predicted = np.empty_like(data.proba)
    for tested in np.unique(fold):
        train, test = data.take(np.flatnonzero(fold != tested)), np.flatnonzero(fold == tested)
        if np.count_nonzero(train.proba.any(axis=0)) < 2:
            predicted[test] = data.proba.mean(axis=0)  # few classifiers fit one class
            continue
        model, X = fit_on_proba(clone(estimator), train), take_rows(data.X, test)
        if hasattr(model, "predict_proba"):
            predicted[test] = aligned_proba(model, X, data.labels)
        else:
            predicted[test] = softmax(aligned_scores(model, X, data.labels), axis=1)
    return predicted


def _as_labels(X: Any, y: Any, training: Supervision, labels: NDArray[Any]) -> tuple[Any, Any]:
    """Return the validation items that have a vote or gold, and their likeliest labels."""
    held_out = supervise_held_out(X, y, training)
    rows = np.flatnonzero(held_out.informative)
    proba = held_out.proba("posterior", np.random.RandomState(0))
    return take_rows(X, rows), labels[proba[rows].argmax(axis=1)]


class SoftLabelClassifier(Versioned, VoteClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Train a classifier on votes, each item weighted over its possible classes.

    Items with neither a vote nor gold are left out of training.

    Parameters
    ----------
    estimator : classifier
        Any whose ``fit`` takes ``sample_weight``, or a Pipeline or a search around one.
    noise : noise model, default=None
        None means ``AnnotatorNoiseEstimator()``.
    targets : {"posterior", "average", "majority", "random"}, default="posterior"
        Train on the noise model's probabilities, the vote shares, the most voted
        class, or one vote drawn at random.
    refine : "auto" or int, default="auto"
        Rounds in which the features count as one more annotator. Each item is predicted out
        of fold, which costs three fits a round, and the prediction is combined with its votes.
        For "posterior" targets, "auto" takes one round, or two if no item has a second vote.
        It takes none where the votes leave little doubt, or ``y`` is one column of labels.
    random_state : int, RandomState or None, default=None
        Seeds the random vote and the folds, but not ``estimator``. With None, the folds are
        still the same in every fit.

    Attributes
    ----------
    estimator_ : classifier
        The fitted copy of ``estimator``. If it is XGBoost's, or the classes are fractions, it
        knows them as 0, 1, ...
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

    _migrations: ClassVar[Migrations] = {2: _from_format_2}

    def __init__(
        self,
        estimator: Any,
        *,
        noise: Any = None,
        targets: str = "posterior",
        refine: int | str = "auto",
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.noise = noise
        self.targets = targets
        self.refine = refine
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **fit_params: Any) -> Self:
        """Fit the noise model on the votes, and the classifier on its labels.

        Parameters
        ----------
        X : array-like, sparse matrix or list of texts
            Whatever ``estimator`` takes, with a row per item.
        y : Annotations, Evidence, table of votes or array-like of shape (n_items,)
            The votes, or one label per item.
        sample_weight : array-like of shape (n_items,), default=None
            The weight of each item in the classifier's fit.
        **fit_params
            Passed on to ``estimator``, or to a Pipeline's last step unless they name another.
            The ``y`` of an ``eval_set``, ``eval_y`` or ``y_val`` may be votes too, and an inner
            Pipeline transforms its ``X``.

        Returns
        -------
        self
        """
        self._check_parameters()
        refine = self.refine if self.refine == "auto" else bool(self.refine)
        may_soften = takes_weights(self.estimator)
        can_refine = self.targets == "posterior" and may_soften and self._gives_scores()
        supervision = supervise(
            X, y, self.noise, refine=can_refine and refine, may_soften=may_soften
        )
        estimator, labels = clone_for_labels(self.estimator, supervision.classes)
        label_proba = supervision.proba(self.targets, check_random_state(self.random_state))
        weight = None if sample_weight is None else check_weights(sample_weight, len(label_proba))
        params = with_held_out(fit_params, lambda X, y: _as_labels(X, y, supervision, labels))
        data = TrainingSet(X, label_proba, labels, weight, params)
        rows = np.flatnonzero(supervision.informative)
        if len(rows) < len(label_proba):
            data = data.take(rows)

        rng = check_random_state(0 if self.random_state is None else self.random_state)
        rounds: Any = self.refine if (data.proba.max(axis=1) < 1).any() else 0
        if rounds == "auto":
            # A guess at the noise takes a second round to correct.
            rounds = (can_refine and leaves_doubt(data.proba)) * (1 + supervision.noise_is_guess)
        if rounds:
            refinement = Refinement(supervision, rows, data.proba, self.targets == "posterior")
            if supervision.noise_is_guess:
                data = replace(data, proba=supervision.proba("average", rng)[rows])
            for _ in range(rounds):
                data = replace(data, proba=refinement.posterior(_out_of_fold(estimator, data, rng)))
            label_proba[rows] = data.proba
        self.estimator_ = fit_on_proba(estimator, data, rng.randint(2**31 - 1))
        self.noise_, self.classes_ = supervision.fitted_noise, supervision.classes
        self.label_proba_, self._labels = label_proba, labels
        return self

    def _gives_scores(self) -> bool:
        return any(hasattr(self.estimator, name) for name in ("predict_proba", "decision_function"))

    def _check_parameters(self) -> None:
        if self.targets in ("backward", "forward"):
            raise ValueError(
                f"targets={self.targets!r} is a loss for networks, and cannot be written "
                "as sample weights. Use sklearn_iaa.nn.NoisyNetClassifier(loss=...)."
            )
        check_choice("targets", self.targets, TARGETS)
        if is_regressor(self.estimator):
            raise ValueError(f"Got the regressor {self.estimator!r}, expected a classifier.")
        if self.refine != "auto":
            check_number("refine", self.refine, 0, closed="low", whole=True, otherwise="'auto'")
            if self.refine and not self._gives_scores():
                raise ValueError(
                    "refine needs an estimator with predict_proba or decision_function. "
                    "Use refine=0."
                )
        if get_tags(self.estimator).input_tags.pairwise:
            raise ValueError(
                "A precomputed kernel cannot be used, since soft labels repeat rows. "
                "Pass the features, and the kernel as a callable."
            )

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the true class of each row of X."""
        check_is_fitted(self)
        return self.classes_[positions(np.ravel(self.estimator_.predict(X)), self._labels)]

    @_inner_has("predict_proba")
    def predict_proba(self, X: Any) -> Floats:
        """Predict the probability of each of ``classes_``, for each row of X."""
        check_is_fitted(self)
        return aligned_proba(self.estimator_, X, self._labels)

    @_inner_has("predict_proba")
    def predict_log_proba(self, X: Any) -> Floats:
        """Return the logarithm of ``predict_proba``."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    @_inner_has("decision_function")
    def decision_function(self, X: Any) -> Floats:
        """Return the estimator's scores; a class that it never saw scores lowest."""
        check_is_fitted(self)
        if np.array_equal(self.estimator_.classes_, self._labels):
            return self.estimator_.decision_function(X)
        return aligned_scores(self.estimator_, X, self._labels)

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
