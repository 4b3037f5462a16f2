"""Signs that an annotator needs attention. Each compares them with others on the same items."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from ..._annotations import class_ranks, coded_votes
from ..._arrays import Bools, Floats
from ..._messages import count
from .question import Entry
from .wording import decimal, percent, quoted

# The chance of naming anybody where all are alike.
_FALSE_ALARMS = 0.05
# Fewer items than this say too little about anybody.
ENOUGH_ITEMS = 10
# A gap in accuracy that matters, and a smaller one that does if it doubles the mistakes.
_WIDE_GAP, _NARROW_GAP = 0.1, 0.03
# Who gives one answer this often is not reading the items, unless the labels do so too.
_NEARLY_ALWAYS, _OFTEN = 0.95, 0.7
# Steps on a scale by which somebody must lie, on average, above or below the others.
_LEANING = 0.5
_TINY = 1e-9


def comparable(entry: Entry) -> Bools:
    """Mark the items that can show who is wrong. Two votes cannot, unless there is gold."""
    coded = coded_votes(entry.votes)
    return coded.n_votes >= np.where(coded.has_gold, 2, 3)


class _Reason(NamedTuple):
    who: int
    gap: float  # in accuracy, by which the annotators are ordered
    text: str


class _Record(NamedTuple):
    """Means of a value of each vote, as arrays of shape (n_annotators,)."""

    n_items: Floats
    own: Floats
    others: Floats  # of the other votes on the same items
    error: Floats  # the standard error of the gap between the two


def _beside_others(entry: Entry, items: Bools, value: Floats) -> _Record:
    """Average a value of each vote, over the marked items that somebody else voted on too."""
    coded = coded_votes(entry.votes)
    item, who, weight = coded.item, coded.require_annotator(), coded.weight
    # An annotator's repeats on an item are adjacent, and share one vote.
    voter = np.cumsum(~coded.same_as_previous()) - 1
    own, own_weight = (np.bincount(voter, part)[voter] for part in (weight * value, weight))
    total, total_weight = (np.bincount(item, part)[item] for part in (weight * value, weight))
    others = (total - own) / np.maximum(total_weight - own_weight, _TINY)
    weight = weight * (items & (coded.n_votes > 1))[item]
    n = np.bincount(who, weight, coded.n_annotators).clip(_TINY)
    mine, theirs, square = (
        np.bincount(who, weight * part, coded.n_annotators) / n
        for part in (value, others, (value - others) ** 2)
    )
    return _Record(n.round(), mine, theirs, np.sqrt(square / n))


def _is_clear(record: _Record, n_compared: int) -> Bools:
    """Mark the annotators whose gap to the others is too wide for chance."""
    # Each annotator can raise an alarm in four ways: on the gold, on all items, high and low.
    reach = -special.ndtri(_FALSE_ALARMS / (4 * n_compared)) * record.error
    return (record.n_items >= ENOUGH_ITEMS) & (np.abs(record.own - record.others) > reach)


def _is_behind(record: _Record) -> Bools:
    gap, doubles = record.others - record.own, 1 - record.own >= 2 * (1 - record.others)
    return (gap >= _WIDE_GAP) | ((gap >= _NARROW_GAP) & doubles)


def _leans(record: _Record) -> Bools:
    """Mark those who score away from the others, and further than they do from the label."""
    is_further = np.abs(record.own) > np.abs(record.others)
    return is_further & (np.abs(record.own - record.others) >= _LEANING)


def _standing_out(
    entry: Entry, value: Floats, matters: Callable[[_Record], Bools], n_compared: int
) -> dict[int, tuple[_Record, bool]]:
    """Return the record of each annotator whose gap matters, and whether it is that on the gold."""
    on_all, on_gold = (
        _beside_others(entry, items, value) for items in (comparable(entry), entry.audit.sampled)
    )
    # The labels may be what is wrong, so where there is gold it must show the same gap.
    is_confirmed = (on_gold.n_items < ENOUGH_ITEMS) | matters(on_gold)
    return {
        int(who): (_Record(*(part[who] for part in record)), record is on_gold)
        for record in (on_all, on_gold)
        for who in np.flatnonzero(matters(record) & _is_clear(record, n_compared) & is_confirmed)
    }


def _often_wrong(entry: Entry, n_compared: int) -> Iterator[_Reason]:
    coded = coded_votes(entry.votes)
    matches = (coded.label == entry.labels[coded.item]).astype(float)
    for who, (record, is_gold) in _standing_out(entry, matches, _is_behind, n_compared).items():
        n, own, others, _ = map(float, record)
        verb, noun = ("Is right", "gold item") if is_gold else ("Matches the label", "shared item")
        text = (
            f"{verb} on {percent(own)} of {count(int(n), noun)}, against {percent(others)} for "
            "the others there."
        )
        yield _Reason(who, others - own, " ".join([text, *_one_answer(entry, who)]))


def _one_answer(entry: Entry, who: int) -> list[str]:
    coded = coded_votes(entry.votes)
    theirs = np.flatnonzero(coded.require_annotator() == who)
    given = np.bincount(coded.label[theirs]) / len(theirs)
    items = np.searchsorted(coded.indptr, theirs, side="right") - 1
    if given.max() < _NEARLY_ALWAYS or np.mean(entry.labels[items] == given.argmax()) > _OFTEN:
        return []
    answer = quoted(entry.votes.classes[given.argmax()])
    return [f"Gives {answer} in {percent(given.max())} of all their votes."]


def _leaning(entry: Entry, n_compared: int) -> Iterator[_Reason]:
    coded, ranks = coded_votes(entry.votes), class_ranks(entry.votes)
    if ranks is None:
        return
    steps = ranks[coded.label].astype(float) - ranks[entry.labels[coded.item]]
    for who, (record, _) in _standing_out(entry, steps, _leans, n_compared).items():
        gap = float(record.own - record.others)
        side = "above" if gap > 0 else "below"
        yield _Reason(who, 0, f"Scores {decimal(abs(gap), 1)} steps {side} the others on average.")


def reasons(entries: Sequence[Entry]) -> dict[int, str]:
    """Say why each annotator needs attention, by their code, the furthest behind first."""
    said: dict[int, list[str]] = defaultdict(list)
    gaps: dict[int, float] = defaultdict(float)
    for entry in entries:
        n_compared = len(entry.votes.annotators) * len(entries)
        for who, gap, text in (*_often_wrong(entry, n_compared), *_leaning(entry, n_compared)):
            gaps[who] += gap
            if entry.option is not None:
                text = f"For {quoted(entry.option)}: {text[0].lower()}{text[1:]}"
            said[who].append(text)
    return {who: " ".join(said[who]) for who in sorted(said, key=lambda who: -gaps[who])}
