"""The per-annotator model: a few rounds of EM, anchored to the agreement estimate."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..._arrays import Floats, Ints, normalize
from ..._votes.blocks import SumOverBlocks, add
from ..._votes.coded import NO_GOLD, CodedVotes
from ..posterior import IMPOSSIBLE, log_likelihood, log_total, most_voted, pin, softmax
from . import dependence
from .dependence import Pairs
from .matrices import Counts, Panel, chunk_cells, expected_counts
from .shrinkage import annotators_differ, fit_panel

# Smaller beliefs are dropped, which keeps the counts sparse when classes are many.
_LEAST_BELIEF = 0.005
# Two who always agree may be experts, not copies, so together they outvote a third.
_MOST_OVERLAP = 0.95
_CORRELATIONS = np.linspace(0, 2, 41)
# The width of the prior around the default correlation; it guards against little gold.
_CORRELATION_SPREAD = 0.15


class Recipe(NamedTuple):
    """The constants that benchmarks/constants.py chooses on the real sets."""

    rounds: int = 4  # more drift away from the classes that people meant
    sharpness: float = 2  # the power of the posterior that the counts are made from
    gain: float = 2  # measured correlations are too small: shared mistakes pass for truth
    correlation: float = 0.5


class Links(NamedTuple):
    """Pairs of annotators whose mistakes go together."""

    first: Ints = np.zeros(0, dtype=int)
    second: Ints = np.zeros(0, dtype=int)
    correlation: Floats = np.zeros(0)
    overlap: Floats = np.zeros(0)  # how much of each one's vote the other repeats


@dataclass(frozen=True)
class Crowd:
    """What turns votes into evidence. Without a panel, a vote is just counted."""

    panel: Panel | None
    prior: Floats
    links: Links = field(default_factory=Links)

    def weights(self, votes: CodedVotes) -> Floats | None:
        """Return what each vote is worth, or None if each counts in full."""
        first, second, _, overlap = self.links
        return dependence.vote_weights(votes, first, second, overlap) if len(first) else None

    def scores(self, votes: CodedVotes, weight: Floats | None) -> Floats:
        """Return log-likelihoods or, without a panel, counts."""
        if self.panel is None:
            return votes.matrix(votes.label, votes.n_classes, weight).toarray()
        if votes.annotator is None:
            return log_likelihood(votes, self.panel.T)
        return self.panel.log_likelihood(votes, weight)


def effective_votes(votes: CodedVotes, weight: Floats | None) -> Floats:
    """Return how many separate votes each item's are worth."""
    if weight is None:
        return votes.n_votes
    return np.bincount(votes.item, weight, votes.n_items).astype(float, copy=False)


def temperature(size: Floats, correlation: float) -> Floats:
    """Return the design effect of ``size`` equally correlated votes."""
    return 1 + correlation * np.maximum(size - 1, 0)


def weigh(votes: CodedVotes, crowd: Crowd, correlation: float) -> tuple[Floats, Floats]:
    """Return each item's log-likelihoods and temperature."""
    weight = crowd.weights(votes)
    likelihood = np.empty((votes.n_items, votes.n_classes))
    log_prior = np.log(crowd.prior)
    for rows, chunk in votes.chunks(chunk_cells(votes)):
        likelihood[rows] = plain = crowd.scores(chunk, None)
        if weight is not None:
            start = votes.indptr[rows.start]
            worth = crowd.scores(chunk, weight[start : start + len(chunk.label)])
            # Discounts move probability among the classes, and must not raise the score.
            shift = log_total(plain + log_prior) - log_total(worth + log_prior)
            likelihood[rows] = worth + shift[:, None]
    return likelihood, temperature(effective_votes(votes, weight), correlation)


def _belief(votes: CodedVotes, crowd: Crowd, sharpness: float) -> Floats:
    scores = crowd.scores(votes, crowd.weights(votes))
    if crowd.panel is None:
        scores = np.where(most_voted(scores), 0, IMPOSSIBLE)
        scores[votes.gold != NO_GOLD] = 0
    else:
        scores += np.log(crowd.prior)
        scores *= sharpness
    softmax(pin(scores, votes.gold))
    scores *= scores >= _LEAST_BELIEF
    return scores


