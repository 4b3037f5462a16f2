"""The one judge of which gold is a random sample of the batch, and so may measure.

A random sheet lists the first items of the project's random order. The sample is every item up to
the last one that such a sheet answers, on whichever sheet it got its gold. So nothing rests on a
sheet's word: an item that was skipped, or added later, shows as a gap in that order.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._annotations import Annotations, coded_votes
from ..._arrays import Bools, Ints
from ..._messages import Message, count, preview
from ...audit._sample import sign_against
from ...io._study import Study
from .identity import DRAWN, RANDOM, Identity
from .read import GoldSheet

# Each gap widens an interval by its worst case, which past this share leaves little to say.
_MOST_GAPS = 0.1
# The chance with which rows are taken for a stretch of an order that they were not drawn in.
_COINCIDENCE = 1e-6
# Format 1 kept no seed, and no count of the items, so these many of each are tried.
_OLD_SEEDS, _OLD_SIZES = 50, 10_000
_TELLING_ROWS = 15
# At most this share of truly random samples is said to miss a part of the file.
_FALSE_ALARMS = 0.001
_MARK = re.compile(rf"{RANDOM}(?: by (.+))?", re.IGNORECASE | re.DOTALL)
_DRAW = Message("Draw the next sheet with ", {"random": True})


class Sample(NamedTuple):
    """The verdict on a question's gold. Each array covers the batch."""

    items: Bools  # the gold that measures
    gaps: Bools  # items without gold that belong to the sample
    strata: Ints | None = None  # the groups, if each was drawn at a rate of its own
    covers_all: bool = True  # False if it may have been drawn only from the items without gold
    is_assumed: bool = False  # that it is random could not be checked
    to_draw: int = 0  # the gaps, also where they are too many to measure anything
    doubts: Sequence[str] = ()


class _Draw(NamedTuple):
    """The items whose turn has come by one sheet; none if it stands for too few of the batch."""

    name: str
    items: Bools
    by: str | None = None
    covers_all: bool = True
    is_assumed: bool = False
    n_lost: int = 0  # its rows whose items the votes no longer have


def _is_stretch(turns: Ints, n_items: int) -> bool:
    """Tell whether items lie too close together in an order for chance to explain it."""
    n = len(turns)
    return bool(n * ((np.ptp(turns) + 1) / n_items) ** (n - 1) < _COINCIDENCE)


def _up_to_the_last(turns: Ints, listed: Ints, is_answered: Bools, groups: Ints) -> Bools:
    """Mark the items whose turn came no later than that of the last answer on a sheet.

    A sheet takes an item from each group in every round, so a group cannot stop early.
    """
    listed = listed[turns[listed].argsort()]
    rounds = pd.Series(listed).groupby(groups[listed]).cumcount().to_numpy()
    due = listed[is_answered[listed] | (rounds < rounds[is_answered[listed]].max())]
    last = np.full(groups.max() + 1, -1)
    np.maximum.at(last, groups[due], turns[due])
    return turns <= last[groups]


def _old_order(n_items: int, seed: int) -> Ints:
    """Return the rows in the order in which format 1 drew them."""
    return np.random.default_rng(seed).permutation(n_items)


def _was_drawn_from_fewer(listed: Ints, n_items: int) -> bool:
    """Tell whether the first rows of a sheet rise and fall as those of a shorter file would."""
    pattern = listed[:_TELLING_ROWS].argsort()
    sizes = range(len(listed), min(n_items, _OLD_SIZES)) if len(listed) >= _TELLING_ROWS else ()
    return any((_old_order(n, 0)[:_TELLING_ROWS].argsort() == pattern).all() for n in sizes)


def _of_format_1(name: str, listed: Ints, answered: Ints, n_items: int) -> _Draw:
    """Read rows that are marked as random, in the order of their drawing if it can be found."""
    rows = np.arange(n_items)
    is_listed = np.isin(rows, listed)
    orders = (_old_order(n_items, seed) for seed in range(_OLD_SEEDS))
    order = next((o for o in orders if _is_stretch(rows[is_listed[o]], n_items)), None)
    if order is not None:
        listed = order[is_listed[order]]
    elif _was_drawn_from_fewer(listed, n_items):
        return _Draw(name, np.zeros_like(is_listed), covers_all=False)
    due = listed[: np.flatnonzero(np.isin(listed, answered))[-1] + 1]
    return _Draw(name, np.isin(rows, due), covers_all=False, is_assumed=order is None)


