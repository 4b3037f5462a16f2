"""Guards against tables that are not laid out as their caller says."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arrays import Ints
from .._messages import Message, preview, warn
from ..exceptions import InputWarning
from .labels import MAX_CLASSES

# The probabilities of every item take 8 bytes a cell, so 16 GB at this limit.
MAX_CELLS = 2_000_000_000
# Stated probabilities take 8 bytes a cell, so 4 GB at this limit.
MAX_STATED_CELLS = 500_000_000

# A column with fewer different values is never taken for ids.
_FEWEST_IDS = 10
# A column of votes agrees with some other column in at least this share of the rows.
_LEAST_AGREEMENT = 0.2

_ITEM_NAMES = {"task", "item", "taskid", "itemid", "id", "question", "example", "hitid"}
_ANNOTATOR_NAMES = {"worker", "annotator", "rater", "coder", "user", "judge", "labeler"}


def refuse_long_names(columns: pd.Index) -> None:
    """Refuse a wide table whose header is that of a long one."""
    names = {str(name).lower().replace("_", "").replace(" ", "") for name in columns}
    annotator = {name.removesuffix("id") for name in names} & _ANNOTATOR_NAMES
    if annotator and names & _ITEM_NAMES:
        raise ValueError(
            f"The columns {preview(columns)} look like a long table, with a row per "
            "vote, but a column per annotator was expected. Read it with "
            "Annotations.from_long(table, item=..., annotator=..., label=...)."
        )


def refuse_id_column(row: Ints, column: Ints, code: Ints, columns: pd.Index, n_rows: int) -> None:
    """Refuse a wide table in which a column holds ids, not votes.

    ``row``, ``column`` and ``code`` have an entry for each filled cell. A column is taken for
    ids if it is full, has many values, and hardly ever agrees with another column.
    """
    full = np.flatnonzero(np.bincount(column, minlength=len(columns)) == n_rows)
    if len(columns) < 2 or not len(full) or code.max() + 1 < _FEWEST_IDS:
        return
    n_values = int(code.max()) + 1
    used_by, value = np.divmod(pd.unique(column * n_values + code), n_values)
    variety = np.bincount(used_by, minlength=len(columns))
    suspect = full[variety[full].argmax()]
    # Ids have values of their own, or stand in a narrow table beside a few labels.
    private = np.bincount(value)[value[used_by == suspect]] == 1
    beside_labels = 3 <= len(columns) <= 6 and variety[suspect] >= 3 * variety[full].min()
    if variety[suspect] < _FEWEST_IDS or not (private.mean() > 0.5 or beside_labels):
        return
    agrees = (code == code[column == suspect][row]) & (column != suspect)
    if len(np.unique(row[agrees])) < _LEAST_AGREEMENT * n_rows:
        raise ValueError(
            f"Column {columns.tolist()[suspect]!r} has {variety[suspect]:,} different "
            "values that hardly agree with the other columns, so it looks like ids or "
            "free text, not votes. Read a table with a row per vote by "
            "Annotations.from_long, and move a wide table's ids to its index. If they "
            f"are votes, list the labels in classes= (limit: {MAX_CLASSES:,} classes)."
        )


def refuse_free_text(n_votes: int, classes: NDArray[Any]) -> None:
    """Refuse labels of which hardly any occurs twice."""
    if len(classes) > max(100, 0.9 * n_votes):
        raise ValueError(
            Message(
                f"The {n_votes:,} votes hold {len(classes):,} different labels, such as "
                f"{preview(classes, 3)}, which looks like free text or ids. Choose the column that "
                "holds the labels, or list them in ",
                {"classes": ...},
                f" (limit: {MAX_CLASSES:,} classes).",
            )
        )


def refuse_oversize(n_items: int, n_classes: int) -> None:
    """Refuse votes whose probabilities could not be held in memory."""
    if n_items * n_classes > MAX_CELLS:
        raise ValueError(
            f"{n_items:,} items x {n_classes:,} classes is past the limit of "
            f"{MAX_CELLS:,} probabilities in memory. Use partial_fit on batches of "
            "items, or sklearn_iaa.dask.aggregate."
        )


def refuse_too_many_probabilities(n_stated: int, n_classes: int) -> None:
    """Refuse more stated probabilities than can be held in memory."""
    if n_stated * n_classes > MAX_STATED_CELLS:
        raise ValueError(
            f"{n_stated:,} votes with probabilities x {n_classes:,} classes is past the limit of "
            f"{MAX_STATED_CELLS:,}. Read the labels alone, or use sklearn_iaa.dask.aggregate."
        )


def warn_if_transposed(n_rows: int, n_columns: int, n_votes: int) -> None:
    """Warn of a few rows with hundreds of votes each."""
    if n_columns > max(200, 10 * n_rows) and n_votes > 100 * n_rows:
        warn(
            f"The table has {n_rows} rows and {n_columns:,} columns, so it looks "
            "transposed. Rows must be items and columns annotators: if they are not, "
            "pass table.T.",
            InputWarning,
        )


def check_unvoted_gold(gold: pd.Index, labels: NDArray[Any], voted: NDArray[Any]) -> None:
    """Warn of gold labels that nobody voted for, and refuse them if they are the rule."""
    unvoted = sorted(set(labels.tolist()) - set(voted.tolist()))
    if not unvoted:
        return
    count = int(gold.isin(unvoted).sum())
    cause = (
        f"Nobody voted for {preview(unvoted)}, as in {count:,} of the gold labels; "
        f"the votes are {preview(voted)}."
    )
    if count > max(10, gold.isin(voted.tolist()).sum()):
        raise ValueError(
            Message(
                f"{cause} Leave gold blank where there is none, rename a column that is not gold, "
                "or list all labels in ",
                {"classes": ...},
                ".",
            )
        )
    warn(f"{cause} They become classes: check their spelling.", InputWarning)
