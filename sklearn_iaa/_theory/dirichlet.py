"""How well a Dirichlet prior of some weight explains rows of counts."""

import numpy as np
from scipy.special import gammaln

from .._arrays import Bools, Floats

# A gain in log-likelihood that chance alone gives about once in 200 times.
CLEAR_GAIN = 3.3
# A sample of this many cells settles the one number that is fitted to them.
_SAMPLED_CELLS = 3000


def log_marginal_likelihood(
    weights: Floats, mean: Floats, counts: Floats, totals: Floats
) -> Floats:
    """Return the Dirichlet-multinomial log-likelihood under each weight, up to a constant.

    Parameters
    ----------
    weights : ndarray of shape (n_weights,)
        How many observations the prior is worth in each row.
    mean, counts : ndarray of shape (n_cells,)
        The prior's share and the count, for every cell whose count is not 0.
    totals : ndarray of shape (n_rows,)
        The sum of each row's counts.
    """
    weight = weights[:, np.newaxis]
    cells = (gammaln(weight * mean + counts) - gammaln(weight * mean)).sum(axis=1)
    return cells + (gammaln(weight) - gammaln(weight + totals)).sum(axis=1)


def likeliest_weight(
    weights: Floats, mean: Floats, counts: Floats, totals: Floats
) -> tuple[float, bool]:
    """Return the best of some rising weights, and whether it clearly beats the last one.

    If it does, the rows differ from the mean by more than chance. The arguments are those of
    ``log_marginal_likelihood``.
    """
    likelihood = log_marginal_likelihood(weights, mean, counts, totals)
    return float(weights[likelihood.argmax()]), bool(likelihood.max() - likelihood[-1] > CLEAR_GAIN)


def sample_rows(n_rows: int, n_cells: int) -> Bools:
    """Mark enough rows, evenly spread, to fit a weight on."""
    rate = _SAMPLED_CELLS / max(n_cells, 1)
    return np.diff(np.ceil(np.arange(n_rows + 1) * rate)) > 0
