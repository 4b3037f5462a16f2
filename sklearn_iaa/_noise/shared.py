"""One noise matrix for all annotators, from their agreement."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._annotations import Annotations, coded_votes, with_classes
from .._annotations.labels import as_classes, locate
from .._arrays import Floats
from .._pickling import Migrations, State
from .._theory.agreement import AgreementSums, agreement_sums, is_at_chance, kappa, sum_agreement
from .._theory.annotator.gold import GoldFault
from .._theory.overruling import compare_with_majority
from .._theory.posterior import by_vote_shares, log_joint
from .._theory.shared import estimate
from .._theory.tie_break import FIRST_VOTES
from .._validation import check_choice, check_number, check_prior
from .._votes.blocks import SumOverBlocks, add
from . import diagnosis
from .base import NoiseModel

_METHODS = ("auto", "paper", "symmetric", "reversible", "kappa", "em")

# The keys under which pickles hold the fields of AgreementSums, in their order.
_STORED_SUMS = "pairs", "labels", "sizes", "gold_votes", "gold_items", "gold_moments", "split"


def _without_tie_breaks(state: State) -> State:
    """Format 2 did not count split items. With none, no design of tie-breaks is seen in them."""
    if "_sums" not in state:
        return state
    return state | {"_sums": state["_sums"] | {"split": Counter()}, "_sums_by_design": {}}


class NoiseTransitionEstimator(NoiseModel):
    """Estimate how annotators confuse the classes, from how they agree.

    All annotators share one matrix T, which is a square root of their agreement
    matrix (Bucarelli et al., CVPR 2023). No clean labels are needed. Where agreement is
    at chance, T says nothing, and each item's probabilities are its smoothed vote shares.

    Parameters
    ----------
    method : str, default="auto"
        What is assumed of T.

        - "reversible": errors leave the class shares as they are.
        - "symmetric": i is taken for j as often as j for i.
        - "paper": Eq. 13; symmetric, and confused classes are equally common.
        - "kappa": all errors are equally likely.
        - "em": nothing; maximum likelihood, which needs three votes an item.
        - "auto": reversible, unless symmetric explains the votes clearly better.
    prior : array-like or mapping, default=None
        The true class shares, in the order of ``classes`` or else of the sorted
        labels. By default they are estimated; "paper" takes them as uniform.
    projection : {"frobenius", "spectral"}, default="frobenius"
        The norm in which "paper" and "symmetric" find the nearest valid matrix.
        "spectral" is the paper's Eq. 14.
    min_diagonal : float, default=0.5
        The least accuracy on any class that those two methods allow.
    classes : array-like, default=None
        All labels, including any that ``fit`` will not see.

    Attributes
    ----------
    T_ : ndarray of shape (n_classes, n_classes)
        P(vote j | truth i), smoothed by about one vote per class.
    M_ : ndarray of shape (n_classes, n_classes)
        The chance that two annotators of an item vote i and j.
    kappa_ : float
        Agreement beyond chance, from ``M_``.
    prior_ : ndarray of shape (n_classes,)
        The true class shares.
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    method_ : str
        The method that was used. It is "gold" if no item has two votes, so that T
        comes from gold labels alone; ``M_`` and ``kappa_`` are then NaN.

    See Also
    --------
    AnnotatorNoiseEstimator : A matrix for each annotator; more accurate on real votes.
    KnownNoise : Noise that is given, not estimated.

    References
    ----------
    M. S. Bucarelli, L. Cassano, F. Siciliano, A. Mantrach and F. Silvestri, "Leveraging
    Inter-rater Agreement for Classification in the Presence of Noisy Labels", CVPR 2023.

    Examples
    --------
    >>> from sklearn_iaa import NoiseTransitionEstimator
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> votes = simulate_votes([0, 1] * 5000, [[0.8, 0.2], [0.2, 0.8]], random_state=0)
    >>> NoiseTransitionEstimator().fit(votes).T_.round(1)
    array([[0.8, 0.2],
           [0.2, 0.8]])
    """

    _migrations: ClassVar[Migrations] = {
        1: lambda state: {"_order": None, "_votes_decide": False} | state,
        2: _without_tie_breaks,
    }

    def __init__(
        self,
        *,
        method: str = "auto",
        prior: Any = None,
        projection: str = "frobenius",
        min_diagonal: float = 0.5,
        classes: Any = None,
    ) -> None:
        self.method = method
        self.prior = prior
        self.projection = projection
        self.min_diagonal = min_diagonal
        self.classes = classes

    def _settings(self, classes: NDArray[Any]) -> estimate.Settings:
        check_choice("method", self.method, _METHODS)
        check_choice("projection", self.projection, ("frobenius", "spectral"))
        check_number("min_diagonal", self.min_diagonal, 0, 1, closed="low")
        prior = None if self.prior is None else check_prior(self.prior, classes, self.classes)
        return estimate.Settings(prior, self.projection, self.min_diagonal)

    def _fit(self, sum_blocks: SumOverBlocks, classes: NDArray[Any], annotators: pd.Index) -> None:
        settings = self._settings(classes)
        sums = sum_agreement(sum_blocks)
        if not sums.n_overlap and sums.gold_votes.any():
            self._keep(estimate.from_gold(sums, settings.prior), sums, classes)
            fault = GoldFault.ONE_CLASS if np.count_nonzero(sums.gold_items) == 1 else None
            diagnosis.warn_of_gold(round(sums.gold_votes.sum()), fault, sums.n_overlap)
            return
        diagnosis.require_overlap(sums.n_overlap, len(annotators), gold_helps=True)
        self._keep(estimate.from_votes(sum_blocks, sums, self.method, settings), sums, classes)
        if not self._votes_decide:
            scores = partial(log_joint, T=self.T_, prior=self.prior_)
            overruling = compare_with_majority(sum_blocks, sums.sizes.total(), scores)
            diagnosis.warn_of_lost_classes(overruling, classes)

    def _weigh(self, votes: Annotations) -> tuple[Floats, Floats]:
        likelihood, temperature = super()._weigh(votes)
        if self._votes_decide:
            likelihood = by_vote_shares(coded_votes(votes), likelihood, self.prior_)
        return likelihood, temperature

    def _keep(self, fitted: estimate.Estimate, sums: AgreementSums, classes: NDArray[Any]) -> None:
        self.classes_ = classes
        self.M_ = sums.M
        self.kappa_ = kappa(self.M_)
        self.T_ = estimate.smoothed(fitted.T, sums)
        self.prior_ = fitted.prior
        self.method_ = fitted.method
        self._votes_decide = is_at_chance(sums)
        self._sums = _stored(sums)
        self._sums_by_design: dict[int | None, State] = {}
        diagnosis.warn_of_agreement(sums, classes)
        diagnosis.warn_of_estimate(fitted, classes, self.min_diagonal)

    @property
    def partial_fit(self) -> Callable[..., Self]:
        """``partial_fit(X, y=None)``: add a batch of whole items to the estimate.

        Batches give the same ``M_`` as one fit, and may bring new classes. Only sums
        are kept, so "auto" means "reversible", and "em" is refused.

        Examples
        --------
        >>> from sklearn_iaa import NoiseTransitionEstimator
        >>> noise = NoiseTransitionEstimator()
        >>> noise.partial_fit([[0, 0], [1, 1]] * 10).partial_fit([[0, 1]] * 5).M_
        array([[0.4, 0.1],
               [0.1, 0.4]])
        """
        if self.method == "em":
            # An AttributeError, so that scikit-learn sees no partial_fit.
            raise AttributeError(
                "method='em' needs all the votes at once, and partial_fit keeps only "
                "their sums. Use fit, sklearn_iaa.dask.aggregate or another method."
            )
        return self._partial_fit

    def _partial_fit(self, X: Any, y: Any = None) -> Self:
        first = not hasattr(self, "T_")
        votes = self._read(X, self.classes, reset=first)
        if not first:
            merged = {*self.classes_.tolist(), *votes.classes.tolist()}
            votes = with_classes(votes, np.sort(as_classes(list(merged), named=True)))
        settings = self._settings(votes.classes)
        # A design of tie-breaks may show only in later batches, so each is summed in every way.
        by_design = {k: agreement_sums(coded_votes(votes), k) for k in (None, *FIRST_VOTES)}
        if not first:
            by_design = {
                k: add(new, self._earlier_sums(votes.classes, k)) for k, new in by_design.items()
            }
        sums = by_design[by_design[None].first_votes]
        diagnosis.require_overlap(sums.n_overlap, len(votes.annotators))
        method = "reversible" if self.method == "auto" else self.method
        fitted = estimate.from_sums(sums, method, settings)
        self._order = votes.order
        self._keep(fitted, sums, votes.classes)
        self._sums_by_design = {k: _stored(each) for k, each in by_design.items()}
        return self

    def _earlier_sums(self, classes: NDArray[Any], first_votes: int | None) -> AgreementSums:
        position = locate(self.classes_.tolist(), classes)

        def widen(value: Any) -> Any:
            wider = np.zeros((len(classes),) * value.ndim)
            wider[np.ix_(*[position] * value.ndim)] = value
            return wider

        by_class = ("pairs", "labels", "gold_votes", "gold_items")
        sums = _restored(self._sums_by_design.get(first_votes, self._sums))
        return sums._replace(**{name: widen(getattr(sums, name)) for name in by_class})


def fitted_sums(noise: NoiseTransitionEstimator) -> AgreementSums:
    """Return the sums that a model was fitted on."""
    return _restored(noise._sums)


def _stored(sums: AgreementSums) -> State:
    return dict(zip(_STORED_SUMS, sums, strict=True))


def _restored(state: State) -> AgreementSums:
    return AgreementSums(*(state[key] for key in _STORED_SUMS))
