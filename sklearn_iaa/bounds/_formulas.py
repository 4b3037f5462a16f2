"""The formulas of the bounds; docs/bounds.md derives them. Norms are spectral.

Lemmas and equations are those of Bucarelli et al., CVPR 2023. ``least`` is a least eigenvalue,
``prior`` has the shape (n_classes,), ``n`` counts items, and a bound fails with chance ``delta``.
"""

from math import inf, log, sqrt

import numpy as np

from .._arrays import Floats
from .._theory.shared.transition import signal_from_kappa


def agreement_radius(n_classes: int, n: float, delta: float) -> float:
    """Bound the error of M (Lemma 4.2)."""
    return n_classes * sqrt(log(2 * n_classes**2 / delta) / (2 * n))


def root_radius(least: float, prior: Floats, n: float, delta: float, *, commuting: bool) -> float:
    """Bound the distance from T to the unprojected root, whose least eigenvalue is given."""
    k = log(2 * len(prior) / delta) / n
    if commuting:
        e = sqrt(2 * k / prior.min()) + 2 * k / (3 * prior.min())
    else:
        e = (sqrt(2 * prior.max() * k) + k) / prior.min()
    return least - sqrt(least**2 - e) if least > 0 and e < least**2 else inf


def signal_interval(kappa: float, prior: Floats, n: float, delta: float) -> tuple[float, float]:
    """Bound the least eigenvalue of uniform noise, from a kappa measured on n items."""
    s = float(prior @ prior)
    observed = sqrt(log(6 / delta) / (2 * n))
    shares = (1 + sqrt(log(3 / delta))) / sqrt(n)
    chance = 2 * shares * sqrt(max(s - 1 / len(prior), 0)) + shares**2
    width = (observed + (1 - kappa) * chance) / (1 - s)
    return signal_from_kappa(kappa - width, prior), signal_from_kappa(min(kappa + width, 1), prior)


def risk_terms(
    row_norm: float, drift: float, n: float, delta: float, complexity: float, loss_bound: float
) -> tuple[float, float, float]:
    """Return the complexity, sampling and estimation terms of the generalisation gap.

    ``row_norm`` is the largest absolute row sum of the estimated inverse, ``drift``
    bounds that of its error, and ``complexity`` is Lipschitz constant x Rademacher.
    """
    K = row_norm + drift
    sampling = loss_bound * K * sqrt(log(4 / delta) / (2 * n))
    return 2 * sqrt(2) * K * complexity, sampling, loss_bound * drift / 2


def printed_transition(least: float, prior: Floats, n: float, delta: float) -> tuple[float, float]:
    """Return Eq. 17a and 17b, which are false."""
    C = len(prior)
    bound = (sqrt(C) + 1) * prior.max() * agreement_radius(C, n, delta) / least
    return bound, 9 * bound / least


def printed_least_n(least: float, n_classes: int) -> float:
    """Return Theorem 4.3's condition on n."""
    return (n_classes * (sqrt(n_classes) + 1) * log(2 * n_classes**2) / least) ** 2 / 2


def printed_risk(
    least: float, prior: Floats, n: float, delta: float, lipschitz: float, loss_bound: float
) -> float:
    """Return Lemma 4.5's factor on the Rademacher complexity, which is false."""
    C = len(prior)
    sampling = loss_bound * prior.min() * sqrt(log(4 * C / delta) / n) / least**2
    return (lipschitz * least**2 + sampling) * 6 * C**2 * (sqrt(C) + 1)


def spectral(matrix: Floats) -> float:
    """Return the largest singular value."""
    return float(np.linalg.norm(matrix, 2))
