"""Whose confidence means something, in that their surer votes are right more often."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ..._annotations import coded_votes
from ..._arrays import Bools, Floats
from .question import Entry, Figures

_FALSE_ALARMS = 0.05
# A confidence is of little use unless its area under the ROC curve is this far from a half.
_USEFUL = 0.1


def _judge(confidence: Floats, is_right: Bools, reach: float) -> dict[str, Any]:
    """Judge one voter by the area under the ROC curve, give or take ``reach`` standard errors."""
    n, n_right = len(is_right), is_right.sum()
    n_pairs, ranks = n_right * (n - n_right) or np.nan, stats.rankdata(confidence)
    auc = 0.5 + (ranks[is_right].sum() - n_right * (n + 1) / 2) / n_pairs
    # This is the error of Mann and Whitney's test, which allows for equal confidences.
    margin = reach * ranks.std() * np.sqrt(n_pairs / max(n - 1, 1)) / n_pairs
    gap = abs(auc - 0.5)
    verdict = "cannot tell yet"
    if 0 < margin < _USEFUL - gap:
        verdict = "means little"
    elif gap > margin:
        verdict = "means something" if auc > 0.5 else "is reversed"
    is_surer = ranks > ranks.mean()
    return {
        "verdict": verdict,
        "auc": auc,
        "right_when_surer": pd.Series(is_right[is_surer], dtype=float).mean(),
        "right_when_less_sure": is_right[~is_surer].mean(),
        "stated": confidence.mean(),
        "right": is_right.mean(),
        "n_votes": n,
    }


def confidence(entry: Entry) -> Figures | None:
    """Judge each voter who states a confidence: on the random gold, or else by the other votes.

    The labels would not do, since a confident vote pulls the label its way.
    """
    coded = coded_votes(entry.votes)
    if coded.stated is None:
        return None
    vote, has_gold = coded.stated.vote, entry.audit.sampled.any()
    item, label, who = coded.item[vote], coded.label[vote], coded.require_annotator()[vote]
    votes = pd.DataFrame({"who": who, "confidence": coded.stated.proba.max(axis=1).round(9)})
    if has_gold:
        votes["is_right"], is_judged = label == coded.gold[item], entry.audit.sampled[item]
    else:
        others = coded.dense_counts()[item]
        others[np.arange(len(vote)), label] -= coded.weight[vote]
        votes["is_right"] = label == others.argmax(axis=1)
        is_judged = (others == others.max(axis=1, keepdims=True)).sum(axis=1) == 1
    varies = votes.groupby("who")["confidence"].nunique() > 1
    reach = stats.norm.isf(_FALSE_ALARMS / (2 * len(varies)))
    rows = {code: {"verdict": "cannot tell yet", "auc": np.nan} for code in varies.index}
    # Repeats on an item are no further evidence.
    for code, own in votes[is_judged & ~coded.same_as_previous()[vote]].groupby("who"):
        rows[code] = _judge(own["confidence"].to_numpy(), own["is_right"].to_numpy(), reach)
    table = pd.DataFrame(rows.values(), varies.index)
    table["verdict"] = table["verdict"].where(varies, "always the same")
    if not has_gold:
        table["verdict"] = table["verdict"].replace(
            {"^means": "may mean", "^is": "may be"}, regex=True
        )
    table.insert(0, "annotator", entry.votes.annotators.to_flat_index()[varies.index])
    table = table.sort_values("auc", ascending=False, kind="stable", ignore_index=True)
    return {"against": "gold" if has_gold else "other votes", "voters": table}
