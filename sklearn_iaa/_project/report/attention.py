"""Who needs attention. Each annotator is compared with the others on the same items.

So hard items count against nobody. There are three yardsticks, the strongest first: the random
``gold``, the ``labels``, and on items with few votes the ``partners``.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ..._annotations import class_ranks, coded_votes, majority_codes
from ..._arrays import Bools, Floats
from ..._theory.tie_break import was_disputed
from .question import Asked, Entry

# The expected share of the named who are as good as the others.
_FALSE_ALARMS = 0.05
# A gap in accuracy that matters, and a smaller one that does if it doubles the mistakes.
_WIDE_GAP, _NARROW_GAP = 0.1, 0.03
# Steps on a scale by which somebody must lie, on average, above or below the others.
_LEANING = 0.5
# This many items can clear somebody whom a weaker yardstick accuses.
ENOUGH_ITEMS = 10
# With no more votes on an item than this, one's own vote often decides the label.
_FEW_VOTES = 4
_TINY = 1e-9


class _Scores(NamedTuple):
    """Arrays of shape (n_votes,)."""

    weight: Floats  # 0 for a vote that cannot be compared
    own: Floats
    others: Floats  # the mean of the votes that it is compared with
    expected: Floats  # its mean if this annotator were like those others
    evidence: Floats  # its weight in the test, which is 0 where nothing else could have happened


def _on_the_same_item(entry: Entry, items: Bools, truth: np.ndarray, score: np.ndarray) -> _Scores:
    """Compare the votes on the marked items; ``score`` is by true class and by vote."""
    coded = coded_votes(entry.votes)
    item, weight = coded.item, coded.weight
    value = score[truth[item], coded.label]
    total, n = np.bincount(item, weight * value, coded.n_items), coded.n_votes
    if first := entry.first_votes:
        # A tie-breaker makes the majority, and so would make the first voters look bad.
        is_called = was_disputed(coded, first)
        total, n = total - is_called * score[truth, majority_codes(entry.votes)], n - is_called
    # An annotator's repeats on an item are adjacent, and share one vote.
    voter = np.cumsum(~coded.same_as_previous()) - 1
    rest = total[item] - np.bincount(voter, weight * value)[voter]
    others, expected = rest / (n[item] - 1).clip(1), total[item] / n[item].clip(1)
    weight, is_alone = weight * items[item], n[item] < 2
    # A lone vote is compared with what all the other annotators score.
    who = coded.require_annotator()
    right, cast = (part.sum() - np.bincount(who, part)[who] for part in (weight * value, weight))
    usual = right / cast.clip(_TINY)
    others, expected = np.where(is_alone, usual, [others, expected]).clip(score.min(), score.max())
    weight = weight * (cast > _TINY)
    return _Scores(weight, value, others, expected, weight * (expected > 0) * (expected < 1))


def _with_partners(entry: Entry, items: Bools) -> _Scores:
    """Compare how often somebody agrees with a partner, with how often others agree with them."""
    coded = coded_votes(entry.votes)
    who, item = coded.require_annotator(), coded.item
    is_used = (items & (np.diff(coded.indptr) == coded.n_votes))[item]
    steps = np.arange(1, _FEW_VOTES)
    firsts = [np.flatnonzero((item[step:] == item[:-step]) & is_used[step:]) for step in steps]
    seconds = [first + step for first, step in zip(firsts, steps, strict=True)]
    me, partner = np.concatenate(firsts + seconds), np.concatenate(seconds + firsts)
    agrees, them = (coded.label[me] == coded.label[partner]).astype(float), who[partner]
    pair = pd.factorize(who[me].astype(np.int64) * coded.n_annotators + them)[0]
    n_together = np.bincount(pair)[pair]
    n_apart = np.bincount(them)[them] - n_together
    same = np.bincount(them, agrees)[them] - np.bincount(pair, agrees)[pair]
    # One item of each kind is added, so that a partner's short record is not taken for perfect.
    usual, counts = (same + 1) / (n_apart + 2), n_apart > 0
    n = np.bincount(me, counts, len(who))
    # That record is uncertain too, and each of its items may serve for two partners.
    parts = agrees, usual, usual, n_apart / (n_apart + 2 * n_together)
    return _Scores(
        n.clip(0, 1), *(np.bincount(me, counts * p, len(who)) / n.clip(1) for p in parts)
    )


def _means(entry: Entry, weight: Floats, *values: Floats) -> list[Any]:
    """Return each annotator's number of items, and their mean of each value."""
    who, size = coded_votes(entry.votes).require_annotator(), len(entry.votes.annotators)
    n = np.bincount(who, weight, size)
    return [n.round(), *(np.bincount(who, weight * v, size) / n.clip(_TINY) for v in values)]


