"""The coefficients of agreement, one function each."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import UndefinedMetricWarning

from .._annotations import Annotations, coded_votes, find_ids, keyed_by_item
from .._annotations.frames import as_cells
from .._annotations.rows import by_id
from .._arrays import Floats
from .._messages import preview, warn
from .._noise.diagnosis import ONE_CLASS, require_overlap
from .._theory.agreement import coincidences
from .._theory.tie_break import first_votes_of, without_tie_breakers
from .._validation import check_choice
from ..exceptions import InputWarning
from ._scales import ranks_of, read_paired, scores_of
from ._theory import distance, pairs
from ._theory.pooled import PooledAgreement

_WEIGHTS = {"linear": distance.linear, "quadratic": distance.quadratic}


def _defined(value: Any) -> float:
    if np.isnan(value):
        warn(ONE_CLASS, UndefinedMetricWarning)
    return float(value)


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
    coded = coded_votes(read_paired(votes))
    pairs = coincidences(coded, first_votes_of(coded), by_votes=weights == "votes")
    return pairs / pairs.sum()


def fleiss_kappa(votes: Any) -> float:
    """Measure agreement beyond chance among any number of annotators.

    Kappa is 1 if all agree, and 0 if they agree as often as random votes with the same
    class shares would.

    Parameters
    ----------
    votes : Annotations or array-like of shape (n_items, n_annotators)
        The votes, as labels. For counts, use ``Annotations.from_counts``. Items with
        fewer than two votes play no part.

    Returns
    -------
    float
        Fleiss' kappa, which for two annotators is Scott's pi. NaN, with a warning,
        if only one class occurs.

    See Also
    --------
    agreement_table : All the coefficients, with intervals.

    References
    ----------
    J. L. Fleiss (1971). Measuring nominal scale agreement among many raters.
    Psychological Bulletin 76(5).

    Examples
    --------
    >>> from sklearn_iaa.metrics import fleiss_kappa
    >>> round(fleiss_kappa([[1, 1, 2], [2, 1, 1]]), 3)
    -0.5
    """
    return _defined(PooledAgreement(coded_votes(read_paired(votes))).fleiss_kappa().value)


def _on_all_items(first: pd.Series, second: pd.Series) -> list[Any]:
    """Match two annotators' votes by index, unless one index may be mere row numbers."""
    numbered = [
        c.index.name is None and c.index.equals(pd.RangeIndex(len(c))) for c in (first, second)
    ]
    if (
        any(numbered)
        and len(first) == len(second)
        and (find_ids(second.index, first.index.unique()) < 0).any()
    ):
        raise ValueError(
            f"The indexes {preview(first.index)} and {preview(second.index)} match only in part, "
            "and one may be mere row numbers. To match by position, pass .to_numpy(). To match "
            "by id, name both indexes, as in votes.rename_axis('item')."
        )
    keyed = [keyed_by_item(first, "votes"), keyed_by_item(second, "other")]
    ours, theirs = (column.index for column in keyed)
    items = ours.append(theirs[find_ids(theirs, ours) < 0])
    return [by_id(column, items, "votes") for column in keyed]


def _side_by_side(first: Any, second: Any) -> pd.DataFrame:
    """Return two annotators' votes as two columns, matching two Series by their index."""
    columns = [as_cells(first), as_cells(second)]
    are_series = isinstance(first, pd.Series) and isinstance(second, pd.Series)
    if are_series and not first.index.equals(second.index):
        if (find_ids(second.index, first.index.unique()) >= 0).any():
            columns = _on_all_items(first, second)
        else:
            warn(
                f"The indexes {preview(first.index)} and {preview(second.index)} have nothing in "
                "common, so the votes are matched by position. Pass .to_numpy() to confirm that.",
                InputWarning,
            )
    if columns[0].ndim != 1 or columns[0].shape != columns[1].shape:
        raise ValueError(
            f"Expected two vectors of the same length, got shapes {columns[0].shape} and "
            f"{columns[1].shape}. Write None where an annotator has no vote."
        )
    table = pd.DataFrame(dict(enumerate(columns)), dtype=object)
    # An ordered Categorical carries the scale.
    dtypes = enumerate(getattr(column, "dtype", None) for column in (first, second))
    return table.astype({i: d for i, d in dtypes if isinstance(d, pd.CategoricalDtype)})


