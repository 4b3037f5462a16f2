"""The items, each with its label and with who voted what."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ..._annotations import coded_votes
from ..._arrays import Ints
from .question import Asked, Entry


def _cast(entry: Entry, rows: Ints) -> pd.DataFrame:
    coded = coded_votes(entry.votes).take(rows)
    who = -1 if coded.annotator is None else coded.annotator
    return pd.DataFrame({"row": coded.item, "who": who, "vote": coded.label, "n": coded.weight})


def _votes(question: Asked, rows: Ints) -> list[list[tuple[Any, Any, float]]]:
    """List each item's votes as (annotator, class or ticked option, weight)."""
    casts, answers = [_cast(e, rows) for e in question.entries], question.votes.classes.tolist()
    table = casts[0]
    if question.is_checkboxes:
        answers = [*(entry.option for entry in question.entries), ""]
        ticks = pd.concat([c[c["vote"] == 1].assign(vote=box) for box, c in enumerate(casts)])
        # Who ticks nothing votes too.
        blanks = table[table["who"] >= 0].assign(vote=len(casts), n=1.0)
        is_first = ~pd.concat([ticks, blanks]).duplicated(["row", "who"]).to_numpy()
        table = pd.concat([ticks, blanks[is_first[len(ticks) :]]])
    table = table.groupby(["row", "who", "vote"], as_index=False).sum()
    # Equal votes share one tuple, since there may be millions.
    keys, names = ["who", "vote", "n"], [*question.votes.annotators.tolist(), None]
    distinct = table[keys].drop_duplicates().itertuples(index=False)
    shared = [(names[who], answers[vote], n) for who, vote, n in distinct]
    votes = [shared[code] for code in table.groupby(keys, sort=False).ngroup().tolist()]
    ends = np.searchsorted(table["row"], np.arange(len(rows) + 1))
    return [votes[start:end] for start, end in pairwise(ends.tolist())]


def items(question: Asked, ids: pd.Index, rows: Ints) -> pd.DataFrame:
    """List the items in the order of ``rows``."""
    is_overruled, is_tied = np.any([entry.against_the_count() for entry in question.entries], 0)
    table = question.results.filter(["label", "confidence", "score", "status"]).assign(
        is_gold=question.has_gold,
        is_drawn=question.sampled & (not (question.has_gold.all() or question.sample.is_assumed)),
        is_overruled=is_overruled,
        is_tied=is_tied,
    )
    table.insert(0, "item", ids.to_numpy(object))
    return table.iloc[rows].reset_index(drop=True).assign(votes=_votes(question, rows))
