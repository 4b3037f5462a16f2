"""Noise that is given, not estimated."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._annotations import Annotations, coded_votes
from .._annotations.coerce import as_annotations
from .._annotations.labels import check_classes, locate
from .._arrays import Floats
from .._messages import preview, warn
from .._theory.agreement import kappa
from .._theory.policies import MAX_VOTES, POLICIES, policy_matrix
from .._theory.posterior import log_likelihood
from .._theory.shared import transition
from .._theory.shared.projection import project_frobenius
from .._validation import SUM_TOLERANCE, check_choice, check_count, check_prior, check_transition
from .._votes.blocks import SumOverBlocks
from .base import NoiseModel, NoiseTraits

_SMOOTHING = 1e-6


def warn_of_simulated_gamma(policy: str, n_votes: int) -> None:
    """Say that a policy's matrix is approximate."""
    warn(
        f"Gamma for aggregation={policy!r} over {n_votes} votes is too large to compute "
        "exactly, so it is simulated. aggregation='random' is exact at any size.",
        UserWarning,
    )


class KnownNoise(NoiseModel):
    """Use noise that you know, even with one label per item.

    Give exactly one of ``T``, ``M`` and ``kappa``. With ``aggregation``, each label
    was made from several votes that you no longer have: the paper's Scenario II.

    Parameters
    ----------
    T : array-like of shape (n_classes, n_classes), default=None
        P(vote j | truth i), for one annotator.
    M : array-like of shape (n_classes, n_classes), default=None
        The chance that two annotators vote i and j. T is its reversible root or,
        given a prior, its symmetric root.
    kappa : float, default=None
        Cohen's or Fleiss' kappa, in (0, 1]. All errors are taken as equally likely.
    prior : array-like or mapping, default=None
        The true class shares. By default those of ``M``, or else uniform.
    classes : array-like, default=None
        The labels, in the order of ``T``, ``M`` and ``prior``. By default a data
        frame's own, or the sorted labels seen in ``fit``.
    aggregation : {"random", "majority", "posterior"}, default=None
        The policy that made each label, with ties settled at random. None means that
        the input is any number of raw votes.
    n_annotators : int, default=None
        The number of votes behind each label, for "majority" and "posterior".

    Attributes
    ----------
    T_, M_, kappa_, prior_, classes_
        As in :class:`NoiseTransitionEstimator`. ``T_`` is smoothed by 1e-6.
    Gamma_ : ndarray of shape (n_classes, n_classes)
        P(label j | truth i) after aggregation; ``T_`` without any.

    Examples
    --------
    >>> from sklearn_iaa import KnownNoise, PosteriorLabeler
    >>> noise = KnownNoise(kappa=0.36, aggregation="majority", n_annotators=3)
    >>> PosteriorLabeler(noise).fit_predict_proba(["no", "yes"]).round(3)
    array([[0.896, 0.104],
           [0.104, 0.896]])
    """

    _takes_flat = True

    def __init__(
        self,
        *,
        T: Any = None,
        M: Any = None,
        kappa: float | None = None,
        prior: Any = None,
        classes: Any = None,
        aggregation: str | None = None,
        n_annotators: int | None = None,
    ) -> None:
        self.T = T
        self.M = M
        self.kappa = kappa
        self.prior = prior
        self.classes = classes
        self.aggregation = aggregation
        self.n_annotators = n_annotators

    def _named_classes(self) -> Any:
        matrix = self.M if self.T is None else self.T
        if self.classes is None and isinstance(matrix, pd.DataFrame):
            return None if isinstance(matrix.index, pd.RangeIndex) else matrix.index
        return self.classes

    def _read(self, X: Any, classes: Any, *, reset: bool) -> Annotations:
        votes = super()._read(X, classes, reset=reset)
        if self.aggregation is not None and coded_votes(votes).n_votes.max(initial=0) > 1:
            raise ValueError(
                f"aggregation={self.aggregation!r} describes one label per item, but some "
                "items have several votes. For raw votes, leave aggregation=None."
            )
        return as_annotations(votes, self._named_classes()) if reset else votes

    def _fit(self, sum_blocks: SumOverBlocks, classes: NDArray[Any], annotators: pd.Index) -> None:
        check_choice("aggregation", self.aggregation, (None, *POLICIES))
        given = [name for name in ("T", "M", "kappa") if getattr(self, name) is not None]
        if len(given) != 1:
            raise ValueError(f"KnownNoise needs exactly one of T, M and kappa, got {given}.")
        prior = np.full(len(classes), 1 / len(classes))
        if self.prior is not None:
            prior = check_prior(self.prior, classes, self._named_classes())
        if self.T is not None:
            T = check_transition(self._sorted("T", classes))
        elif self.M is not None:
            T, prior = self._from_agreement(self._sorted("M", classes), prior)
        elif isinstance(self.kappa, Real) and 0 < float(self.kappa) <= 1:
            signal = transition.signal_from_kappa(float(self.kappa), prior) if len(prior) > 1 else 1
            T = transition.uniform_noise(len(classes), signal)
        else:
            raise ValueError(
                f"Got kappa={self.kappa!r}, expected 0 < kappa <= 1. At 0 or below, "
                "annotators agree no more than by chance, and labels carry no information."
            )
        M, T = T.T @ (T * prior[:, None]), transition.smooth(T, _SMOOTHING)
        n_votes = self._votes_per_label()
        Gamma, exact = policy_matrix(self.aggregation or "random", T, prior, n_votes)
        self.classes_, self.T_, self.prior_, self.Gamma_ = classes, T, prior, Gamma
        self.M_ = M if self.M is None else self._symmetric(self._sorted("M", classes))
        self.kappa_ = kappa(self.M_)
        if not exact:
            warn_of_simulated_gamma(str(self.aggregation), n_votes)

    def _traits(self) -> NoiseTraits:
        return NoiseTraits(self.Gamma_, self.aggregation, self._order)

    def _sorted(self, name: str, classes: NDArray[Any]) -> Floats:
        """Return T or M in the order of the sorted classes."""
        matrix = getattr(self, name)
        if np.shape(matrix) != (len(classes),) * 2:
            raise ValueError(
                f"{name} has shape {np.shape(matrix)}, but the classes are "
                f"{preview(classes)}. It must be square; name all its labels in classes=."
            )
        labels = set(classes.tolist())
        if isinstance(matrix, pd.DataFrame) and set(matrix.index) == set(matrix.columns) == labels:
            return matrix.loc[pd.Index(classes), pd.Index(classes)].to_numpy(float)
        named = self._named_classes()
        order = locate(classes.tolist(), classes if named is None else check_classes(named))
        return np.array(matrix, dtype=float)[np.ix_(order, order)]

    @staticmethod
    def _symmetric(M: Floats) -> Floats:
        if not (M >= 0).all() or abs(M.sum() - 1) > SUM_TOLERANCE:
            raise ValueError(
                f"M must be non-negative and sum to 1 over all its cells, got {M.sum():g}. "
                "Divide a table of counts by its total."
            )
        return (M + M.T) / (2 * M.sum())

    def _from_agreement(self, M: Floats, prior: Floats) -> tuple[Floats, Floats]:
        M = self._symmetric(M)
        if np.linalg.eigvalsh(M)[0] < 1e-14:
            raise ValueError(
                "M is not positive definite: some class never occurs, or agreement on it "
                "is at chance, so T cannot be found. Merge such classes, or give kappa=."
            )
        if self.prior is None:
            return transition.reversible_root(M), M.sum(axis=1)
        return project_frobenius(transition.symmetric_root(M, prior), 0), prior

    def _votes_per_label(self) -> int:
        if self.aggregation in (None, "random"):
            return 1
        if self.n_annotators is None:
            raise ValueError(
                f"aggregation={self.aggregation!r} needs n_annotators, the number of "
                "votes behind each label."
            )
        check_count("n_annotators", self.n_annotators, 1, MAX_VOTES)
        return int(self.n_annotators)

    def _weigh(self, votes: Annotations) -> tuple[Floats, Floats]:
        # A policy may never give some label, which then says nothing.
        return log_likelihood(coded_votes(votes), np.maximum(self.Gamma_, 1e-12)), np.ones(
            len(votes)
        )
