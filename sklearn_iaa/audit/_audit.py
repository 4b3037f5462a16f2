"""Any number of estimates from one out-of-fold posterior."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._annotations import Annotations, class_ranks, coded_votes, with_contents
from .._arrays import Bools, Floats, Ints
from .._noise.held_out import cross_fitted_posterior
from .._theory.posterior import row_max
from .._votes.coded import NO_GOLD
from ..metrics._per_item import NO_PREDICTION
from ..metrics._scales import scores_of
from . import _differences
from ._design import Design, Groups, Sample, design_of
from ._intervals import Interval, group_means
from ._scores import OVERALL, Judged, mean_of_table
from ._shipping import Triage, shipped_accuracy, triage
from ._unaided import belief_without_gold, votes_of

# In a class's share, the model's own guess counts as much as this many gold items.
_MODELS_SAY = 4


@dataclass(frozen=True, eq=False)
class Audit:
    """Votes with gold, and the model that was fitted on them. Nothing here warns.

    If the model saw further items, ``history`` has them all, and these votes are its first rows.
    ``predicted`` is always a class code for each item, and ``by`` a group for each, in row order.
    """

    noise: Any
    votes: Annotations
    sample: Sample
    confidence: float = 0.95
    history: Annotations | None = None
    _beliefs: dict[bytes, Floats] = field(default_factory=dict, init=False, repr=False)

    @property
    def gold(self) -> Ints:
        """Each item's gold class code, or ``NO_GOLD``."""
        return coded_votes(self.votes).gold

    @cached_property
    def sampled(self) -> Bools:
        """Mark the items that were drawn at random, and have gold."""
        return self.sample.drawn & (self.gold != NO_GOLD)

    @property
    def is_measured(self) -> bool:
        """Whether there is random gold. Without it, estimates are guesses and limits are NaN."""
        return bool(self.sampled.any())

    @cached_property
    def proba(self) -> Floats:
        """Each item's class probabilities: without its own gold, if anything is measured."""
        if not self.is_measured:
            return self.noise.transform(self.votes).posterior()
        return self._cross_fitted(self.gold)

    @cached_property
    def proba_by_sample(self) -> Floats:
        """The same by the random gold alone, so that checking other items cannot change it."""
        gold = np.where(self.sampled, self.gold, NO_GOLD)
        return self.proba if (gold == self.gold).all() else self._cross_fitted(gold)

    @cached_property
    def labels(self) -> Ints:
        """The likeliest class codes."""
        return self.proba.argmax(axis=1)

    @cached_property
    def design(self) -> Design:
        """Which items each gold item stands for."""
        return self.design_by(self.gold != NO_GOLD, row_max(self.proba))

    def design_by(self, known: Bools, sureness: Floats) -> Design:
        """Return the design, where review went by this measure of sureness."""
        sample = self.sample if self.is_measured else Sample(self.sampled)
        return design_of(sample, known, sureness, self.confidence)

    def _cross_fitted(self, gold: Ints) -> Floats:
        votes = self.votes if self.history is None else self.history
        coded = coded_votes(votes)
        coded = replace(coded, gold=np.append(gold, coded.gold[len(gold) :]))
        return cross_fitted_posterior(self.noise, with_contents(votes, coded=coded), len(gold))

    def votes_of(self, annotator: Hashable) -> Ints:
        """Return an annotator's votes as predictions."""
        return votes_of(coded_votes(self.votes), self.votes.annotators.get_loc(annotator))

    def share(self, is_true: Bools, chance: Floats) -> Interval:
        """Estimate how many items a fact is true of, from the gold and the model's chances."""
        found = group_means(is_true[:, None], chance[:, None], Groups.one(len(chance)), self.design)
        return Interval(*(value.item() for value in self.if_measured(found)))

    def shipped_accuracy(self) -> Interval:
        """Estimate the share of the labels that is right, with the gold in its place."""
        return shipped_accuracy([self])

    def triage(self, max_error: float) -> Triage:
        """Say which items to check, so that at most this share of all labels is wrong."""
        return triage([self], max_error)

    def class_shares(self, by: Any = None) -> pd.DataFrame:
        """Estimate each class's share."""
        groups, names = self._groups(by)
        is_gold = self.gold[:, None] == np.arange(len(self.votes.classes))
        found = group_means(is_gold, self.proba, groups, self.design)
        # A small sample may happen to lack a class, which must not make its share 0.
        n = groups.total(self.sampled[:, None] * 1.0)
        estimate = (n * found.estimate + _MODELS_SAY * groups.mean(self.proba)) / (n + _MODELS_SAY)
        # Each class is estimated apart. Scale what gold leaves open, so that the shares sum to 1.
        certain = groups.mean(is_gold)
        rest = (estimate.clip(found.low, found.high) - certain).clip(0)
        left_open = 1 - certain.sum(axis=1, keepdims=True)
        shares = certain + rest * left_open / rest.sum(axis=1, keepdims=True).clip(1e-300)
        shown, index = self._shown("class")
        if by is not None:
            index = pd.MultiIndex.from_product([names, index])
        return self._table([side[:, shown] for side in found.around(shares)], index)

    def mean_score(self, by: Any = None) -> pd.DataFrame:
        """Estimate the mean on an ordered scale."""
        groups, names = self._groups(by)
        truth, predicted, miss, lowest, span = self._on_unit_scale(None)
        found = group_means(truth, predicted, groups, self.design, miss=miss, on_a_scale=miss < 1)
        return self._table([lowest + span * side for side in found], names)

    def accuracy(self, predicted: Ints, by: Any = None) -> pd.DataFrame:
        """Estimate how often predictions are right, on the items that have one."""
        groups, names = self._groups(by)
        rows, is_class = predicted != NO_PREDICTION, predicted >= 0
        # The model's confidence is its best guess at the accuracy of its own labels.
        belief = self.proba if predicted is self.labels else self._belief(predicted)
        chance = belief[np.arange(len(predicted)), predicted.clip(0)] * is_class
        right = is_class & (predicted == self.gold)
        found = group_means(
            right[rows, None], chance[rows, None], groups.take(rows), self.design.take(rows)
        )
        return self._table(found, names)

    def confusion_matrix(self, predicted: Ints) -> pd.DataFrame:
        """Estimate how each true class's items are divided among the predictions."""
        found = self._judged(predicted, predicted != NO_PREDICTION).confusion()
        shown, classes = self._shown("truth")
        index = pd.MultiIndex.from_product([classes, classes.rename("predicted")])
        return self._table([side[np.ix_(shown, shown)] for side in found], index)

    def classification_report(self, predicted: Ints) -> pd.DataFrame:
        """Estimate each class's precision, recall and F1, and then the overall scores."""
        rows = predicted != NO_PREDICTION
        judged, (shown, classes) = self._judged(predicted, rows), self._shown("class")
        scores = judged.of_classes()
        found = [np.array(scores[metric])[:, c] for c in shown for metric in scores]
        found.append(self.accuracy(predicted).to_numpy()[0])
        for metric in OVERALL[1:]:
            table, every = judged.linearised(metric, None, predicted[rows]), Groups.one(rows.sum())
            limits = mean_of_table(
                table, self.gold[rows], self.proba[rows], every, self.design.take(rows)
            )
            least = -1 if metric == "kappa" else 0
            found.append(np.clip(limits.around(judged.counts.score(metric, None)), least, 1))
        overall = "all classes" if "all" in classes.tolist() else "all"
        keys = [(c, metric) for c in classes for metric in scores] + [(overall, m) for m in OVERALL]
        # Levels in the order of the rows let pandas look rows up without asking for a sort.
        columns = (pd.Index(column).factorize() for column in zip(*keys, strict=True))
        codes, levels = zip(*columns, strict=True)
        index = pd.MultiIndex(levels, codes, names=["class", "metric"])
        return self._table(np.transpose(found), index)

    def compare_models(
        self, predictions: Mapping[Hashable, Ints], metric: str = "accuracy", of_class: Any = None
    ) -> pd.DataFrame:
        """Estimate the difference in a score between each two models, on the items they share."""
        rows = np.all([codes != NO_PREDICTION for codes in predictions.values()], axis=0)
        code = None if of_class is None else self.votes.classes.tolist().index(of_class)
        judged = [self._judged(codes, rows) for codes in predictions.values()]
        shared = [codes[rows] for codes in predictions.values()]
        first, second, index = _pairs(pd.Index([*predictions], tupleize_cols=False))

        def pairs() -> Iterator[tuple[Floats, Bools]]:
            for a, b in zip(first, second, strict=True):
                ours, theirs = (judged[m].linearised(metric, code, shared[m]) for m in (a, b))
                yield ours - theirs, shared[a] == shared[b]

        gold, design = self.gold[rows], self.design.take(rows)
        table = self._verdicts(_differences.of_models(pairs, gold, self.proba[rows], design), index)
        if self.is_measured:
            widest = 2 if metric == "kappa" else 1
            return table.assign(**table[[*Interval._fields]].clip(-widest, widest))
        scores = np.array([model.counts.score(metric, code) for model in judged])
        return table.assign(estimate=scores[first] - scores[second])

    def group_means(self, by: Any, label: Any = None) -> pd.DataFrame:
        """Estimate each group's mean score, or share of a label, for items like its own."""
        means, names, lowest, span = self._group_means(by, label)
        return self._table([lowest + span * s for s in means.interval(self.confidence)], names)

    def compare_groups(self, by: Any, label: Any = None, n_tables: int = 1) -> pd.DataFrame:
        """Estimate the difference between each two of those means.

        ``n_tables`` such tables share the chance that ``differs`` is ever true by luck.
        """
        means, names, _, span = self._group_means(by, label)
        first, second, index = _pairs(names)
        return self._verdicts(means.differences(first, second), index, span, n_tables)

    def _group_means(
        self, by: Any, label: Any
    ) -> tuple[_differences.GroupMeans, pd.Index, float, float]:
        groups, names = self._groups(by)
        truth, predicted, miss, lowest, span = self._on_unit_scale(label)
        means = _differences.GroupMeans(truth, predicted, groups, self.design, miss)
        return means, names, lowest, span

    def _on_unit_scale(self, label: Any) -> tuple[Floats, Floats, float, float, float]:
        """Score the classes from 0 to 1: along their scale, or 1 for one label and 0 for the rest.

        Returned are the gold's scores, the expected scores, the squared size of a typical error,
        and the true scale's lowest value and span.
        """
        if label is not None:
            unit = np.array([c == label for c in self.votes.classes.tolist()], dtype=float)
            return unit[self.gold, None], self.proba @ unit[:, None], 1, 0, 1
        scores = scores_of(self.votes)
        lowest, span = scores.min(), np.ptp(scores)
        unit = (scores - lowest) / (span or 1)
        miss = 2 * unit.var(ddof=1) if span else 1  # the mean over pairs of different classes
        return unit[self.gold, None], self.proba @ unit[:, None], miss, lowest, span

    def _belief(self, predicted: Ints) -> Floats:
        """Return the class probabilities that predictions are to be judged by.

        Without random gold to correct them, they must allow for what the predictions know and
        the votes do not. Otherwise each mistake of the votes would count against the predictions.
        """
        if self.is_measured:
            return self.proba
        if (key := predicted.tobytes()) not in self._beliefs:
            self._beliefs[key] = belief_without_gold(self.noise, self.votes, predicted)
        return self._beliefs[key]

    def _judged(self, predicted: Ints, rows: Bools) -> Judged:
        answers = np.where(predicted < 0, len(self.votes.classes), predicted)
        belief = self._belief(predicted)
        return Judged(answers[rows], self.gold[rows], belief[rows], self.design.take(rows))

    def _groups(self, by: Any) -> tuple[Groups, pd.Index]:
        if by is None:
            return Groups.one(len(self.votes)), pd.Index(["all"], name="group")
        values = pd.Index(by, tupleize_cols=False)
        codes, names = values.factorize(sort=True, use_na_sentinel=False)
        return Groups(codes, len(names)), names.rename(values.name or "group")

    def _shown(self, name: str) -> tuple[Ints, pd.Index]:
        """Return the class codes, along the scale if there is one, and their labels."""
        ranks = class_ranks(self.votes)
        shown = np.arange(len(self.votes.classes)) if ranks is None else np.argsort(ranks)
        return shown, pd.Index(self.votes.classes[shown], name=name)

    def if_measured(self, found: Any) -> Interval:
        """Blank the limits unless there is random gold."""
        estimate, low, high = found
        factor = 1 if self.is_measured else np.nan
        return Interval(estimate, low * factor, high * factor)

    def _table(self, found: Any, index: pd.Index) -> pd.DataFrame:
        columns = self.if_measured(found)._asdict()
        return pd.DataFrame({name: value.ravel() for name, value in columns.items()}, index)

    def _verdicts(
        self,
        differences: _differences.Differences,
        index: pd.Index,
        span: float = 1,
        n_tables: int = 1,
    ) -> pd.DataFrame:
        found, differs, more_gold = differences.verdicts(self.confidence, n_tables)
        table = self._table([side * span for side in found], index)
        if not self.is_measured:
            return table.assign(differs=False, more_gold=np.nan)
        return table.assign(differs=differs, more_gold=more_gold)


def _pairs(names: pd.Index) -> tuple[Ints, Ints, pd.MultiIndex]:
    """Return each pair once."""
    first, second = np.triu_indices(len(names), 1)
    levels = [names.to_flat_index()] * 2
    return first, second, pd.MultiIndex(levels, [first, second], names=["first", "second"])
