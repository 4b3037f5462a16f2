"""Intervals for a mean over all items, from its values on a random sample of them.

Every value lies in [0, 1]. The method is prediction-powered inference: the mean of a prediction
over all items, corrected by its mean error on the sample. It holds however poor the prediction
is, provided that an item's prediction never saw that item's own value.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from .._arrays import Bools, Floats
from ._design import N_PARTS, Design, Groups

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

    estimate: Any
    low: Any
    high: Any

    def around(self, estimate: Floats) -> "Interval":
        """Put another estimate in its place, and stretch the limits to hold it."""
        return Interval(estimate, np.minimum(self.low, estimate), np.maximum(self.high, estimate))


def wilson(total: Any, n: Any, confidence: float) -> Interval:
    """Return Wilson's interval for ``total`` successes in ``n`` trials; [0, 1] for no trial."""
    z = special.ndtri((1 + confidence) / 2)
    share = total / np.where(n > 0, n, np.nan)
    centre = (total + z**2 / 2) / (n + z**2)
    half = z * np.sqrt(np.nan_to_num(total * (1 - share)).clip(0) + z**2 / 4) / (n + z**2)
    return Interval(
        share, np.fmin(centre - half, share).clip(0), np.fmax(centre + half, share).clip(0, 1)
    )


def _from_sample(
    truth: Floats, predicted: Floats, cells: Groups, design: Design, miss: float, on_a_scale: bool
) -> Interval:
    """Return the prediction-powered interval for the mean of each cell."""
    drawn = design.weight > 0
    sample, w, y, f = cells.take(drawn), design.weight[drawn, None], truth[drawn], predicted[drawn]
    size = design.size[:, None]
    # An unevenly weighted sample is worth n items of an even one.
    n = sample.total(w) ** 2 / sample.total(w**2).clip(1e-300)
    y_mean, f_mean = sample.mean(y, w), sample.mean(f, w)
    y, f = y - y_mean[sample.of_item], f - f_mean[sample.of_item]
    spread = n * sample.mean(f**2, w) + _SLOPE_PRIOR
    slope = np.clip((n * sample.mean(y * f, w) + _SLOPE_PRIOR) / spread, 0, _STEEPEST)
    shift = cells.mean(predicted, size) - f_mean
    estimate = y_mean + slope * shift

    error, imagined = y - slope[sample.of_item] * f, _IMAGINED_ERRORS * miss
    squares = n * sample.mean(error**2, w**2) + imagined
    variance, skew = squares / (n + 2 * imagined), n * sample.mean(error**3, w**2) / squares
    # As in Wilson's interval, a limit is judged by the variance that would hold if it were the
    # truth: the limits are the roots d of d^2 = reach * (variance + skew * d - d^2).
    t = special.stdtrit(n + 2 * _IMAGINED_ERRORS - 1, (1 + design.confidence) / 2)
    unsampled = (1 - n / np.maximum(cells.total(size), 1)).clip(0)
    reach = t**2 * unsampled * (1 / np.maximum(n, 1) + shift**2 / spread)
    lean = reach * skew / (2 * (1 + reach))
    half = np.sqrt(lean**2 + reach * variance / (1 + reach))
    # A mean cannot lie outside [0, 1], and an interval around such a point would shrink to nothing.
    estimate = estimate.clip(0, 1)
    low, high = estimate + lean - half, estimate + lean + half
    if on_a_scale:
        # A rare error may be far larger than the imagined ones. So allow for as many items at
        # either end of the scale as a sample of this size can overlook.
        overlooked = unsampled * (1 - (1 - design.confidence) ** (1 / np.maximum(n, 1)))
        low = np.minimum(low, estimate * (1 - overlooked))
        high = np.maximum(high, estimate + overlooked * (1 - estimate))

    alone, thin = wilson(y_mean * n, n, design.confidence), n < _THIN_SAMPLE
    low = np.where(thin, np.minimum(low, alone.low), low)
    high = np.where(thin, np.maximum(high, alone.high), high)
    return Interval(estimate, low, high)


def group_means(
    truth: Floats | Bools,
    predicted: Floats,
    groups: Groups,
    design: Design,
    *,
    miss: float = 1.0,
    on_a_scale: bool = False,
) -> Interval:
    """Estimate each group's mean of ``truth``, as arrays of shape (n_groups, n_quantities).

    ``truth`` and ``predicted`` have shape (n_items, n_quantities), and ``truth`` is read only on
    the known items. ``miss`` is the squared size of a typical error: 1 for values of 0 or 1.
    """
    size, known = design.size[:, None], design.known[:, None]
    least, most = np.where(known, truth, 0.0), np.where(known, truth, 1.0)
    n_items = np.where(groups.total(size) > 0, groups.total(size), np.nan)

    def means(values: Floats, reading: Design) -> Floats:
        cells = groups.crossed(reading.part, N_PARTS)
        found = _from_sample(values, predicted, cells, reading, miss, on_a_scale)
        totals = np.clip(found, cells.mean(least, size), cells.mean(most, size)) * cells.total(size)
        return totals.reshape(3, groups.n_groups, N_PARTS, -1).sum(axis=2) / n_items

    return Interval(*design.at_worst(means, truth, predicted))


def propagate(function: Callable[[Any, Any], Any], gain: Interval, loss: Interval) -> Interval:
    """Carry two independent intervals through a function that rises in one and falls in the other.

    Both are seldom at their limits together, so the limits are sought on the ellipse through
    them (Newcombe, 2011).
    """
    angles = np.linspace(0, np.pi / 2, 9)

    def on_the_way(gain_end: Floats, loss_end: Floats) -> list[Floats]:
        return [
            function(
                gain.estimate + np.cos(angle) * (gain_end - gain.estimate),
                loss.estimate + np.sin(angle) * (loss_end - loss.estimate),
            )
            for angle in angles
        ]

    return Interval(
        function(gain.estimate, loss.estimate),
        np.fmin.reduce(on_the_way(gain.low, loss.high)),
        np.fmax.reduce(on_the_way(gain.high, loss.low)),
    )
