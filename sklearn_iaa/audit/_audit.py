"""Any number of estimates from one out-of-fold posterior."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._annotations import Annotations, class_ranks, coded_votes
from .._arrays import Bools, Floats, Ints
from .._messages import preview, warn
from ..exceptions import InputWarning
from ..metrics._per_item import NO_PREDICTION, values_by_item
from ..metrics._scales import scores_of
from ._intervals import Groups, Interval, group_means


class Grouping(NamedTuple):
    """What ``by=`` says: each item's group, and the groups' names."""

    groups: Groups
    names: pd.Index


@dataclass(frozen=True, eq=False)
class Audit:
    """Votes with gold, and what the model made of each item without seeing its own gold."""

    votes: Annotations
    proba: Floats  # (n_items, n_classes), from out_of_fold_posterior
    sampled: Bools  # (n_items,): the gold items that were drawn at random
    confidence: float = 0.95

    @property
    def labels(self) -> Ints:
        """The class codes that the model gives, each without the item's own gold."""
        return self.proba.argmax(axis=1)

    def class_shares(self, by: Any = None) -> pd.DataFrame:
        """Estimate each class's share; ``by`` is as in the public function, or a Grouping."""
        groups, names = read_groups(self.votes, by)
        coded, ranks = coded_votes(self.votes), class_ranks(self.votes)
        is_gold = coded.gold[:, None] == np.arange(coded.n_classes)
        found = self._means(is_gold, self.proba, groups)
        # Each class is estimated apart. Scale what gold leaves open, so that the shares sum to 1.
        certain = groups.mean(is_gold)
        rest = found.estimate - certain
        left_open = 1 - certain.sum(axis=1, keepdims=True)
        shares = certain + rest * left_open / rest.sum(axis=1, keepdims=True).clip(1e-300)
        found = Interval(shares, np.minimum(found.low, shares), np.maximum(found.high, shares))

        shown = np.arange(coded.n_classes) if ranks is None else np.argsort(ranks)
        index = pd.Index(self.votes.classes[shown], name="class")
        if by is not None:
            index = pd.MultiIndex.from_product([names, index])
        return _table(Interval(*(value[:, shown] for value in found)), index)

    def mean_score(self, by: Any = None) -> pd.DataFrame:
        """Estimate the mean on an ordered scale."""
        groups, names = read_groups(self.votes, by)
        scores = scores_of(self.votes)
        lowest, span = scores.min(), np.ptp(scores)
        unit = (scores - lowest) / (span or 1)
        # The mean squared gap between two different classes.
        miss = 2 * unit.var(ddof=1) if span else 1
        is_gold = coded_votes(self.votes).gold[:, None] == np.arange(len(scores))
        found = self._means(is_gold @ unit[:, None], self.proba @ unit[:, None], groups, miss=miss)
        return _table(Interval(*(lowest + span * value for value in found)), names)

    def accuracy(self, predicted: Ints, by: Any = None) -> pd.DataFrame:
        """Estimate how often class codes are right, on the items that have one."""
        groups, names = read_groups(self.votes, by)
        is_class, given = predicted >= 0, predicted != NO_PREDICTION
        right = is_class & (predicted == coded_votes(self.votes).gold)
        chance = np.zeros(len(predicted))
        chance[is_class] = self.proba[is_class, predicted[is_class]]
        return _table(self._means(right[:, None], chance[:, None], groups, rows=given), names)

    def _means(
        self,
        truth: Any,
        predicted: Floats,
        groups: Groups,
        *,
        rows: Any = slice(None),
        miss: float = 1,
    ) -> Interval:
        known = coded_votes(self.votes).has_gold[rows]
        found = group_means(
            truth[rows].astype(float),
            predicted[rows],
            groups.take(rows),
            known=known,
            sampled=self.sampled[rows],
            confidence=self.confidence,
            miss=miss,
        )
        if self.sampled.any():
            return found
        return found._replace(low=found.low * np.nan, high=found.high * np.nan)


def read_groups(votes: Annotations, by: Any) -> Grouping:
    """Line ``by=`` up with the items; None makes one group of all."""
    if isinstance(by, Grouping):
        return by
    if by is None:
        return Grouping(Groups(np.zeros(len(votes), dtype=int), 1), pd.Index(["all"], name="group"))
    if isinstance(by, str):
        if by not in votes.items.names:
            raise ValueError(
                f"Got by={by!r}, which is none of the columns that name the items. Give a group "
                f"for each item, as with table.groupby('task')[{by!r}].first()."
            )
        by = votes.items.get_level_values(by)
    values = pd.Index(values_by_item(by, votes, "by"), tupleize_cols=False).infer_objects()
    if isinstance(dtype := getattr(by, "dtype", None), pd.CategoricalDtype):
        values = values.astype(dtype)
    if values.hasnans:
        warn(
            f"by= gives no group to the items {preview(votes.items[values.isna()])}. They are "
            "shown together, as the group NaN.",
            InputWarning,
        )
    codes, names = values.factorize(sort=True, use_na_sentinel=False)
    return Grouping(Groups(codes, len(names)), names.rename(getattr(by, "name", None) or "group"))


def _table(found: Interval, index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({name: value.ravel() for name, value in found._asdict().items()}, index)
