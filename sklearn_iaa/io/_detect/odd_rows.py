"""Refusing rows that a reading would take for votes, and that are shifted or no data at all."""

from collections.abc import Sequence

import numpy as np

from ..._messages import advise, preview
from .._cells import number_in, word
from .._columns import filled, uses
from .panels import MOST_SEARCHED
from .survey import FEW, Survey


def refuse_shifted_rows(survey: Survey) -> None:
    """Refuse a few rows whose last value has slipped past the header's last name."""
    *_, before, last = ["", *survey.names]
    if not last.startswith("unnamed ") or last not in survey.open:
        return
    is_rare = 2 * survey[last].n_filled < survey.n_rows
    if is_rare and survey.vocabulary([last]) & survey.vocabulary([before]):
        raise ValueError(
            f"The rows {preview(survey.frame.index[filled(survey[last].column)])} have more cells "
            "than the header. If a text holds the delimiter, put it in quotes. Otherwise give the "
            "last column a name."
        )


def refuse_odd_ends(survey: Survey, voters: Sequence[str]) -> None:
    """Refuse a second header or a row of sums, which has none of the labels of the other rows."""
    if survey.n_rows < 2 * FEW or not 1 < len(voters) <= MOST_SEARCHED:
        return
    first, last = 2, survey.n_rows - FEW // 2
    known = {word(text) for name in voters for text in uses(survey[name].column[first:last])}
    scale = [number for label in known if (number := number_in(label)) is not None]

    def is_foreign(label: str) -> bool:
        """Tell what cannot be one more class: a word among numbers, or a number far from them."""
        if (number := number_in(label)) is None:
            return len(scale) == len(known)
        return (
            not scale
            or number > 2 * max(scale) + 1
            or (number % 1 > 0 and not np.any(np.mod(scale, 1)))
        )

    for row in (*range(first), *range(last, survey.n_rows)) if FEW * len(known) < 2 * last else ():
        cells = list(filter(None, (word(survey[name].column[row]) for name in voters)))
        if len(cells) > 1 and known.isdisjoint(cells) and any(map(is_foreign, cells)):
            cause = f"Row {survey.frame.index[row]} holds {preview(cells)}, unlike the other rows."
            remedy = (
                "If it is a heading or a sum, delete it. Otherwise list all labels in {classes}."
            )
            raise ValueError(advise(cause, remedy))
