"""Which annotators to keep."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._annotations import Annotations, coded_votes
from .._annotations.coerce import as_annotations
from .._arrays import Bools, Floats
from .._messages import count, preview, warn
from .._noise.annotator import AnnotatorNoiseEstimator
from .._noise.held_out import out_of_fold_posterior
from .._validation import check_count, check_number
from ..exceptions import InputWarning
from ._intervals import wilson
from ._sample import random_sample
from ._teams import Limits, choose, held_out_hits

_STEPS_BY_DEFAULT = 50


def select_annotators(
    votes: Any,
    *,
    n: int | None = None,
    cost: Any = None,
    budget: float | None = None,
    sample: Any = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """Say which annotators to keep, and how accurate their joint labels would be.

    Annotators are added one at a time, each the one who best complements those before, so a
    copy of a good judge comes late. Their votes are weighed by their record on the gold. It
    suits a panel in which everyone votes on most items.

    The accuracy is cross-validated: the whole choice is made again without each tenth of the
    gold, and scored on that tenth. So it measures the way of choosing, and is not flattered
    by an annotator's luck on the gold that chose them.

    Parameters
    ----------
    votes : Annotations
        The votes, with gold. An annotator without a vote on gold is not chosen. Without any
        gold, annotators are chosen to reproduce the labels of the whole panel.
    n : int, default=None
        How many to keep. By default up to 50, or what the budget allows.
    cost : mapping, Series or array-like of shape (n_annotators,), default=None
        What each annotator costs, in any unit. They are then chosen by value for money.
        By default each costs 1.
    budget : float, default=None
        The most that all may cost together. It is not spent on those who add nothing.
    sample, confidence
        As in :func:`class_shares`. All gold chooses, and only the sample is scored.

    Returns
    -------
    pandas.DataFrame
        By annotator, in the order chosen. ``total_cost``, and ``accuracy`` with its limits
        ``low`` and ``high``, are for keeping that annotator and all above. Without random
        gold the last three are NaN, with a warning.

    See Also
    --------
    sklearn_iaa.inspection.annotator_table : Each annotator alone.

    Examples
    --------
    >>> from sklearn_iaa import audit
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> T = [[[p, 1 - p], [1 - p, p]] for p in (0.6, 0.95, 0.8, 0.5)]
    >>> truth = [0, 1] * 150
    >>> votes = simulate_votes(truth, T, random_state=0).with_gold(truth)
    >>> audit.select_annotators(votes, n=1).index.tolist()
    [1]
    >>> audit.select_annotators(votes, cost=[1, 10, 2, 1], budget=2).index.tolist()
    [2]
    """
    read = as_annotations(votes)
    coded_votes(read).require_annotator()
    check_number("confidence", confidence, 0, 1)
    if budget is not None:
        check_number("budget", budget, 0, closed="low")
    if n is not None:
        check_count("n", n, 1)
    table = selection_table(
        read, random_sample(read, sample), n=n, cost=cost, budget=budget, confidence=confidence
    )
    if table.empty:
        cause = "voted on an item with gold" if budget is None else f"on the gold fits {budget=}"
        raise ValueError(f"No annotator {cause}, so none can be chosen.")
    if budget is None and n is not None and len(table) < n:
        warn(
            f"Got {n=}, but there is a record of only {count(len(table), 'annotator')}.",
            InputWarning,
        )
    return table


def selection_table(
    votes: Annotations,
    sampled: Bools,
    *,
    n: int | None = None,
    cost: Any = None,
    budget: float | None = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """Choose on all the gold and score on the ``sampled``, without checks or warnings."""
    coded, costs = coded_votes(votes), _read_cost(cost, votes.annotators)
    if budget is None:
        limits = Limits(costs, n or _STEPS_BY_DEFAULT, np.inf)
    else:
        limits = Limits(costs, n or len(costs), budget)
    if not coded.has_gold.any():
        labels = out_of_fold_posterior(AnnotatorNoiseEstimator(), votes).argmax(axis=1)
        coded = replace(coded, gold=labels)
    rows = np.flatnonzero(coded.has_gold)
    known = coded.take(rows)
    chosen = choose(known, limits)
    table = pd.DataFrame(
        {
            "total_cost": limits.cost[chosen].cumsum(),
            "accuracy": np.nan,
            "low": np.nan,
            "high": np.nan,
        },
        votes.annotators.to_flat_index()[chosen].rename("annotator"),
    )
    if sampled.any():
        hits = held_out_hits(known, limits, len(chosen))[sampled[rows]]
        table[["accuracy", "low", "high"]] = np.transpose(
            wilson(hits.sum(axis=0), len(hits), confidence)
        )
    return table


def _read_cost(cost: Any, annotators: pd.Index) -> Floats:
    if isinstance(cost, Mapping | pd.Series):
        if missing := [name for name in annotators if name not in cost]:
            raise ValueError(f"cost= lacks the annotators {preview(missing)}. Give each a cost.")
        cost = [cost[name] for name in annotators]
    costs = np.array(1.0 if cost is None else cost, dtype=float)
    if costs.shape not in ((), annotators.shape) or not (np.isfinite(costs) & (costs >= 0)).all():
        raise ValueError(
            f"Got the costs {preview(costs.ravel())}, expected a number from 0 up for each of the "
            f"{count(len(annotators), 'annotator')}."
        )
    return np.broadcast_to(costs, len(annotators))
