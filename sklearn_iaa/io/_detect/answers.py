"""Telling answers from other things in a tool's export, and closed questions from free text."""

import pandas as pd
from pandas import Categorical

from .. import _names
from .._columns import cells, filled, n_groups, varies_within
from .._options import ALL, Options
from .survey import Profile, asked_columns


def is_prose(question: str, answers: Categorical) -> bool:
    """Tell the answers to a question that has no classes."""
    profile = Profile(answers)
    is_varied = 3 * profile.n_distinct > profile.n_filled or not profile.is_full
    is_remark = is_varied and _names.mentions(question, "aside")
    return is_remark or profile.fault in ("free text", "nested data")


def answer_columns(
    frame: pd.DataFrame, names: list[str], item: Categorical, who: Categorical, options: Options
) -> list[str]:
    """Return the columns that hold answers, in an export where a task's data looks the same."""
    asked, has_voter = asked_columns(names, options), filled(who)
    if asked and options.question != ALL:
        return asked
    columns = {name: cells(frame, name) for name in names}
    # A task's data is there before its first annotator, and is the same for all of them.
    could = [n for n, c in columns.items() if filled(c).any() and not filled(c)[~has_voter].any()]
    could = [name for name in could if not is_prose(name, columns[name])]
    recurring = [name for name in could if n_groups(columns[name].codes) < n_groups(item.codes)]
    # A task's text stays its text, even if it was edited between two annotations.
    could = [name for name in could if name in recurring or not _names.find([name], "item")]
    varying = [name for name in could if varies_within(item.codes, columns[name].codes)]
    # Beside a column that is often empty, a question may hide on which everybody agrees.
    if not any(filled(columns[name])[has_voter].mean() > 0.9 for name in varying):
        steady = [name for name in could if name not in varying]
        varying += [name for name in steady if name in recurring] or ([] if varying else steady)
    return [name for name in names if name in {*asked, *(varying or names)}]
