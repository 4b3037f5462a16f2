"""Agreement coefficients, and accuracy measured against noisy votes."""

from typing import Any

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning

from ._annotations import Annotations, annotations_from, coded_votes
from ._annotations.coerce import as_annotations
from ._annotations.labels import as_classes, check_classes, factorize, locate
from ._annotations.tables import as_cells, read_wide
from ._arrays import Floats
from ._messages import preview, warn
from ._noise.diagnosis import ONE_CLASS, require_overlap
from ._theory import agreement
from ._theory.shared import estimate
from ._theory.shared.transition import floored_inverse
from ._validation import check_choice, check_transition, check_weights
from ._votes.blocks import single_block
from ._votes.coded import NO_GOLD

__all__ = [
    "agreement_matrix",
    "cohen_kappa",
    "corrected_accuracy",
    "fleiss_kappa",
    "krippendorff_alpha",
]

# Below this, inverting T would add more variance than it removes bias.
_EIGENVALUE_FLOOR = 0.2


def _pairs(votes: Annotations, *, by_votes: bool) -> Floats:
    size = coded_votes(votes).n_votes
    require_overlap(int((size > 1).sum()), len(votes.annotators))
    return agreement.coincidences(coded_votes(votes), size if by_votes else np.ones(len(size)))


def _defined(value: float) -> float:
    if np.isnan(value):
        warn(ONE_CLASS, UndefinedMetricWarning)
    return value


def agreement_matrix(votes: Any, *, weights: str = "votes") -> Floats:
    """Estimate the chance that two annotators of one item vote i and j.

    Parameters
    ----------
    votes : Annotations or array-like of shape (n_items, n_annotators)
        The votes. Items with fewer than two play no part.
    weights : {"votes", "items"}, default="votes"
        Weigh an item by its number of votes, as a noise model's ``M_`` does, or all
        items alike. With equal numbers of votes both are the paper's Eq. 9.

    Returns
    -------
    ndarray of shape (n_classes, n_classes)
        Symmetric, with sum 1, in the order of the sorted classes.

    Examples
    --------
    >>> from sklearn_iaa.metrics import agreement_matrix
    >>> agreement_matrix([["x", "x"], ["x", "y"]])
    array([[0.5 , 0.25],
           [0.25, 0.  ]])
    """
    check_choice("weights", weights, ("votes", "items"))
    pairs = _pairs(as_annotations(votes), by_votes=weights == "votes")
    return pairs / pairs.sum()


def fleiss_kappa(votes: Any) -> float:
    """Measure agreement beyond chance among any number of annotators.

    Parameters
    ----------
    votes : Annotations or array-like of shape (n_items, n_annotators)
        The votes, as labels. For counts, use ``Annotations.from_counts``.

    Returns
    -------
    float
        Fleiss' kappa, which for two annotators is Scott's pi. NaN, with a warning,
        if only one class occurs.

    Examples
    --------
    >>> from sklearn_iaa.metrics import fleiss_kappa
    >>> round(fleiss_kappa([[1, 1, 2], [2, 1, 1]]), 3)
    -0.5
    """
    return _defined(agreement.kappa(agreement_matrix(votes, weights="items")))


def cohen_kappa(votes: Any, other: Any = None) -> float:
    """Measure two annotators' agreement beyond chance, on the items that both saw.

    Parameters
    ----------
    votes : Annotations, array-like of shape (n_items, 2) or (n_items,)
        Both annotators' votes, or the first one's.
    other : array-like of shape (n_items,), default=None
        The second annotator's votes.

    Returns
    -------
    float
        Cohen's kappa. NaN, with a warning, if only one class occurs.

    Examples
    --------
    >>> from sklearn_iaa.metrics import cohen_kappa
    >>> cohen_kappa(["x", "x", "y", "y", None], ["x", "y", "y", "y", "x"])
    0.5
    """
    if other is not None:
        first, second = (as_cells(v).astype(object) for v in (votes, other))
        if first.ndim != 1 or first.shape != second.shape:
            raise ValueError(
                f"Expected two vectors of the same length, got shapes {first.shape} and "
                f"{second.shape}. Write None where an annotator has no vote."
            )
        both = np.column_stack([first, second])
        votes = annotations_from(read_wide(both, None, None, negative_ok=True))
    read = as_annotations(votes)
    coded, who = coded_votes(read), coded_votes(read).require_annotator()
    voters = np.unique(who)
    if len(voters) > 2:
        raise ValueError(
            f"Cohen's kappa is for two annotators, got {len(voters)}. Choose two, or use "
            "fleiss_kappa or krippendorff_alpha."
        )
    require_overlap(len(voters) == 2, len(voters))
    a, b = (coded.matrix(coded.label, coded.n_classes, coded.weight * (who == v)) for v in voters)
    joint = (a.T @ b).toarray()
    require_overlap(joint.any(), 2)
    return _defined(agreement.kappa(joint / joint.sum()))


