"""Intervals for a mean over all items, from its values on a random sample of them.

Every value lies in [0, 1]. The method is prediction-powered inference: the mean of a prediction
over all items, corrected by its mean error on the sample. It holds however poor the prediction
is, provided that an item's prediction never saw that item's own value.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special, stats

from .._arrays import Bools, Floats, Ints

# With good votes a sample often holds no error at all. So two errors are imagined, among four
# more items, as in the interval of Agresti and Coull.
_IMAGINED_ERRORS = 2
# The slope of the truth on a calibrated prediction is 1. It is drawn there with the weight of
# four items whose predictions are 0 or 1 and so have a squared spread of 1/4 each.
_SLOPE_PRIOR = 1.0
_STEEPEST = 2.0
# Fewer sampled items than this cannot show how good the prediction is.
_THIN_SAMPLE = 5


class Interval(NamedTuple):
    """Estimates with their limits, all of one shape."""

    estimate: Floats
    low: Floats
    high: Floats


def wilson(total: Any, n: Any, confidence: float) -> Interval:
    """Return Wilson's interval for ``total`` successes in ``n`` trials; [0, 1] for no trial."""
    z = special.ndtri((1 + confidence) / 2)
    share = total / np.where(n > 0, n, np.nan)
    centre = (total + z**2 / 2) / (n + z**2)
    half = z * np.sqrt(np.nan_to_num(total * (1 - share)).clip(0) + z**2 / 4) / (n + z**2)
    return Interval(
        share, np.fmin(centre - half, share).clip(0), np.fmax(centre + half, share).clip(0, 1)
    )


class Groups(NamedTuple):
    """A partition of the items."""

    of_item: Ints  # (n_items,)
    n_groups: int

    def take(self, rows: Bools) -> "Groups":
        """Return the partition of the marked items."""
        return Groups(self.of_item[rows], self.n_groups)

    @property
    def sizes(self) -> Ints:
        """The number of items in each group, of shape (n_groups, 1)."""
        return np.bincount(self.of_item, minlength=self.n_groups)[:, None]

    def total(self, values: Floats) -> Floats:
        """Sum (n_items, n_quantities) into (n_groups, n_quantities)."""
        n = len(self.of_item)
        entries = (np.ones(n), self.of_item, np.arange(n + 1))
        return sparse.csc_array(entries, (self.n_groups, n)) @ values

    def mean(self, values: Floats) -> Floats:
        """Average within each group; 0 for an empty one."""
        return self.total(values) / np.maximum(self.sizes, 1)

    def copies_for_one_rate(self, sampled: Bools) -> Floats:
        """Return how often to count each item, so that all groups are sampled at the lowest rate.

        A random sample of each group is then like one of the whole, only a little more even.
        The result has shape (n_items,), and is 0 in a group without a sampled item.
        """
        rate = self.mean(sampled[:, None].astype(float)).ravel()
        return (rate / rate[rate > 0].min())[self.of_item]


def _from_sample(
    truth: Floats, predicted: Floats, sampled: Bools, groups: Groups, confidence: float, miss: float
) -> Interval:
    """Return the prediction-powered interval, for a simple random sample of these items."""
    sample, y, f = groups.take(sampled), truth[sampled], predicted[sampled]
    n, y_mean, f_mean = sample.sizes, sample.mean(y), sample.mean(f)
    y, f = y - y_mean[sample.of_item], f - f_mean[sample.of_item]
    spread = sample.total(f**2) + _SLOPE_PRIOR
    slope = np.clip((sample.total(y * f) + _SLOPE_PRIOR) / spread, 0, _STEEPEST)
    shift = groups.mean(predicted) - f_mean
    estimate = y_mean + slope * shift

    error, imagined = y - slope[sample.of_item] * f, _IMAGINED_ERRORS * miss
    squares = sample.total(error**2) + imagined
    variance, skew = squares / (n + 2 * imagined), sample.total(error**3) / squares
    # As in Wilson's interval, a limit is judged by the variance that would hold if it were the
    # truth: the limits are the roots d of d^2 = reach * (variance + skew * d - d^2).
    t = special.stdtrit(n + 2 * _IMAGINED_ERRORS - 1, (1 + confidence) / 2)
    unsampled = 1 - n / np.maximum(groups.sizes, 1)
    reach = t**2 * unsampled * (1 / np.maximum(n, 1) + shift**2 / spread)
    lean = reach * skew / (2 * (1 + reach))
    half = np.sqrt(lean**2 + reach * variance / (1 + reach))
    # A mean cannot lie outside [0, 1], and an interval around such a point would shrink to nothing.
    estimate = estimate.clip(0, 1)
    low, high = estimate + lean - half, estimate + lean + half
    if miss < 1:
        # On a scale, a rare error may be far larger than the imagined ones. So allow for as many
        # items at either end of the scale as a sample of this size can overlook.
        overlooked = unsampled * (1 - (1 - confidence) ** (1 / np.maximum(n, 1)))
        low = np.minimum(low, estimate * (1 - overlooked))
        high = np.maximum(high, estimate + overlooked * (1 - estimate))

    alone, thin = wilson(y_mean * n, n, confidence), n < _THIN_SAMPLE
    return Interval(
        estimate,
        np.where(thin, np.minimum(low, alone.low), low),
        np.where(thin, np.maximum(high, alone.high), high),
    )


def group_means(
    truth: Floats,
    predicted: Floats,
    groups: Groups,
    *,
    known: Bools,
    sampled: Bools,
    confidence: float,
    miss: float = 1.0,
) -> Interval:
    """Estimate each group's mean of ``truth``, as arrays of shape (n_groups, n_quantities).

    ``truth`` and ``predicted`` have shape (n_items, n_quantities). ``truth`` is read only on the
    ``known`` items, of which the ``sampled`` were drawn at random and the others picked somehow.
    ``miss`` is the squared size of a typical error: 1 for values that are 0 or 1.
    """
    size = np.where(groups.sizes > 0, groups.sizes, np.nan)
    found = _from_sample(truth, predicted, sampled, groups, confidence, miss)
    if (picked := known & ~sampled).any():
        # The sample stands for all items if it was drawn first, and only for those left over
        # if the picking came first. Nothing says which, so the interval covers both.
        rest = groups.take(~picked)
        part = _from_sample(
            truth[~picked], predicted[~picked], sampled[~picked], rest, confidence, miss
        )
        exact = groups.take(picked).total(truth[picked])
        later = Interval(*((exact + rest.sizes * value) / size for value in part))
        found = Interval(
            (found.estimate + later.estimate) / 2,
            np.minimum(found.low, later.low),
            np.maximum(found.high, later.high),
        )
    least = groups.take(known).total(truth[known]) / size
    most = least + groups.take(~known).sizes / size
    return Interval(*(np.clip(value, least, most) for value in found))


def chance_of_imbalance(
    in_sample: Ints, in_all: Ints, n_sampled: int, n_items: int
) -> tuple[float, int]:
    """Bound the chance that a random sample is as far off as this one, in any of some traits.

    ``in_sample`` and ``in_all`` count the items that have each trait. The position of the trait
    that is furthest off is returned too.
    """
    drawn = stats.hypergeom(n_items, in_all, n_sampled)
    tail = np.minimum(drawn.cdf(in_sample), drawn.sf(in_sample - 1))
    return float(min(2 * len(tail) * tail.min(), 1)), int(tail.argmin())
