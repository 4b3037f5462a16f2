"""Gamma[i, j] = P(aggregated label j | truth i), for a policy with random ties.

There are C classes and H votes an item. T and Gamma have the shape (C, C), the prior (C,), and
counts (n, C).
"""

from itertools import combinations_with_replacement
from math import comb

import numpy as np
from scipy.special import gammaln
from scipy.stats import poisson

from .._arrays import Floats

POLICIES = ("random", "majority", "posterior")
MAX_VOTES = 10_000

# Limits on the work of each way to compute Gamma. Past one, the next way is used.
_MAX_ENUMERATED_CELLS = 3e6
_MAX_POLYNOMIAL_STEPS = 2e10
_SIMULATED_CELLS = 1e8
# Scores that differ by less are tied: the difference is rounding.
_TIE = 1e-9


def winners(counts: Floats, policy: str, T: Floats, prior: Floats) -> Floats:
    """Return the chance that the policy gives each class to each row of counts."""
    if policy == "random":
        return counts / counts.sum(axis=1, keepdims=True)
    scores = counts if policy == "majority" else counts @ np.log(T).T + np.log(prior)
    best = scores >= scores.max(axis=1, keepdims=True) - _TIE
    return best / best.sum(axis=1, keepdims=True)


def policy_matrix(policy: str, T: Floats, prior: Floats, n_votes: int) -> tuple[Floats, bool]:
    """Return Gamma for a positive T, and whether it is exact or had to be simulated."""
    C, H = len(T), n_votes
    if policy == "random":
        return T, True
    if comb(H + C - 1, H) * max(C, H) <= _MAX_ENUMERATED_CELLS:
        return by_enumeration(policy, T, prior, H), True
    head_start = np.zeros(C) if policy == "majority" else _head_start(T, prior)
    if head_start is not None:
        steps = C**2 * H**3 * _n_nodes(head_start, H) * len(np.unique(head_start))
        if steps <= _MAX_POLYNOMIAL_STEPS:
            return by_polynomials(T, H, head_start), True
    return by_simulation(policy, T, prior, H), False


def _head_start(T: Floats, prior: Floats) -> Floats | None:
    """Return each class's prior as a number of votes, which needs uniform noise."""
    right, wrong = T[0, 0], T[0, 1]
    uniform = np.where(np.eye(len(T), dtype=bool), right, wrong)
    if right <= wrong or np.abs(T - uniform).max() > 1e-12:
        return None
    return np.log(prior) / np.log(right / wrong)


def _n_nodes(head_start: Floats, H: int) -> int:
    """Return enough quadrature nodes for the largest possible tie."""
    C = len(head_start)
    return (C if np.ptp(head_start) else min(C, H)) // 2 + 1


def by_enumeration(policy: str, T: Floats, prior: Floats, H: int) -> Floats:
    """Sum over every vector of counts."""
    labels = np.array(list(combinations_with_replacement(range(len(T)), H)))
    counts = np.zeros((len(labels), len(T)))
    np.add.at(counts, (np.arange(len(labels))[:, None], labels), 1)
    orderings = gammaln(H + 1) - gammaln(counts + 1).sum(axis=1)
    return np.exp(np.log(T) @ counts.T + orderings) @ winners(counts, policy, T, prior)


def by_polynomials(T: Floats, H: int, head_start: Floats) -> Floats:
    """Return Gamma where the class with the most votes, plus its head start, wins.

    The counts are independent Poisson variables given their sum, which a coefficient
    of a product of polynomials picks out. The winner's share of a tie with t others,
    1 / (1 + t), is the integral of u**t over [0, 1].
    """
    C = len(T)
    nodes, weights = np.polynomial.legendre.leggauss(_n_nodes(head_start, H))
    u, weights = (nodes[:, None, None] + 1) / 2, weights / 2
    pmf = poisson.pmf(np.arange(H + 1), H * T.T[:, :, None])  # class, truth, count
    Gamma = np.zeros((C, C))
    for lead in np.unique(head_start):
        for m in range(H + 1):
            rest = H - m + 1
            gap = np.arange(rest) + head_start[:, None] - (m + lead)
            factors = [
                pmf[k, :, :rest] * np.where(np.abs(gap[k]) < _TIE, u, gap[k] < 0) for k in range(C)
            ]
            one = np.zeros_like(factors[0])
            one[..., 0] = 1
            after = [one]
            for factor in factors[:0:-1]:
                after.append(_multiply(after[-1], factor))
            before = one
            for j, factor in enumerate(factors):
                others = (before * after.pop()[..., ::-1]).sum(axis=-1)
                if head_start[j] == lead:
                    Gamma[:, j] += pmf[j, :, m] * (weights @ others)
                before = _multiply(before, factor)
    return Gamma / poisson.pmf(H, H)


def _multiply(a: Floats, b: Floats) -> Floats:
    """Multiply polynomials along the last axis, keeping their length."""
    length, product = a.shape[-1], np.zeros_like(a)
    for degree in np.flatnonzero(b[0].any(axis=0)):
        product[..., degree:] += a[..., : length - degree] * b[..., degree, None]
    return product


def by_simulation(policy: str, T: Floats, prior: Floats, H: int) -> Floats:
    """Average the policy over seeded draws."""
    rng = np.random.default_rng(0)
    draws = int(np.clip(_SIMULATED_CELLS / len(T) ** 2, 200, 200_000))
    counts = (rng.multinomial(H, row, draws).astype(float) for row in T)
    return np.array([winners(drawn, policy, T, prior).mean(axis=0) for drawn in counts])
