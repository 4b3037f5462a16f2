"""How far annotators differ from the shared matrix, by empirical Bayes."""

import numpy as np
from scipy.special import expit, logit

from ..._arrays import Floats, normalize
from ..dirichlet import log_marginal_likelihood
from .matrices import Counts, Panel, tilted

_SPREADS = np.array([0.001, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5])
_STRENGTHS = np.geomspace(1, 3000, 15)
# The counts come from beliefs that the same votes shaped, so they are trusted half as far.
_CAUTION = 2
# A sample of this many cells settles the one number that is fitted to them.
_SAMPLE = 20_000
# In log-likelihood; chance alone gives as much about once in 200 times.
_CLEAR_GAIN = 3.3


def fit_panel(T: Floats, counts: Counts, n_annotators: int, strength: float | None) -> Panel:
    """Fit each annotator's skill and, unless it is given, the weight of the shared T."""
    totals, right = counts.totals(n_annotators, len(T)), counts.right(n_annotators)
    odds = _common_odds(T, totals, right)
    spread = _SPREADS[_spread_likelihood(odds, totals, right).argmax()]
    skill = _skills(odds, totals, right, spread)
    if strength is None:
        strength = _CAUTION * _STRENGTHS[_strength_likelihood(T, skill, counts, totals).argmax()]
    return Panel(T, skill, counts, float(strength))


def annotators_differ(T: Floats, counts: Counts, n_annotators: int) -> bool:
    """Tell whether skills or confusions vary among annotators by more than chance."""
    C = len(T)
    totals, right = counts.totals(n_annotators, C), counts.right(n_annotators)
    cells = np.bincount(counts.truth * C + counts.label, counts.value, C * C)
    pooled = normalize(cells.reshape(C, C) + T)
    by_spread = _spread_likelihood(_common_odds(pooled, totals, right), totals, right)
    if by_spread.max() - by_spread[0] > _CLEAR_GAIN:
        return True
    by_strength = _strength_likelihood(pooled, np.zeros(n_annotators), counts, totals)
    return bool(by_strength.max() - by_strength[-1] > _CLEAR_GAIN)


def _common_odds(T: Floats, totals: Floats, right: Floats) -> Floats:
    """Return the log-odds of a right vote on each class, for the average annotator."""
    odds = logit(T.diagonal().clip(1e-9, 1 - 1e-9))
    return odds + _skills(odds, totals.sum(axis=0)[None], right.sum()[None], 10)


def _spread_likelihood(odds: Floats, totals: Floats, right: Floats) -> Floats:
    """Return the log-likelihood of each standard deviation of skill, to second order."""
    chance = expit(odds)
    slope, curvature = right - totals @ chance, totals @ (chance * (1 - chance))
    variance = _SPREADS[:, None] ** 2
    terms = slope**2 * variance / (1 + variance * curvature) - np.log1p(variance * curvature)
    return terms.sum(axis=1) / 2


def _skills(odds: Floats, totals: Floats, right: Floats, spread: float) -> Floats:
    """Return the most probable skills under a normal prior, by Newton's method."""
    skill, against = np.zeros(len(right)), np.exp(-odds)
    for _ in range(6):
        chance = 1 / (1 + np.outer(np.exp(-skill), against))
        expected = totals * chance
        slope = right - expected.sum(axis=1) - skill / spread**2
        curvature = np.einsum("ac,ac->a", expected, 1 - chance) + 1 / spread**2
        skill += np.clip(slope / curvature, -1, 1)
    return skill


def _strength_likelihood(T: Floats, skill: Floats, counts: Counts, totals: Floats) -> Floats:
    """Return the Dirichlet-multinomial log-likelihood of each strength."""
    row = counts.annotator.astype(np.int64) * len(T) + counts.truth
    sampled = row * 2654435761 % 2**32 < 2**32 * _SAMPLE / max(len(row), 1)
    who, truth, label, value = counts.take(sampled)
    sizes = totals.ravel()[np.unique(row[sampled])]
    return log_marginal_likelihood(_STRENGTHS, tilted(T, skill[who], truth, label), value, sizes)
