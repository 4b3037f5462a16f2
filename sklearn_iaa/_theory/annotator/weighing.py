"""A fitted model's verdict on new votes, in the form of a likelihood and a temperature."""

from dataclasses import dataclass

import numpy as np

from ..._arrays import Floats
from ..._votes.coded import CodedVotes
from ..posterior import as_log_likelihood, log_total, softmax, temperature
from .correction import Correction
from .counts import chunk_cells
from .model import AnnotatorModel


@dataclass(frozen=True, eq=False)
class Weigher:
    """A model, and any correction of it by gold."""

    model: AnnotatorModel
    correction: Correction | None
    # Under this correlation, the likelihood gives back the corrected probabilities. Any other
    # makes them sharper or flatter, and changes no label.
    correlation: float

    def weigh(self, votes: CodedVotes, prior: Floats, correlation: float) -> tuple[Floats, Floats]:
        """Return log P(votes | class), of shape (n_items, n_classes), and the temperatures."""
        likelihood, counted = np.empty((votes.n_items, votes.n_classes)), np.empty(votes.n_items)
        for rows, chunk in votes.chunks(chunk_cells(votes)):
            weight = self.model.twins.vote_weights(chunk)
            joint = self.model.log_joint(chunk, weight)
            counted[rows] = self.model.n_counted(chunk, weight)
            scores = self._scores(chunk, joint, weight, counted[rows])
            if scores is joint and weight is None:
                np.subtract(joint, np.log(prior), out=likelihood[rows])
                continue
            # P(votes) is what a noise model's score reports. It is taken without the discounts,
            # since counting votes for less would raise it without explaining them any better.
            marginal = log_total(joint if weight is None else self.model.log_joint(chunk, None))
            likelihood[rows] = as_log_likelihood(scores, prior, marginal)
        likelihood[votes.n_votes == 0] = 0
        return likelihood, temperature(counted, correlation)

    def log_scores(self, votes: CodedVotes) -> Floats:
        """Return the untempered log posterior, up to a constant in each row."""
        weight = self.model.twins.vote_weights(votes)
        joint, counted = self.model.log_joint(votes, weight), self.model.n_counted(votes, weight)
        return self._scores(votes, joint, weight, counted)

    def _scores(
        self, votes: CodedVotes, joint: Floats, weight: Floats | None, counted: Floats
    ) -> Floats:
        scores = self.model.log_scores(votes, joint, weight)
        if self.correction is None:
            return scores
        proba = scores / temperature(counted, self.model.correlation)[:, np.newaxis]
        softmax(proba)
        scores = self.correction.log_scores(votes, proba)
        scores *= temperature(counted, self.correlation)[:, np.newaxis]
        return scores