def krippendorff_alpha(votes: Any, *, level: str = "nominal", order: Any = None) -> float:
    """Measure agreement with missing votes, on a nominal or ordered scale.

    Parameters
    ----------
    votes : Annotations or array-like of shape (n_items, n_annotators)
        The votes.
    level : {"nominal", "ordinal", "interval"}, default="nominal"
        Whether labels only differ, are ranked, or are numbers.
    order : array-like, default=None
        All labels from lowest to highest, which ordinal strings need.

    Returns
    -------
    float
        Krippendorff's alpha. NaN, with a warning, if only one class occurs.

    Examples
    --------
    >>> from sklearn_iaa.metrics import krippendorff_alpha
    >>> votes = [[1, 1, None], [2, 3, 3], [3, 3, 3], [1, 2, 1]]
    >>> round(krippendorff_alpha(votes), 2)
    0.47
    >>> round(krippendorff_alpha(votes, level="interval"), 2)
    0.8
    """
    check_choice("level", level, ("nominal", "ordinal", "interval"))
    read = as_annotations(votes, order)
    pairs, classes = _pairs(read, by_votes=True), read.classes
    if level == "nominal":
        return _defined(agreement.alpha(pairs))
    if classes.dtype == object and (level == "interval" or order is None):
        raise ValueError(
            f"The labels {preview(classes)} are not numbers. Map them to numbers or, for "
            "level='ordinal', list them from lowest to highest in order=."
        )
    if level == "interval":
        return _defined(agreement.alpha(pairs, classes.astype(float)))
    if order is not None:
        ranked = locate(check_classes(order).tolist(), classes)
        pairs = pairs[np.ix_(ranked, ranked)]
    totals = pairs.sum(axis=1)
    return _defined(agreement.alpha(pairs, np.cumsum(totals) - totals / 2))


def corrected_accuracy(
    votes: Any, y_pred: Any, *, T: Any = None, sample_weight: Any = None
) -> float:
    """Estimate accuracy against the truth, from noisy votes alone.

    Agreement with the votes is corrected by the inverse of T, whose eigenvalues are
    floored at 0.2. The estimate is as unbiased as T is, and can leave [0, 1]. Gold
    items are scored against their gold, and items without votes are left out.

    Parameters
    ----------
    votes : Annotations, array-like of shape (n_items, n_annotators) or (n_items,)
        The votes. With one label per item and no ``T``, this is plain accuracy.
    y_pred : array-like of shape (n_items,)
        Predictions that were made without seeing these votes.
    T : array-like of shape (n_classes, n_classes), default=None
        The noise. By default ``NoiseTransitionEstimator()`` finds it from the votes.
    sample_weight : array-like of shape (n_items,), default=None
        The weight of each item.

    Returns
    -------
    float

    Examples
    --------
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> from sklearn_iaa.metrics import corrected_accuracy
    >>> truth = [0, 1] * 5000
    >>> votes = simulate_votes(truth, [[0.7, 0.3], [0.3, 0.7]], random_state=0)
    >>> round(corrected_accuracy(votes, truth), 1)
    1.0
    """
    read = as_annotations(votes, flat_ok=True)
    coded, classes, predicted = coded_votes(read), read.classes, as_cells(y_pred)
    if predicted.shape != read.shape:
        raise ValueError(
            f"Got predictions of shape {predicted.shape} for {len(read):,} items, so the "
            "lengths differ. Give one label per item."
        )
    codes, distinct = factorize(predicted)
    if (as_classes(distinct.tolist(), named=True).dtype == object) != (classes.dtype == object):
        raise ValueError(
            f"The predictions {preview(distinct)} and the votes {preview(classes)} mix "
            "strings and numbers. Use the same labels in both."
        )
    guess = np.append(locate(distinct.tolist(), classes), -1)[codes]
    if T is not None:
        T = check_transition(T)
        if T.shape != (len(classes),) * 2:
            raise ValueError(
                f"T has shape {T.shape} for the classes {preview(classes)}. Name classes "
                "without votes in the classes= of Annotations."
            )
    elif (coded.n_votes > 1).any():
        T, _ = estimate.default_noise(single_block(coded), agreement.agreement_sums(coded))
    inverse = np.eye(len(classes)) if T is None else floored_inverse(T, _EIGENVALUE_FLOOR)
    row = coded.item
    credit = np.bincount(row, coded.weight * inverse[coded.label, guess[row]], len(read))
    credit = np.where(guess < 0, 0, credit / np.maximum(coded.n_votes, 1))
    trusted = coded.gold != NO_GOLD
    credit[trusted] = (guess == coded.gold)[trusted]
    weight = check_weights(sample_weight, len(read)) * (trusted | (coded.n_votes > 0))
    if not weight.any():
        raise ValueError("No item has a vote or a gold label, so there is nothing to score.")
    return float(np.average(credit, weights=weight))
