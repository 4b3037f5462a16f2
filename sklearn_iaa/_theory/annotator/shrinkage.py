"""From expected counts to matrices, each pulled towards the average annotator's.

How strongly is estimated from all the annotators together (empirical Bayes): where they differ
widely, one's own votes soon outweigh the average.
"""

import numpy as np
from scipy.special import expit, logit

from ..._arrays import Floats, normalize
from ..dirichlet import log_marginal_likelihood
from .counts import Cells
from .matrices import AnnotatorMatrices, tilted_cells, tilted_row_sums

# The candidates for the standard deviation of skill, and for the average's weight in votes.
_SPREADS = np.array([0.001, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5])
_STRENGTHS = np.geomspace(1, 3000, 12)
# In votes: what a coarser estimate is worth in each row of a finer one.
_POOLED_STRENGTH = 5
_LEAST_LEVEL_STRENGTH = 10
# A sample of this many cells settles the one number that is fitted to them.
_SAMPLED_CELLS = 5000
# A gain in log-likelihood that chance alone gives about once in 200 times.
CLEAR_GAIN = 3.3


def fit_matrices(
    T: Floats, counts: Cells, level_shares: Floats, n_annotators: int, strength: float | None
) -> tuple[AnnotatorMatrices, float]:
    """Return the matrices, and the average annotator's weight: ``strength``, if it is given.

    ``T``, of shape (n_classes, n_classes), fills in the classes that have hardly any counts.
    """
    shape, merged = (n_annotators, len(T)), counts.merged()
    average, totals, right = _summary(T, counts, n_annotators)
    odds = _log_odds(average)
    skill = _skills(odds, totals, right, _SPREADS[_spread_likelihood(odds, totals, right).argmax()])
    if strength is None:
        strength = float(_STRENGTHS[_strength_likelihood(average, skill, counts, totals).argmax()])
    rows = counts.annotator, counts.truth
    own = merged * tilted_row_sums(average, skill)[rows] / strength
    if len(level_shares) == 1:
        cells = counts._replace(value=own[:, np.newaxis])
        return AnnotatorMatrices(average[np.newaxis], level_shares, skill, cells), strength

    # At each level, an annotator is first taken to change as the average one does. Their own
    # counts at that level then move them from there.
    shared, by_level = [], []
    for value in counts.value.T:
        level = normalize(counts.pooled(value, len(T)) + _POOLED_STRENGTH * average)
        expected = own * (level / average)[counts.truth, counts.label]
        row_sums = tilted_row_sums(level, skill) + counts.by_row(expected, *shape)
        by_level.append(expected + value * row_sums[rows] / max(strength, _LEAST_LEVEL_STRENGTH))
        shared.append(level)
    cells = counts._replace(value=np.column_stack(by_level))
    return AnnotatorMatrices(np.array(shared), level_shares, skill, cells), strength


def annotators_differ(T: Floats, counts: Cells, n_annotators: int) -> bool:
    """Tell whether skills or confusions vary among annotators by more than chance."""
    average, totals, right = _summary(T, counts, n_annotators)
    by_spread = _spread_likelihood(_log_odds(average), totals, right)
    if by_spread.max() - by_spread[0] > CLEAR_GAIN:
        return True
    by_strength = _strength_likelihood(average, np.zeros(n_annotators), counts, totals)
    return bool(by_strength.max() - by_strength[-1] > CLEAR_GAIN)


def _summary(T: Floats, counts: Cells, n_annotators: int) -> tuple[Floats, Floats, Floats]:
    """Return the average matrix, and each annotator's votes by true class and right votes."""
    merged = counts.merged()
    return (
        normalize(counts.pooled(merged, len(T)) + _POOLED_STRENGTH * T),
        counts.by_row(merged, n_annotators, len(T)),
        counts.by_annotator(merged * (counts.truth == counts.label), n_annotators),
    )


def _log_odds(T: Floats) -> Floats:
    return logit(T.diagonal().clip(1e-9, 1 - 1e-9))


def _spread_likelihood(odds: Floats, totals: Floats, right: Floats) -> Floats:
    """Return the log-likelihood of each of ``_SPREADS``, to second order.

    ``odds`` has shape (n_classes,), ``totals`` (n_annotators, n_classes), and ``right``
    (n_annotators,).
    """
    chance = expit(odds)
    slope, curvature = right - totals @ chance, totals @ (chance * (1 - chance))
    variance = _SPREADS[:, np.newaxis] ** 2
    terms = slope**2 * variance / (1 + variance * curvature) - np.log1p(variance * curvature)
    return terms.sum(axis=1) / 2


def _skills(odds: Floats, totals: Floats, right: Floats, spread: float) -> Floats:
    """Return the most probable skills under a normal prior, by six steps of Newton's method."""
    skill, against = np.zeros(len(right)), np.exp(-odds)
    for _ in range(6):
        chance = 1 / (1 + np.outer(np.exp(-skill), against))
        expected = totals * chance
        slope = right - expected.sum(axis=1) - skill / spread**2
        curvature = np.einsum("ac,ac->a", expected, 1 - chance) + 1 / spread**2
        skill += np.clip(slope / curvature, -1, 1)
    return skill


def _strength_likelihood(T: Floats, skill: Floats, counts: Cells, totals: Floats) -> Floats:
    """Return the log-likelihood of each of ``_STRENGTHS``, from a sample of whole rows."""
    rate = min(_SAMPLED_CELLS / max(len(counts.value), 1), 1)
    sampled = np.random.default_rng(0).random(totals.shape, dtype=np.float32) < rate
    cells = counts.take(sampled[counts.annotator, counts.truth])
    mean = tilted_cells(T, skill, cells) / tilted_row_sums(T, skill)[cells.annotator, cells.truth]
    sizes = totals[sampled & (totals > 0)]
    return log_marginal_likelihood(_STRENGTHS, mean, cells.merged(), sizes)
