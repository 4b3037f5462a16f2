"""Annotators who either know an item's class or guess (Hovy et al., 2013).

One who knows gives the true class. One who guesses draws a label from a distribution of
their own, whatever the item. All classes are equally likely beforehand.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import digamma

from ..._arrays import Floats, normalize
from ..._theory.posterior import softmax
from ..._votes.coded import CodedVotes

# The Dirichlet weight of each label in a guess, as in the authors' program.
GUESS_PRIOR = 10.0


class Annotators(NamedTuple):
    """Probabilities, or the counts from which they are estimated."""

    spamming: Floats  # (n_annotators, 2): of guessing, and of knowing
    guesses: Floats  # (n_annotators, n_classes): of each label, in a guess


class Solution(NamedTuple):
    """Where one run stopped."""

    log_likelihood: float
    proba: Floats  # (n_items, n_classes)
    annotators: Annotators


class Model:
    """The E-step for one set of votes. It costs a constant for each vote, not one a class."""

    def __init__(self, votes: CodedVotes) -> None:
        self.n_items, self.n_classes = votes.n_items, votes.n_classes
        shape = votes.n_annotators, votes.n_classes
        cell = votes.item * votes.n_classes + votes.label
        pair = votes.require_annotator() * votes.n_classes + votes.label
        self.n_votes = np.bincount(pair, minlength=shape[0] * shape[1]).reshape(shape)
        # Counts with a row for each item and label, and a column for each annotator and label.
        self.by_cell = sparse.coo_array(
            (np.ones(len(pair)), (cell, pair)), (self.n_items * self.n_classes, self.n_votes.size)
        )
        self.by_pair = self.by_cell.T

    def expect(self, annotators: Annotators) -> tuple[Solution, Annotators]:
        """Return the posterior under these annotators, and their expected counts."""
        # Both are (n_annotators, n_classes): the probability of a label that is not the true
        # class, which only a guess can give, and of one that is.
        if_wrong = annotators.spamming[:, :1] * annotators.guesses
        if_right = if_wrong + annotators.spamming[:, 1:]
        log_if_wrong = np.log(if_wrong)
        proba = self.by_cell @ (np.log(if_right) - log_if_wrong).ravel()
        proba = proba.reshape(self.n_items, self.n_classes)
        log_likelihood = softmax(proba).sum() + np.vdot(self.n_votes, log_if_wrong)
        log_likelihood -= self.n_items * np.log(self.n_classes)

        n_right = (self.by_pair @ proba.ravel()).reshape(self.n_votes.shape)
        n_known = n_right * annotators.spamming[:, 1:] / if_right
        n_guessed = np.maximum(self.n_votes - n_known, 0)
        counts = Annotators(np.stack([n_guessed.sum(axis=1), n_known.sum(axis=1)], 1), n_guessed)
        return Solution(float(log_likelihood), proba, annotators), counts


def random_start(model: Model, noise: float, rng: np.random.RandomState) -> Annotators:
    """Return uniform distributions whose weights are each raised by up to ``noise``."""
    shapes = (len(model.n_votes), 2), model.n_votes.shape
    return Annotators(*(normalize(rng.uniform(1, 1 + noise, shape)) for shape in shapes))


def _geometric_mean(weights: Floats) -> Floats:
    """Return exp E[log p] under each row's Dirichlet distribution, kept above 0."""
    log_p = digamma(weights) - digamma(weights.sum(axis=1, keepdims=True))
    # With a tiny prior this would round to 0, whose logarithm the E-step cannot take.
    return np.exp(np.maximum(log_p, -300))


def fit(
    model: Model, start: Annotators, prior: Annotators, variational: bool, n_iter: int
) -> Solution:
    """Run EM or variational Bayes; ``prior`` is added to the expected counts in each round."""
    estimate = _geometric_mean if variational else normalize
    solution, counts = model.expect(start)
    for _ in range(n_iter):
        solution, counts = model.expect(
            Annotators(
                estimate(counts.spamming + prior.spamming), estimate(counts.guesses + prior.guesses)
            )
        )
    return solution
