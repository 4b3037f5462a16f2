"""The synthetic task of the paper's Appendix D.2."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._arrays import Floats, Ints
from .._validation import check_count, check_prior


def make_bands(
    n_samples: int = 10_000, *, prior: Any = (0.4, 0.1, 0.4, 0.1), random_state: Any = None
) -> tuple[Floats, Ints]:
    """Draw points in the unit square, with classes in bands along its diagonal.

    This is the synthetic task of Bucarelli et al., Appendix D.2.

    Parameters
    ----------
    n_samples : int, default=10000
        The number of points.
    prior : array-like of shape (n_classes,), default=(0.4, 0.1, 0.4, 0.1)
        The area of each band, from the lower right to the upper left.
    random_state : int, RandomState or None, default=None
        The seed.

    Returns
    -------
    X : ndarray of shape (n_samples, 2)
    y : ndarray of shape (n_samples,)
        The true classes.

    See Also
    --------
    simulate_votes : Turn the true classes into noisy votes.

    References
    ----------
    M. S. Bucarelli et al., "Leveraging Inter-rater Agreement for Classification in the
    Presence of Noisy Labels", CVPR 2023.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_iaa.datasets import make_bands
    >>> X, y = make_bands(random_state=0)
    >>> (np.bincount(y) / len(y)).round(1)
    array([0.4, 0.1, 0.4, 0.1])
    """
    check_count("n_samples", n_samples, 1)
    shares = check_prior(prior, np.arange(np.size(prior)))
    X = check_random_state(random_state).uniform(size=(n_samples, 2))
    offset = X[:, 1] - X[:, 0]
    # The share of the square that lies below the diagonal line through each point.
    area_below = 0.5 + offset - offset * np.abs(offset) / 2
    return X, np.searchsorted(np.cumsum(shares)[:-1], area_below)
