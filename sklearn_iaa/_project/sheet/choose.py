"""Which items go on a review sheet."""

import math

import numpy as np
import pandas as pd

from ..._arrays import Ints
from ..._messages import Message, count
from ..batch import Batch
from .identity import DOUBTFUL, DRAWN, FINGERPRINT, RANDOM
from .table import choices_of, sheet_table
from .write import ReviewSheet


def _last_seed(batch: Batch) -> int:
    """Return the seed of the order that the earlier sheets follow."""
    seeds = [s.rows["seed"][s.rows[DRAWN].str.startswith(RANDOM)] for s in batch.sheets]
    return int(next((seed for part in seeds[::-1] for seed in part if seed), 0))


def _evenly(rows: Ints, groups: pd.Series, n: int) -> Ints:
    """Take a row from each group in turn, for as many whole turns as ``n`` rows allow."""
    turn = groups.iloc[rows].groupby(groups.to_numpy()[rows]).cumcount().to_numpy()
    n_rows = np.bincount(turn, minlength=1).cumsum()
    if n_rows[0] > n:
        raise ValueError(
            f"The column {groups.name!r} makes {n_rows[0]:,} groups, and the sheet has "
            f"{count(n, 'row')}. Ask for more rows, or choose a column with fewer values."
        )
    return rows[turn.argsort(kind="stable")][: n_rows[n_rows <= n][-1]]


def _refuse_what_cannot_be_listed(batch: Batch, is_random: bool) -> None:
    if not batch.lacks_gold.any():
        raise ValueError(
            Message(
                "Every item has gold, so none is left to check. If that gold is a column of the "
                "votes which you do not trust, give ",
                {"gold": False},
                ".",
            )
        )
    entries = batch.study.questions.values()
    if not is_random and any(len(v.annotators) == 1 and v.gold.isna().all() for v in entries):
        raise ValueError(
            Message(
                "With a single annotator and no gold, nothing shows which labels are in doubt. "
                "Give ",
                {"random": True},
                " for the first sheet.",
            )
        )


def choose(
    batch: Batch,
    n: int,
    *,
    is_n_given: bool,
    is_random: bool,
    by: str | None,
    max_error: float | None,
    seed: int | None,
) -> ReviewSheet:
    """List the next items of the random order, the least sure, or those that a bound leaves."""
    groups = None if by is None else batch.groups(by)
    seed, notes = _last_seed(batch) if seed is None else seed, []
    is_wanted = batch.lacks_gold
    if max_error is None:
        _refuse_what_cannot_be_listed(batch, is_random)
    elif n_more := batch.more_to_draw(max_error):
        is_random, n_groups = True, 1 if groups is None else groups.nunique()
        n = n if is_n_given else math.ceil(n_more / n_groups) * n_groups
        notes.append(f"The random sample needs {count(n_more, 'more item')} to promise anything.")
    elif not is_random:
        is_wanted = np.any([t.status == "check" for t in batch.triages(max_error).values()], axis=0)
        n = n if is_n_given else len(is_wanted)
        notes.append(
            f"For at most {100 * max_error:g}% wrong, {count(int(is_wanted.sum()), 'item')} "
            "must be checked."
        )
    rows = batch.identity.turns(seed).argsort() if is_random else batch.least_sure(max_error)
    rows = rows[is_wanted[rows]]
    rows = rows[:n] if groups is None else _evenly(rows, groups, n)
    how = "drawn at random" if is_random else "the likeliest errors first"
    how += "" if groups is None else f", evenly from each {groups.name}"
    rest = " These are all that have no gold." * bool(len(rows) == batch.lacks_gold.sum())
    notes.append(f"Listed {count(len(rows), 'item')}, {how}.{rest}")
    mark = RANDOM if groups is None else f"{RANDOM} by {groups.name}"
    marks = {
        DRAWN: mark if is_random else DOUBTFUL,
        FINGERPRINT: batch.identity.fingerprints(rows, seed),
    }
    shown = batch.shown(groups)
    if batch.study.options.keep in (None, [by]):
        columns = ", ".join(shown) or "no text of the items"
        notes.append(
            Message(f"The sheet shows {columns}. Choose its columns with ", {"keep": ...}, ".")
        )
    table = sheet_table(
        batch.study, rows, shown, None if is_random else batch.results(max_error), marks
    )
    return ReviewSheet(table, choices_of(batch.study), notes)
