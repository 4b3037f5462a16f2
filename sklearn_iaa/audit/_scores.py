"""Scores of some predictions, from what is known and believed of the true classes."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Floats, Ints
from ._design import Design, Groups
from ._intervals import Interval, group_means, propagate

OF_A_CLASS = ("precision", "recall", "f1")
OVERALL = ("accuracy", "f1", "kappa")
# The fraction of an item by which a count is moved, to find a score's slope.
_STEP = 1e-4


def _ratio(part: Any, whole: Any) -> Any:
    return part / np.where(whole > 0, whole, np.nan)


def _share(inside: Floats, outside: Floats) -> Floats:
    return _ratio(inside, inside + outside)


class Counts(NamedTuple):
    """The items of each class, as arrays whose last axis is the classes."""

    hits: Floats  # of this class, and predicted so
    missed: Floats  # of this class, and predicted otherwise
    predicted: Floats

    def of_classes(self) -> dict[str, Floats]:
        """Return each class's scores; NaN where one would divide by 0."""
        return {
            "precision": _ratio(self.hits, self.predicted),
            "recall": _share(self.hits, self.missed),
            "f1": _ratio(2 * self.hits, self.hits + self.missed + self.predicted),
        }

    def overall(self) -> dict[str, Floats]:
        """Return the accuracy, the mean F1 of the classes that occur, and Cohen's kappa."""
        true = self.hits + self.missed
        n = true.sum(axis=-1)
        accuracy, chance = self.hits.sum(axis=-1) / n, (true * self.predicted).sum(axis=-1) / n**2
        f1 = self.of_classes()["f1"]
        return {
            "accuracy": accuracy,
            "f1": np.nansum(f1, axis=-1) / np.isfinite(f1).sum(axis=-1),
            "kappa": _ratio(accuracy - chance, 1 - chance),
        }

    def score(self, metric: str, of_class: int | None) -> Floats:
        """Return one score, of a class or overall."""
        if of_class is None:
            return self.overall()[metric]
        return self.of_classes()[metric][..., of_class]


class Judged:
    """Predictions beside what is known and believed of the true classes.

    ``predicted`` holds class codes, and n_classes for an answer that is no class.
    """

    def __init__(self, predicted: Ints, gold: Ints, belief: Floats, design: Design) -> None:
        self.n_classes = C = belief.shape[1]
        self.n_predicted = np.bincount(predicted, minlength=C + 1).astype(float)
        self._design, self._belief, rows = design.merged(belief, Groups(predicted, C + 1))
        self._predicted, self._truth = predicted[rows], gold[rows, None] == np.arange(C)
        found = np.array([self._split(c, [c]) for c in range(C)])[..., 0]
        self._hits, self._missed = Interval(*found[:, 0].T), Interval(*found[:, 1].T)
        self.counts = Counts(self._hits.estimate, self._missed.estimate, self.n_predicted[:C])

    def _split(self, answer: int, classes: Any) -> Floats:
        """Count these classes among the items with this answer, and among the others.

        The result's axes are: those two sides; estimate, low and high; the classes.
        """
        sides = Groups((self._predicted != answer).astype(int), 2)
        shares = group_means(self._truth[:, classes], self._belief[:, classes], sides, self._design)
        return np.nan_to_num(shares * sides.total(self._design.size[:, None])).swapaxes(0, 1)

    def of_classes(self) -> dict[str, Interval]:
        """Estimate each class's precision, recall and F1."""

        def score(metric: str, hits: Floats, missed: Floats) -> Floats:
            return Counts(hits, missed, self.counts.predicted).of_classes()[metric]

        return {m: propagate(partial(score, m), self._hits, self._missed) for m in OF_A_CLASS}

    def confusion(self) -> Interval:
        """Estimate P(prediction | truth), with a row for each truth."""
        C = self.n_classes
        splits = (self._split(answer, slice(None)) for answer in range(C + 1))
        columns = [propagate(_share, Interval(*ours), Interval(*rest)) for ours, rest in splits]
        found = Interval(*np.transpose(columns, (1, 2, 0)))
        # Each cell is estimated apart. Let the errors share what the recall leaves of their row.
        is_hit, recall = np.eye(C, C + 1, dtype=bool), found.estimate.diagonal()[:, None]
        errors = np.where(is_hit, 0, found.estimate)
        errors *= (1 - recall) / errors.sum(axis=1, keepdims=True).clip(1e-300)
        return Interval(*(side[:, :C] for side in found.around(np.where(is_hit, recall, errors))))

    def linearised(self, metric: str, of_class: int | None, predicted: Ints) -> Floats:
        """Return each item's part in a score under each true class, to first order.

        The score is close to the mean, over the items, of this (n_items, n_classes) table at their
        true classes. So an interval for a mean gives one for the score.
        """
        (hits, missed, n_predicted), C = self.counts, self.n_classes
        if metric == "accuracy":
            return (predicted[:, None] == np.arange(C)).astype(float)
        # Half an item of each class that occurs keeps the slopes finite.
        hits, missed = hits + (n_predicted > 0) / 2, missed + (hits + missed > 0) / 2
        step, now = _STEP * np.eye(C), Counts(hits, missed, n_predicted).score(metric, of_class)
        moved = Counts(hits + step, missed, n_predicted), Counts(hits, missed + step, n_predicted)
        if_hit, if_missed = (
            np.where(hits + missed > 0, (counts.score(metric, of_class) - now) / _STEP, 0)
            for counts in moved
        )
        counts = self.counts
        start = counts.score(metric, of_class) - if_hit @ counts.hits - if_missed @ counts.missed
        slopes = np.where(predicted[:, None] == np.arange(C), if_hit, if_missed)
        return start + slopes * len(predicted)


def mean_of_table(
    table: Floats, gold: Ints, belief: Floats, groups: Groups, design: Design
) -> Interval:
    """Estimate the mean of an (n_items, n_classes) table at each item's true class.

    Each group is estimated on its own scale, which helps where the table hardly varies in one.
    """
    mean, squares = 0.0, np.zeros(2)
    for group in np.unique(groups.of_item):
        rows = np.flatnonzero(groups.of_item == group)
        theirs, chances, every = table[rows], belief[rows], np.arange(len(rows))
        lowest, span, share = theirs.min(), np.ptp(theirs), len(rows) / len(table)
        mean += lowest * share
        if not span > 0:
            continue
        unit = (theirs - lowest) / span
        # A typical error puts one class in place of another, each as often as it occurs.
        classes = chances.mean(axis=0)
        gaps = (unit - unit[every, chances.argmax(axis=1), None]) ** 2 @ classes
        found = group_means(
            unit[every, gold[rows], None],
            (unit * chances).sum(axis=1, keepdims=True),
            Groups.one(len(rows)),
            design.take(rows),
            miss=float(np.clip(gaps.mean() / max(1 - classes @ classes, 1e-9), 1e-9, 1)),
        )
        estimate, low, high = np.ravel(found) * span * share
        mean += estimate
        squares += (estimate - low) ** 2, (high - estimate) ** 2
    below, above = np.sqrt(squares)
    return Interval(mean, mean - below, mean + above)