def _expect(
    votes: CodedVotes, crowd: Crowd, pairs: Pairs | None, sharpness: float
) -> tuple[Any, ...]:
    """Return the expected counts, the class masses and the pairs' residual sums."""
    sums: tuple[Any, ...] = (0, 0, 0)
    for _, chunk in votes.chunks(chunk_cells(votes)):
        belief = _belief(chunk, crowd, sharpness)
        residuals = 0 if pairs is None else dependence.residual_sums(chunk, belief, pairs)
        informed = (chunk.n_votes > 0) | (chunk.gold != NO_GOLD)
        sums = add(sums, (expected_counts(chunk, belief), informed @ belief, residuals))
    return sums


def _against_shares(votes: CodedVotes, pairs: Pairs) -> tuple[Floats]:
    sums = np.zeros((2, len(pairs.first)))
    for _, chunk in votes.chunks(2**21):
        shares = chunk.dense_counts() / np.maximum(chunk.n_votes, 1)[:, None]
        sums += dependence.residual_sums(chunk, shares, pairs)
    return (sums,)


def _links(pairs: Pairs, correlation: Floats, gain: float) -> Links:
    kept = correlation > 0
    first, second = (pairs.members[side[kept]] for side in (pairs.first, pairs.second))
    return Links(
        first, second, correlation[kept], np.minimum(gain * correlation[kept], _MOST_OVERLAP)
    )


def fit_crowd(
    sum_blocks: SumOverBlocks,
    T: Floats,
    prior: Floats,
    n_annotators: int,
    recipe: Recipe,
    *,
    fixed_prior: bool = False,
    strength: float | None = None,
) -> Crowd:
    """Fit the annotators around the shared (T, prior), starting from the majority vote."""
    pairs = dependence.find_pairs(sum_blocks) if recipe.gain else None
    crowd = Crowd(None, prior)
    if pairs is not None:
        # A bloc of copies can win every vote, and then only the shares give it away.
        # Experts stand apart from the shares too, so these get half the extra gain.
        found = dependence.correlations(pairs, sum_blocks(_against_shares, pairs)[0], None, len(T))
        crowd = replace(crowd, links=_links(pairs, found, (1 + recipe.gain) / 2))
    for step in range(recipe.rounds):
        watched = pairs if step else None
        table, mass, residuals = sum_blocks(_expect, crowd, watched, recipe.sharpness)
        counts, links = Counts.of(table), crowd.links
        if watched is not None:
            found = dependence.correlations(watched, residuals, counts, len(T))
            links = _links(watched, found, recipe.gain)
        panel = fit_panel(T, counts, n_annotators, strength)
        crowd = Crowd(panel, prior if fixed_prior else normalize(mass + 1), links)
        may_share = not step and strength is None and not len(links.first)
        if may_share and not annotators_differ(T, counts, n_annotators):
            return Crowd(Panel.alike(T, n_annotators), prior)
    return crowd


def _gold_likelihood(votes: CodedVotes, crowd: Crowd) -> tuple[Floats]:
    trusted = votes.take(np.flatnonzero(votes.gold != NO_GOLD))
    sums = np.zeros(len(_CORRELATIONS))
    for _, chunk in trusted.chunks():
        weight = crowd.weights(chunk)
        scores = crowd.scores(chunk, weight) + np.log(crowd.prior)
        size, truth = effective_votes(chunk, weight), scores[np.arange(len(scores)), chunk.gold]
        for index, correlation in enumerate(_CORRELATIONS):
            heat = temperature(size, correlation)
            sums[index] += (truth / heat - log_total(scores / heat[:, None])).sum()
    return (sums,)


def fit_correlation(sum_blocks: SumOverBlocks, crowd: Crowd, default: float) -> float:
    """Return the correlation under which the votes best predict the gold labels."""
    penalty = ((_CORRELATIONS - default) / _CORRELATION_SPREAD) ** 2 / 2
    return float(_CORRELATIONS[np.argmax(sum_blocks(_gold_likelihood, crowd)[0] - penalty)])
