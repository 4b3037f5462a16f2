"""Reading the arguments that audit's public functions share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .._annotations import Annotations
from .._annotations.coerce import as_annotations
from .._arrays import Ints
from .._messages import count, preview, warn
from .._noise.base import unfrozen
from .._noise.evidence import Evidence
from .._noise.held_out import fit_quietly
from .._noise.parameter import declared_classes
from .._validation import check_number
from ..exceptions import InputWarning
from ..metrics._per_item import NO_PREDICTION, UNKNOWN_CLASS, predicted_codes, values_by_item
from ._audit import Audit
from ._sample import random_sample

# Getting all the gold right is suspect once the model, which hears every vote, misses this many.
_TELLING_MISSES = 2


def read_votes(votes: Any, noise: Any, predictions: Any = None) -> Annotations:
    """Return the votes as ``Annotations``; ``predictions`` shows if the two were swapped."""
    if isinstance(predictions, Annotations) and not isinstance(votes, Annotations):
        raise TypeError("The predictions come first, and then the votes.")
    if isinstance(votes, Evidence):
        raise TypeError(
            "Got Evidence, expected the votes with their gold. Name the model in noise=."
        )
    return as_annotations(votes, declared_classes(noise), flat_ok=True)


def read_groups(votes: Annotations, by: Any) -> pd.Index | None:
    """Line ``by=`` up with the items."""
    if by is None:
        return None
    if isinstance(by, str):
        if by not in votes.items.names:
            raise ValueError(
                f"Got by={by!r}, which is none of the columns that name the items. Give a group "
                f"for each item, as with table.groupby('task')[{by!r}].first()."
            )
        return votes.items.get_level_values(by)
    values = pd.Index(values_by_item(by, votes, "by"), tupleize_cols=False).infer_objects()
    if isinstance(dtype := getattr(by, "dtype", None), pd.CategoricalDtype):
        values = values.astype(dtype)
    if values.hasnans:
        warn(
            f"by= gives no group to the items {preview(votes.items[values.isna()])}. They are "
            "shown together, as the group NaN.",
            InputWarning,
        )
    return values.rename(getattr(by, "name", None))


def check_label(label: Any, votes: Annotations) -> None:
    """Refuse a ``label=`` that is no class."""
    if label not in votes.classes.tolist():
        raise ValueError(f"Got {label=}, expected one of the classes {preview(votes.classes)}.")


def audit_of(
    votes: Annotations,
    noise: Any,
    sample: Any,
    confidence: float,
    groups: pd.Index | None = None,
    *,
    without: str = "low and high are NaN, and the estimate is only a guess",
) -> Audit:
    """Fit the model. Each of the ``groups`` may have been sampled at a rate of its own."""
    check_number("confidence", confidence, 0, 1)
    strata = None if groups is None else groups.factorize(use_na_sentinel=False)[0]
    drawn = random_sample(votes, sample, strata, without=without)
    # A frozen model may have seen this gold, so it is fitted afresh like any other.
    return Audit(fit_quietly(unfrozen(noise), votes), votes, drawn, confidence)


def with_predictions(
    predictions: Iterable[Any],
    votes: Annotations,
    noise: Any,
    sample: Any,
    confidence: float,
    groups: pd.Index | None = None,
) -> tuple[Audit, list[Ints]]:
    """Fit the model, and code some models' predictions; None stands for the model's own labels."""
    given = [None if labels is None else _read_predictions(labels, votes) for labels in predictions]
    audit = audit_of(votes, noise, sample, confidence, groups)
    for predicted in given:
        if predicted is not None:
            _warn_if_made_with_gold(predicted, audit)
    return audit, [audit.labels if predicted is None else predicted for predicted in given]


def _read_predictions(predictions: Any, votes: Annotations) -> Ints:
    predicted = predicted_codes(predictions, votes)
    if (predicted < 0).all():
        raise ValueError(
            f"No prediction is one of the classes {preview(votes.classes)}. Use the same labels "
            "as the votes."
        )
    if (missing := predicted == NO_PREDICTION).any():
        warn(
            f"There is no prediction for {count(int(missing.sum()), 'item')}, such as "
            f"{preview(votes.items[missing])}. The result is that on the other items.",
            InputWarning,
        )
    if (unknown := predicted == UNKNOWN_CLASS).any():
        warn(
            f"The predictions for {count(int(unknown.sum()), 'item')}, such as "
            f"{preview(votes.items[unknown])}, are none of the classes {preview(votes.classes)}. "
            "They count as wrong.",
            InputWarning,
        )
    return predicted


def _warn_if_made_with_gold(predicted: Ints, audit: Audit) -> None:
    rows = audit.sampled & (predicted != NO_PREDICTION)
    misses = np.count_nonzero((audit.labels != audit.gold)[rows])
    if misses >= _TELLING_MISSES and (predicted == audit.gold)[rows].all():
        warn(
            f"The predictions match all {rows.sum():,} gold labels, of which the votes get "
            f"{misses:,} wrong. If they were made with this gold, as the labels of a model "
            "fitted on these votes are, their scores are too high. Pass None in place of such "
            "labels, as in audit.accuracy(None, votes), which holds each item's gold out. For the "
            "majority vote, pass votes.majority.",
            InputWarning,
        )
