"""Whether one model or group is better than another, on items like these.

Even with gold on all of them, the items at hand are a sample of those to come. So a difference
is uncertain both for the gold that is missing, and for the luck of the items themselves.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from .._arrays import Bools, Floats, Ints
from ._design import N_PARTS, Design, Groups
from ._intervals import Interval
from ._scores import mean_of_table

# A group's variance is drawn towards that of all groups, with the weight of this many items.
_POOLING = 4


class Differences(NamedTuple):
    """A difference for each pair; all arrays have shape (n_pairs,)."""

    limits: Callable[[float], Interval]  # at a given confidence
    by_items: Floats  # the variance that would be left with gold on every item
    by_gold: Floats  # the variance that more gold would remove
    n_gold: Floats
    n_items: Floats

    def verdicts(self, confidence: float, n_tables: int) -> tuple[Interval, Bools, Floats]:
        """Return each pair's own interval, whether it differs, and the gold that would show it.

        The last two allow for all the comparisons in so many such tables, by Bonferroni's rule.
        """
        alone = self.limits(confidence)
        strict = 1 - (1 - confidence) / max(len(alone.estimate) * n_tables, 1)
        together = self.limits(strict)
        differs = (together.low > 0) | (together.high < 0)
        # The variance for want of gold goes as 1 / n - 1 / N. Find the n at which a difference
        # of the estimated size would just be shown.
        z = special.ndtri((1 + strict) / 2)
        room = (alone.estimate / z) ** 2 - self.by_items
        with np.errstate(divide="ignore", invalid="ignore"):
            now = 1 / self.n_gold - 1 / self.n_items
            needed = 1 / (now * room / self.by_gold + 1 / self.n_items)
        more = np.ceil(np.maximum(np.where(room > 0, needed, self.n_items) - self.n_gold, 1))
        # Gold cannot settle it only if no difference that it might still reveal would be shown.
        doubt = special.ndtri((1 + confidence) / 2) * np.sqrt(self.by_gold)
        is_in_reach = np.abs(alone.estimate) + doubt > z * np.sqrt(self.by_items)
        more = np.where(is_in_reach & (self.n_gold < self.n_items), more, np.inf)
        return alone, differs, np.where(differs, 0, more)


class GroupMeans:
    """Each group's mean of a value in [0, 1], with what is uncertain about it.

    ``truth`` and ``predicted`` have shape (n_items, 1). The groups share one slope of the truth on
    the prediction, since each may have little gold. ``miss`` is as in ``group_means``.
    """

    def __init__(
        self, truth: Floats, predicted: Floats, groups: Groups, design: Design, miss: float
    ) -> None:
        drawn, cells = design.weight > 0, groups.crossed(design.part, N_PARTS)
        sample, w = cells.take(drawn), design.weight[drawn, None]
        values = np.where(design.known[:, None], truth, predicted)
        y, f = (v[drawn] - sample.mean(v[drawn], w)[sample.of_item] for v in (values, predicted))
        slope = np.clip(((y * f).sum() + miss) / ((f**2).sum() + miss), 0, 2)
        self.n_items = np.bincount(groups.of_item, minlength=groups.n_groups).astype(float)
        self.n_gold = np.bincount(groups.of_item, drawn, groups.n_groups)

        def in_all(of_cells: Floats) -> Floats:
            return of_cells.reshape(groups.n_groups, N_PARTS).sum(axis=1) / self.n_items.clip(1)

        def means(values: Floats, reading: Design) -> Floats:
            cells, weight = groups.crossed(reading.part, N_PARTS), reading.weight[:, None]
            size, is_blank = cells.total(design.size[:, None]), cells.total(weight) == 0
            mean = cells.mean(values - slope * predicted, weight) + slope * cells.mean(predicted)
            ends = cells.mean(values), 0, 1
            return np.array([in_all(np.where(is_blank, end, mean) * size) for end in ends]).clip(
                0, 1
            )

        self.estimate, self._least, self._most = design.at_worst(means, truth, predicted)

        n = sample.total(np.ones_like(w))
        self._df = (n - 1).clip(0).reshape(-1, N_PARTS).sum(axis=1) + _POOLING
        theirs = groups.take(drawn)

        def variance(deviations: Floats) -> Floats:
            squares = theirs.total(deviations**2).ravel()
            # One error is imagined, since a sample often holds none.
            pooled = (squares.sum() + miss) / ((self._df - _POOLING).sum() + 2)
            # If the groups are equal, a variance below the pooled one is luck.
            return np.maximum((squares + _POOLING * pooled) / self._df, pooled)

        size, worth = cells.total(design.size[:, None]), sample.total(w) ** 2
        open_share = (sample.total(w**2) / worth.clip(1e-300) - 1 / size.clip(1)).clip(0)
        self.by_gold = variance(y - slope * f) * in_all(open_share * size**2) / self.n_items.clip(1)
        spread = values[drawn] - theirs.mean(values[drawn], w)[theirs.of_item]
        self.by_items = variance(spread) / self.n_items.clip(1)

    def interval(self, confidence: float) -> Interval:
        """Return each group's mean, for items like its own."""
        t = special.stdtrit(self._df, (1 + confidence) / 2)
        half = t * np.sqrt(self.by_gold + self.by_items)
        return Interval(self.estimate, (self._least - half).clip(0), (self._most + half).clip(0, 1))

    def differences(self, first: Ints, second: Ints) -> Differences:
        """Compare pairs of groups, by Welch's method."""
        variance = self.by_gold + self.by_items

        def of_both(values: Any) -> Floats:
            return values[first] + values[second]

        def limits(confidence: float) -> Interval:
            df = of_both(variance) ** 2 / of_both(variance**2 / self._df)
            half = special.stdtrit(df, (1 + confidence) / 2) * np.sqrt(of_both(variance))
            return Interval(
                self.estimate[first] - self.estimate[second],
                (self._least[first] - self._most[second] - half).clip(-1),
                (self._most[first] - self._least[second] + half).clip(-1, 1),
            )

        return Differences(
            limits, *map(of_both, (self.by_items, self.by_gold, self.n_gold, self.n_items))
        )


