"""How well a Dirichlet prior of some weight explains rows of counts."""

import numpy as np
from scipy.special import gammaln

from .._arrays import Floats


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