def _record(entry: Entry, scores: _Scores) -> pd.DataFrame:
    """Return each annotator's record, and the ``chance`` of one so poor if all were alike."""
    n_items, own, others = _means(entry, *scores[:3])
    n, hits, expected = _means(entry, scores.evidence, scores.own, scores.expected)
    # The items' chances differ, which only makes the binomial tail err on the safe side.
    chance = stats.binom.cdf(np.ceil(hits * n - _TINY), n, expected)
    gap, doubles = others - own, 1 - own >= 2 * (1 - others)
    matters = (gap >= _WIDE_GAP) | ((gap >= _NARROW_GAP) & doubles)
    columns = {"n_items": n_items, "own": own, "others": others, "chance": chance}
    return pd.DataFrame(columns).assign(matters=matters)


def _lean(entry: Entry, items: Bools) -> Floats:
    """Return the steps by which each annotator clearly scores above the others, or NaN."""
    if (ranks := class_ranks(entry.votes)) is None:
        return np.full(len(entry.votes.annotators), np.nan)
    steps = ranks[None, :].astype(float) - ranks[:, None]
    weight, own, others, *_ = _on_the_same_item(entry, items, entry.labels, steps)
    n, own, others, square = _means(entry, weight, own, others, (own - others) ** 2)
    gap, reach = own - others, stats.norm.isf(_FALSE_ALARMS / (4 * len(n)))
    is_clear = np.abs(gap) > np.maximum(reach * np.sqrt(square / n.clip(1)), _LEANING)
    return np.where(is_clear & (np.abs(own) > np.abs(others)), gap, np.nan)


def _records(entry: Entry) -> pd.DataFrame:
    """Return a row for each yardstick and annotator."""
    coded = coded_votes(entry.votes)
    # Two votes do not show which of them is wrong, unless gold or a tie-breaker would settle it.
    has_tie_breaks = entry.first_votes is not None
    judged = coded.n_votes >= np.where(coded.has_gold | has_tie_breaks, 2, 3)
    same = np.eye(coded.n_classes, dtype=np.int8)
    scores = {
        "gold": _on_the_same_item(entry, entry.audit.sampled, entry.labels, same),
        "labels": _on_the_same_item(entry, judged, entry.labels, same),
        "partners": _with_partners(entry, (coded.n_votes <= _FEW_VOTES) & (not has_tie_breaks)),
    }
    facts = {
        "annotator": entry.votes.annotators.to_flat_index(),
        "n_votes": np.bincount(coded.require_annotator(), coded.weight, coded.n_annotators),
        "lean": _lean(entry, judged),
    }
    found = [_record(entry, s).assign(against=name, **facts) for name, s in scores.items()]
    return pd.concat(found).query("n_items > 0")


def standings(question: Asked) -> pd.DataFrame:
    """Return each annotator's most telling record, the biggest problem first.

    ``extra_wrong`` is the size of the problem: how many more of their votes are wrong than if
    they did as the others do. ``verdict`` is "worse" on their own gold, "strays" from the labels
    or their partners, "leans" on a scale, "unsure" for a gross gap that may yet be chance, or
    empty.
    """
    table = question.stack(list(map(_records, question.entries))).reset_index(drop=True)
    who = [table[key] for key in ("annotator", "option") if key in table]
    is_gold, is_clear = table["against"] == "gold", pd.Series(False, table.index)
    for _, chance in table["chance"].groupby(table["against"]):
        level = _FALSE_ALARMS / table["against"].nunique()
        is_clear[chance.index] = stats.false_discovery_control(chance) <= level
    is_named = (is_clear & table["matters"]).groupby(who).transform("any")
    is_unlikely = table["matters"] & (table["chance"] <= _FALSE_ALARMS)
    # The labels may be what is wrong, so a stronger yardstick has the last word.
    strength = table["against"].map({"gold": 2, "labels": 1, "partners": 0}).astype(int)
    clears = ~table["matters"] & (table["n_items"] >= ENOUGH_ITEMS)
    is_open = strength >= (strength * clears).groupby(who).transform("max")
    verdicts = {
        "worse": is_gold & is_named & is_unlikely,
        "strays": is_clear & table["matters"] & is_open,
        "leans": table["lean"].notna() & (strength == 1) & is_open,
        "unsure": is_unlikely & (2 * table["own"] <= table["others"]) & is_open,
    }
    table["verdict"] = np.select([*verdicts.values()], [*verdicts], "")
    table["extra_wrong"] = (table["others"] - table["own"]) * table["n_votes"]
    rank = np.select([*verdicts.values(), table["n_items"] >= ENOUGH_ITEMS], range(5), 5)
    table = table.iloc[np.lexsort((-strength, rank))].drop_duplicates([w.name for w in who])
    table = table.sort_values("extra_wrong", ascending=False, kind="stable", ignore_index=True)
    return table.drop(columns=["matters"])
