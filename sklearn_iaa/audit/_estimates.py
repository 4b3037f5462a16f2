"""Class shares, mean scores and accuracy, with intervals."""

from typing import Any

import pandas as pd

from ..metrics._scales import scores_of
from ._arguments import audit_of, read_groups, read_votes, with_predictions


def class_shares(
    votes: Any, *, by: Any = None, noise: Any = None, sample: Any = None, confidence: float = 0.95
) -> pd.DataFrame:
    """Estimate what share of these items truly belongs to each class.

    The model's estimate over all items is corrected by its errors on gold that was drawn at
    random. So the interval holds even where the annotators share their mistakes, and it is
    the narrower the better they are.

    Parameters
    ----------
    votes : Annotations
        The votes, with gold for a random sample of the items.
    by : array-like of shape (n_items,), mapping, Series or str, default=None
        A group for each item, or the name of one of the columns that name the items. A
        mapping or a pandas Series is matched by item. Each group's interval rests on its
        own gold, so little gold gives a wide one. Each group may be sampled at its own rate.
    noise : noise model, default=None
        Copies of it are fitted. None means ``AnnotatorNoiseEstimator()``.
    sample : list of item ids, or True or False for each item, default=None
        The gold items that were drawn at random; by default those that review sheets drew,
        or else all. Other gold still informs the model.
        A sample whose votes are clearly unlike the rest is not random, and
        gives a warning and no intervals. An item of the sample that has no gold widens the
        intervals by its worst case.
    confidence : float, default=0.95
        How often each interval should hold the truth.

    Returns
    -------
    pandas.DataFrame
        By class, or by group and class: ``estimate``, ``low`` and ``high``. Without random
        gold the estimate is the model's own guess, and the limits are NaN, with a warning.

    See Also
    --------
    mean_score : The mean on an ordered scale.
    accuracy : How often some labels are right.

    References
    ----------
    A. N. Angelopoulos, S. Bates, C. Fannjiang, M. I. Jordan and T. Zrnic (2023).
    Prediction-powered inference. Science 382(6671).

    Examples
    --------
    Three judges all call a third of the "no" items "yes". Gold for 100 items shows it.

    >>> import numpy as np
    >>> from sklearn_iaa import Annotations, audit
    >>> truth = np.array(["yes", "no", "no", "no"] * 500)
    >>> table = [[vote] * 3 for vote in ["yes", "yes", "no", "no"] * 500]
    >>> checked = np.random.RandomState(0).choice(2000, 100, replace=False)
    >>> votes = Annotations.from_wide(table, gold={i: truth[i] for i in checked})
    >>> estimate, low, high = audit.class_shares(votes).loc["yes"]
    >>> bool(low < 0.25 < high < 0.5)
    True
    """
    read = read_votes(votes, noise)
    groups = read_groups(read, by)
    return audit_of(read, noise, sample, confidence, groups).class_shares(groups)


def mean_score(
    votes: Any, *, by: Any = None, noise: Any = None, sample: Any = None, confidence: float = 0.95
) -> pd.DataFrame:
    """Estimate the mean of these items' true scores, on an ordered scale.

    Parameters
    ----------
    votes : Annotations
        The votes, with gold for a random sample of the items. Numbers count by their value.
        Text needs an ``order``, and counts by its rank from 1.
    by, noise, sample, confidence
        As in :func:`class_shares`.

    Returns
    -------
    pandas.DataFrame
        ``estimate``, ``low`` and ``high``, for each group or in the one row "all".

    See Also
    --------
    class_shares : The share of each step of the scale.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_iaa import Annotations, audit
    >>> rng = np.random.RandomState(0)
    >>> system = np.repeat(["new", "old"], 500)
    >>> truth = np.append(rng.randint(3, 6, 500), rng.randint(1, 4, 500))
    >>> generous = np.minimum(truth[:, None] + rng.randint(2, size=(1000, 3)), 5)
    >>> gold = {i: truth[i] for i in rng.choice(1000, 100, replace=False)}
    >>> votes = Annotations.from_wide(generous, order=True, gold=gold)
    >>> audit.mean_score(votes, by=system)["estimate"].round().to_dict()
    {'new': 4.0, 'old': 2.0}
    """
    read = read_votes(votes, noise)
    scores_of(read)  # refuses unordered text before anything is fitted
    groups = read_groups(read, by)
    return audit_of(read, noise, sample, confidence, groups).mean_score(groups)


def accuracy(
    predictions: Any,
    votes: Any,
    *,
    by: Any = None,
    noise: Any = None,
    sample: Any = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """Estimate how often some labels of these items are right.

    Parameters
    ----------
    predictions : array-like of shape (n_items,), mapping, Series or None
        The labels of any model or judge, which may be one of the voters. They must have been
        made without this gold. A mapping or a pandas Series is matched by item. Items without
        a prediction are left out, with a warning.

        None means the noise model's own labels. Fitted on the gold, it would get all the gold
        items right, so each is labelled by a copy that did not see its gold.
    votes : Annotations
        The votes, with gold for a random sample of the items.
    by, noise, sample, confidence
        As in :func:`class_shares`.

    Returns
    -------
    pandas.DataFrame
        ``estimate``, ``low`` and ``high``, for each group or in the one row "all". Without
        random gold there is only an estimate, as in :func:`classification_report`.

    See Also
    --------
    classification_report : Precision, recall, F1 and kappa.
    sklearn_iaa.inspection.annotator_table : Every annotator's accuracy on gold.
    sklearn_iaa.metrics.corrected_accuracy : Ranks candidates without gold.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_iaa import audit
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> truth = [0, 1] * 1000
    >>> votes = simulate_votes(truth, [[0.8, 0.2], [0.2, 0.8]], random_state=0)
    >>> checked = np.random.RandomState(0).choice(2000, 100, replace=False)
    >>> votes = votes.with_gold({i: truth[i] for i in checked})
    >>> estimate, low, high = audit.accuracy(votes.to_wide()[0], votes).loc["all"]
    >>> bool(low < 0.8 < high)
    True
    """
    read = read_votes(votes, noise, predictions)
    groups = read_groups(read, by)
    audit, (predicted,) = with_predictions([predictions], read, noise, sample, confidence, groups)
    return audit.accuracy(predicted, groups)