def _draws(
    sheet: GoldSheet, is_answered: Bools, identity: Identity, groups_of: Callable[[str], Ints]
) -> Iterator[_Draw]:
    n_items = len(is_answered)
    for (mark, seed), part in sheet.rows.groupby([DRAWN, "seed"], sort=False):
        places, found = part["place"], _MARK.fullmatch(mark)
        listed = places[places.between(0, n_items - 1)].unique()
        was_reached = part["is_filled"][::-1].cummax()[::-1].to_numpy()
        n_lost = int(part["is_gone"][was_reached].sum())
        answered = listed[is_answered[listed]]
        if not (found and len(answered)):
            continue
        by, turns = found[1], identity.turns(int(seed or 0))
        # A sheet that has lost its fingerprints may still show the order.
        if seed or by or _is_stretch(turns[listed], n_items):
            groups = groups_of(by) if by else np.zeros(n_items, dtype=int)
            draw = _Draw(sheet.name, _up_to_the_last(turns, listed, is_answered, groups), by)
        else:
            draw = _of_format_1(sheet.name, listed, answered, n_items)
        yield draw._replace(n_lost=n_lost)


def _missed_stretch(items: pd.Index, sampled: Bools, has_gold: Bools) -> list[str]:
    """Describe a run of items that is too long for a random sample to have missed it."""
    stretch = np.cumsum(sampled)[~has_gold]  # by open item: the sampled items before it
    longest = items[~has_gold][stretch == np.bincount(stretch).argmax()]
    # Each of the n + 1 gaps between n random items is that long with at most this chance.
    n = int(sampled.sum())
    if (n + 1) * (1 - len(longest) / len(items)) ** n >= _FALSE_ALARMS:
        return []
    return [
        Message(
            f"The gold has none of the {len(longest):,} items from {longest[0]!r} to "
            f"{longest[-1]!r}. If they differ from the rest, the measurements do not hold for "
            "them. ",
            _DRAW,
            ", whose sample can be checked.",
        )
    ]


def _no_sample(has_gold: Bools, *doubt: Any) -> Sample:
    return Sample(np.zeros_like(has_gold), np.zeros_like(has_gold), doubts=[Message(*doubt)])


def _checked_by_its_votes(
    sample: Sample, entries: Sequence[Annotations], has_gold: Bools
) -> Sample:
    """Refuse a sample whose votes are unlike the rest: it was picked, or they were changed."""
    drawn = sample.items | sample.gaps
    signs = (sign_against(votes, drawn, has_gold, sample.strata) for votes in entries)
    if not (sign := next(filter(None, signs), None)):
        items = entries[0].items
        missed = _missed_stretch(items, sample.items, has_gold) if sample.is_assumed else []
        return sample._replace(doubts=[*sample.doubts, *missed])
    cause = f"The gold is no random sample: {sign}. It corrects the labels, and measures nothing. "
    if sample.is_assumed:
        return _no_sample(has_gold, cause, _DRAW, ".")
    remedy = "If votes on the checked items were corrected or added, give the votes as they were."
    return _no_sample(has_gold, cause, remedy)


def _with_lost_items(sample: Sample, draws: list[_Draw], has_gold: Bools, turns: Ints) -> Sample:
    """Allow for drawn items that were deleted, perhaps because their labels proved wrong.

    Items from the far end of the order, which no sheet will reach, stand in for them as gaps.
    """
    lossy = [draw for draw in draws if draw.n_lost and (draw.items & sample.items).any()]
    if not (n_lost := sum(draw.n_lost for draw in lossy)):
        return sample
    cause = (
        f"The votes no longer have {count(n_lost, 'item')} of the random sample in "
        f"{preview([draw.name for draw in lossy])}, and the others would look too good if those "
        "were deleted for being wrong or hard. "
    )
    remedy = "Put them back or, if the review had no part in it, delete their rows from the sheet."
    if n_lost > _MOST_GAPS * (sample.items.sum() + n_lost):
        return _no_sample(has_gold, cause, "So nothing is measured. ", remedy)
    spare = np.flatnonzero(~has_gold & ~sample.gaps)
    stand_ins = np.isin(np.arange(len(turns)), spare[turns[spare].argsort()[-n_lost:]])
    doubt = f"{cause}The intervals allow for that. {remedy}"
    return sample._replace(gaps=sample.gaps | stand_ins, doubts=[*sample.doubts, doubt])


