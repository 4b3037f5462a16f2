"""Which gold items were drawn at random, and whether they look it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._annotations import Annotations, coded_votes, majority_codes
from .._annotations.frames import as_pandas
from .._arrays import Bools
from .._messages import count, preview, warn
from .._theory.posterior import row_max
from ..exceptions import InputWarning
from ..metrics._per_item import values_by_item
from ._intervals import Groups, chance_of_imbalance

# How often a sample that is random may be called picked.
_FALSE_ALARMS = 0.001
_SAMPLE_FORMS = "List the ids of the items drawn at random, or give True or False for each item."


def gold_sample(votes: Annotations, sample: Any) -> Bools:
    """Mark the gold items that ``sample=`` names; by default all of them."""
    has_gold = coded_votes(votes).has_gold
    if sample is None:
        return has_gold
    named = _marked(votes, sample)
    if (unchecked := named & ~has_gold).any():
        warn(
            f"sample= names {count(int(unchecked.sum()), 'item')} without gold, such as "
            f"{preview(votes.items[unchecked])}. They are left out, which biases the result if "
            "they were skipped for being hard.",
            InputWarning,
        )
    return named & has_gold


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
    if len(unknown := ids[~ids.isin(items)]):
        raise ValueError(
            f"sample= names {count(len(unknown), 'unknown item')}, such as {preview(unknown)}. "
            f"The items are {preview(items)}. {_SAMPLE_FORMS}"
        )
    return items.isin(ids)


def random_sample(votes: Annotations, sample: Any, groups: Groups | None = None) -> Bools:
    """Return ``gold_sample``, with a warning if it is empty or clearly not random."""
    sampled = gold_sample(votes, sample)
    if not sampled.any():
        warn(
            "There is no gold for a random sample, so low and high are NaN. The votes alone "
            "cannot show a mistake that the annotators share, and what is left is the model's own "
            "guess. Check about 100 random items, and add them with votes.with_gold(...).",
            InputWarning,
        )
    elif (sign := sign_of_picking(votes, sampled, groups)) is not None:
        warn(
            f"The gold items are no random sample: {sign}. So the estimates may be biased, and "
            "the intervals may miss. In sample=, name only the gold items drawn at random.",
            InputWarning,
        )
    return sampled


def sign_of_picking(votes: Annotations, sampled: Bools, groups: Groups | None = None) -> str | None:
    """Describe how the votes on these items differ from all, if chance cannot explain it.

    Each of the ``groups`` may have been sampled at a rate of its own.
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
    names = [*traits, *(f"have a majority for {preview([c])[1:-1]}" for c in votes.classes)]
    copies = np.ones(len(votes)) if groups is None else groups.copies_for_one_rate(sampled)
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
    chance, worst = chance_of_imbalance(in_sample, in_all, n, n_all)
    if chance >= _FALSE_ALARMS:
        return None
    return (
        f"{in_sample[worst] / n:.0%} of them {names[worst]}, against "
        f"{in_all[worst] / n_all:.0%} of the items that they stand for"
    )
