"""What the readers of tools' exports share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _names
from .._answers import is_free_text
from .._ballots import Ballots, Reading
from .._cells import text_of
from .._formats.nesting import Records, as_table
from .._options import Options
from .._table import Column, Table, as_ids, varies_within
from . import roles as _roles

# The reason of a ballot whose label is gold.
GOLD = "gold"

# (annotator, label, question, reason)
Answer = tuple[Any, Any, Any, str]


def from_records(
    records: Records,
    options: Options,
    ids: Sequence[Any],
    answers: Callable[[dict[str, Any]], Iterable[Answer]],
    data: Callable[[dict[str, Any]], dict[str, Any]],
) -> Reading:
    """Read records, given how to find one's answers and its data fields."""
    fields = Table({}, np.arange(1, len(records) + 1))
    if options.keep is not None or options.item is not None:
        fields = as_table([{k: text_of(v) for k, v in data(r).items()} for r in records])
    item_names = _roles.named_item(fields, options)
    items = _roles.item_ids(fields, item_names) if item_names else as_ids(Column.of(ids))
    ballots = Ballots.from_tuples(
        [(row, "", *answer) for row, record in enumerate(records, 1) for answer in answers(record)]
    )
    ballots = replace(ballots, item=items[ballots.rows - 1], annotator=as_ids(ballots.annotator))
    gold = ballots[ballots.reason.says(GOLD)]
    return Reading(ballots, items, fields, gold, item_columns=item_names, omits_empty_answers=True)


def reasons(**marked: Any) -> Column:
    """Return for each row the first reason that marks it, or nothing."""
    codes = np.select(list(marked.values()), range(1, len(marked) + 1))
    return Column(codes.astype(np.int8), np.array(["", *marked], dtype=object))


def question_columns(
    table: Table, names: list[str], item: Column, who: Column, options: Options
) -> list[str]:
    """Return the columns that hold answers, in an export where a task's data looks the same."""
    asked = _roles.asked_columns(names, options)
    if asked and not _roles.wants_all(names, options):
        return asked
    # A task's data is there before its first annotator, and is the same for all of them.
    could = [name for name in names if not table[name].filled[~who.filled].any()]
    could = [name for name in could if table[name].n_distinct and not is_free_text(table[name])]
    # A task's text stays its text, even if it was edited between two annotations.
    texts = [name for name in could if _names.is_text(name)]
    could = [n for n in could if n not in texts or table[n].n_distinct < item.n_distinct]
    varying = [name for name in could if varies_within(item, table[name])]
    sure = [name for name in varying if not _names.mentions(name, "prose")]
    # Beside a column that is often empty, a question may hide on which everybody agrees.
    if not any(table[name].filled[who.filled].mean() > 0.9 for name in sure):
        steady = [name for name in could if name not in varying and not _names.is_aside(name)]
        sure += [name for name in steady if table[name].n_distinct < item.n_distinct] or (
            [] if sure else steady
        )
    return [name for name in names if name in {*asked, *(sure or varying or names)}]
