"""Bounds on what a classifier trained with the backward loss can lose."""

from dataclasses import replace
from math import inf, sqrt
from typing import Any

import numpy as np

from .._noise.base import traits_of
from .._validation import check_choice, check_number
from . import _formulas as formulas
from ._basis import Basis, sample_size, warn_uncertified
from ._estimation import FORMS


def _inverse_and_drift(
    basis: Basis, n: float, policy_lipschitz: float | None
) -> tuple[float, float]:
    """Bound the largest absolute row sums of Gamma's inverse, and of its error."""
    noise, error = basis.noise, replace(basis, delta=basis.delta / 2).errors(n)[1]
    is_aggregated = traits_of(noise).aggregation not in (None, "random")
    Gamma, root_C = traits_of(noise).label_matrix, sqrt(len(noise.T_))
    if is_aggregated and policy_lipschitz is None and basis.kind != "exact":
        raise ValueError(
            f"Labels made by aggregation={noise.aggregation!r} need policy_lipschitz, which "
            "says how an error in T's inverse carries over to Gamma's."
        )
    if error == inf or np.linalg.matrix_rank(Gamma) < len(Gamma):
        return inf, inf
    inverse = np.linalg.inv(Gamma)
    row_norm = np.abs(inverse).sum(axis=1).max()
    if policy_lipschitz is not None and not is_aggregated:
        # The policy is not named, but any policy turns no noise into no noise.
        row_norm = 1 + root_C * policy_lipschitz * formulas.spectral(inverse - np.eye(len(Gamma)))
    return row_norm, root_C * error * (policy_lipschitz or 1)


def _bound(
    sides: int,
    noise: Any,
    rademacher: float,
    n_train: float | None,
    lipschitz: float,
    loss_bound: float,
    policy_lipschitz: float | None,
    delta: float,
    n_items: float | None,
    form: str,
) -> float:
    check_choice("form", form, FORMS)
    basis = Basis.of(noise, delta)
    n = sample_size(basis.noise, n_items)
    if n_train is None and n == inf:
        raise ValueError("Give n_train, the number of items that the classifier is trained on.")
    n_train = check_number("n_train", n if n_train is None else n_train, 0, inf)
    check_number("rademacher", rademacher, 0, inf, closed="low")
    check_number("lipschitz", lipschitz, 0, inf)
    if loss_bound == inf:
        raise ValueError("The bounds need a bounded loss, such as the absolute or squared error.")
    check_number("loss_bound", loss_bound, 0, inf)
    if policy_lipschitz is not None:
        check_number("policy_lipschitz", policy_lipschitz, 0, inf)
    if form == "printed":
        least, prior = max(basis.least_singular_value, 1e-100), basis.noise.prior_
        factor = formulas.printed_risk(least, prior, n_train, delta, sides * lipschitz, loss_bound)
        return float(factor * rademacher * (policy_lipschitz or 1))
    row_norm, drift = _inverse_and_drift(basis, n, policy_lipschitz)
    if drift == inf:
        warn_uncertified("the noise cannot be inverted with any confidence")
        return inf
    complexity, *rest = formulas.risk_terms(
        row_norm, drift, n_train, delta, lipschitz * rademacher, loss_bound
    )
    bound = float(complexity + sides * sum(rest))
    if bound >= loss_bound:
        warn_uncertified(f"{bound:.3g} is beyond the range of the loss")
    return bound


