"""What further votes would buy."""

import numpy as np

from .._arrays import Floats
from .._theory.posterior import row_max, softmax

# Items x classes in the simulation: about 0.2 points of error with few classes.
_SIMULATED_CELLS = 2_000_000
# A vote is weighed against an item's likeliest classes only; the others could not win.
_CONTENDERS = 5
# Items x classes that are worked on at once.
_CHUNK_CELLS = 2**18


def gain_of_a_vote(proba: Floats, T: Floats) -> Floats:
    """Return how much one more vote should raise each item's chance of a right label.

    ``proba`` has shape (n_items, n_classes), and the result (n_items,).
    """
    gain, step = np.empty(len(proba)), max(_CHUNK_CELLS // len(T), 1)
    for start in range(0, len(proba), step):
        part = proba[start : start + step]
        rows, best = np.arange(len(part)), np.zeros_like(part)
        for truth in np.argsort(-part, axis=1)[:, :_CONTENDERS].T:
            np.maximum(best, part[rows, truth, None] * T[truth], out=best)
        gain[start : start + step] = best.sum(axis=1) - row_max(part)
    return np.where(gain > 1e-12, gain, 0)


def accuracy_curve(T: Floats, prior: Floats, max_votes: int) -> Floats:
    """Return the accuracy of Bayes' rule on 0 to ``max_votes`` independent votes, by simulation."""
    rng, C = np.random.default_rng(0), len(T)
    n = int(np.clip(_SIMULATED_CELLS // C, 2000, 50_000))
    truth = np.minimum(np.searchsorted(np.cumsum(prior), (np.arange(n) + 0.5) / n), C - 1)
    cumulative, log_T = np.cumsum(T, axis=1)[truth, :-1], np.log(T).T
    scores, curve = np.tile(np.log(prior), (n, 1)), [prior.max()]
    for _ in range(max_votes):
        scores += log_T[(cumulative <= rng.random((n, 1))).sum(axis=1)]
        proba = scores.copy()
        softmax(proba)
        curve.append(row_max(proba).mean())
    # The true curve cannot fall, so a dip is the simulation's.
    return np.maximum.accumulate(curve)
