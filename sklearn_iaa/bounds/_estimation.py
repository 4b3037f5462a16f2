"""Bounds on the errors of M, of T and of its inverse."""

from bisect import bisect_left
from math import inf
from typing import Any

import numpy as np

from .._messages import warn
from .._validation import check_choice, check_number
from ..exceptions import AgreementWarning
from . import _formulas as formulas
from ._basis import TRY_BOOTSTRAP, Basis, fitted, sample_size, warn_uncertified

FORMS = ("valid", "printed")
_TOO_FEW = "there are too few items for so weak an agreement or so rare a class"
_MOST_ITEMS = 10**15


def agreement_error(noise: Any, *, delta: float = 0.05, n_items: float | None = None) -> float:
    """Bound the spectral norm of the error of ``M_``.

    This is Lemma 4.2 of the paper cited in :func:`transition_error`.
    It needs independent items, and nothing of the method or the prior.

    Parameters
    ----------
    noise, delta, n_items
        As in :func:`transition_error`.

    Returns
    -------
    float

    Examples
    --------
    >>> from sklearn_iaa import KnownNoise, bounds
    >>> noise = KnownNoise(M=[[0.4, 0.1], [0.1, 0.4]], classes=["no", "yes"])
    >>> round(bounds.agreement_error(noise, n_items=10_000), 4)
    0.0319
    """
    noise, delta = fitted(noise), check_number("delta", delta, 0, 1)
    bound = formulas.agreement_radius(len(noise.M_), sample_size(noise, n_items), delta)
    if bound >= 1:
        warn_uncertified("there are too few items for so many classes")
    return bound


def _errors(noise: Any, delta: float, n_items: float | None, form: str) -> tuple[float, float]:
    check_choice("form", form, FORMS)
    basis = Basis.of(noise, delta)
    n = sample_size(basis.noise, n_items)
    if form == "valid":
        error, inverse = basis.errors(n)
        # The true T has its eigenvalues in [0, 1].
        return min(error, 1 - min(np.linalg.eigvals(basis.noise.T_).real.min(), 0)), inverse
    least, prior = max(basis.least_singular_value, 1e-100), basis.noise.prior_
    if n <= (needed := formulas.printed_least_n(least, len(prior))):
        warn(
            f"Theorem 4.3 asks for more than {needed:,.0f} items. {TRY_BOOTSTRAP}", AgreementWarning
        )
    return formulas.printed_transition(least, prior, n, basis.delta)


def transition_error(
    noise: Any, *, delta: float = 0.05, n_items: float | None = None, form: str = "valid"
) -> float:
    """Bound the spectral norm of the error of ``T_``, and so the error of every cell.

    It assumes independent annotators who share one symmetric, positive definite T,
    and that the prior is the true one. From kappa, all errors are equally likely.

    Parameters
    ----------
    noise : NoiseTransitionEstimator or KnownNoise
        Fitted with ``prior=`` and the "symmetric", "paper" or "kappa" method. For kappa
        alone, ``KnownNoise(kappa=..., classes=...)``, which need not be fitted.
    delta : float, default=0.05
        The bound fails with at most this probability.
    n_items : float, default=None
        The number of items that agreement was measured on; by default, as in ``fit``.
        ``math.inf`` takes a given kappa or M as exact.
    form : {"valid", "printed"}, default="valid"
        "printed" is the paper's Eq. 17a, for comparison only: it can fail far more
        often than ``delta``.

    Returns
    -------
    float
        1, with a warning, where nothing can be certified.

    See Also
    --------
    bootstrap : Narrower intervals, for any noise model.
    items_needed : The number of items that gives a wanted bound.

    References
    ----------
    M. S. Bucarelli et al., "Leveraging Inter-rater Agreement for Classification in the
    Presence of Noisy Labels", CVPR 2023, whose Theorem 4.3 this corrects.

    Examples
    --------
    >>> from sklearn_iaa import KnownNoise, bounds
    >>> noise = KnownNoise(kappa=0.36, classes=range(4))
    >>> round(bounds.transition_error(noise, n_items=10_000), 3)
    0.018
    """
    error = float(_errors(noise, delta, n_items, form)[0])
    if error >= 1:
        warn_uncertified(_TOO_FEW)
    return error


def inverse_error(
    noise: Any, *, delta: float = 0.05, n_items: float | None = None, form: str = "valid"
) -> float:
    """Bound the spectral norm of the error of the inverse of ``T_``.

    Parameters
    ----------
    noise, delta, n_items, form
        As in :func:`transition_error`. "printed" is Eq. 17b, which can fail.

    Returns
    -------
    float
        Infinity, with a warning, where nothing can be certified.

    Examples
    --------
    >>> from sklearn_iaa import KnownNoise, bounds
    >>> noise = KnownNoise(kappa=0.36, classes=range(4))
    >>> round(bounds.inverse_error(noise, n_items=10_000), 3)
    0.052
    """
    error = float(_errors(noise, delta, n_items, form)[1])
    if error == inf:
        warn_uncertified(_TOO_FEW)
    return error


def items_needed(noise: Any, error: float, *, delta: float = 0.05) -> int:
    """Return how many items, with two votes each, would certify an error of T.

    It assumes that agreement stays as measured. :func:`transition_error` also adds the
    distance that projection moves the estimate, which is small if the model is right.

    Parameters
    ----------
    noise, delta
        As in :func:`transition_error`; a pilot study, or a guess at kappa.
    error : float
        The wanted bound, between 0 and 1.

    Returns
    -------
    int

    Examples
    --------
    >>> from sklearn_iaa import KnownNoise, bounds
    >>> bounds.items_needed(KnownNoise(kappa=0.6, classes=["no", "yes"]), 0.05)
    1895
    """
    basis, error = Basis.of(noise, delta), check_number("error", error, 0, 1)
    sizes = range(1, _MOST_ITEMS)
    index = bisect_left(sizes, True, key=lambda n: basis.sampling_error(n) <= error)
    if index == len(sizes):
        raise ValueError(
            f"No number of items certifies an error of {error}: agreement on some class is at "
            f"chance. Merge such classes, or enlarge the pilot. {TRY_BOOTSTRAP}"
        )
    return sizes[index]
