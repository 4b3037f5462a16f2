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

# The candidates for the standard deviation of tilt, and for the average's weight in votes.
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
    shape, rows = (n_annotators, len(T)), (counts.annotator, counts.truth)
    merged, values = counts.merged(), counts.value.T
    shared = [_average(T, counts, merged)]
    if len(values) > 1:
        shared = [_average(shared[0], counts, value) for value in values]
    # Each vote is judged at its own level, so one who gets the hard items does not look bad.
    totals = [counts.by_row(value, *shape) for value in values]
    odds, right = np.concatenate([_log_odds(level) for level in shared]), _right(counts, shape[0])
    by_level, all_levels = np.hstack(totals), sum(totals[1:], totals[0])
    tilt = _tilts(
        odds, by_level, right, _SPREADS[_spread_likelihood(odds, by_level, right).argmax()]
    )

    tilted = [tilted_cells(level, tilt, counts) for level in shared]
    row_sums = [tilted_row_sums(level, tilt) for level in shared]
    # The share of its row that each cell would have by tilt alone, on that annotator's items.
    expected = (
        sum(
            cells * (total / sums)[rows]
            for cells, total, sums in zip(tilted, totals, row_sums, strict=True)
        )
        / all_levels[rows]
    )
    if strength is None:
        strength = float(_STRENGTHS[_strength_likelihood(expected, counts, all_levels).argmax()])
    # An annotator's habits are first taken to be the same at every level. Their counts at each
    # level then move them from there.
    habit = merged / (strength * expected)
    own = [cells * habit for cells in tilted]
    if len(values) > 1:
        for cells, sums, value in zip(own, row_sums, values, strict=True):
            weight = (sums + counts.by_row(cells, *shape)) / max(strength, _LEAST_LEVEL_STRENGTH)
            cells += value * weight[rows]
    departures = counts._replace(value=np.column_stack(own))
    return AnnotatorMatrices(np.array(shared), level_shares, tilt, departures), strength


def annotators_differ(T: Floats, counts: Cells, n_annotators: int) -> bool:
    """Tell whether tilts or confusions vary among annotators by more than chance."""
    merged = counts.merged()
    average, totals = _average(T, counts, merged), counts.by_row(merged, n_annotators, len(T))
    by_spread = _spread_likelihood(_log_odds(average), totals, _right(counts, n_annotators))
    if by_spread.max() - by_spread[0] > CLEAR_GAIN:
        return True
    by_strength = _strength_likelihood(average[counts.truth, counts.label], counts, totals)
    return bool(by_strength.max() - by_strength[-1] > CLEAR_GAIN)


def _average(coarser: Floats, counts: Cells, values: Floats) -> Floats:
    """Return the matrix of all annotators together, from a count for each cell."""
    return normalize(counts.pooled(values, len(coarser)) + _POOLED_STRENGTH * coarser)


def _right(counts: Cells, n_annotators: int) -> Floats:
    """Return each annotator's expected number of right votes."""
    return counts.by_annotator(counts.merged() * (counts.truth == counts.label), n_annotators)


def _log_odds(T: Floats) -> Floats:
    return logit(T.diagonal().clip(1e-9, 1 - 1e-9))


def _spread_likelihood(odds: Floats, totals: Floats, right: Floats) -> Floats:
    """Return the log-likelihood of each of ``_SPREADS``, to second order.

    ``odds`` has shape (n_rows,), ``totals`` (n_annotators, n_rows), and ``right``
    (n_annotators,), where the rows are those of the shared matrices.
    """
    chance = expit(odds)
    slope, curvature = right - totals @ chance, totals @ (chance * (1 - chance))
    variance = _SPREADS[:, np.newaxis] ** 2
    terms = slope**2 * variance / (1 + variance * curvature) - np.log1p(variance * curvature)
    return terms.sum(axis=1) / 2


def _tilts(odds: Floats, totals: Floats, right: Floats, spread: float) -> Floats:
    """Return the most probable tilts under a normal prior, by six steps of Newton's method."""
    tilt, against = np.zeros(len(right)), np.exp(-odds)
    for _ in range(6):
        chance = 1 / (1 + np.outer(np.exp(-tilt), against))
        expected = totals * chance
        slope = right - expected.sum(axis=1) - tilt / spread**2
        curvature = np.einsum("ac,ac->a", expected, 1 - chance) + 1 / spread**2
        tilt += np.clip(slope / curvature, -1, 1)
    return tilt


def _strength_likelihood(expected: Floats, counts: Cells, totals: Floats) -> Floats:
    """Return the log-likelihood of each of ``_STRENGTHS``, from a sample of whole rows.

    ``expected`` has shape (n_cells,), and ``totals`` (n_annotators, n_classes).
    """
    rate = _SAMPLED_CELLS / max(len(expected), 1)
    sampled = np.random.default_rng(0).random(totals.shape, dtype=np.float32) < rate
    kept, sizes = sampled[counts.annotator, counts.truth], totals[sampled & (totals > 0)]
    return log_marginal_likelihood(_STRENGTHS, expected[kept], counts.take(kept).merged(), sizes)