def generalization_gap(
    noise: Any,
    *,
    rademacher: float,
    n_train: float | None = None,
    lipschitz: float = 1.0,
    loss_bound: float = 1.0,
    policy_lipschitz: float | None = None,
    delta: float = 0.05,
    n_items: float | None = None,
    form: str = "valid",
) -> float:
    """Bound, for all classifiers of a class, backward training loss less clean risk.

    The loss must be bounded, so cross-entropy is not covered.

    Parameters
    ----------
    noise, delta, n_items
        As in :func:`transition_error`.
    rademacher : float
        The class's Rademacher complexity at ``n_train``; see :func:`linear_rademacher`.
    n_train : int, default=None
        The number of training items; by default ``n_items``.
    lipschitz : float, default=1
        The loss's Lipschitz constant in the classifier's output, in Euclidean norm.
    loss_bound : float, default=1
        The loss lies between 0 and this.
    policy_lipschitz : float, default=None
        For aggregated labels: the Lipschitz constant, in spectral norm, of the map from
        T's inverse to Gamma's (the paper's Section 4.3). None means that Gamma is T.
    form : {"valid", "printed"}, default="valid"
        "printed" is the paper's Lemma 4.5, for comparison only: it can fail, and it
        falls as the noise grows.

    Returns
    -------
    float
        A bound on the absolute difference. It warns if that certifies nothing.

    See Also
    --------
    excess_risk : The same for the classifier that training picks.

    References
    ----------
    M. S. Bucarelli et al., "Leveraging Inter-rater Agreement for Classification in the
    Presence of Noisy Labels", CVPR 2023, whose Lemma 4.5 this corrects.

    Examples
    --------
    >>> from sklearn_iaa import KnownNoise, bounds
    >>> noise = KnownNoise(kappa=0.64, classes=["no", "yes"])
    >>> round(bounds.generalization_gap(noise, rademacher=0.01, n_items=10_000), 2)
    0.08
    """
    return _bound(
        1, noise, rademacher, n_train, lipschitz, loss_bound, policy_lipschitz, delta, n_items, form
    )


def excess_risk(
    noise: Any,
    *,
    rademacher: float,
    n_train: float | None = None,
    lipschitz: float = 1.0,
    loss_bound: float = 1.0,
    policy_lipschitz: float | None = None,
    delta: float = 0.05,
    n_items: float | None = None,
    form: str = "valid",
) -> float:
    """Bound how much worse the minimiser of the backward loss is than the class's best.

    Parameters
    ----------
    noise, rademacher, n_train, lipschitz, loss_bound, policy_lipschitz, delta, n_items, form
        As in :func:`generalization_gap`. "printed" is Theorem 4.6, which can fail.

    Returns
    -------
    float
        A bound on the difference in clean risk. It warns if that certifies nothing.

    References
    ----------
    M. S. Bucarelli et al., "Leveraging Inter-rater Agreement for Classification in the
    Presence of Noisy Labels", CVPR 2023, whose Theorem 4.6 this corrects.

    Examples
    --------
    >>> from sklearn_iaa import KnownNoise, bounds
    >>> noise = KnownNoise(kappa=0.64, classes=["no", "yes"])
    >>> round(bounds.excess_risk(noise, rademacher=0.01, n_items=10_000), 2)
    0.12
    """
    return _bound(
        2, noise, rademacher, n_train, lipschitz, loss_bound, policy_lipschitz, delta, n_items, form
    )


def linear_rademacher(
    *, n_train: float, n_classes: int, weight_norm: float, feature_norm: float
) -> float:
    """Bound the Rademacher complexity of linear models ``x -> W @ x``.

    Parameters
    ----------
    n_train, n_classes : int
        The numbers of training items and of outputs.
    weight_norm : float
        The largest Frobenius norm of W, fixed before the data are seen.
    feature_norm : float
        The largest Euclidean norm of x. An intercept is a feature that is always 1.

    Returns
    -------
    float

    Examples
    --------
    >>> from sklearn_iaa import bounds
    >>> bounds.linear_rademacher(n_train=10_000, n_classes=4, weight_norm=2, feature_norm=1)
    0.04
    """
    ratio = check_number("n_classes", n_classes, 0, inf) / check_number("n_train", n_train, 0, inf)
    scale = check_number("weight_norm", weight_norm, 0, inf, closed="low")
    return scale * check_number("feature_norm", feature_norm, 0, inf, closed="low") * sqrt(ratio)
