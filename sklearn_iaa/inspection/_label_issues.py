"""The labels that the votes and the features together make doubtful."""

from typing import Any

import numpy as np
import pandas as pd

from .._learning.labels import widen
from .._learning.out_of_fold import out_of_fold_proba
from .._learning.refine import Refinement
from .._learning.score import vote_classifier_in
from .._learning.targets import supervise
from .._noise.evidence import parts_of


def label_issues(
    classifier: Any, X: Any, votes: Any, *, cv: Any = None, n_jobs: int | None = None
) -> pd.DataFrame:
    """Order the items by the chance that their label is wrong.

    The label is what the votes alone give. Each item is then predicted by a copy of the
    classifier that never saw it, and that prediction counts as one more annotator. It works
    with one label per item too.

    Parameters
    ----------
    classifier : classifier with ``predict_proba``
        It is copied and fitted on each fold. If it is one of this package's, or a Pipeline
        or a search around one, its ``noise`` reads the votes. Any other is trained on the
        majority vote.
    X : array-like, sparse matrix or list of texts
        A row per item.
    votes : Annotations, Evidence, table of votes or array-like of shape (n_items,)
        The votes, or one label per item.
    cv : int, splitter or iterable of splits, default=None
        As in :func:`~sklearn_iaa.model_selection.cross_val_predict_proba`.
    n_jobs : int, default=None
        The number of folds to fit at once.

    Returns
    -------
    pandas.DataFrame
        By item, likeliest errors first: ``label``; ``suggestion``, the most probable class
        given both votes and features, which for most items is the label; and
        ``probability_wrong``, for the label. Gold is never in doubt. Items with neither a
        vote nor gold have no label, and no row.

    See Also
    --------
    relabel_priorities : Orders items by the votes alone.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn_iaa.inspection import label_issues
    >>> X, labels = [[-3], [3]] * 20, ["low", "high"] * 19 + ["low", "low"]
    >>> label_issues(LogisticRegression(), X, labels)[["label", "suggestion"]].head(1)
       label suggestion
    39   low       high
    """
    if not hasattr(classifier, "predict_proba"):
        raise ValueError(f"Got {classifier!r}, expected a classifier with predict_proba.")
    ours = vote_classifier_in(classifier)
    supervision = supervise(X, votes, None if ours is None else ours.noise, refine=True)
    classes, evidence = supervision.classes, supervision.evidence
    if evidence is None or len(classes) == 1:
        raise ValueError("All the votes are for one class, so no label can be in doubt.")
    rows = np.flatnonzero(supervision.informative)
    if supervision.votes is not None:
        # The labels and their doubt are those that PosteriorLabeler gives.
        evidence = supervision.noise.transform(supervision.votes)
    target = evidence if supervision.votes is None else supervision.votes
    predicted, columns = out_of_fold_proba(classifier, X, target, cv=cv, n_jobs=n_jobs)
    predicted = widen(predicted[rows].astype(float), columns, classes)

    # The annotators are judged again only where their noise was a guess.
    refinement = Refinement(
        supervision, rows, evidence.posterior()[rows], by_noise=supervision.noise_is_guess
    )
    proba = refinement.posterior(predicted)
    label = parts_of(evidence).best_codes()[rows]
    # Summing the other classes keeps the order among chances that are close to 0.
    wrong = np.where(label[:, None] == np.arange(len(classes)), 0, proba).sum(axis=1)
    table = pd.DataFrame(
        {
            "label": classes[label],
            "suggestion": classes[proba.argmax(axis=1)],
            "probability_wrong": np.minimum(wrong, 1),
        },
        evidence.items[rows],
    )
    return table.sort_values("probability_wrong", ascending=False, kind="stable")
