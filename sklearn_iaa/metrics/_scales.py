"""Reading votes on a scale, and the distances between its classes."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from .._annotations import (
    Annotations,
    annotations_from,
    check_order,
    class_ranks,
    class_scores,
    coded_votes,
    with_contents,
)
from .._annotations.coerce import as_annotations
from .._annotations.frames import as_cells
from .._annotations.labels import MAX_CLASSES
from .._annotations.tables import read_wide
from .._arrays import Floats
from .._messages import preview
from .._noise.diagnosis import require_overlap
from ._shapes import refuse_other_shapes


def read_paired(
    votes: Any, order: Any = None, *, fractions_ok: bool = False, negative_ok: bool = False
) -> Annotations:
    """Read votes, in another ``order`` if one is given, and refuse them if no item has two."""
    if isinstance(votes, Annotations):
        read = votes
        if pd.api.types.is_list_like(order):
            read = as_annotations(with_contents(votes, order=None), order)
        if order is not None:
            read = with_contents(read, order=check_order(order, read.classes))
    else:
        refuse_other_shapes(votes)
        if order is None and fractions_ok:
            order = _fractional_scale(votes)
        negative_ok = negative_ok or order is True
        read = annotations_from(read_wide(votes, None, None, order, negative_ok=negative_ok))
    require_overlap(int((coded_votes(read).n_votes > 1).sum()), len(read.annotators))
    return read


def _fractional_scale(table: Any) -> Any:
    """Return the ``order=`` under which a table's fractions are read; None if it has none."""
    cells = as_cells(table)
    present = ~pd.isna(cells)
    if cells.ndim != 2 or infer_dtype(cells[present]) not in ("floating", "mixed-integer-float"):
        return None
    numbers = np.where(present, cells, 0).astype(float)
    has_fractions = (numbers != numbers.round()).any(axis=0)
    if not has_fractions.any():
        return None
    scores = np.unique(numbers[present])
    if len(scores) > MAX_CLASSES:
        raise ValueError(
            f"Got {len(scores):,} different scores, and the limit is {MAX_CLASSES:,}. Round them, "
            "as with table.round(2)."
        )
    # Fine scores all differ, as ids do. Listing them skips the check for a column of ids, which
    # is safe only if no column is of whole numbers.
    return scores if (has_fractions | ~present.any(axis=0)).all() else True


def _on_a_scale(votes: Annotations) -> Annotations:
    """Return the votes with their order or, if they are numbers without one, ordered by size."""
    if votes.order is not None:
        return votes
    if votes.classes.dtype == object:
        raise ValueError(
            f"The labels {preview(votes.classes)} are not numbers. List them from lowest to "
            "highest in order=."
        )
    return with_contents(votes, order=votes.classes)


def ranks_of(votes: Annotations) -> Floats:
    """Return each sorted class's place on the scale."""
    return np.asarray(class_ranks(_on_a_scale(votes)), dtype=float)


def scores_of(votes: Annotations) -> Floats:
    """Return each sorted class's value or, for text, its rank from 1."""
    return np.asarray(class_scores(_on_a_scale(votes)), dtype=float)
