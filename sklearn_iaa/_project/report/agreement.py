"""Agreement, with the verdicts and the sentence that a paper needs."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import UndefinedMetricWarning

from ..._annotations import Annotations, coded_votes
from ..._messages import count
from ...metrics import agreement_table
from .document import Column, Finding, Part, Table, estimates, numbers, texts
from .question import Question
from .wording import coefficient, percent, quoted, with_interval

_NAMES = {
    "raw_agreement": "Raw agreement",
    "alpha_ordinal": "Krippendorff's alpha",
    "alpha_interval": "Krippendorff's alpha",
    "alpha_nominal": "Krippendorff's alpha",
    "cohen_kappa_quadratic": "Cohen's kappa, quadratic weights",
    "cohen_kappa_linear": "Cohen's kappa, linear weights",
    "cohen_kappa": "Cohen's kappa",
    "fleiss_kappa": "Fleiss' kappa",
    "gwet_ac2_quadratic": "Gwet's AC2, quadratic weights",
    "gwet_ac2_linear": "Gwet's AC2, linear weights",
    "gwet_ac1": "Gwet's AC1",
}
# Each verdict, with the least value that earns it.
_KRIPPENDORFF = {
    "reliable": 0.8,
    "fit for tentative conclusions only": 0.667,
    "unreliable": -np.inf,
}
_LANDIS_AND_KOCH = {
    "almost perfect": 0.801,
    "substantial": 0.601,
    "moderate": 0.401,
    "fair": 0.201,
    "slight": 0,
    "poor": -np.inf,
}
_SOURCES = (
    "Over the items with two votes or more. Verdicts on alpha follow Krippendorff (2004), Content "
    "Analysis, 2nd edition: reliable from 0.800, tentative from 0.667. Those on kappa follow "
    "Landis and Koch (1977), Biometrics 33(1). Both are conventions. Nominal measures count every "
    "difference alike, and the others count a near miss for less."
)
# The table of pairs grows with the square of this.
_MOST_ANNOTATORS_IN_PAIRS = 100
# Raw agreement this high, with alpha this far below, puzzles readers.
_HIGH_AGREEMENT, _FAR_BELOW = 0.8, 0.3


def verdict(key: str, value: float) -> str:
    """Give the usual word for a coefficient as it is printed, if there is one."""
    bands = _KRIPPENDORFF if "alpha" in key else _LANDIS_AND_KOCH if "kappa" in key else {}
    if np.isnan(value):
        return "undefined"
    return next((word for word, least in bands.items() if float(coefficient(value)) >= least), "")


def measures_of(question: Question) -> list[pd.DataFrame]:
    """Return each entry's coefficients, or nothing if no item has two votes."""
    if question.votes.n_votes.max() < 2:
        return []
    # The report says itself where a coefficient is undefined.
    with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
        tables = [agreement_table(entry.votes) for entry in question.entries]
    return [table.loc[[key for key in _NAMES if key in table.index]] for table in tables]


def _alpha(measures: pd.DataFrame) -> Any:
    """Return the row of the alpha that suits the scale."""
    return measures.loc["alpha_ordinal" if "alpha_ordinal" in measures.index else "alpha_nominal"]


def _alphas_of_options(question: Question, measures: list[pd.DataFrame]) -> str:
    options = [entry.option for entry in question.entries]
    alphas = pd.Series([_alpha(table).estimate for table in measures], options).dropna()
    if not len(alphas):
        return "undefined"
    low, high = coefficient(alphas.min()), coefficient(alphas.max())
    if low == high:
        return f"{low} for each option on which votes vary"
    return f"between {low} for {quoted(alphas.idxmin())} and {high} for {quoted(alphas.idxmax())}"


def _why_alpha_is_low(votes: Annotations, raw: float, alpha: float) -> str:
    coded = coded_votes(votes)
    shares = np.bincount(coded.label, coded.weight * (coded.n_votes > 1)[coded.item])
    if raw < _HIGH_AGREEMENT or alpha > raw - _FAR_BELOW:
        return ""
    return (
        f" The two figures differ because {percent(shares.max() / shares.sum())} of those votes "
        f"are {quoted(votes.classes[shares.argmax()])}, so annotators would often agree by chance. "
        "Alpha asks whether they agree on the rare classes."
    )


