"""What the readers of tools' exports share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas import Categorical

from .. import _names
from .._cells import text_of
from .._columns import as_ids, cells, column_of, filled, from_codes, joined_ids, says
from .._formats.records import Records, as_frame
from .._forms import GOLD, Poll, all_ballots, ballots
from .._options import Options

# (annotator, label, question, reason)
Answer = tuple[Any, Any, Any, str]


def items_in(
    fields: pd.DataFrame, options: Options, usual: Sequence[str] = ()
) -> tuple[Categorical, list[str]]:
    """Return each row's item by the fields that item= names, or else by the usual ones."""
    names = _names.require_all(fields, options.item, "item") or list(usual)
    return joined_ids([fields[name].array for name in names]), names


def as_written(records: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Return records as a frame whose cells stay whole, even if they are objects."""
    return as_frame(
        [{k: text_of(v) if isinstance(v, dict) else v for k, v in r.items()} for r in records]
    )


def from_records(
    records: Records,
    options: Options,
    ids: Sequence[Any],
    answers: Callable[[dict[str, Any]], Iterable[Answer]],
    data: Callable[[dict[str, Any]], dict[str, Any]],
) -> Poll:
    """Read records, given how to find one's answers and its data fields."""
    fields = as_written(map(data, records))
    items, names = items_in(fields, options) if options.item else (as_ids(column_of(ids)), [])
    found = [(row, *answer) for row, record in enumerate(records, 1) for answer in answers(record)]
    numbers, *texts = zip(*found, strict=True) if found else [()] * 5
    rows, (who, label, question, reason) = np.array(numbers, np.int32), map(column_of, texts)
    given = {"annotator": as_ids(who), "label": label, "question": question, "reason": reason}
    cast = ballots(rows, item=items[rows - 1], **given)
    return Poll(cast, items, fields, cast[says(reason, GOLD)], names, omits_empty_answers=True)


def by_column(
    frame: pd.DataFrame, answers: Mapping[str, Categorical], **shared: Any
) -> pd.DataFrame:
    """Return the ballots of a row per annotation, with a column of answers for each question."""
    return all_ballots(
        [ballots(frame.index, label=c, question=q, **shared) for q, c in answers.items()]
    )


def gold_by_column(
    frame: pd.DataFrame, gold: Mapping[str, Categorical], item: Categorical
) -> pd.DataFrame:
    """Return the filled cells of a column of gold for each question."""
    cast = by_column(frame, gold, item=item)
    return cast[filled(cells(cast, "label"))]


def reasons(**marked: Any) -> Categorical:
    """Return for each row the first reason that marks it, or nothing."""
    return from_codes(np.select(list(marked.values()), range(1, len(marked) + 1)), ["", *marked])