def cohen_kappa(
    votes: Any, other: Any = None, *, weights: str | None = None, order: Any = None
) -> float:
    """Measure two annotators' agreement beyond chance, on the items that both saw.

    Parameters
    ----------
    votes : Annotations, array-like of shape (n_items, 2) or (n_items,)
        Both annotators' votes, or the first one's.
    other : array-like of shape (n_items,), default=None
        The second annotator's votes. Two pandas Series are matched by their index,
        unless the indexes have nothing in common.
    weights : {"linear", "quadratic"}, default=None
        On an ordered scale, count a disagreement by the number of steps between the two
        votes, or by its square. By default all disagreements count alike.
    order : array-like, default=None
        All the steps of the scale, from lowest to highest. By default the order of the
        ``Annotations``, or else the numbers that occur.

    Returns
    -------
    float
        Cohen's kappa. NaN, with a warning, if only one class occurs.

    See Also
    --------
    agreement_table : With ``by="pair"``, kappa and its interval for every pair.

    References
    ----------
    J. Cohen (1960). A coefficient of agreement for nominal scales. Educational and
    Psychological Measurement 20(1).

    J. Cohen (1968). Weighted kappa: nominal scale agreement with provision for scaled
    disagreement or partial credit. Psychological Bulletin 70(4).

    Examples
    --------
    >>> from sklearn_iaa.metrics import cohen_kappa
    >>> cohen_kappa(["x", "x", "y", "y", None], ["x", "y", "y", "y", "x"])
    0.5
    >>> round(cohen_kappa([1, 2, 3, 3], [1, 3, 3, 2], weights="quadratic"), 2)
    0.64
    """
    check_choice("weights", weights, (None, *_WEIGHTS))
    table = votes if other is None else _side_by_side(votes, other)
    read = read_paired(table, order, fractions_ok=bool(weights), negative_ok=other is not None)
    coded, first_votes = without_tie_breakers(coded_votes(read))
    n_voters = len(np.unique(coded.require_annotator()))
    if n_voters > 2:
        raise ValueError(
            f"Cohen's kappa is for two annotators, got {n_voters}. Choose two, or use "
            "fleiss_kappa, krippendorff_alpha or agreement_table(votes, by='pair')."
        )
    tables = pairs.pair_tables(coded, first_votes)
    require_overlap(len(tables.annotators), n_voters)
    gaps = distance.nominal(coded.n_classes)
    if weights is not None:
        gaps = _WEIGHTS[weights](ranks_of(read))
        if not pd.api.types.is_list_like(order):
            warn_of_skipped_steps(read)
    return _defined(pairs.cohen_kappa(tables, gaps)[0].value[0])


def warn_of_skipped_steps(votes: Annotations) -> None:
    """Warn where numbered classes are unevenly spaced, as if nobody had used some step."""
    gaps = np.diff(np.sort(scores_of(votes)))
    if not np.allclose(gaps, gaps[:1]):
        warn(
            f"The classes {preview(votes.classes, 10)} are unevenly spaced, but weighted kappa "
            "takes them as one step apart. If the scale has steps that nobody used, list all "
            "of them in order=.",
            InputWarning,
        )


