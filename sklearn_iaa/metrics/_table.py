"""All the coefficients that suit a scale, with intervals."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import UndefinedMetricWarning

from .._annotations import Annotations, coded_votes
from .._messages import warn
from .._noise.diagnosis import ONE_CLASS, require_overlap
from .._theory.tie_break import without_tie_breakers
from .._validation import check_choice, check_number
from .._votes.coded import CodedVotes
from ._coefficients import warn_of_skipped_steps
from ._scales import ranks_of, read_paired, scores_of
from ._theory import distance, pairs
from ._theory.estimate import Coefficient
from ._theory.pooled import PooledAgreement

# Filled cells of all pairs' contingency tables; this many take about 6 GB.
_MAX_PAIR_CELLS = 100_000_000


def agreement_table(votes: Any, *, by: str | None = None, confidence: float = 0.95) -> pd.DataFrame:
    """Give the coefficients of agreement with intervals: overall, by class or by pair.

    An interval covers the error from having a sample of items, for these annotators.

    Parameters
    ----------
    votes : Annotations or array-like of shape (n_items, n_annotators)
        The votes. An ordered scale adds the coefficients that count near misses; a table
        of fractional scores is taken as one.
    by : {"class", "pair"}, default=None
        A row for each class, or for each pair of annotators who share an item.
    confidence : float, default=0.95
        How often each interval should hold the true value.

    Returns
    -------
    pandas.DataFrame
        The columns ``estimate``, ``low``, ``high``, ``n_items`` and ``level``, which is
        "nominal", "ordinal" or "interval". An undefined coefficient is NaN.

        By default the rows are ``raw_agreement``, ``fleiss_kappa``, ``alpha_nominal`` and
        ``gwet_ac1``; an ordered scale adds ``alpha_ordinal``, ``alpha_interval`` (for
        numbers), ``gwet_ac2_linear`` and ``gwet_ac2_quadratic``. Two annotators also get
        ``cohen_kappa`` and, on a scale, ``cohen_kappa_linear`` and ``cohen_kappa_quadratic``.

        With ``by``, the column ``coefficient`` names the one that is given. For a class it
        is alpha for that class against all others, and ``agreement`` is the chance that a
        second annotator confirms a vote for it. For a pair it is Cohen's kappa, with
        quadratic weights on an ordered scale, and ``agreement`` is the share of equal votes.

    See Also
    --------
    cohen_kappa, fleiss_kappa, gwet_ac, krippendorff_alpha : One coefficient, as a number.

    References
    ----------
    K. L. Gwet (2008). Computing inter-rater reliability and its variance in the presence
    of high agreement. British Journal of Mathematical and Statistical Psychology 61(1).

    Examples
    --------
    >>> from sklearn_iaa.metrics import agreement_table
    >>> votes = [["x", "x", "x"], ["y", "y", "y"], ["x", "y", None], ["y", "y", "x"]] * 25
    >>> agreement_table(votes)[["estimate", "low", "high"]].round(2)
                   estimate   low  high
    coefficient
    raw_agreement      0.58  0.50  0.67
    fleiss_kappa       0.16 -0.02  0.34
    alpha_nominal      0.27  0.11  0.43
    gwet_ac1           0.17  0.00  0.34
    """
    check_choice("by", by, (None, "class", "pair"))
    check_number("confidence", confidence, 0, 1)
    build = {None: _overall, "class": _by_class, "pair": _by_pair}[by]
    return build(read_paired(votes, fractions_ok=True), confidence)


def _columns(found: Coefficient, level: str, confidence: float) -> dict[str, Any]:
    low, high = found.limits(confidence)
    return {
        "estimate": found.value,
        "low": low,
        "high": high,
        "n_items": found.n_items,
        "level": level,
    }


def _overall(votes: Annotations, confidence: float) -> pd.DataFrame:
    coded = coded_votes(votes)
    pooled, alike = PooledAgreement(coded), distance.nominal(coded.n_classes)
    rows = {
        "raw_agreement": (pooled.raw(), "nominal"),
        "fleiss_kappa": (pooled.fleiss_kappa(), "nominal"),
        "alpha_nominal": (pooled.alpha(alike), "nominal"),
        "gwet_ac1": (pooled.gwet_ac(alike), "nominal"),
    }
    if np.isnan(rows["fleiss_kappa"][0].value):
        warn(ONE_CLASS, UndefinedMetricWarning)
    if votes.order is not None:
        between = distance.ordinal(ranks_of(votes), pooled.votes_by_class)
        scores = scores_of(votes)
        rows["alpha_ordinal"] = pooled.alpha(between), "ordinal"
        level = "ordinal" if votes.classes.dtype == object else "interval"
        if level == "interval":
            rows["alpha_interval"] = pooled.alpha(distance.quadratic(scores)), level
        rows["gwet_ac2_linear"] = pooled.gwet_ac(distance.linear(scores)), level
        rows["gwet_ac2_quadratic"] = pooled.gwet_ac(distance.quadratic(scores)), level
    rows |= _for_two_annotators(votes, pooled.votes)
    table = pd.DataFrame([_columns(*row, confidence) for row in rows.values()], list(rows))
    table.loc["raw_agreement", "low"] = np.maximum(table["low"]["raw_agreement"], 0)
    return table.rename_axis("coefficient")


def _for_two_annotators(
    votes: Annotations, coded: CodedVotes
) -> dict[str, tuple[Coefficient, str]]:
    if coded.annotator is None or np.count_nonzero(np.bincount(coded.annotator)) != 2:
        return {}
    tables = pairs.pair_tables(coded)
    if not len(tables.annotators):
        return {}
    kinds = {"cohen_kappa": (distance.nominal(len(votes.classes)), "nominal")}
    if votes.order is not None:
        warn_of_skipped_steps(votes)
        kinds["cohen_kappa_linear"] = distance.linear(ranks_of(votes)), "ordinal"
        kinds["cohen_kappa_quadratic"] = distance.quadratic(ranks_of(votes)), "ordinal"
    return {
        name: (Coefficient(*(part[0] for part in pairs.cohen_kappa(tables, gaps)[0])), level)
        for name, (gaps, level) in kinds.items()
    }


def _by_class(votes: Annotations, confidence: float) -> pd.DataFrame:
    alpha, confirmed, n_items = PooledAgreement(coded_votes(votes)).by_class()
    columns = _columns(alpha, "nominal", confidence)
    columns |= {"n_items": n_items, "coefficient": "alpha_nominal", "agreement": confirmed}
    table = pd.DataFrame(columns, pd.Index(votes.classes, name="class"))
    return table if votes.order is None else table.iloc[np.argsort(ranks_of(votes))]


def _by_pair(votes: Annotations, confidence: float) -> pd.DataFrame:
    coded = coded_votes(votes)
    most_cells = min(
        np.sum(np.diff(coded.indptr) ** 2.0), (coded.n_annotators * coded.n_classes) ** 2
    )
    if most_cells / 2 > _MAX_PAIR_CELLS:
        raise ValueError(
            f"The pairs among {coded.n_annotators:,} annotators could fill {most_cells / 2:,.0f} "
            f"cells, and the limit is {_MAX_PAIR_CELLS:,}. Choose fewer annotators."
        )
    tables = pairs.pair_tables(*without_tie_breakers(coded))
    require_overlap(len(tables.annotators), coded.n_annotators)
    name, level, gaps = "cohen_kappa", "nominal", distance.nominal(coded.n_classes)
    if votes.order is not None:
        warn_of_skipped_steps(votes)
        name, level, gaps = "cohen_kappa_quadratic", "ordinal", distance.quadratic(ranks_of(votes))
    kappa, equal = pairs.cohen_kappa(tables, gaps)
    names = votes.annotators.to_flat_index()
    index = pd.MultiIndex([names, names], list(tables.annotators.T), names=["annotator", "other"])
    columns = _columns(kappa, level, confidence) | {"coefficient": name, "agreement": equal}
    return pd.DataFrame(columns, index)
