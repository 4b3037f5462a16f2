"""Accuracy against the truth, estimated from noisy votes."""

from typing import Any

import numpy as np
import pandas as pd

from .._annotations import Annotations, coded_votes, contents_of, in_own_order, majority_codes
from .._annotations.coerce import as_annotations
from .._annotations.frames import as_cells
from .._arrays import Bools, Floats, Ints, normalize
from .._messages import preview, warn
from .._theory.agreement import sum_agreement
from .._theory.shared.estimate import default_noise
from .._theory.shared.transition import floored_inverse
from .._validation import check_transition, check_weights
from .._votes.blocks import blind_to_gold, single_block
from .._votes.coded import CodedVotes
from ..exceptions import AgreementWarning, InputWarning
from ._per_item import NO_PREDICTION, predicted_codes

# Below this, inverting T would add more variance than it removes bias.
_EIGENVALUE_FLOOR = 0.2
# It is no accident if predictions side with one voter on this many disputed items.
_TELLING_DISPUTES = 20
_FOR_A_LEVEL = "For the level of accuracy, give gold for a random sample and use audit.accuracy."


def corrected_accuracy(
    votes: Any, y_pred: Any, *, T: Any = None, sample_weight: Any = None
) -> float:
    """Score predictions against noisy votes, to rank the candidates of a search.

    Agreement with the votes is corrected by the inverse of T, whose eigenvalues are
    floored at 0.2. That estimates accuracy against the truth only if annotators err
    independently, of each other and of the predictions. Where they share mistakes, as
    language models do, the score is far too high. It warns if the score leaves [0, 1], or
    if the predictions are one annotator's votes or the majority's.

    Gold items are scored against their gold. Gold for a random sample also corrects the score of
    the other items, by as much as it shows the votes to misjudge the predictions. Items with
    neither votes nor gold are left out.

    Parameters
    ----------
    votes : Annotations, array-like of shape (n_items, n_annotators) or (n_items,)
        The votes. With one label per item and no ``T``, this is plain accuracy.
    y_pred : array-like of shape (n_items,)
        Predictions that were made without seeing these votes. A pandas Series is matched
        by its index, if the votes have item ids. A missing prediction counts as wrong.
    T : array-like of shape (n_classes, n_classes), default=None
        The noise. By default ``NoiseTransitionEstimator()`` finds it from the votes.
    sample_weight : array-like of shape (n_items,), default=None
        The weight of each item.

    Returns
    -------
    float

    See Also
    --------
    sklearn_iaa.audit.accuracy : Measures the level of accuracy on gold, with an interval.

    Examples
    --------
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> from sklearn_iaa.metrics import corrected_accuracy
    >>> truth = [0, 1] * 5000
    >>> votes = simulate_votes(truth, [[0.7, 0.3], [0.3, 0.7]], random_state=0)
    >>> right_nine_times_in_ten = [1, 0] * 500 + truth[1000:]
    >>> round(corrected_accuracy(votes, right_nine_times_in_ten), 1)
    0.9
    """
    read, predicted = _read(votes, y_pred)
    score = _score(read, predicted, T, sample_weight)
    if (source := _source_among_votes(read, predicted)) is not None:
        warn(
            f"The predictions are the same as {source}. If they come from these votes they "
            f"are scored against themselves, and {score:.2f} is too high. {_FOR_A_LEVEL}",
            InputWarning,
        )
    elif not 0 <= round(score, 9) <= 1:
        warn(
            f"The corrected accuracy is {score:.3f}, outside [0, 1]. The votes are few, or the "
            "predictions share the annotators' mistakes. It can still rank candidates. "
            + _FOR_A_LEVEL,
            AgreementWarning,
        )
    return score


