"""The steps that all kinds of table share."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from ..._arrays import Floats, Ints
from ..._messages import Message
from ..._votes.coded import NO_GOLD, CodedVotes, Stated
from ..._votes.collect import collect
from .. import guards
from ..labels import BLANK, as_list, encode_labels, is_mark, locate
from ..order import check_order, off_the_scale

REPEATS = "share", "last", "count"


def encode_on_scale(
    codes: Ints, distinct: pd.Index, classes: Any, missing_values: Any, scale: Any
) -> tuple[Ints, NDArray[Any], NDArray[Any] | None]:
    """Return the class codes, the classes and their order, for a ``declared_order``."""
    if classes is None and isinstance(scale, np.ndarray):
        marks = set(as_list(missing_values))
        unplaced = distinct[locate(distinct.tolist(), scale) < 0].tolist()
        if unplaced := [label for label in unplaced if not is_mark(label, marks)]:
            raise off_the_scale(unplaced, scale)
        classes = scale
    label, found = encode_labels(
        codes, distinct, classes, missing_values, fractions_ok=scale is True
    )
    return label, found, check_order(scale, found) if len(found) else None


def collect_votes(
    item: Ints,
    annotator: Ints | None,
    label: Ints,
    shape: tuple[int, int, int],
    repeats: str,
    stated: Stated | None = None,
) -> CodedVotes:
    """Store the votes that are not blank; ``shape`` counts items, annotators and classes."""
    if not shape[2]:
        raise ValueError(
            Message(
                "The table holds no votes: every label is blank or NaN. Check the columns, or "
                "name the classes in ",
                {"classes": ...},
                " to keep items that have no votes yet.",
            )
        )
    guards.refuse_oversize(shape[0], shape[2])
    if (label == BLANK).any():
        voted = label != BLANK
        item, label = item[voted], label[voted]
        annotator = None if annotator is None else annotator[voted]
        stated = stated and stated.among(np.flatnonzero(voted))
    if annotator is None:
        gold = np.full(shape[0], NO_GOLD, np.int32)
        return tally(item, label, np.ones(len(label)), gold, shape[2])
    return collect(item, annotator, label, shape, repeats, stated)


def tally(item: Ints, label: Ints, weight: Floats, gold: Ints, n_classes: int) -> CodedVotes:
    """Add up anonymous votes by item and class; ``gold`` has an entry per item."""
    counts = sparse.csr_array((weight, (item, label)), shape=(len(gold), n_classes))
    counts.sum_duplicates()
    return CodedVotes(counts.indptr, counts.indices, None, counts.data, gold, n_classes, 0)
