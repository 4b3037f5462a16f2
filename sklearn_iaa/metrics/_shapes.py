"""Refusing the tables that other libraries take, which would here be misread as votes."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from .._annotations.frames import as_cells
from .._annotations.labels import BLANK, factorize
from .._arrays import Floats

_IF_VOTES = (
    "If it does have a row per item and a column per annotator, pass Annotations.from_wide(table)."
)
# Numbers with more values than this are scores, which agree by being close.
_MOST_CLASSES = 10


def refuse_other_shapes(table: Any) -> None:
    """Refuse a contingency table, counts, and annotators as rows."""
    cells = as_cells(table)
    if cells.ndim != 2 or min(cells.shape) < 2:
        return
    head = _whole_numbers(cells[:1000])
    if head is not None and _is_contingency_table(head):
        raise ValueError(
            "This looks like a contingency table of two annotators, but their votes were "
            "expected. Pass the two lists of labels, or get them back with i, j = "
            f"np.indices(table.shape) and np.repeat(i, n), np.repeat(j, n), where n = "
            f"np.ravel(table). {_IF_VOTES}"
        )
    if head is not None and _are_counts(head):
        raise ValueError(
            "The rows have about the same sum, so they look like counts of votes with a column "
            f"per class. Pass Annotations.from_counts(table). {_IF_VOTES}"
        )
    if _is_transposed(cells):
        raise ValueError(
            f"The votes agree within each of the {cells.shape[1]:,} columns, and not within the "
            f"{len(cells)} rows, so the rows look like annotators. Pass the transpose, "
            f"np.transpose(table). {_IF_VOTES}"
        )


def _whole_numbers(cells: NDArray[Any]) -> Floats | None:
    if (
        pd.api.types.infer_dtype(cells.ravel()) not in ("integer", "floating")
        or pd.isna(cells).any()
    ):
        return None
    numbers = cells.astype(float)
    return numbers if (np.isfinite(numbers) & (numbers == np.abs(numbers.round()))).all() else None


def _is_contingency_table(numbers: Floats) -> bool:
    n = len(numbers)
    if numbers.shape != (n, n) or numbers.max() <= max(n, 5):
        return False
    return n == 2 or numbers.diagonal().mean() > 2 * numbers[~np.eye(n, dtype=bool)].mean()


def _are_counts(numbers: Floats) -> bool:
    """Annotators' votes rise and fall together, while counts rise at each other's cost."""
    freedom = len(numbers) - 1
    if freedom < 4 or numbers.min() > 0 or numbers.max() < 2:
        return False
    # The variance of the sums, were the columns independent, and the least that luck leaves of it.
    independent = numbers.var(axis=0).sum()
    least = min(special.chdtri(freedom, 1 - 1e-6) / freedom, 0.5 if numbers.shape[1] > 2 else 0.1)
    return bool(numbers.sum(axis=1).var() < least * independent)


def _is_transposed(cells: NDArray[Any]) -> bool:
    n_rows, n_columns = cells.shape
    if n_columns < max(2 * n_rows, 10):
        return False
    codes, labels = factorize(cells.ravel())
    row, column = np.divmod(np.flatnonzero(codes != BLANK), n_columns)
    codes = codes[codes != BLANK]
    is_score = len(labels) > _MOST_CLASSES and labels.inferred_type in ("integer", "floating")
    scores = labels.to_numpy(float)[codes] if is_score else None
    in_rows, in_columns = (_agreement_within(group, codes, scores) for group in (row, column))
    # A few similar items, seen by strict and lenient judges, look much the same. But there are
    # seldom very many judges, so the wider the table, the less it takes.
    least, most = np.clip(20 / n_columns, 0.1, 0.6), np.clip(n_columns / 200, 0.2, 1)
    return bool(in_columns > least and in_rows < most * in_columns)


def _agreement_within(group: NDArray[Any], codes: NDArray[Any], scores: Floats | None) -> float:
    """Return 1 less the disagreement within groups, as a share of that among all the votes."""

    def disagreement(group: NDArray[Any]) -> float:
        size = np.bincount(group)
        if scores is None:
            width = codes.max(initial=0) + 1
            pairs, n = np.unique(group * width + codes, return_counts=True)
            within = len(codes) - n**2 @ (1 / size[pairs // width])
        else:
            within = scores @ scores - np.bincount(group, scores) ** 2 @ (1 / size.clip(1))
        return within / ((len(codes) - np.count_nonzero(size)) or np.nan)

    return 1 - disagreement(group) / (disagreement(np.zeros_like(group)) or np.nan)
