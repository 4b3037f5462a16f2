"""Tables with a row per item and a column per annotator."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._messages import preview, warn
from ...exceptions import InputWarning
from .. import guards
from ..contents import Contents
from ..frames import as_cells, as_pandas
from ..labels import as_list, factorize
from ..order import declared_order, ordered_categories
from .coding import collect_votes, encode_on_scale


def read_wide(
    table: Any, classes: Any, missing_values: Any, order: Any = None, *, negative_ok: bool = False
) -> Contents:
    """Read a row per item and a column per annotator."""
    named = isinstance(table, pd.DataFrame)
    table = as_pandas(table)
    cells = _wide_cells(table)
    n_items, n_annotators = cells.shape
    items, annotators = pd.RangeIndex(n_items), pd.RangeIndex(n_annotators)
    if isinstance(table, pd.DataFrame):
        items, annotators = table.index, table.columns
        guards.refuse_long_names(annotators)
        if annotators.has_duplicates:
            raise ValueError(
                f"The columns {preview(annotators[annotators.duplicated()])} occur "
                "twice. Rename them, or pass repeated votes to Annotations.from_long."
            )
    filled = ~pd.isna(cells)
    row, column = np.nonzero(filled)
    codes, distinct = factorize(cells[filled])
    dtypes = table.dtypes.tolist() if isinstance(table, pd.DataFrame) else []
    categories = ordered_categories(dtypes, missing_values)
    scale = declared_order(order, categories, classes, distinct)
    categories = categories if order is None else None
    classes_unknown = classes is None and isinstance(scale, bool)
    if classes_unknown:
        unnamed = distinct[~distinct.isin(as_list(missing_values))]
        if not negative_ok:
            _refuse_negative(unnamed)
        if cells.dtype.kind == "U" and "nan" in unnamed:
            warn(
                "The text 'nan' is read as a class; numpy writes NaN so among strings. "
                "If it means no vote, use Annotations.from_wide(table, "
                "missing_values='nan').",
                InputWarning,
            )
        # Fractions get a better message below, unless they are points of a scale.
        if scale or not any(isinstance(v, float) and v % 1 for v in unnamed[:100]):
            guards.refuse_id_column(row, column, codes, annotators, n_items)
    label, found, order = encode_on_scale(codes, distinct, classes, missing_values, scale)
    votes = collect_votes(row, column, label, (n_items, n_annotators, len(found)), "share")
    if classes_unknown and n_annotators > 1:
        guards.refuse_free_text(len(votes.label), found)
    guards.warn_if_transposed(n_items, n_annotators, len(votes.label))
    notes = {"blanks": cells.size - len(votes.label)}
    return Contents(votes, items, annotators, found, named, notes, order, categories)


def _wide_cells(table: Any) -> NDArray[Any]:
    cells = as_cells(table)
    if cells.ndim == 1 and len(cells) and pd.api.types.is_list_like(cells[0]):
        raise ValueError(
            "The rows of votes differ in length. Give each annotator a column, with "
            "None for no vote, or use Annotations.from_long."
        )
    if cells.ndim != 2:
        raise ValueError(
            f"Expected a 2D table of items x annotators, got {cells.ndim} dimension(s)."
            " Reshape your data: [votes] is one item. Noise cannot be estimated from a "
            "single annotator; for one label per item, see KnownNoise."
        )
    for size, unit in zip(cells.shape, ("sample", "feature"), strict=True):
        if not size:
            raise ValueError(
                f"The table of votes is empty: 0 {unit}(s) (shape={cells.shape}) while "
                "a minimum of 1 is required."
            )
    return cells


def _refuse_negative(labels: pd.Index) -> None:
    negative = [v for v in labels.tolist() if isinstance(v, int | float) and v < 0]
    if negative:
        raise ValueError(
            f"Negative values in data passed as votes: {preview(negative)}. If they "
            "mean no vote, use Annotations.from_wide(table, missing_values="
            f"{negative[0]!r}). If they are labels, list all labels in classes=."
        )
