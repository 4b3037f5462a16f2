"""What a bound needs to know of a noise model, and whether the model qualifies."""

from dataclasses import dataclass
from math import inf, sqrt
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from .._arrays import Floats
from .._messages import warn
from .._noise.base import unfrozen
from .._noise.known import KnownNoise
from .._noise.shared import NoiseTransitionEstimator, fitted_sums
from .._theory.shared.transition import paper_root, signal_from_kappa, symmetric_root, uniform_noise
from .._validation import check_number
from ..exceptions import AgreementWarning
from . import _formulas as formulas

TRY_BOOTSTRAP = "bounds.bootstrap gives intervals without these assumptions."


def warn_uncertified(reason: str) -> None:
    """Say that a bound is the trivial one."""
    warn(f"The bound certifies nothing: {reason}. {TRY_BOOTSTRAP}", AgreementWarning)


def fitted(noise: Any) -> Any:
    """Return the model; a KnownNoise that names its classes needs no votes."""
    noise = unfrozen(noise)
    if isinstance(noise, KnownNoise) and not hasattr(noise, "T_"):
        if noise.classes is None:
            raise ValueError("The bounds depend on the classes: give KnownNoise(classes=...).")
        return clone(noise).fit(list(noise.classes))
    if not isinstance(noise, NoiseTransitionEstimator | KnownNoise):
        raise ValueError(
            "The bounds assume that annotators are alike: pass a fitted NoiseTransitionEstimator, "
            f"or KnownNoise(kappa=..., classes=...), not {noise!r}. {TRY_BOOTSTRAP}"
        )
    check_is_fitted(noise)
    if np.isnan(noise.M_).any():
        raise ValueError(
            "The bounds rest on agreement, and no item had two votes. Use sklearn_iaa.audit."
        )
    if len(noise.classes_) < 2:
        raise ValueError("The bounds need at least two classes. Name them in classes=.")
    return noise


def sample_size(noise: Any, n_items: Any) -> float:
    """Return the number of items that agreement was measured on."""
    if n_items is not None:
        return check_number("n_items", n_items, 0, inf, closed="high")
    if not isinstance(noise, KnownNoise):
        sums = fitted_sums(noise)
        return sums.n_paired_votes / max(sums.sizes)
    if noise.T is None:
        raise ValueError(
            "Give n_items, the number of items that kappa or M was measured on, or "
            "n_items=math.inf to take it as exact."
        )
    return inf


@dataclass(frozen=True)
class Basis:
    """A qualifying model. ``kind`` is "paper", "symmetric", "kappa" or "exact"."""

    noise: Any
    kind: str
    delta: float

    @classmethod
    def of(cls, noise: Any, delta: Any) -> "Basis":
        """Refuse a model for which no bound is proved."""
        noise, delta = fitted(noise), check_number("delta", delta, 0, 1)
        if not isinstance(noise, KnownNoise):
            kind = noise.method if noise.prior is not None else None
        elif noise.M is not None:
            kind = "symmetric" if noise.prior is not None else None
        else:
            kind = "kappa" if noise.T is None else "exact"
        if kind not in ("paper", "symmetric", "kappa", "exact"):
            raise ValueError(
                "The bounds assume a symmetric T and known class shares: fit with prior= and "
                f"method='symmetric', 'paper' or 'kappa'. {TRY_BOOTSTRAP}"
            )
        return cls(noise, kind, delta)

    @property
    def least_singular_value(self) -> float:
        """The least singular value of the estimate."""
        return float(np.linalg.svd(self.noise.T_, compute_uv=False)[-1])

    def _root(self) -> Floats:
        root = paper_root if self.kind == "paper" else symmetric_root
        return root(self.noise.M_, self.noise.prior_)

    def sampling_error(self, n: float) -> float:
        """Bound the part of T's error that more items would remove."""
        if self.kind == "exact":
            return 0.0
        if self.kind == "kappa":
            low, high = formulas.signal_interval(
                self.noise.kappa_, self.noise.prior_, n, self.delta
            )
            signal = signal_from_kappa(self.noise.kappa_, self.noise.prior_)
            return max(signal - low, high - signal) if low > 0 else inf
        least = np.linalg.eigvalsh(self._root())[0]
        return formulas.root_radius(
            least, self.noise.prior_, n, self.delta, commuting=self.kind == "paper"
        )

    def errors(self, n: float) -> tuple[float, float]:
        """Bound the errors of T and its inverse; infinity certifies nothing."""
        T, prior, radius = self.noise.T_, self.noise.prior_, self.sampling_error(n)
        if radius == inf or self.least_singular_value < 1e-12:
            return inf, inf
        if self.kind == "exact":
            return 0.0, 0.0
        if self.kind == "kappa":
            signals = formulas.signal_interval(self.noise.kappa_, prior, n, self.delta)
            ends, inv = [uniform_noise(len(T), signal) for signal in signals], np.linalg.inv
            return (
                max(formulas.spectral(end - T) for end in ends),
                max(formulas.spectral(inv(end) - inv(T)) for end in ends),
            )
        root = self._root()
        self._warn_if_contradicted(root, radius)
        error = radius + formulas.spectral(T - root)
        return error, error / ((np.linalg.eigvalsh(root)[0] - radius) * self.least_singular_value)

    def _warn_if_contradicted(self, root: Floats, radius: float) -> None:
        """Check the root against what every T that meets the assumptions would give."""
        prior = self.noise.prior_
        misfit = np.linalg.norm(root.sum(axis=1) - 1) / sqrt(len(root))
        if self.kind == "paper":
            misfit = max(misfit, np.abs(root * ~np.isclose(prior, prior[:, None])).max())
        if misfit > radius + 1e-6:
            warn(
                "The votes contradict the bound's assumptions, so it may fail: the prior is "
                "wrong, T is not symmetric or, under method='paper', classes with different "
                f"shares are confused. {TRY_BOOTSTRAP}",
                AgreementWarning,
            )
