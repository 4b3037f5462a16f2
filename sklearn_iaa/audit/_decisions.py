"""Where a model goes wrong, whether one is better, and which labels can be shipped."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from .._messages import count, preview, warn
from .._validation import check_choice, check_number
from ..exceptions import InputWarning
from ..metrics._per_item import NO_PREDICTION
from ._arguments import audit_of, check_label, read_groups, read_votes, with_predictions
from ._scores import OF_A_CLASS, OVERALL

# The table has a row for each pair: half a million at this limit.
_MOST_GROUPS = 1000


def confusion_matrix(
    predictions: Any, votes: Any, *, noise: Any = None, sample: Any = None, confidence: float = 0.95
) -> pd.DataFrame:
    """Estimate how the items of each true class are divided among a model's predictions.

    Parameters
    ----------
    predictions, votes
        As in :func:`accuracy`.
    noise, sample, confidence
        As in :func:`class_shares`.

    Returns
    -------
    pandas.DataFrame
        By ``truth`` and ``predicted``: the share of that truth's items that get that
        prediction, as ``estimate``, ``low`` and ``high``. ``["estimate"].unstack()`` gives the
        square table. Without random gold there is only an estimate, as in
        :func:`classification_report`.

    See Also
    --------
    classification_report : Precision, recall, F1 and kappa.

    Examples
    --------
    A judge passes 30% of the answers that should fail.

    >>> from sklearn_iaa import audit
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> truth = ["fail", "pass"] * 1000
    >>> votes = simulate_votes(truth, [[0.7, 0.3], [0.05, 0.95]], random_state=0)
    >>> votes = votes.with_gold(dict(enumerate(truth[:200])))
    >>> matrix = audit.confusion_matrix(votes.to_wide()[0], votes)
    >>> estimate, low, high = matrix.loc["fail", "pass"]
    >>> bool(low < 0.3 < high)
    True
    """
    read = read_votes(votes, noise, predictions)
    audit, (predicted,) = with_predictions([predictions], read, noise, sample, confidence)
    return audit.confusion_matrix(predicted)


def classification_report(
    predictions: Any, votes: Any, *, noise: Any = None, sample: Any = None, confidence: float = 0.95
) -> pd.DataFrame:
    """Estimate a model's precision, recall and F1 against the true classes of these items.

    With random gold, each score has an interval that holds however poor the votes are.

    Without it, the scores are corrected for the noise of the votes, so that the annotators'
    mistakes do not count against the model. That takes the model and the annotators to err
    independently. Where they err alike the scores are too high, and so they get no interval.
    Predictions that are one annotator's votes, or the majority vote, are not heard twice.

    Parameters
    ----------
    predictions, votes
        As in :func:`accuracy`.
    noise, sample, confidence
        As in :func:`class_shares`.

    Returns
    -------
    pandas.DataFrame
        ``estimate``, ``low`` and ``high``, by ``class`` and ``metric``. Each class has
        "precision", "recall" and "f1". Under "all" come "accuracy", "f1" (the mean over the
        classes) and Cohen's "kappa". A class that is never predicted has a precision of NaN.
        If a class is itself called "all", those three come under "all classes".

    See Also
    --------
    confusion_matrix : Which classes are mistaken for which.
    compare_models : Whether one model's score is higher than another's.

    Examples
    --------
    A good model, judged by three annotators who are each wrong on a fifth of the items:

    >>> import numpy as np
    >>> from sklearn_iaa import audit
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> truth = np.array(["no", "yes"] * 1000)
    >>> votes = simulate_votes(truth, [[0.8, 0.2], [0.2, 0.8]], random_state=0)
    >>> model = np.where(np.arange(2000) % 25 == 0, truth[::-1], truth)  # right on 96%
    >>> votes = votes.with_gold(dict(enumerate(truth[:100])))
    >>> estimate, low, high = audit.classification_report(model, votes).loc["yes", "f1"]
    >>> bool(low < 0.96 < high)
    True
    """
    read = read_votes(votes, noise, predictions)
    audit, (predicted,) = with_predictions([predictions], read, noise, sample, confidence)
    return audit.classification_report(predicted)


def compare_models(
    predictions: Any,
    votes: Any,
    *,
    metric: str = "accuracy",
    label: Any = None,
    noise: Any = None,
    sample: Any = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """Say whether one model scores higher than another, on items like these.

    The intervals allow for the luck of the items as well as for the gold that is missing. So a
    small lead stays uncertain even with gold on every item.

    Parameters
    ----------
    predictions : mapping or DataFrame
        Each model's name and its predictions, which are as in :func:`accuracy`. The models are
        compared on the items that all of them predict.
    votes : Annotations
        The votes, with gold for a random sample of the items.
    metric : {"accuracy", "f1", "kappa", "precision", "recall"}, default="accuracy"
        A score from :func:`classification_report`. The last two need a ``label``.
    label : class, default=None
        The class whose precision, recall or F1 is compared.
    noise, sample, confidence
        As in :func:`class_shares`.

    Returns
    -------
    pandas.DataFrame
        A row for each pair, by ``first`` and ``second``, in the order in which they were given.

        - ``estimate``, ``low``, ``high``: the first's score less the second's. Each interval
          holds on its own.
        - ``differs``: whether the difference is shown, allowing for all the comparisons in the
          table. Among equal models, the chance of any True is at most ``1 - confidence``.
        - ``more_gold``: about how many more random gold labels would show a difference of the
          estimated size, and at most all that are left. It is infinite where even those would
          hardly show a difference, so that it takes more items.

    See Also
    --------
    compare_groups : For systems whose outputs are different items.

    Examples
    --------
    >>> from sklearn_iaa import audit
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> T = [[[p, 1 - p], [1 - p, p]] for p in (0.9, 0.9, 0.65)]
    >>> truth = [0, 1] * 1000
    >>> votes = simulate_votes(truth, T, random_state=0).with_gold(dict(enumerate(truth[:200])))
    >>> audit.compare_models(votes.to_wide(), votes)["differs"].to_dict()
    {(0, 1): False, (0, 2): True, (1, 2): True}
    """
    read = read_votes(votes, noise, predictions)
    if not isinstance(predictions, Mapping | pd.DataFrame) or len(names := [*predictions]) < 2:
        raise ValueError("Give two models or more, as in {'old': predictions, 'new': predictions}.")
    if label is not None:
        check_label(label, read)
        check_choice("metric", metric, OF_A_CLASS)
    elif metric in OF_A_CLASS and metric not in OVERALL:
        raise ValueError(f"{metric=} is a score of one class. Name that class in label=.")
    else:
        check_choice("metric", metric, OVERALL)
    given = (predictions[name] for name in names)
    audit, predicted = with_predictions(given, read, noise, sample, confidence)
    if pd.DataFrame(predicted).eq(NO_PREDICTION).any().all():
        raise ValueError(
            f"No item has a prediction from all of {preview(names)}. To compare systems by items "
            "of their own, use compare_groups."
        )
    return audit.compare_models(dict(zip(names, predicted, strict=True)), metric, label)


def compare_groups(
    votes: Any,
    by: Any,
    *,
    label: Any = None,
    noise: Any = None,
    sample: Any = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """Say which groups of items truly differ, such as the answers of several systems.

    As in :func:`compare_models`, the intervals are about items like these.

    Parameters
    ----------
    votes : Annotations
        The votes, with gold for a random sample of each group. Equal numbers are best.
    by : array-like of shape (n_items,), mapping, Series or str
        Each item's group, as in :func:`class_shares`.
    label : class, default=None
        Compare the share of the items that truly have this label. By default the mean score is
        compared, as in :func:`mean_score`.
    noise, sample, confidence
        As in :func:`class_shares`.

    Returns
    -------
    pandas.DataFrame
        A row for each pair of the sorted groups, with the columns of :func:`compare_models`.
        ``more_gold`` is for the two groups together.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_iaa import audit
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> rng = np.random.RandomState(0)
    >>> system = np.repeat(["a", "b", "c"], 500)
    >>> truth = np.where(rng.rand(1500) < np.repeat([0.8, 0.8, 0.5], 500), "pass", "fail")
    >>> votes = simulate_votes(truth, [[0.8, 0.2], [0.1, 0.9]], random_state=0)
    >>> votes = votes.with_gold({i: truth[i] for i in rng.choice(1500, 150, replace=False)})
    >>> audit.compare_groups(votes, system, label="pass")["differs"].to_dict()
    {('a', 'b'): False, ('a', 'c'): True, ('b', 'c'): True}
    """
    read = read_votes(votes, noise)
    if label is not None:
        check_label(label, read)
    elif read.order is None and read.classes.dtype == object:
        raise ValueError(
            f"The classes {preview(read.classes)} have no mean. Name in label= the one whose "
            "share is to be compared, or read the votes with an order=."
        )
    groups = read_groups(read, by)
    n_groups = 1 if groups is None else groups.nunique(dropna=False)
    if not 2 <= n_groups <= _MOST_GROUPS:
        raise ValueError(
            f"by= gives {count(n_groups, 'group')}, and from 2 to {_MOST_GROUPS:,} can be "
            "compared. Give each item's group, such as the system that made it."
        )
    return audit_of(read, noise, sample, confidence, groups).compare_groups(groups, label)


def triage(
    votes: Any, max_error: float, *, noise: Any = None, sample: Any = None, confidence: float = 0.95
) -> pd.DataFrame:
    """Say which labels can be accepted and which must be checked, to stay under an error rate.

    Once people have corrected the items marked "check", at most ``max_error`` of all the labels
    are wrong. That rests on the random gold, and not on the model's own confidence, which only
    orders the items. Add the checked items as gold and call it again with the same ``sample``:
    the accepted items and their labels stay as they were.

    Parameters
    ----------
    votes : Annotations
        The votes, with gold for a random sample of the items. About ``15 / max_error`` items
        is a good size, and under about ``3 / max_error`` nothing can be accepted.
    max_error : float
        The share of all labels that may be wrong, such as 0.05.
    noise, sample
        As in :func:`class_shares`.
    confidence : float, default=0.95
        How often the promise should hold.

    Returns
    -------
    pandas.DataFrame
        By item, in the order of the votes: ``label``, the model's ``confidence`` in it, and
        ``status``, which is "gold", "accept" or "check". The promise is about these labels. If
        the sample is too small to accept any, a warning says how many more items to draw.

    References
    ----------
    E. J. Candes, A. Ilyas and T. Zrnic (2025). Probably Approximately Correct Labels.
    arXiv:2506.10908.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_iaa import audit
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> truth = np.array([0, 1] * 1000)
    >>> votes = simulate_votes(truth, [[0.8, 0.2], [0.2, 0.8]], random_state=0)
    >>> drawn = np.random.RandomState(0).choice(2000, 300, replace=False)
    >>> table = audit.triage(votes.with_gold({i: truth[i] for i in drawn}), 0.05)
    >>> wrong = (table["label"] != truth) & (table["status"] == "accept")
    >>> bool(0 < wrong.mean() <= 0.05)
    True
    """
    read = read_votes(votes, noise)
    check_number("max_error", max_error, 0, 1)
    audit = audit_of(read, noise, sample, confidence, without="no label can be accepted")
    found = audit.triage(max_error)
    if found.more_to_draw:
        warn(
            f"The random sample has {count(int(audit.sample.drawn.sum()), 'item')}, which is too "
            f"few to promise {max_error=}, so every item is marked to be checked. Draw at least "
            f"{found.more_to_draw:,} more at random. A larger sample accepts more labels.",
            InputWarning,
        )
    columns = {"label": read.classes[found.labels[0]], "confidence": found.confidence}
    return pd.DataFrame(columns | {"status": found.status}, read.items)
