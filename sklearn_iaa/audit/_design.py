"""How the items with gold were chosen, and so which other items each of them stands for."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._arrays import Bools, Floats, Ints

# The items fall into parts, and each part is estimated from its own gold:
SAMPLED = 0  # by the random sample
REVIEWED = 1  # the doubtful end, where most items have been checked: by all its gold
UNREACHED = 2  # strata from which nothing was drawn: by their worst case
PICKED = 3  # other gold, if it was set aside before the sample was drawn: it is known exactly
N_PARTS = 4


class Groups(NamedTuple):
    """A partition of the items."""

    of_item: Ints  # (n_items,)
    n_groups: int

    @classmethod
    def one(cls, n_items: int) -> "Groups":
        """Put all items in one group."""
        return cls(np.zeros(n_items, dtype=int), 1)

    def take(self, rows: Any) -> "Groups":
        """Return the partition of some items."""
        return Groups(self.of_item[rows], self.n_groups)

    def crossed(self, codes: Ints, n_codes: int) -> "Groups":
        """Split each group by a further code for each item, which varies fastest."""
        return Groups(self.of_item.astype(int) * n_codes + codes, self.n_groups * n_codes)

    def total(self, values: Any) -> Floats:
        """Sum (n_items, n_quantities) into (n_groups, n_quantities)."""
        n = len(self.of_item)
        entries = (np.ones(n), self.of_item, np.arange(n + 1))
        return sparse.csc_array(entries, (self.n_groups, n)) @ values

    def mean(self, values: Any, weight: Floats | None = None) -> Floats:
        """Average within each group; 0 for an empty one. Weights have shape (n_items, 1)."""
        weight = np.ones((len(values), 1)) if weight is None else weight
        return self.total(values * weight) / self.total(weight).clip(1e-300)


class Sample(NamedTuple):
    """The items that were drawn at random. One of them that has no gold is a gap."""

    drawn: Bools  # (n_items,)
    strata: Ints | None = None  # (n_items,), if each of these groups was drawn at its own rate
    covers_all: bool = False  # else it may have been drawn only from the items then without gold

    @property
    def rate(self) -> Floats:
        """Each item's chance of being drawn."""
        strata = np.zeros(len(self.drawn), dtype=int) if self.strata is None else self.strata
        return (np.bincount(strata, self.drawn) / np.bincount(strata).clip(1))[strata]


class Design(NamedTuple):
    """What an interval needs to know of each item; all arrays have shape (n_items,)."""

    known: Bools
    weight: Floats  # how many items of its part it stands for; 0 if it measures nothing
    part: Ints
    size: Floats  # 1, or the number of items that were merged into this one
    covers_all: bool
    confidence: float

    def take(self, rows: Any) -> "Design":
        """Return the design of some items."""
        arrays = self.known[rows], self.weight[rows], self.part[rows], self.size[rows]
        return Design(*arrays, self.covers_all, self.confidence)

    def at_worst(
        self, estimator: Callable[[Floats, "Design"], Floats], truth: Any, predicted: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Widen an estimator's (estimate, low, high) for all that the design leaves open.

        A gap may hold any value from 0 to 1. And unless the sample is known to cover all items,
        it may have been drawn either before the other gold was picked, or after.
        """
        readings, picked = [self], self.known & (self.weight == 0)
        if not self.covers_all and picked.any():
            part, weight = np.where(picked, PICKED, self.part), self.weight + picked
            readings.append(self._replace(part=part, weight=weight))
        has_gaps = (self.weight[~self.known] > 0).any()
        fills: list[Any] = [predicted, 0.0, 1.0] if has_gaps else [predicted]
        filled = [np.where(self.known[:, None], truth, fill) for fill in fills]
        found = np.array([[estimator(values, way) for way in readings] for values in filled])
        low, high = found[:, :, 1].min(axis=(0, 1)), found[:, :, 2].max(axis=(0, 1))
        return found[0, :, 0].mean(axis=0), low, high

    def merged(self, predicted: Floats, groups: Groups) -> tuple["Design", Floats, Ints]:
        """Merge each group's items that matter only through their mean prediction.

        Many estimates then cost as much as the gold does, and not as much as all the items.
        Also returned are the new predictions, and for each new row one of its old rows.
        """
        alone = self.known | (self.weight > 0)
        cells = groups.crossed(self.part, N_PARTS)
        keys = np.where(alone, cells.n_groups + np.arange(len(alone)), cells.of_item)
        _, rows, new_row, size = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        design = self.take(rows)._replace(size=size.astype(float))
        return design, Groups(new_row, len(rows)).mean(predicted), rows


def design_of(sample: Sample, known: Bools, sureness: Floats, confidence: float) -> Design:
    """Divide the items into their parts; ``sureness`` owes nothing to an item's own gold.

    Review takes the least sure items first. Up to where it has reached, few are left unchecked,
    and the sample's errors there say nothing about the surer items. Estimating the two apart is
    what lets an interval tighten with each round.
    """
    rate, picked = sample.rate, known & ~sample.drawn
    weight = sample.drawn / rate.clip(1e-300)
    part = np.where(rate > 0, SAMPLED, UNREACHED)
    if picked.any() and sample.drawn.any():
        order = np.argsort(sureness, kind="stable")
        lead = np.cumsum(np.where(sample.drawn, 0, np.where(picked, 1, -1))[order])
        reviewed = order[: np.append(0, lead).argmax()]
        part[reviewed], weight[reviewed] = REVIEWED, (known | sample.drawn)[reviewed]
    return Design(known, weight, part, np.ones(len(known)), sample.covers_all, confidence)