def _gaps_left(
    unsound: list[_Draw], gaps: Bools, n_sampled: int, has_gold: Bools
) -> tuple[int, list[str]]:
    """Count the items that the sample lacks, and say how to mend that."""
    with_gaps = [draw for draw in unsound if draw.items.any()]
    to_draw = int(np.any([gaps, *(draw.items & ~has_gold for draw in with_gaps)], axis=0).sum())
    if unsound and not with_gaps and not n_sampled:
        cause = f"Nothing is measured, since items were added after {unsound[0].name} was drawn. "
        return 0, [Message(cause, _DRAW, ".")]
    if not to_draw:
        return 0, []
    cause = (
        f"The random sample lacks the gold of {count(to_draw, 'item')}, which were skipped, added "
        "after the draw, or left empty in a sheet that was sorted. "
    )
    if to_draw == gaps.sum():
        effect = "The intervals allow for the worst answers there. "
    else:
        effect = f"So only {n_sampled:,} of the gold labels can measure. "
    by = next(({"by": draw.by} for draw in with_gaps if draw.by), {})
    remedy = "Draw the next sheet with ", {"random": True} | by, " and all earlier sheets as gold."
    return to_draw, [Message(cause, effect if n_sampled else "So nothing is measured. ", *remedy)]


def _of_draws(draws: list[_Draw], has_gold: Bools, groups_of: Callable[[str], Ints]) -> Sample:
    """Join the draws that have few gaps."""
    sound = [d for d in draws if d.items.any() and (~has_gold[d.items]).mean() <= _MOST_GAPS]
    # What cannot be checked gives way to what can.
    sound = [draw for draw in sound if not draw.is_assumed] or sound
    drawn = np.any([np.zeros_like(has_gold), *(draw.items for draw in sound)], axis=0)
    sampled, gaps = drawn & has_gold, drawn & ~has_gold
    # Later sheets do not go back to the gaps of format 1, so a sound one supersedes them.
    unsound = [d for d in draws if not sound or (d.covers_all and (d.items & ~drawn).any())]
    to_draw, doubts = _gaps_left(unsound, gaps, int(sampled.sum()), has_gold)
    columns = [groups_of(by) for by in dict.fromkeys(draw.by for draw in sound) if by]
    return Sample(
        sampled,
        gaps,
        np.unique(columns, axis=1, return_inverse=True)[1].ravel() if columns else None,
        covers_all=all(draw.covers_all for draw in sound),
        is_assumed=any(draw.is_assumed for draw in sound),
        to_draw=to_draw,
        doubts=doubts,
    )


def _judge_sample(
    question: str, entries: Sequence[Annotations], sheets: Sequence[GoldSheet], identity: Identity
) -> Sample:
    """Find a question's random gold; ``entries`` are its votes on the batch."""
    has_gold = np.all([coded_votes(votes).has_gold for votes in entries], axis=0)
    if has_gold.all() or not has_gold.any():
        return Sample(has_gold, np.zeros_like(has_gold))

    def groups_of(by: str) -> Ints:
        if not any(by in account.fields for account in identity.study.accounts):
            raise ValueError(
                f"The gold was drawn from each group of {by!r}, and the votes no longer have that "
                f"column. Put it back, or write 'doubtful' under {DRAWN!r} in that sheet."
            )
        return pd.factorize(identity.cells([by])[by][: len(has_gold)])[0]

    draws, rows = list[_Draw](), np.arange(len(has_gold))
    is_marked, is_ours = np.zeros((2, len(rows)), dtype=bool)
    for sheet in sheets:
        named = sheet.answers["item"][sheet.answers["question"].isin(["", question])]
        # A mark such as "?" is no answer.
        places = identity.study.items.get_indexer(named)
        is_answered = np.isin(rows, places) & has_gold
        draws += _draws(sheet, is_answered, identity, groups_of)
        is_marked |= is_answered & np.isin(rows, sheet.rows["place"][sheet.rows[DRAWN] != ""])
        is_ours |= is_answered & np.isin(rows, sheet.rows["place"][sheet.rows["seed"] != ""])
    # Answers that were copied from a random sheet to somewhere else still show its order.
    unmarked = has_gold & ~is_marked
    turns = identity.turns(0)
    if unmarked.any() and _is_stretch(turns[unmarked], len(turns)):
        draws.append(_Draw("the gold", turns <= turns[unmarked].max()))
    if draws:
        sample = _with_lost_items(_of_draws(draws, has_gold, groups_of), draws, has_gold, turns)
    else:
        others, no_gaps = unmarked & ~is_ours, np.zeros_like(has_gold)
        sample = Sample(others, no_gaps, covers_all=False, is_assumed=bool(others.any()))
    return _checked_by_its_votes(sample, entries, has_gold) if sample.items.any() else sample


def judge_samples(
    study: Study, sheets: Sequence[GoldSheet], identity: Identity
) -> dict[str, Sample]:
    """Find the random gold of each question."""
    votes = {key: found[: study.n_batch] for key, found in study.questions.items()}
    return {
        name: _judge_sample(name, [votes[key] for key in keys], sheets, identity)
        for name, keys in study.asked.items()
    }
