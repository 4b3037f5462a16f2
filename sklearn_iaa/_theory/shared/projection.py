"""The nearest symmetric stochastic matrix with a floor on its diagonal (Eq. 14)."""

import numpy as np

from ..._arrays import Floats

# The semidefinite program takes about a minute here, and grows as the cube.
MAX_SPECTRAL_CLASSES = 300


def project_frobenius(T0: Floats, floor: float) -> Floats:
    """Project in the Frobenius norm, by Newton's method on the dual."""
    C = len(T0)
    A = (T0 + T0.T) / 2 - floor * np.eye(C)
    target = 1 - floor

    def primal(u: Floats) -> tuple[Floats, float]:
        X = np.maximum(A + np.add.outer(u, u), 0)
        return X, (X**2).sum() / 4 - target * u.sum()

    u = (target - A.sum(axis=1)) / C
    u -= u.sum() / (2 * C)
    X, value = primal(u)
    for _ in range(200):
        gradient = X.sum(axis=1) - target
        largest = np.abs(gradient).max()
        if largest < 1e-12:
            break
        active = (X > 0).astype(float)
        hessian = active + np.diag(active.sum(axis=1) + min(0.01, largest))
        direction = np.linalg.solve(hessian, -gradient)
        slope, rounding = abs(gradient @ direction), 1e-14 * (1 + abs(value))
        for step in 0.5 ** np.arange(60):
            X, trial = primal(u + step * direction)
            if trial <= value - 1e-4 * step * slope + rounding:
                break
        u, value = u + step * direction, trial
    return X + floor * np.eye(C)


def project_spectral(T0: Floats, floor: float) -> Floats:
    """Project in the spectral norm, as the paper does. The minimiser is not unique."""
    C = len(T0)
    if C > MAX_SPECTRAL_CLASSES:
        raise ValueError(
            f"projection='spectral' takes at most {MAX_SPECTRAL_CLASSES} classes, got "
            f"{C}. Use projection='frobenius'."
        )
    import cvxpy as cp

    B = cp.Variable((C, C), symmetric=True)
    radius = cp.Variable()
    gap = B - (T0 + T0.T) / 2
    constraints = [
        B - floor * np.eye(C) >= 0,
        B @ np.ones(C) == 1,
        gap << radius * np.eye(C),
        gap >> -radius * np.eye(C),
    ]
    problem = cp.Problem(cp.Minimize(radius), constraints)
    problem.solve(solver="SCS", eps=1e-8 if C <= 30 else 1e-5)
    if B.value is None:
        raise RuntimeError(
            f"The spectral projection ended as {problem.status!r}. Use projection='frobenius'."
        )
    # The solver meets the constraints only within its tolerance.
    return project_frobenius(np.asarray(B.value, dtype=float), floor)
