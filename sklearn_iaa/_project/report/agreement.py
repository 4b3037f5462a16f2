"""The figures on agreement, with their usual verdicts."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import UndefinedMetricWarning

from ..._annotations import Annotations, coded_votes
from ...metrics import agreement_table
from .question import Asked, Figures

# Each verdict, with the least value that earns it.
_KRIPPENDORFF = {"reliable": 0.8, "tentative": 0.667, "unreliable": -np.inf}
_LANDIS_AND_KOCH = {"almost perfect": 0.801, "substantial": 0.601, "moderate": 0.401, "fair": 0.201}
_LANDIS_AND_KOCH |= {"slight": 0, "poor": -np.inf}
# The table of pairs grows with the square of this.
_MOST_ANNOTATORS_IN_PAIRS = 100
# Classes look like a scale if there are no more than this, and if neighbours are mixed up this
# many times as often as classes that lie two steps apart.
_LONGEST_SCALE, _NEARER = 11, 1.25


def verdict(coefficient: str, value: float) -> str:
    """Give the usual word for a coefficient as it is printed, if there is one."""
    if np.isnan(value):
        return "undefined"
    kinds = {"alpha": _KRIPPENDORFF, "kappa": _LANDIS_AND_KOCH}
    bands = next((bands for kind, bands in kinds.items() if kind in coefficient), {})
    return next((word for word, least in bands.items() if round(value, 3) >= least), "")


def _coefficients(votes: Annotations) -> pd.DataFrame:
    table = agreement_table(votes).reset_index()
    words = pd.Series(map(verdict, table["coefficient"], table["estimate"]))
    # On a scale, the nominal coefficients would condemn near misses.
    return table.assign(
        verdict=words.mask((table["level"] == "nominal") & (votes.order is not None), "")
    )


def _likely_scale(votes: Annotations) -> list[Any] | None:
    """Find an order of the classes in which the disagreements are mostly near misses."""
    coded = coded_votes(votes)
    if votes.order is not None or coded.n_classes > _LONGEST_SCALE:
        return None
    counts = coded.dense_counts()[coded.n_votes > 1]
    if len(used := np.flatnonzero(counts.sum(axis=0))) < 3:
        return None
    counts, total = counts[:, used], counts[:, used].sum(axis=0)
    weighed = counts / (counts.sum(axis=1, keepdims=True) - 1)
    pairs = counts.T @ weighed - np.diag(weighed.sum(axis=0))
    by_chance = np.outer(total, total) / total.sum()
    place = pd.to_numeric(pd.Series(votes.classes[used]), errors="coerce").to_numpy(float)
    if are_words := np.isnan(place).any():
        # The second eigenvector puts the classes that are mixed up most side by side.
        place = np.linalg.eigh(pairs / np.sqrt(by_chance))[1][:, -2] / np.sqrt(total)
    order = np.argsort(place)
    steps = np.abs(np.subtract.outer(*[np.argsort(order)] * 2))
    near, far = (np.array([t[steps == step].sum() for t in (pairs, by_chance)]) for step in (1, 2))
    # Words can always be ordered to some gain, so for them it must hold all along the scale.
    if are_words:
        tables = np.array([pairs, by_chance])[:, order][:, :, order]
        near, far = (np.diagonal(tables, step, 1, 2) for step in (1, 2))
        near = np.array([near[:, 1:], near[:, :-1]]).transpose(1, 0, 2)
    # Chance moves the root of a count by about a half, so each is moved that far against a scale.
    least = (np.sqrt(near[0]) - 0.5).clip(0) ** 2 / near[1]
    most = (np.sqrt(far[0]) + 0.5) ** 2 / far[1]
    is_scale = np.all(least > _NEARER * most)
    return votes.classes[used[order]].tolist() if is_scale else None


def agreement(question: Asked) -> Figures | None:
    """Give every coefficient that suits the scale; None if no item has two votes."""
    votes, coded = question.votes, coded_votes(question.votes)
    if coded.n_votes.max() < 2:
        return None
    found: Figures = dict.fromkeys(["by_class", "by_pair", "likely_scale"])
    # The report says itself where a coefficient is undefined.
    with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
        table = question.stack([_coefficients(entry.votes) for entry in question.entries])
        if not question.is_checkboxes and len(votes.classes) > 2:
            found["by_class"] = agreement_table(votes, by="class").reset_index()
            found["likely_scale"] = _likely_scale(votes)
        if not question.is_checkboxes and 2 < len(votes.annotators) <= _MOST_ANNOTATORS_IN_PAIRS:
            pairs = agreement_table(votes, by="pair").reset_index(names=["annotator", "other"])
            found["by_pair"] = pairs.sort_values("n_items", ascending=False, kind="stable")
    rows = table.groupby("coefficient")
    alphas = rows.get_group("alpha_nominal" if votes.order is None else "alpha_ordinal")
    cast = np.bincount(coded.label, coded.weight * (coded.n_votes > 1)[coded.item])
    sizes = coded.n_votes[coded.n_votes > 0]
    return found | {
        "raw": rows.get_group("raw_agreement")["estimate"].mean(),
        "alphas": alphas.sort_values("estimate").to_dict("records"),
        "coefficients": table,
        "commonest_vote": {"class": votes.classes[cast.argmax()], "share": cast.max() / cast.sum()},
        "n_voted": len(sizes),
        "n_paired": np.sum(sizes > 1),
        "votes_per_item": [int(sizes.min()), int(sizes.max())],
        "first_votes": question.entries[0].first_votes,
    }
