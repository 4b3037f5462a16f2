"""From the agreement matrix M = T' diag(prior) T back to T.

Every matrix here has shape (n_classes, n_classes), and every vector (n_classes,). Equation
numbers are those of Bucarelli et al. (CVPR 2023).
"""

import numpy as np

from ..._arrays import Floats, normalize
from ..dirichlet import log_marginal_likelihood

_MIN_SHARE = 1e-6
# In votes; it keeps a single odd gold item from rewriting a row of T.
_MIN_STRENGTH = 30


def matrix_root(A: Floats) -> Floats:
    """Return the symmetric square root, with negative eigenvalues taken as 0."""
    values, vectors = np.linalg.eigh(A)
    # An eigenvalue that should be 0 comes out near 1e-16, and its root would be a harmful 1e-8.
    values[values < 1e-15 * values[-1]] = 0
    return (vectors * np.sqrt(values)) @ vectors.T


def paper_root(M: Floats, prior: Floats) -> Floats:
    """Return Eq. 13, which is right only if T commutes with diag(prior)."""
    return matrix_root(M / np.sqrt(np.outer(prior, prior)))


def symmetric_root(M: Floats, prior: Floats) -> Floats:
    """Return the symmetric positive definite T that gives M, under any prior."""
    scale = np.sqrt(np.outer(prior, prior))
    return matrix_root(M * scale) / scale


def reversible_root(M: Floats) -> Floats:
    """Return the T that gives M and keeps the class shares as they are."""
    q = M.sum(axis=1)
    return normalize(np.maximum(paper_root(M, q) * np.sqrt(q), 0))


def symmetric_prior(M: Floats, max_steps: int = 500) -> tuple[Floats, bool]:
    """Return the prior under which the symmetric root's rows sum to 1, and whether it settled."""
    prior = M.sum(axis=1)
    for _ in range(max_steps):
        rows = symmetric_root(M, prior).sum(axis=1)
        if np.abs(rows - 1).max() < 1e-10:
            return prior, True
        prior = np.maximum(normalize(prior * np.clip(rows, 0.5, 2) ** 2), _MIN_SHARE)
    return normalize(prior), False


def uniform_noise(n_classes: int, signal: float) -> Floats:
    """Return the T that keeps the truth with chance ``signal``, else draws evenly."""
    return signal * np.eye(n_classes) + (1 - signal) / n_classes


def signal_from_kappa(kappa: float, prior: Floats) -> float:
    """Return the least eigenvalue of the uniform noise with this kappa (Lemma 5.1)."""
    even, s = 1 / len(prior), prior @ prior
    if not kappa > 0:
        return 0.0
    return float(np.sqrt(kappa * (1 - even) / (1 - s + kappa * (s - even))))


def signal_from_agreement(agreement: float, n_classes: int) -> float:
    """Return the same from raw agreement, which needs no prior."""
    return float(np.sqrt(np.clip((n_classes * agreement - 1) / (n_classes - 1), 0, 1)))


def unmix(shares: Floats, T: Floats, steps: int = 200) -> Floats:
    """Return the class shares that T turns into the vote shares, by EM."""
    prior = shares
    for _ in range(steps):
        prior = prior * (T @ (shares / np.maximum(prior @ T, 1e-300)))
    return normalize(np.maximum(prior, _MIN_SHARE))


def with_gold(T: Floats, confusion: Floats, limit: Floats) -> Floats:
    """Move each row of T towards the votes counted against gold.

    T counts for as many votes as explain the gold best, and in each row for at most
    ``limit``, the votes that it was estimated from.
    """
    mean = smooth(normalize(np.maximum(T, 0)), 0.01)
    rows, columns = np.nonzero(confusion)
    seen, totals = confusion[rows, columns], confusion.sum(axis=1)
    candidates = np.geomspace(_MIN_STRENGTH, 1e4, 25)
    best = candidates[
        log_marginal_likelihood(candidates, mean[rows, columns], seen, totals).argmax()
    ]
    strength = np.clip(limit, _MIN_STRENGTH, best)[:, None]
    return (strength * T + confusion) / (strength + totals[:, None])


def smooth(T: Floats, eta: float) -> Floats:
    """Mix in uniform noise, so that no vote is impossible."""
    return (1 - eta) * T + eta / T.shape[-1]


def floored_inverse(T: Floats, floor: float) -> Floats:
    """Invert T after lifting its eigenvalues to ``floor``."""
    # Equal eigenvalues, as at chance, may get one and the same eigenvector. A nudge parts them.
    values, vectors = np.linalg.eig(T + np.diag(np.linspace(0, 1e-10, len(T))))
    if values.real.min() >= floor:
        return np.linalg.inv(T).astype(float)
    values = np.where(values.real < floor, floor, values)
    return np.linalg.solve(vectors.T, (vectors / values).T).T.real