def gwet_ac(votes: Any, *, weights: str | None = None, order: Any = None) -> float:
    """Measure agreement in a way that stays high when one class dominates.

    Where nearly all items are of one class, kappa and alpha are low even if annotators
    seldom differ. Gwet's coefficient expects less agreement by chance there. It rises with
    the number of classes, those without votes included.

    Parameters
    ----------
    votes : Annotations or array-like of shape (n_items, n_annotators)
        The votes. An item with one vote counts towards the class shares only.
    weights : {"linear", "quadratic"}, default=None
        On an ordered scale, count a disagreement by the difference between the two votes,
        or by its square. Numbers count by their value, and text by its rank.
    order : array-like, default=None
        All labels from lowest to highest. By default the order of the ``Annotations``.

    Returns
    -------
    float
        AC1 or, with ``weights``, AC2. NaN, with a warning, if there is only one class.

    See Also
    --------
    agreement_table : All the coefficients, with intervals.

    References
    ----------
    K. L. Gwet (2008). Computing inter-rater reliability and its variance in the presence
    of high agreement. British Journal of Mathematical and Statistical Psychology 61(1).

    K. L. Gwet (2014). Handbook of Inter-Rater Reliability, fourth edition, for AC2.

    Examples
    --------
    >>> from sklearn_iaa.metrics import fleiss_kappa, gwet_ac
    >>> votes = [["no", "no"]] * 18 + [["no", "yes"]] * 2
    >>> round(gwet_ac(votes), 2), round(fleiss_kappa(votes), 2)
    (0.89, -0.05)
    """
    check_choice("weights", weights, (None, *_WEIGHTS))
    read = read_paired(votes, order, fractions_ok=bool(weights))
    coded = coded_votes(read)
    gaps = _WEIGHTS[weights](scores_of(read)) if weights else distance.nominal(coded.n_classes)
    return _defined(PooledAgreement(coded).gwet_ac(gaps).value)


def krippendorff_alpha(votes: Any, *, level: str = "nominal", order: Any = None) -> float:
    """Measure agreement with missing votes, on any kind of scale.

    Parameters
    ----------
    votes : Annotations or array-like of shape (n_items, n_annotators)
        The votes. They may be fractional scores, with up to 5,000 different values.
    level : {"nominal", "ordinal", "interval", "ratio"}, default="nominal"
        Whether labels only differ, are ranked, are numbers whose differences matter, or
        are amounts from zero up whose proportions matter. At the interval level, ordered
        text counts by its rank.
    order : array-like, default=None
        All labels from lowest to highest. By default the order of the ``Annotations`` or
        of an ordered Categorical; numbers need none.

    Returns
    -------
    float
        Krippendorff's alpha. NaN, with a warning, if only one class occurs.

    See Also
    --------
    agreement_table : All the coefficients, with intervals.

    References
    ----------
    K. Krippendorff (2004). Content Analysis: An Introduction to Its Methodology, second
    edition, chapter 11.

    Examples
    --------
    >>> from sklearn_iaa.metrics import krippendorff_alpha
    >>> votes = [[1, 1, None], [2, 3, 3], [3, 3, 3], [1, 2, 1]]
    >>> round(krippendorff_alpha(votes), 2)
    0.47
    >>> round(krippendorff_alpha(votes, level="interval"), 2)
    0.8
    """
    check_choice("level", level, ("nominal", "ordinal", "interval", "ratio"))
    read = read_paired(votes, order, fractions_ok=True)
    pooled = PooledAgreement(coded_votes(read))
    if level == "nominal":
        gaps = distance.nominal(len(read.classes))
    elif level == "ordinal":
        gaps = distance.ordinal(ranks_of(read), pooled.votes_by_class)
    elif level == "interval":
        gaps = distance.quadratic(scores_of(read))
    elif read.classes.dtype == object or read.classes[0] < 0:
        raise ValueError(
            f"level='ratio' is for amounts from zero up, but the labels are "
            f"{preview(read.classes)}. Use level='interval' or 'ordinal'."
        )
    else:
        gaps = distance.ratio(scores_of(read))
    return _defined(pooled.alpha(gaps).value)
