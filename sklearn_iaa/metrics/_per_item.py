"""Lining up predictions, groups and a second annotator's votes with the items."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._annotations import Annotations, align_to_items, contents_of
from .._annotations.labels import BLANK, as_classes, factorize, locate
from .._arrays import Ints
from .._messages import preview, warn
from ..exceptions import InputWarning

NO_PREDICTION = -1
UNKNOWN_CLASS = -2


def matches_by_position(index: pd.Index, items: pd.Index, *, has_item_ids: bool = True) -> bool:
    """Tell whether a Series has a row for each item, under an index that does not name them.

    It warns where that is a guess. Without ``has_item_ids``, the items are an array's rows.
    """
    if len(index) != len(items):
        return False
    if index.equals(items):
        return True
    shared = index.to_flat_index().isin(items.to_flat_index())
    row_numbers = pd.RangeIndex(len(items))
    one_is_numbered = index.equals(row_numbers) or items.equals(row_numbers)
    if not shared.any():
        if one_is_numbered:
            return True
        doubt = "has nothing in common with"
    elif one_is_numbered and not shared.all():
        doubt = "only partly matches"
    elif not has_item_ids:
        doubt = "is in another order than"
    else:
        return False
    warn(
        f"The index {preview(index)} {doubt} the items {preview(items)}. They are matched by "
        "position. Pass .to_numpy() to confirm that, or give both the same ids, of one type.",
        InputWarning,
    )
    return True


def values_by_item(values: Any, votes: Annotations, name: str) -> NDArray[Any]:
    """Return a value for each item, with None or NaN where there is none."""
    if isinstance(values, pd.Series) and matches_by_position(
        values.index, votes.items, has_item_ids=contents_of(votes).has_item_ids
    ):
        values = values.set_axis(votes.items)
    return align_to_items(values, votes.items, name, extra_ok=True)


def predicted_codes(predictions: Any, votes: Annotations) -> Ints:
    """Return each item's predicted class code, ``UNKNOWN_CLASS`` or ``NO_PREDICTION``."""
    codes, distinct = factorize(values_by_item(predictions, votes, "predictions"))
    labels, classes = distinct.tolist(), votes.classes
    if labels and (as_classes(labels, named=True).dtype == object) != (classes.dtype == object):
        raise ValueError(
            f"The predictions {preview(distinct)} and the votes {preview(classes)} mix "
            "strings and numbers. Use the same labels in both."
        )
    found = locate(labels, classes)
    predicted, given = np.full(len(codes), NO_PREDICTION), codes != BLANK
    predicted[given] = np.where(found < 0, UNKNOWN_CLASS, found)[codes[given]]
    return predicted
