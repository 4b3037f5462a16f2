"""Unshrunk EM for a matrix or a skill per annotator (Dawid and Skene, 1979).

A *pair* is an annotator and a label that they gave. Tables have a row for each pair and a
column for each true class, so labels that an annotator never gave cost nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._arrays import Floats, Ints
from ..._theory.posterior import pin, softmax
from ..._votes.coded import NO_GOLD

# crowd-kit's floor on probabilities, which decides labels where annotators seem perfect.
FLOOR = 1e-10
# Cells in an items x classes table that still fits in the processor's cache.
_CHUNK_CELLS = 2**17


@dataclass(frozen=True)
class Pairs:
    """The annotator and the label of each row of a table."""

    annotator: Ints  # (n_pairs,)
    label: Ints  # (n_pairs,)

    def sum_by_annotator(self, table: Floats) -> Floats:
        """Sum (n_pairs, ...) into (n_annotators, ...)."""
        n = len(self.annotator)
        return sparse.csr_array((np.ones(n), (self.annotator, np.arange(n)))) @ table

    def skills(self, counts: Floats) -> Floats:
        """Return each annotator's share of right votes, from counts (n_pairs, n_classes)."""
        right = counts[np.arange(len(counts)), self.label]
        return self.sum_by_annotator(right) / self.sum_by_annotator(counts.sum(axis=1))

    def free_errors(self, counts: Floats) -> Floats:
        """Return P(label | truth, annotator) for each cell of the counts, with no constraint."""
        counts = np.maximum(counts, FLOOR)
        return counts / self.sum_by_annotator(counts)[self.annotator]

    def one_coin_errors(self, counts: Floats) -> Floats:
        """Return the same where each annotator's mistakes are all equally likely."""
        return np.maximum(self.errors_of_skills(self.skills(counts), counts.shape[1]), FLOOR)

    def errors_of_skills(self, skills: Floats, n_classes: int) -> Floats:
        """Return (n_pairs, n_classes): the skill at the pair's label, equal shares elsewhere."""
        skill, is_right = skills[self.annotator, None], self.label[:, None] == np.arange(n_classes)
        return np.where(is_right, skill, (1 - skill) / max(n_classes - 1, 1))


class Solution(NamedTuple):
    """Where EM stopped."""

    proba: Floats  # (n_items, n_classes)
    prior: Floats  # (n_classes,)
    counts: Floats  # (n_pairs, n_classes): the expected number of votes
    errors: Floats  # (n_pairs, n_classes): P(label | truth, annotator)
    history: list[float]


def expect(votes: Any, log_errors: Floats, log_prior: Floats, gold: Ints) -> tuple[Floats, float]:
    """Return the posteriors (n_items, n_classes), and their summed entropy.

    ``votes`` is a sparse (n_items, n_pairs) matrix of counts.
    """
    scores = votes @ log_errors
    scores += log_prior
    proba = pin(scores, gold).copy()
    entropy = softmax(proba).sum() - np.vdot(proba, scores)
    return np.maximum(proba, FLOOR, out=proba), float(entropy)


def fit(
    votes: Any,
    proba: Floats,
    gold: Ints,
    maximize: Callable[[Floats], Floats],
    maximize_first: Callable[[Floats], Floats],
    n_iter: int,
    tol: float,
) -> Solution:
    """Run EM from ``proba`` (n_items, n_classes), which it overwrites.

    ``votes`` is as in ``expect``. ``maximize`` turns expected counts into errors, and
    ``maximize_first`` takes its place before the first round.
    """
    trusted = gold != NO_GOLD
    proba[trusted] = gold[trusted, None] == np.arange(proba.shape[1])
    counts, prior, n_votes = votes.T @ proba, proba.mean(axis=0), votes.sum()
    errors, history = maximize_first(counts), [-np.inf]
    # Each chunk makes a whole table of counts, so it must be longer than that table.
    step = max(_CHUNK_CELLS // proba.shape[1], 2 * len(counts))
    spans = [slice(start, start + step) for start in range(0, len(proba), step)]
    chunks = [(rows, votes[rows]) for rows in spans]
    log_errors, log_prior = np.log(errors), np.log(np.maximum(prior, FLOOR))
    for _ in range(n_iter):
        counts, class_totals, entropy = np.zeros_like(counts), np.zeros_like(prior), 0.0
        for rows, chunk in chunks:
            part, part_entropy = expect(chunk, log_errors, log_prior, gold[rows])
            proba[rows] = part
            counts += chunk.T @ part
            class_totals += np.ones(len(part)) @ part
            entropy += part_entropy
        errors, prior = maximize(counts), class_totals / len(proba)
        log_errors, log_prior = np.log(errors), np.log(prior)
        # crowd-kit's bound counts the prior once a vote, not once an item. We follow it, since
        # the bound decides when to stop.
        bound = np.vdot(counts, log_errors + log_prior) + entropy
        history.append(float(bound / n_votes))
        if history[-1] - history[-2] < tol:
            break
    return Solution(proba, prior, counts, errors, history[1:])
