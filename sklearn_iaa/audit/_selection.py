"""Which annotators to keep."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from .._annotations import coded_votes
from .._annotations.coerce import as_annotations
from .._arrays import Floats, normalize
from .._messages import count, preview, warn
from .._noise.held_out import shuffled
from .._validation import check_count, check_number
from ..exceptions import InputWarning
from ._arguments import audit_of
from ._audit import Audit
from ._teams import Candidates, choose, held_out_hits, share_chosen

_STEPS_BY_DEFAULT = 50
_MEASURED = ["accuracy", "low", "high", "loss", "loss_low", "loss_high", "chosen"]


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

    The annotators are ranked by how many gold items they get right, where an item that they
    skipped counts as a guess. The model's opinion settles ties. It suits a panel in which
    everyone votes on most items.

    The accuracy is cross-validated: the whole choice is made again without each tenth of the
    gold, and scored on that tenth. So it measures the way of choosing, and is not flattered
    by an annotator's luck on the gold that chose them.

    Parameters
    ----------
    votes : Annotations
        The votes, with gold. An annotator without a vote on gold is not chosen. Without any
        gold, annotators are ranked by how often they match the model's labels.
    n : int, default=None
        How many to keep. By default up to 50, or what the budget allows.
    cost : mapping, Series or array-like of shape (n_annotators,), default=None
        What each annotator costs, in any unit. By default each costs 1.
    budget : float, default=None
        The most that all may cost together. Those who would break it are passed over.
    sample, confidence
        As in :func:`class_shares`. All gold chooses, and only the sample is scored.

    Returns
    -------
    pandas.DataFrame
        By annotator, best first. A row is about keeping that annotator and all above.

        - ``total_cost``: what they cost together.
        - ``accuracy``, ``low``, ``high``: how often their joint labels are right.
        - ``loss``, ``loss_low``, ``loss_high``: the accuracy with all annotators, less theirs.
          They are shown to be enough only if ``loss_high`` is a loss that you can accept.
        - ``chosen``: how often this annotator comes in this row or above, when the gold is
          resampled. Near a half or below, another would have done as well.

        Without random gold, all but the first are NaN, with a warning.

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
    if budget is not None:
        check_number("budget", budget, 0, closed="low")
    if n is not None:
        check_count("n", n, 1)
    costs = _read_cost(cost, read.annotators)
    audit = audit_of(read, None, sample, confidence, without="the accuracy is NaN")
    table = selection_table(audit, n, costs, budget)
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
    audit: Audit, n: int | None = None, costs: Floats | None = None, budget: float | None = None
) -> pd.DataFrame:
    """Choose on all the gold and score on the sample, without checks or warnings."""
    coded, who = coded_votes(audit.votes), coded_votes(audit.votes).require_annotator()
    costs = np.ones(coded.n_annotators) if costs is None else costs
    opinion = coded.weight * (audit.proba[coded.item, coded.label] - 1 / coded.n_classes)
    candidates = Candidates(
        np.bincount(who, opinion, coded.n_annotators) / (2 * coded.n_items),
        costs,
        n or (_STEPS_BY_DEFAULT if budget is None else len(costs)),
        np.inf if budget is None else budget,
    )
    if not coded.has_gold.any():
        coded = replace(coded, gold=audit.labels)
    rows = shuffled(audit.votes.items)
    rows = rows[coded.has_gold[rows]]
    known = coded.take(rows)
    team = choose(known, candidates)
    table = pd.DataFrame(
        {"total_cost": costs[team].cumsum()} | dict.fromkeys(_MEASURED, np.nan),
        audit.votes.annotators.to_flat_index()[team].rename("annotator"),
    )
    if audit.is_measured and team:
        hits = np.zeros((coded.n_items, len(team)))
        hits[rows] = held_out_hits(known, candidates, len(team))
        loss = (audit.labels == audit.gold)[:, None] - hits
        found = _from_gold(audit, hits, 0), _from_gold(audit, loss, -1)
        table[_MEASURED] = np.vstack([*found, share_chosen(known, candidates)]).T
    return table


def _from_gold(audit: Audit, values: Floats, least: int) -> Floats:
    """Estimate the means of values from ``least`` to 1, for items like these.

    As in the interval of Agresti and Coull, items are imagined at both ends.
    """
    weight = normalize(audit.sample.drawn / audit.sample.rate.clip(1e-300))
    gaps = weight[~audit.sampled].sum()
    weight, values = normalize(weight[audit.sampled]), values[audit.sampled]
    n, z = 1 / (weight @ weight), special.ndtri((1 + audit.confidence) / 2)
    mean, imagined = weight @ values, z**2 / (1 - least) ** 2
    centre = (n * mean + imagined * (least + 1) / 2) / (n + imagined)
    square = (n * weight @ values**2 + imagined * (least**2 + 1) / 2) / (n + imagined)
    half = z * np.sqrt((square - centre**2) / (n + imagined))
    low, high = (1 - gaps) * (centre - half) + gaps * least, (1 - gaps) * (centre + half) + gaps
    return np.clip([mean, low, high], least, 1)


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
