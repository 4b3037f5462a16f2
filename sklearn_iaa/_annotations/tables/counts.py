"""Tables with a row per item and a column per class."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..._messages import preview
from ..._votes.coded import NO_GOLD
from .. import guards
from ..contents import Contents
from ..frames import as_cells, as_pandas
from ..labels import check_classes, locate
from ..order import check_order, declared_order, off_the_scale, ordered_categories
from .coding import tally


def read_counts(table: Any, classes: Any, order: Any = None) -> Contents:
    """Read a row per item and a column per class."""
    named = isinstance(table, pd.DataFrame)
    table = as_pandas(table)
    expected = "Expected a 2D table of items x classes, holding whole numbers of votes"
    try:
        counts = sparse.csr_array(
            table if sparse.issparse(table) else as_cells(table).astype(float), copy=True
        )
        n_items, n_classes = counts.shape
    except (TypeError, ValueError):
        raise ValueError(f"{expected}. For labels, use Annotations.from_wide.") from None
    data = counts.data
    if (bad := ~np.isfinite(data) | (data < 0) | (data != data.round())).any():
        raise ValueError(
            f"{expected}, got {preview(data[bad])}. Write 0 for no votes, and multiply "
            "shares by the number of votes."
        )
    is_frame = isinstance(table, pd.DataFrame)
    if is_frame and (classes is None or set(table.columns) == set(classes)):
        classes = table.columns
    categories = ordered_categories([table.columns.dtype] if is_frame else [])
    scale = declared_order(order, categories, classes)
    categories = categories if order is None else None
    if classes is None:
        # Columns without names are taken to run along the scale.
        classes = range(n_classes) if isinstance(scale, bool) else scale
    found = check_classes(classes)
    if len(found) != n_classes:
        raise ValueError(
            f"classes= has {len(found)} labels for {n_classes} columns of counts. Name "
            "each column once."
        )
    all_classes = np.sort(found if isinstance(scale, bool) else scale)
    code = locate(found.tolist(), all_classes)
    if (code < 0).any():
        raise off_the_scale(found[code < 0], np.asarray(scale))
    guards.refuse_oversize(n_items, len(all_classes))
    cells = counts.tocoo()
    cells.eliminate_zeros()
    gold = np.full(n_items, NO_GOLD, np.int32)
    votes = tally(cells.row, code[cells.col], cells.data.astype(float), gold, len(all_classes))
    items = table.index if is_frame else pd.RangeIndex(n_items)
    order = check_order(scale, all_classes)
    return Contents(votes, items, pd.Index([]), all_classes, named, {}, order, categories)