def of_models(
    pairs: Callable[[], Iterator[tuple[Floats, Bools]]], gold: Ints, belief: Floats, design: Design
) -> Differences:
    """Compare pairs of models on the same items.

    ``pairs()`` yields for each the difference of their linearised scores, and where they agree.
    """
    n_items = len(gold)
    settled = np.where(design.known[:, None], gold[:, None] == np.arange(belief.shape[1]), belief)

    def variance(table: Floats) -> float:
        squares = (table - (table * settled).sum() / n_items) ** 2
        # One more item on which they differ is imagined, as in a correction for continuity.
        return float((squares * settled).sum() + squares.max()) / n_items**2

    by_items = np.array([variance(table) for table, _ in pairs()])

    @cache
    def on_these_items(confidence: float) -> Floats:
        strict = design._replace(confidence=confidence)
        sides = ((table, Groups(agree.astype(int), 2)) for table, agree in pairs())
        return np.transpose([mean_of_table(t, gold, belief, g, strict) for t, g in sides])

    def limits(confidence: float) -> Interval:
        estimate, *ends = on_these_items(confidence)
        t = special.stdtrit(max(n_items - 1, 1), (1 + confidence) / 2)
        below, above = np.sqrt((ends - estimate) ** 2 + t**2 * by_items)
        return Interval(estimate, estimate - below, estimate + above)

    _, low, high = on_these_items(design.confidence)
    by_gold = ((high - low) / (2 * special.ndtri((1 + design.confidence) / 2))) ** 2
    n_gold = np.full(len(by_items), np.count_nonzero(design.weight), dtype=float)
    return Differences(limits, by_items, by_gold, n_gold, np.full_like(n_gold, n_items))
