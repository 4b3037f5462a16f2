"""From expected counts to matrices, each pulled towards the average annotator's.

How strongly is estimated from all the annotators together (empirical Bayes): where they differ
widely, one's own votes soon outweigh the average.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ..._arrays import Floats, normalize
from ..dirichlet import CLEAR_GAIN, likeliest_weight, sample_rows
from .counts import Counts
from .matrices import AnnotatorMatrices, tilted_cells

# The candidates for the standard deviation of tilt, and for the average's weight in votes.
_SPREADS = np.array([0.001, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5])
_STRENGTHS = np.geomspace(1, 3000, 12)
# In votes: what the agreement's estimate is worth in each row of the average matrix.
_POOLED_STRENGTH = 5


class Shrunk(NamedTuple):
    """Fitted matrices, and what the fit found of how they vary."""

    matrices: AnnotatorMatrices
    strength: float  # the average annotator's weight
    differ: bool  # whether the annotators differ by more than chance


def fit_matrices(T: Floats, counts: Counts, strength: float | None) -> Shrunk:
    """Fit the average matrix, each annotator's tilt, and then their own cells.

    ``T`` fills in the classes that have hardly any counts. ``strength`` is estimated if None.
    """
    cells = counts.cells
    average = normalize(cells.pooled(len(T)) + _POOLED_STRENGTH * T)
    tilt, tilts_differ = _tilts(average, counts)
    cells_differ = True
    if strength is None:
        strength, cells_differ = _strength(average, tilt, counts)
    row_sums = 1 + np.expm1(tilt)[cells.annotator] * average.diagonal()[cells.truth]
    own = cells._replace(value=cells.value * row_sums / strength)
    return Shrunk(AnnotatorMatrices(average, tilt, own), strength, tilts_differ or cells_differ)


def _tilts(average: Floats, counts: Counts) -> tuple[Floats, bool]:
    """Return the most probable tilts under a normal prior, and whether they clearly vary."""
    cells, n_votes = counts.cells, counts.rows @ np.ones(len(average))
    right = cells.by_annotator(cells.value * (cells.truth == cells.label), len(n_votes))
    # The average annotator's chance of being right, on each one's own items.
    usual = (counts.rows @ average.diagonal() / np.maximum(n_votes, 1e-9)).clip(1e-9, 1 - 1e-9)

    # The log-likelihood of each spread, to second order.
    slope, curvature = right - n_votes * usual, n_votes * usual * (1 - usual)
    variance = _SPREADS[:, np.newaxis] ** 2
    terms = slope**2 * variance / (1 + variance * curvature) - np.log1p(variance * curvature)
    likelihood = terms.sum(axis=1) / 2
    precision = _SPREADS[likelihood.argmax()] ** -2

    tilt, odds = np.zeros(len(right)), logit(usual)
    for _ in range(6):  # steps of Newton's method
        chance = expit(odds + tilt)
        slope = right - n_votes * chance - precision * tilt
        tilt += (slope / (n_votes * chance * (1 - chance) + precision)).clip(-1, 1)
    return tilt, bool(likelihood.max() - likelihood[0] > CLEAR_GAIN)


def _strength(average: Floats, tilt: Floats, counts: Counts) -> tuple[float, bool]:
    """Return how many votes the tilted average is worth, from a sample of whole annotators."""
    sampled = sample_rows(len(tilt), len(counts.cells.value))
    cells, sizes = counts.cells.take(sampled[counts.cells.annotator]), counts.rows[sampled]
    expected = tilted_cells(average, tilt, cells)
    expected /= 1 + np.expm1(tilt[cells.annotator]) * average.diagonal()[cells.truth]
    return likeliest_weight(_STRENGTHS, expected, cells.value, sizes[sizes > 0])
