"""The figures of the report, and where the model's assumptions fail."""

from typing import Any

import numpy as np
import pandas as pd

from .._annotations import Annotations, coded_votes
from .._arrays import Floats
from .._messages import preview
from .._noise.base import traits_of
from .._theory import agreement
from .._theory.posterior import most_voted

_RESAMPLES = 200
_GROUPS = 500
_STRONG_CORRELATION = 0.3


def agreement_table(votes: Annotations) -> pd.DataFrame:
    """Return three measures, with 95% intervals from resampling the items."""
    paired, C = (
        coded_votes(votes).take(np.flatnonzero(coded_votes(votes).n_votes > 1)),
        len(votes.classes),
    )
    rng, m = np.random.default_rng(0), paired.n_votes
    # Random groups of items resample like the items, and keep the cost flat.
    group = rng.permutation(len(m)) % _GROUPS
    n_groups = min(len(m), _GROUPS)
    sums = np.zeros((n_groups, 2, C + 1))
    for index in range(n_groups):
        part = paired.take(np.flatnonzero(group == index))
        for row, weight in zip(sums[index], (part.n_votes, np.ones(part.n_items)), strict=True):
            pairs = agreement.coincidences(part, weight)
            row[:] = *pairs.sum(axis=1), np.trace(pairs)
    draws = rng.multinomial(n_groups, np.full(n_groups, 1 / n_groups), _RESAMPLES)
    totals = np.tensordot(np.vstack([np.ones(n_groups), draws]), sums, 1)
    n = totals[..., :-1].sum(axis=-1)
    observed, chance = totals[..., -1] / n, ((totals[..., :-1] / n[..., None]) ** 2).sum(axis=-1)
    kappa = (observed - chance) / np.where(chance < 1 - 1e-12, 1 - chance, np.nan)
    alpha = 1 - (1 - kappa[:, 0]) * (n[:, 0] - 1) / n[:, 0]
    measures = pd.DataFrame({"raw": observed[:, 0], "kappa": kappa[:, 1], "alpha": alpha})
    resampled = measures.iloc[1:]
    return pd.DataFrame(
        {
            "value": measures.iloc[0],
            "low": resampled.quantile(0.025),
            "high": resampled.quantile(0.975),
        }
    )


def confusions(noise: Any, limit: int = 8) -> list[tuple[Any, Any, float, float]]:
    """Return the (truth, vote, rate, share of all votes) that cause the most wrong votes."""
    mass = noise.prior_[:, None] * noise.T_ * (1 - np.eye(len(noise.T_)))
    cells = zip(*np.unravel_index(np.argsort(-mass, axis=None)[:limit], mass.shape), strict=True)
    return [
        (noise.classes_[i], noise.classes_[j], noise.T_[i, j], mass[i, j])
        for i, j in cells
        if noise.T_[i, j] >= 0.005 and i != j
    ]


def overruled(votes: Annotations, table: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Return the items whose label is not among the most voted, and how many votes tie."""
    label, n_tied = pd.Index(votes.classes).get_indexer(table["label"]), 0
    differs = np.zeros(len(votes), dtype=bool)
    for rows, chunk in coded_votes(votes).chunks():
        top = most_voted(chunk.dense_counts())
        differs[rows] = ~top[np.arange(len(top)), label[rows]]
        n_tied += int(((top.sum(axis=1) > 1) & (chunk.n_votes > 0)).sum())
    return table[differs].sort_values("confidence", ascending=False, kind="stable"), n_tied


def tallies(votes: Annotations, items: Any) -> list[list[tuple[Any, float]]]:
    """Return these items' commonest labels, with their votes."""
    counts: Floats = votes[votes.items.get_indexer(items)].counts
    return [
        [(votes.classes[c], row[c]) for c in np.argsort(-row, kind="stable")[:5] if row[c]]
        for row in counts
    ]


def failed_assumptions(votes: Annotations, noise: Any, measures: pd.DataFrame) -> list[str]:
    """Describe skewed classes, thin overlap and annotators who err together."""
    found, prior, size = [], noise.prior_, coded_votes(votes).n_votes
    raw, alpha = measures["value"][["raw", "alpha"]]
    common = preview([noise.classes_[prior.argmax()]])[1:-1]
    if raw >= 0.8 and alpha < raw - 0.3:
        found.append(
            f"Raw agreement is {raw:.1%}, yet alpha is only {round(alpha, 2) + 0:.2f}. "
            "They differ because nearly "
            f"every vote is {common}, so annotators would agree almost as often by chance. Alpha "
            "asks whether they agree on the rare classes; add items of those."
        )
    if len(prior) > 1 and (prior.max() > 0.8 or prior.max() > 20 * prior.min()):
        found.append(
            f"The classes are skewed: {common} holds {prior.max():.0%} of the items, and the "
            f"rarest {prior.min():.1%}. The noise on rare classes is the least certain, and "
            "doubtful items lean to the common one. Gold labels on a random sample would help."
        )
    if (alone := np.mean(size < 2)) > 0.25:
        found.append(
            f"Overlap is thin: {alone:.0%} of the items have one vote or none. Their labels rest "
            "on what the other items show about the annotators."
        )
    pairs = traits_of(noise).correlated_pairs
    if len(strong := pairs[pairs["correlation"] >= _STRONG_CORRELATION]):
        names = ", ".join(
            " and ".join(preview([who])[1:-1] for who in pair) for pair in strong.to_numpy()[:3, :2]
        )
        more = f", and {len(strong) - 3:,} more pairs" if len(strong) > 3 else ""
        found.append(
            f"Some annotators err together: {names}{more}. "
            "They may copy each other, or share a model or a misreading. Their votes count for "
            "less, but a mistake that most annotators share still passes for the truth."
        )
    return found
