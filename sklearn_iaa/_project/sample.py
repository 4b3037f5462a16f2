"""Which items go on a review sheet, and which of a filled sheet's were drawn at random."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._annotations import Annotations, coded_votes
from .._arrays import Bools, Ints
from .._messages import count
from ..audit._sample import sign_of_picking
from ..io._names import matching
from ..io._project import Project
from .report.wording import quoted

# The column in which a sheet remembers how each row was chosen, and what it may say.
DRAWN, RANDOM, DOUBTFUL = "drawn", "random", "doubtful"
# At most this share of truly random samples is said to miss a part of the file.
_FALSE_ALARMS = 0.001


def gold_column(project: Project, question: str) -> str:
    """Name the column in which a person answers a question."""
    return f"{question}.gold" if len(project.asked) > 1 else "gold"


def lacks_gold(project: Project) -> Bools:
    """Mark the batch's items that have a question without gold."""
    has_gold = [coded_votes(votes).has_gold for votes in project.questions.values()]
    return ~np.all(has_gold, axis=0)[: project.n_batch]


def at_random(project: Project, seed: int) -> Ints:
    """Return the rows without gold in a random order, so that any first part is a random sample."""
    order = np.random.default_rng(seed).permutation(project.n_batch)
    return order[lacks_gold(project)[order]]


def least_sure(project: Project, results: Mapping[str, pd.DataFrame]) -> Ints:
    """Order the batch's rows by their expected number of wrong labels; those with gold last."""
    sureness = np.sum([table["confidence"] for table in results.values()], axis=0)
    return np.lexsort((sureness, ~lacks_gold(project)))


class Sample(NamedTuple):
    """The gold of a question that may stand for all of the batch."""

    items: Bools  # (n_batch,)
    is_assumed: bool = False  # no sheet says that these were drawn at random
    doubts: Sequence[str] = ()


def _marks(project: Project, question: str, has_gold: Bools) -> tuple[Bools, Bools, list[str]]:
    """Return the items that sheets answer as random, those as anything else, and any doubts."""
    items, doubts = project.items[: project.n_batch], []
    random, picked = np.zeros((2, len(items)), dtype=bool)
    for sheet in project.gold_sheets:
        if not (found := matching(sheet.table, DRAWN)):
            continue
        drawn, given = sheet.table[found[0]], sheet.labels
        # A mark such as "?" is no answer, and nor is one that another sheet gives.
        ids = pd.Index(sheet.items.tolist())
        answered = ids.isin(given.item[given.is_about(question)].tolist())
        answered &= ~ids.isin(items[~has_gold])
        is_random = drawn.says(RANDOM)
        random |= items.isin(sheet.items[answered & is_random].tolist())
        picked |= items.isin(sheet.items[answered & drawn.filled & ~is_random].tolist())
        if n_skipped := int((~np.trim_zeros(answered[is_random], "b")).sum()):
            doubts.append(
                f"{sheet.path.name} skips {count(n_skipped, 'random row')} above the last one "
                "that is filled in. That does no harm if it was sorted afterwards. If hard items "
                "were skipped, the labels are worse than measured."
            )
    return random, picked, doubts


def _sign_of_picking(votes: Annotations, sampled: Bools, has_gold: Bools) -> str | None:
    """Find a sign that holds whether the sample was drawn before the other gold, or after it."""
    rest = sampled | ~has_gold
    return sign_of_picking(votes[rest], sampled[rest]) and sign_of_picking(votes, sampled)


def _missed_stretch(items: pd.Index, sampled: Bools, has_gold: Bools) -> list[str]:
    """Describe a run of items that is too long for a random sample to have missed it."""
    stretch = np.cumsum(sampled)[~has_gold]  # by open item: the sampled items before it
    longest = items[~has_gold][stretch == np.bincount(stretch).argmax()]
    # Each of the n + 1 gaps between n random items is that long with at most this chance.
    n = int(sampled.sum())
    if (n + 1) * (1 - len(longest) / len(items)) ** n >= _FALSE_ALARMS:
        return []
    return [
        f"The random gold has none of the {len(longest):,} items from {quoted(longest[0])} to "
        f"{quoted(longest[-1])}, which is no accident. If they were added after it was drawn, or "
        "differ from the rest, the measurements do not hold for them. Draw a new random sheet, "
        "and empty the column drawn of any earlier one."
    ]


def sample_of(project: Project, question: str, entries: Sequence[Annotations]) -> Sample:
    """Find a question's random gold; ``entries`` are its votes on the batch.

    It is what the sheets mark as random. Failing that, gold of unknown origin is taken as random,
    unless its votes show otherwise.
    """
    has_gold = np.all([coded_votes(votes).has_gold for votes in entries], axis=0)
    if has_gold.all() or not has_gold.any():
        return Sample(has_gold)
    random, picked, doubts = _marks(project, question, has_gold)
    is_assumed = not random.any()
    sampled = has_gold & (~picked if is_assumed else random)
    signs = (_sign_of_picking(votes, sampled, has_gold) for votes in entries if sampled.any())
    if (sign := next(filter(None, signs), None)) is None:
        doubts += _missed_stretch(project.items[: project.n_batch], sampled, has_gold)
        return Sample(sampled, is_assumed, doubts)
    if is_assumed:
        doubt = (
            f"The gold is no random sample: {sign}. It corrects the labels, and measures nothing."
        )
        return Sample(np.zeros_like(sampled), doubts=[doubt])
    doubt = f"The rows marked as random do not look it: {sign}. So the intervals may miss."
    return Sample(sampled, doubts=[*doubts, doubt])