def ranking_score(votes: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """Return ``corrected_accuracy`` without its warnings, since a search needs no level."""
    return _score(
        *_read(in_own_order(as_annotations(votes, flat_ok=True)), y_pred), None, sample_weight
    )


def _read(votes: Any, y_pred: Any) -> tuple[Annotations, Ints]:
    read = as_annotations(votes, flat_ok=True)
    if not (isinstance(y_pred, pd.Series) and contents_of(read).has_item_ids):
        y_pred = as_cells(y_pred)
        if y_pred.shape != read.shape:
            raise ValueError(
                f"Got predictions of shape {y_pred.shape} for {len(read):,} items, so the "
                "lengths differ. Give one label per item."
            )
    predicted = predicted_codes(y_pred, read)
    if (missing := predicted == NO_PREDICTION).any():
        warn(
            f"The items {preview(read.items[missing])} have no prediction, and count as wrong.",
            InputWarning,
        )
    return read, predicted


def _score(votes: Annotations, predicted: Ints, T: Any, sample_weight: Any) -> float:
    coded, classes = coded_votes(votes), votes.classes
    if T is not None:
        T = check_transition(T)
        if T.shape != (len(classes),) * 2:
            raise ValueError(
                f"T has shape {T.shape} for the classes {preview(classes)}. Name classes "
                "without votes in the classes= of Annotations."
            )
    elif (coded.n_votes > 1).any():
        blind = blind_to_gold(single_block(coded))
        T, _ = default_noise(blind, sum_agreement(blind))
    inverse = np.eye(len(classes)) if T is None else floored_inverse(T, _EIGENVALUE_FLOOR)
    scored = predicted[coded.item] >= 0
    row, label = coded.item[scored], coded.label[scored]
    total = np.bincount(row, coded.weight[scored] * inverse[label, predicted[row]], len(votes))
    credit = total / np.maximum(coded.n_votes, 1)
    weight = check_weights(sample_weight, len(votes)) * (coded.has_gold | (coded.n_votes > 0))
    if not weight.any():
        raise ValueError("No item has a vote or a gold label, so there is nothing to score.")
    is_right, checked = predicted == coded.gold, coded.has_gold & (weight > 0)
    unchecked = ~coded.has_gold & (weight > 0)
    # One label per item is scored as it is, and picked gold says nothing about the other items.
    sample = checked & (coded.n_votes > 0)
    if T is not None and sample.any() and unchecked.any() and not _is_picked(coded):
        credit += _shift_towards_gold(credit, is_right, weight, sample, unchecked)
    return float(np.average(np.where(checked, is_right, credit), weights=weight))


def _is_picked(votes: CodedVotes) -> bool:
    return sum_agreement(single_block(votes)).gold_is_picked


def _shift_towards_gold(
    credit: Floats, is_right: Bools, weight: Floats, sample: Bools, rest: Bools
) -> float:
    """Return how far the votes misjudge the ``rest`` of the items, going by a random ``sample``.

    It is a regression estimate, which is shrunk where chance could explain it, so that a few
    gold labels do not upset a ranking.
    """
    share, x, y = normalize(weight[sample]), credit[sample], is_right[sample]
    dx, dy, n = x - share @ x, y - share @ y, 1 / (share @ share)
    slope = np.clip(share @ (dx * dy) / (share @ dx**2 + 1 / n), 0, 1)
    by_votes = np.average(credit[rest], weights=weight[rest])
    gap = np.clip(share @ y + slope * (by_votes - share @ x), 0, 1) - by_votes
    # A few items may show no spread by luck, so one imagined right and one wrong are added.
    variance = (n * (share @ (dy - slope * dx) ** 2) + 0.5) / n**2
    return float(gap**3 / (gap**2 + variance))


def _source_among_votes(votes: Annotations, predicted: Ints) -> str | None:
    """Name the annotator, or the majority, whom the predictions repeat on items without gold."""
    coded = coded_votes(votes)
    row, by_votes = coded.item, ~coded.has_gold & (coded.n_votes > 0)
    differs = (coded.label != predicted[row]) & by_votes[row]
    disputed = np.bincount(row, differs, len(votes)) > 0
    # Among many annotators, one with few items may match good predictions by luck.
    needed = max(_TELLING_DISPUTES, disputed.sum() / 2)
    if coded.annotator is not None:
        n_disputed = np.bincount(coded.annotator, disputed[row])
        copied = (n_disputed >= needed) & (np.bincount(coded.annotator, differs) == 0)
        if copied.any():
            return f"the votes of {preview(votes.annotators[np.flatnonzero(copied)])}"
    if disputed.sum() >= needed and (predicted == majority_codes(votes))[by_votes].all():
        return "the majority vote"
    return None
