"""Intervals from refitting on resampled items."""

import warnings
from typing import Any

import numpy as np
from sklearn.utils import Bunch, check_random_state
from sklearn.utils.parallel import Parallel, delayed

from .._annotations import Annotations, coded_votes
from .._annotations.coerce import as_annotations
from .._noise.base import unfrozen
from .._noise.parameter import declared_classes, fit_noise
from .._noise.shared import NoiseTransitionEstimator
from .._validation import check_count, check_number

_NAMES = ("T_", "prior_", "kappa_")


def _refit(noise: Any, votes: Annotations, seed: int) -> list[Any]:
    rng, paired = np.random.default_rng(seed), coded_votes(votes).n_votes > 1
    # Drawn apart, so that no resample is left without a pair of votes.
    rows = [rng.choice(np.flatnonzero(kind), kind.sum()) for kind in (paired, ~paired)]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        fitted = fit_noise(noise, votes[np.concatenate(rows)])
    return [getattr(fitted, name) for name in _NAMES]


def bootstrap(
    noise: Any,
    votes: Any,
    *,
    confidence_level: float = 0.95,
    n_resamples: int = 200,
    n_jobs: int | None = None,
    random_state: Any = None,
) -> Bunch:
    """Show how much a fit varies with the sample of items, leaving out the model's own error.

    It gives a percentile interval for each cell of ``T_`` and ``prior_``, and for ``kappa_``.
    On real votes the model's own error is usually the larger one, so the interval for
    ``prior_`` often misses the true class share. For an interval that holds, use
    :func:`sklearn_iaa.audit.class_shares`.

    Parameters
    ----------
    noise : noise model or None
        Copies of it are fitted. None means ``NoiseTransitionEstimator()``.
    votes : Annotations or array-like of shape (n_items, n_annotators)
        The votes, whose items are resampled.
    confidence_level : float, default=0.95
        How often each interval should hold the value that endless items would give.
    n_resamples : int, default=200
        The number of fits.
    n_jobs : int, default=None
        Fits to run at once; -1 uses all cores. It does not change the result.
    random_state : int, RandomState or None, default=None
        The seed.

    Returns
    -------
    Bunch
        ``T_``, ``prior_`` and ``kappa_``, each a pair (low, high), and ``classes_``.

    See Also
    --------
    sklearn_iaa.audit.class_shares : Class shares, corrected by a random sample of gold.
    sklearn_iaa.metrics.agreement_table : Intervals for kappa and alpha, without refitting.

    Examples
    --------
    >>> from sklearn_iaa import NoiseTransitionEstimator, bounds
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> votes = simulate_votes([0, 1] * 500, [[0.8, 0.2], [0.2, 0.8]], random_state=0)
    >>> low, high = bounds.bootstrap(NoiseTransitionEstimator(), votes, random_state=0).kappa_
    >>> bool(low < 0.36 < high)
    True
    """
    tail = (1 - check_number("confidence_level", confidence_level, 0, 1)) / 2
    check_count("n_resamples", n_resamples, 2)
    noise = NoiseTransitionEstimator() if noise is None else unfrozen(noise)
    votes = as_annotations(votes, declared_classes(noise), flat_ok=True)
    classes = fit_noise(noise, votes).classes_
    seeds = check_random_state(random_state).randint(2**31 - 1, size=n_resamples)
    fits = Parallel(n_jobs=n_jobs)(delayed(_refit)(noise, votes, seed) for seed in seeds)
    intervals = Bunch(classes_=classes)
    for name, values in zip(_NAMES, map(np.array, zip(*fits, strict=True)), strict=True):
        if name == "kappa_" and not np.isnan(values).all():
            # It is undefined in a resample that holds one class.
            values = values[~np.isnan(values)]
        intervals[name] = tuple(np.quantile(values, [tail, 1 - tail], axis=0, method="weibull"))
    return intervals
