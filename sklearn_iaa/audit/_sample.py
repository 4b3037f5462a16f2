"""Which gold items were drawn at random, and whether they look it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from .._annotations import Annotations, coded_votes, contents_of, find_ids, majority_codes
from .._annotations.frames import as_pandas
from .._arrays import Bools, Ints
from .._messages import count, preview, warn
from .._theory.posterior import row_max
from ..exceptions import InputWarning
from ..metrics._per_item import values_by_item
from ._design import Sample

# How often a sample that is random may be called picked.
_FALSE_ALARMS = 0.001
_REMEDY = "Check about 100 random items, and add them with votes.with_gold(...)."
_SHEETS_REMEDY = (
    "The review sheets hold no sound sample of these items, and the project's report says how to "
    "mend that. If you know some of the gold to be random, name it in sample=."
)
_SAMPLE_FORMS = "List the ids of the items drawn at random, or give True or False for each item."


def claimed_sample(votes: Annotations, sample: Any, strata: Ints | None = None) -> Sample:
    """Read ``sample=``. By default it is what review sheets drew, or else all the gold."""
    if sample is not None:
        return Sample(_marked(votes, sample), strata)
    if (drawn := contents_of(votes).drawn) is None:
        return Sample(coded_votes(votes).has_gold, strata)
    # Items that came after the draw get the last entry: a group from which nothing was drawn.
    rows = find_ids(votes.items, drawn.items)
    strata = np.append(drawn.strata, drawn.strata.max() + 1)
    return Sample(np.append(drawn.is_drawn, False)[rows], strata[rows])


def _marked(votes: Annotations, sample: Any) -> Bools:
    if not pd.api.types.is_list_like(sample):
        raise ValueError(f"Got sample={sample!r}. {_SAMPLE_FORMS}")
    if not isinstance(sample, Mapping | pd.Series):
        sample = list(as_pandas(sample))
    items, listed = votes.items.to_flat_index(), list(sample)
    values = list(sample.values()) if isinstance(sample, Mapping) else listed
    if pd.api.types.infer_dtype(values) == "boolean":
        marks = pd.array(values_by_item(sample, votes, "sample"), "boolean")
        return marks.to_numpy(bool, na_value=False)
    ids = pd.Index(listed, tupleize_cols=False)
    if len(ids) > 2 * ids.nunique():
        raise ValueError(
            f"sample= keeps repeating {preview(ids.unique())}, as labels would. {_SAMPLE_FORMS}"
        )
    rows = find_ids(ids, items)
    if len(unknown := ids[rows < 0]):
        raise ValueError(
            f"sample= names {count(len(unknown), 'unknown item')}, such as {preview(unknown)}. "
            f"The items are {preview(items)}. {_SAMPLE_FORMS}"
        )
    return items.isin(items[rows])


def random_sample(votes: Annotations, sample: Any, strata: Ints | None, *, without: str) -> Sample:
    """Read ``sample=``. If it is clearly not random, the sample is empty.

    A warning then says why, as it does without gold, and ends on what follows ``without`` one.
    """
    drawn, strata, _ = claimed_sample(votes, sample, strata)
    has_gold = coded_votes(votes).has_gold
    if not (drawn & has_gold).any():
        is_from_sheets = sample is None and contents_of(votes).drawn is not None
        warn(
            "There is no gold for a random sample, and the votes alone cannot show a mistake that "
            f"the annotators share. So {without}. {_SHEETS_REMEDY if is_from_sheets else _REMEDY}",
            InputWarning,
        )
        return Sample(np.zeros_like(drawn))
    if sign := sign_against(votes, drawn, has_gold, strata):
        warn(
            f"The gold items are no random sample: {sign}. Gold that was chosen by its answer, "
            "such as 50 items of each class, or by its votes, does not stand for the other items, "
            f"and can pull an estimate towards its own class shares. So {without}. If a part of it "
            "was drawn at random, name that part in sample=. If none was, "
            f"{_REMEDY[0].lower()}{_REMEDY[1:]}",
            InputWarning,
        )
        return Sample(np.zeros_like(drawn))
    if (gaps := drawn & ~has_gold).any():
        warn(
            f"The sample has {count(int(gaps.sum()), 'item')} without gold, such as "
            f"{preview(votes.items[gaps])}. They may have been skipped for being hard, so the "
            "result allows for their worst case. Give them gold to narrow it.",
            InputWarning,
        )
    return Sample(drawn, strata)


def sign_against(
    votes: Annotations, drawn: Bools, has_gold: Bools, strata: Ints | None
) -> str | None:
    """Find a sign of picking that holds whether the other gold came before the draw, or after."""
    sign, rest = sign_of_picking(votes, drawn, strata), drawn | ~has_gold
    if sign is None or rest.all():
        return sign
    # Gold that was picked first may have left only the other items to draw from.
    strata = None if strata is None else strata[rest]
    return sign if sign_of_picking(votes[rest], drawn[rest], strata) else None


def sign_of_picking(votes: Annotations, sampled: Bools, strata: Ints | None = None) -> str | None:
    """Describe how the votes on these items differ from all, if chance cannot explain it.

    Each of the ``strata`` may have been sampled at a rate of its own.
    """
    coded, majority = coded_votes(votes), majority_codes(votes)
    lead = np.concatenate([row_max(chunk.dense_counts()) for _, chunk in coded.chunks()])
    agreement = lead / np.maximum(coded.n_votes, 1)
    traits = {
        "are among the most disputed": agreement <= np.quantile(agreement, 0.1),
        "are disputed more than usual": agreement < np.median(agreement),
        "are among the least disputed": agreement >= np.quantile(agreement, 0.9),
        "have fewer votes than usual": coded.n_votes < np.median(coded.n_votes),
        "have more votes than usual": coded.n_votes > np.median(coded.n_votes),
    }
    if coded.stated is not None:
        total = np.bincount(coded.item, np.nan_to_num(coded.confidence, nan=1), coded.n_items)
        stated = total / np.diff(coded.indptr).clip(1)
        traits["have less confident votes than usual"] = stated < np.median(stated)
        traits["have the least confident votes"] = stated <= np.quantile(stated, 0.1)
    names = [*traits, *(f"have a majority for {preview([c])[1:-1]}" for c in votes.classes)]
    # Counting each item this often makes all strata look sampled at the lowest rate. A random
    # sample of each is then like one of the whole, only a little more even.
    rate = Sample(sampled, strata).rate
    copies = rate / rate[rate > 0].min()
    in_sample, in_all = (
        np.rint(
            np.append(
                [weight[trait].sum() for trait in traits.values()],
                np.bincount(majority, weight, coded.n_classes),
            )
        ).astype(int)
        for weight in (sampled, copies)
    )
    n, n_all = int(sampled.sum()), round(copies.sum())
    by_chance = stats.hypergeom(n_all, in_all, n)
    tail = np.minimum(by_chance.cdf(in_sample), by_chance.sf(in_sample - 1))
    worst = tail.argmin()
    if 2 * len(tail) * tail[worst] >= _FALSE_ALARMS:
        return None
    return (
        f"{in_sample[worst] / n:.0%} of them {names[worst]}, against "
        f"{in_all[worst] / n_all:.0%} of the items that they stand for"
    )