def headline(question: Question, measures: list[pd.DataFrame]) -> Finding:
    """Sum up the agreement in one finding."""
    if not measures:
        return Finding("No item has two votes, so there is no agreement to measure.")
    raw = np.mean([table["estimate"]["raw_agreement"] for table in measures])
    if question.is_checkboxes:
        return Finding(
            f"Two annotators agree on an option {percent(raw)} of the time.",
            "With chance taken out, Krippendorff's alpha (nominal) is "
            f"{_alphas_of_options(question, measures)}.",
        )
    alpha, lead = (
        _alpha(measures[0]),
        f"Two annotators cast the same vote {percent(raw)} of the time.",
    )
    if np.isnan(alpha.estimate):
        return Finding(lead, "They use only one class, so agreement beyond chance is undefined.")
    return Finding(
        lead,
        f"With chance taken out, Krippendorff's alpha ({alpha.level}) is "
        f"{coefficient(alpha.estimate)}. By Krippendorff's (2004) rule, one annotator's votes are "
        f"then {verdict('alpha', alpha.estimate)}."
        + _why_alpha_is_low(question.votes, raw, alpha.estimate),
    )


def _methods(question: Question, measures: list[pd.DataFrame]) -> Finding:
    votes, alpha = question.votes, _alpha(measures[0])
    coded = coded_votes(votes)
    who = "unnamed annotators"
    if coded.annotator is not None:
        who = count(len(np.unique(coded.annotator)), "annotator")
    sizes = votes.n_votes[votes.n_votes > 0]
    each = count(int(sizes.max()), "vote")
    if sizes.min() < sizes.max():
        each = f"{sizes.min():,.0f} to {each}"
    value = "undefined" if np.isnan(alpha.estimate) else with_interval(alpha, coefficient)
    if question.is_checkboxes:
        value = _alphas_of_options(question, measures)
    over = (
        ""
        if sizes.min() > 1
        else f", over the {count(int((sizes > 1).sum()), 'item')} with two votes or more"
    )
    sentence = (
        f"We collected votes on {count(len(sizes), 'item')} from {who}, with {each} per item. "
        f"Krippendorff's alpha at the {alpha.level} level was {value}{over}."
    )
    if question.n_sampled and question.n_open:
        sentence += (
            " Against reference labels for a random sample of "
            f"{count(question.n_sampled, 'item')}, the aggregated labels had a cross-validated "
            f"accuracy of {with_interval(question.accuracy)}."
        )
    return Finding("For a methods section:", to_copy=sentence)


def _verdicts(table: pd.DataFrame, is_scale: bool) -> Column:
    """Judge the coefficients. On a scale, the nominal ones would condemn near misses."""
    words = []
    for key, value, level in table[["estimate", "level"]].itertuples():
        word = "" if is_scale and level == "nominal" else verdict(key, value)
        source = "Krippendorff" if "alpha" in key else "Landis and Koch"
        words.append(word if word in ("", "undefined") else f"{word} ({source})")
    return texts("Verdict", words)


def _by_class(votes: Annotations) -> Table:
    table = agreement_table(votes, by="class")
    columns = [
        texts("Class", table.index),
        estimates("Alpha (nominal)", table, "coefficient"),
        numbers("A second annotator confirms it", table["agreement"], "percent"),
    ]
    note = "Each class against all the others. A low value calls for a sharper definition."
    return Table("Agreement on each class", columns, note, "Agreement by class")


def _by_pair(votes: Annotations) -> Table:
    table = agreement_table(votes, by="pair").sort_values("n_items", ascending=False, kind="stable")
    columns = [
        texts("Annotator", table.index.get_level_values(0)),
        texts("Other", table.index.get_level_values(1)),
        numbers("Shared items", table["n_items"], "count"),
        estimates(_NAMES[table["coefficient"].iloc[0]], table, "coefficient"),
        numbers("Same vote", table["agreement"], "percent"),
    ]
    return Table("Agreement of each pair", columns, sheet="Agreement by pair")


def agreement(question: Question, measures: list[pd.DataFrame]) -> Part:
    """Give every coefficient that suits the scale: in all, by class and by pair."""
    if not measures:
        return Part([headline(question, measures)])
    table, votes = pd.concat(measures), question.votes
    columns = [
        *question.option_column(list(map(len, measures))),
        texts("Measure", table.index.map(_NAMES)),
        estimates("Value", table, "coefficient"),
        texts("Level", table["level"]),
        _verdicts(table, votes.order is not None),
    ]
    tables = [Table("Coefficients", columns, _SOURCES, "Agreement", is_wide=True)]
    with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
        if not question.is_checkboxes and len(votes.classes) > 2:
            tables.append(_by_class(votes))
        if not question.is_checkboxes and 2 < len(votes.annotators) <= _MOST_ANNOTATORS_IN_PAIRS:
            tables.append(_by_pair(votes))
    return Part([_methods(question, measures)], tables)
