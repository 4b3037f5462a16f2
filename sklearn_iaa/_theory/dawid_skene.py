"""Unshrunk EM for a matrix or a skill per annotator (Dawid and Skene, 1979).

Tables have a row for each (annotator, label) that occurs, and a column per true class.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._arrays import Floats, Ints
from .._votes.coded import NO_GOLD
from .posterior import pin, softmax

# crowd-kit's floor on probabilities, which decides labels where annotators seem perfect.
FLOOR = 1e-10
_CHUNK_CELLS = 2**17


@dataclass(frozen=True)
class Rows:
    """The annotator and the label of each row of a table."""

    annotator: Ints
    label: Ints

    def totals(self, values: Floats) -> Floats:
        """Sum a table over each annotator's rows."""
        n = len(self.annotator)
        return sparse.csr_array((np.ones(n), (self.annotator, np.arange(n)))) @ values

    def skills(self, counts: Floats) -> Floats:
        """Return each annotator's share of right votes."""
        right = counts[np.arange(len(counts)), self.label]
        return self.totals(right) / self.totals(counts.sum(axis=1))

    def full(self, counts: Floats) -> Floats:
        """Return P(label | truth, annotator), with every cell free."""
        counts = np.maximum(counts, FLOOR)
        return counts / self.totals(counts)[self.annotator]

    def one_coin(self, counts: Floats) -> Floats:
        """Return the same where each annotator's mistakes are all equally likely."""
        C, skill = counts.shape[1], self.skills(counts)[self.annotator, None]
        is_right = self.label[:, None] == np.arange(C)
        return np.maximum(np.where(is_right, skill, (1 - skill) / max(C - 1, 1)), FLOOR)


class Solution(NamedTuple):
    """Where EM stopped."""

    proba: Floats
    prior: Floats
    counts: Floats
    errors: Floats
    history: list[float]


def expect(cast: Any, log_errors: Floats, log_prior: Floats, gold: Ints) -> tuple[Floats, float]:
    """Return the posteriors of items x rows of votes, and their summed entropy."""
    scores = cast @ log_errors
    scores += log_prior
    proba = pin(scores, gold).copy()
    entropy = softmax(proba).sum() - np.vdot(proba, scores)
    return np.maximum(proba, FLOOR, out=proba), float(entropy)


def fit(
    cast: Any,
    proba: Floats,
    gold: Ints,
    maximize: Callable[[Floats], Floats],
    first: Callable[[Floats], Floats],
    n_iter: int,
    tol: float,
) -> Solution:
    """Run EM from ``proba``, which it overwrites; ``first`` makes the first errors."""
    trusted = gold != NO_GOLD
    proba[trusted] = gold[trusted, None] == np.arange(proba.shape[1])
    counts, prior, n_votes = cast.T @ proba, proba.mean(axis=0), cast.sum()
    errors, history = first(counts), [-np.inf]
    step = max(_CHUNK_CELLS // proba.shape[1], 2 * len(counts))
    spans = [slice(start, start + step) for start in range(0, len(proba), step)]
    chunks = [(rows, cast[rows]) for rows in spans]
    log_errors, log_prior = np.log(errors), np.log(np.maximum(prior, FLOOR))
    for _ in range(n_iter):
        counts, mass, entropy = np.zeros_like(counts), np.zeros_like(prior), 0.0
        for rows, chunk in chunks:
            part, spread = expect(chunk, log_errors, log_prior, gold[rows])
            proba[rows] = part
            counts += chunk.T @ part
            mass += np.ones(len(part)) @ part
            entropy += spread
        errors, prior = maximize(counts), mass / len(proba)
        log_errors, log_prior = np.log(errors), np.log(prior)
        # crowd-kit's bound takes the prior once per vote, and its stopping rule with it.
        bound = np.vdot(counts, log_errors + log_prior) + entropy
        history.append(float(bound / n_votes))
        if history[-1] - history[-2] < tol:
            break
    return Solution(proba, prior, counts, errors, history[1:])
