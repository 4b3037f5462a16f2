"""Lining up predictions, groups and a second annotator's votes with the items."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._annotations import Annotations, align_to_items, contents_of
from .._annotations.labels import BLANK, as_classes, factorize, locate
from .._arrays import Ints
from .._messages import preview

NO_PREDICTION = -1
UNKNOWN_CLASS = -2


def values_by_item(values: Any, votes: Annotations, name: str) -> NDArray[Any]:
    """Return a value for each item, with None or NaN where there is none."""
    return align_to_items(values, contents_of(votes), name, extra_ok=True)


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
