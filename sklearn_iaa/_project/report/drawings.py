"""What the page draws: matrices of confusion, and groups with their intervals."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .quality import MOST_CLASSES_DRAWN
from .question import Figures

# Past these, a table gives the rest.
_MOST_CELLS, _MOST_MATRICES, _MOST_GROUPS, _MOST_MEASURES = 3000, 40, 40, 4


class Drawings(NamedTuple):
    """The pictures of one table."""

    pictures: list[Any]
    is_whole: bool  # they show all of its rows


def _grid(cells: pd.DataFrame, column: str, classes: list[Any]) -> list[list[Any]]:
    """Return the cells by true class and by ``column``, with None where there is none."""
    found = {(cell["truth"], cell[column]): cell for cell in cells.to_dict("records")}
    return [[found.get((truth, other)) for other in classes] for truth in classes]


def _of_annotators(question: Figures) -> Drawings:
    cells, classes = question["confusion"]["cells"], question["classes"]
    if question["kind"] == "checkboxes" or not 1 < len(classes) <= MOST_CLASSES_DRAWN:
        return Drawings([], False)
    pooled = cells.groupby(["truth", "vote"], as_index=False)["n"].sum()
    pooled["of"] = pooled.groupby("truth")["n"].transform("sum")
    pooled = pooled.assign(estimate=pooled["n"] / pooled["of"], low=np.nan, high=np.nan)
    names = question["annotators"]["everybody"]["annotator"] if question["annotators"] else []
    theirs = dict(iter(cells.groupby("annotator"))) if len(names) else {}
    # A matrix of a few votes is mostly empty.
    shown = [
        name for name in names if name in theirs and theirs[name]["n"].sum() > 2 * len(classes)
    ]
    shown = shown[: min(_MOST_MATRICES, _MOST_CELLS // len(classes) ** 2)]
    tables = [(None, pooled)] * (len(shown) != 1 or len(theirs) > 1)
    tables += [(name, theirs[name]) for name in shown]
    pictures = [(name, _grid(own, "vote", classes)) for name, own in tables]
    return Drawings(pictures, len(shown) == len(theirs))


def _ticks(low: float, high: float) -> Iterator[float]:
    """Yield a few round numbers, from at most ``low`` to at least ``high``."""
    rough = max(high - low, 0.01) / 5
    power = 10 ** np.floor(np.log10(rough))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
    first = np.floor(round(low / step, 9))
    yield from np.arange(first, max(np.ceil(round(high / step, 9)), first + 1) + 1) * step


def _of_groups(groups: Figures) -> Drawings:
    means, size = groups["means"], groups["n_groups"]
    if not 1 < size <= _MOST_GROUPS:
        return Drawings([], False)
    tables = [means.iloc[start : start + size] for start in range(0, len(means), size)]
    ends = [table[["estimate", "low", "high"]].to_numpy() for table in tables[:_MOST_MEASURES]]
    pictures = [
        (table.to_dict("records"), [*_ticks(np.nanmin(values), np.nanmax(values))])
        for table, values in zip(tables, ends, strict=False)
    ]
    return Drawings(pictures, len(pictures) == len(tables))


def drawings(path: str, question: Figures) -> Drawings:
    """Return the pictures of the table with this path."""
    if path == "groups.means":
        return _of_groups(question["groups"])
    if path == "confusion.cells":
        return _of_annotators(question)
    cells = question["quality"]["confusion"]
    return Drawings([(None, _grid(cells, "predicted", question["classes"]))], True)
