"""What a review sheet shows, and what its reader may answer."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ..._annotations import coded_votes
from ..._arrays import Ints
from ...io import _names
from ...io._cells import text_of
from ...io._study import Study
from ..labels import beside, checkboxes_of

_MOST_IN_A_TALLY = 5


class Choices(NamedTuple):
    """What a person may answer."""

    answers: list[str]
    takes_several: bool


def _prefix(study: Study, question: str) -> str:
    return f"{question}." if len(study.asked) > 1 else ""


def _nothing(study: Study, question: str) -> str:
    """Return what to write where no option applies, since an empty cell is not checked yet."""
    return "-" if "none" in map(str.casefold, study.checkboxes[question]) else "none"


def choices_of(study: Study) -> dict[str, Choices]:
    """Return what each gold column may hold."""
    choices = {}
    for question in study.asked:
        if question in checkboxes_of(study):
            found = Choices([*study.checkboxes[question], _nothing(study, question)], True)
        else:
            votes = study.questions[question]
            classes = votes.classes if votes.order is None else votes.order
            found = Choices(list(map(text_of, classes)), takes_several=False)
        choices[f"{_prefix(study, question)}gold"] = found
    return choices


def _tallies(study: Study, question: str, rows: Ints) -> list[str]:
    """Write the votes on some items, as in "bug (3), other (1)"."""
    coded = [coded_votes(study.questions[entry]).take(rows) for entry in study.asked[question]]
    if is_boxes := question in checkboxes_of(study):
        counts = sparse.csr_array(np.hstack([box.dense_counts()[:, 1:] for box in coded]))
        names = list(study.checkboxes[question])
    else:
        counts = sparse.csr_array(coded[0].counts())
        names = list(map(text_of, study.questions[question].classes))
    lines = []
    for (start, end), n_votes in zip(pairwise(counts.indptr), coded[0].n_votes, strict=True):
        cells = sorted(
            zip(-counts.data[start:end].round(2), counts.indices[start:end], strict=True)
        )
        parts = [f"{names[code]} ({-n:g})" for n, code in cells[:_MOST_IN_A_TALLY]]
        line = ", ".join(parts + ["\u2026"] * (len(cells) > _MOST_IN_A_TALLY))
        # Who ticks nothing votes too.
        lines.append(f"{line or 'no ticks'}; {n_votes:g} voted" if is_boxes else line)
    return lines


def sheet_table(
    study: Study,
    rows: Ints,
    shown: pd.DataFrame,
    results: dict[str, pd.DataFrame] | None,
    marks: dict[str, Any],
) -> pd.DataFrame:
    """Return the sheet. Without ``results`` it is a random one, which must not lead its reader."""
    columns: dict[str, object] = {}
    for question in study.asked:
        prefix = _prefix(study, question)
        if results is not None:
            found = results[question].iloc[rows]
            columns[f"{prefix}votes"] = _tallies(study, question, rows)
            labels = [text_of(label) or _nothing(study, question) for label in found["label"]]
            columns[f"{prefix}suggestion"] = labels
            columns[f"{prefix}confidence"] = found["confidence"].round(2).to_numpy()
        columns[f"{prefix}gold"] = pd.Series([""] * len(rows), dtype=object)
    table = beside(shown.iloc[rows], pd.DataFrame(columns | marks))
    # A kept column with a name such as "truth" would be read back in place of the answers.
    rivals = [name for name in _names.find(shown, "gold") if name not in columns]
    return table.rename(columns={name: f"input.{name}" for name in rivals})
