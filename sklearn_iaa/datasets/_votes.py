"""Simulated annotators."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from .._annotations import Annotations, annotations_from
from .._annotations.contents import Contents
from .._annotations.frames import as_cells
from .._annotations.labels import check_classes, encode_labels, factorize, locate
from .._arrays import Ints
from .._messages import preview
from .._validation import check_count, check_transition
from .._votes.collect import collect


def simulate_votes(
    y: Any,
    T: Any,
    *,
    n_annotators: int | None = None,
    votes_per_item: Any = None,
    classes: Any = None,
    random_state: Any = None,
) -> Annotations:
    """Simulate independent annotators who label items through a noise matrix.

    Parameters
    ----------
    y : array-like of shape (n_items,)
        The true labels.
    T : array-like of shape (n_classes, n_classes) or (n_annotators, n_classes, n_classes)
        P(vote j | truth i), shared or for each annotator.
    n_annotators : int, default=None
        By default the number of matrices or, with a shared one, 3.
    votes_per_item : int or array-like of shape (n_items,), default=None
        How many annotators, drawn at random, label each item. By default all do.
    classes : array-like, default=None
        The label of each row of T. By default the sorted labels of ``y``.
    random_state : int, RandomState or None, default=None
        The seed.

    Returns
    -------
    Annotations

    See Also
    --------
    make_bands : Features and true labels to simulate votes for.

    Examples
    --------
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> T = [[0.9, 0.1], [0.3, 0.7]]
    >>> simulate_votes(["no", "yes"] * 50, T, n_annotators=20, votes_per_item=3)
    Annotations(100 items, 20 annotators, 2 classes, 300 votes)
    """
    rng = check_random_state(random_state)
    matrices, cells = check_transition(T), as_cells(y)
    if cells.ndim != 1 or pd.isna(cells).any():
        raise ValueError("y must hold one true label per item, with none missing.")
    truth, found = encode_labels(*factorize(cells), classes)
    shared, C = matrices.ndim == 2, len(found)
    if n_annotators is None:
        n_annotators = 3 if shared else len(matrices)
    check_count("n_annotators", n_annotators, 1)
    n_annotators = int(n_annotators)
    if matrices.shape != (expected := (C, C) if shared else (n_annotators, C, C)):
        raise ValueError(
            f"T has shape {matrices.shape}, expected {expected} for the classes "
            f"{preview(found)}. Name classes that y lacks in classes=."
        )
    if classes is not None:
        order = locate(found.tolist(), check_classes(classes))
        matrices = matrices[..., order, :][..., order]
    size = np.asarray(n_annotators if votes_per_item is None else votes_per_item)
    if (
        size.shape not in ((), truth.shape)
        or size.dtype.kind not in "iu"
        or not ((size >= 0) & (size <= n_annotators)).all()
    ):
        raise ValueError(
            "votes_per_item must be an integer, or one per item, from 0 to "
            f"n_annotators={n_annotators}."
        )
    item, annotator = _assign(np.broadcast_to(size, truth.shape), n_annotators, rng)

    # One search serves all rows once row r of the cumulative table is shifted by r.
    cumulative = np.cumsum(matrices.reshape(-1, C), axis=1).clip(max=1)
    cumulative[:, -1] = 1
    cumulative += np.arange(len(cumulative))[:, None]
    row = truth[item] + (0 if shared else annotator * C)
    draw = row + rng.uniform(size=len(row))
    label = (np.searchsorted(cumulative.ravel(), draw, side="right") - row * C).clip(max=C - 1)
    votes = collect(item, annotator, label, (len(truth), n_annotators, C))
    items, annotators = pd.RangeIndex(len(truth)), pd.RangeIndex(n_annotators)
    return annotations_from(Contents(votes, items, annotators, found, False, {}))


def _assign(size: Ints, n_annotators: int, rng: np.random.RandomState) -> tuple[Ints, Ints]:
    """Draw different annotators for each item, by Floyd's algorithm."""
    items, annotators = [], []
    for m in np.unique(size).tolist():
        rows = np.flatnonzero(size == m)
        chosen = np.tile(np.arange(n_annotators - m, n_annotators), (len(rows), 1))
        for pick in range(m if m < n_annotators else 0):
            draw = rng.randint(n_annotators - m + pick + 1, size=len(rows))
            free = (chosen[:, :pick] != draw[:, None]).all(axis=1)
            chosen[free, pick] = draw[free]
        items.append(np.repeat(rows, m))
        annotators.append(chosen.ravel())
    return np.concatenate(items), np.concatenate(annotators)
