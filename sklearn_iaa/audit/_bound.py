"""A bound on the wrong labels that are left, if the least sure items are checked.

It follows Candes, Ilyas and Zrnic (2025), "Probably Approximately Correct Labels", with the exact
distribution for a sample that is drawn without replacement.
"""

from bisect import bisect_left

import numpy as np
from scipy import stats

from .._arrays import Bools, Floats


def errors_allowed(n_items: int, n_drawn: int, max_error: float, confidence: float) -> int:
    """Return how many of the sample's errors the accepted items may hold; -1 if not even none.

    It is the largest k that would be too few, had the rest of them too many errors.
    """
    # The allowance is for rounding: 0.29 * 100 is just under 29.
    too_many = int(max_error * n_items + 1e-9) + 1

    def is_plausible(k: int) -> bool:
        return stats.hypergeom.cdf(k, n_items, too_many + k, n_drawn) > 1 - confidence

    return bisect_left(range(min(n_drawn, n_items - too_many) + 1), True, key=is_plausible) - 1


def smallest_sample(n_items: int, max_error: float, confidence: float) -> int:
    """Return the size of the smallest sample that can promise anything."""
    return bisect_left(
        range(n_items), 0, key=lambda n: errors_allowed(n_items, n, max_error, confidence)
    )


def acceptable(
    is_error: Bools, rate: Floats, max_error: float, confidence: float
) -> tuple[Bools, int]:
    """Mark the items that may go unchecked, and count the further items that must be drawn first.

    The items come surest first. ``is_error`` marks the sample's errors, and ``rate`` is each
    item's chance of being in the sample. Where it is 0, nothing is accepted.
    """
    n_items, is_reached = len(rate), rate > 0
    lowest = rate[is_reached].min() if is_reached.any() else 0
    allowed = errors_allowed(n_items, int(lowest * n_items + 1e-9), max_error, confidence)
    if allowed < 0:
        lacking = (smallest_sample(n_items, max_error, confidence) / n_items - rate).clip(0)
        return np.zeros(n_items, dtype=bool), max(int(np.ceil(lacking.sum() - 1e-6)), 1)
    # An error counts for less where more was drawn, as if all had been drawn at the lowest rate.
    errors = np.cumsum(is_error * lowest / rate.clip(1e-300))
    return (errors <= allowed + 1e-9) & is_reached, 0
