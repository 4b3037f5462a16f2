"""A fitted model's verdict on new votes, in the form of a likelihood and a temperature."""

from dataclasses import dataclass

import numpy as np

from ..._arrays import Floats
from ..._votes.coded import CodedVotes
from ..posterior import as_log_likelihood, log_total
from .correction import Correction
from .counts import chunk_cells
from .model import AnnotatorModel, temperature


@dataclass(frozen=True, eq=False)
class Weigher:
    """A model, and any correction of it by gold."""

    model: AnnotatorModel
    correction: Correction | None
    # Under this correlation, the likelihood gives back the blended and corrected probabilities.
    # Any other makes them sharper or flatter, and changes no label.
    correlation: float
    # Models stored in format 1 count a discounted vote as part of one in the temperature too.
    tempers_by_weight: bool = False

    def weigh(self, votes: CodedVotes, prior: Floats, correlation: float) -> tuple[Floats, Floats]:
        """Return log P(votes | class), of shape (n_items, n_classes), and the temperatures."""
        likelihood, counted = np.empty((votes.n_items, votes.n_classes)), votes.n_votes.copy()
        for rows, chunk in votes.chunks(chunk_cells(votes)):
            weight = self.model.vote_weights(chunk)
            joint = self.model.log_joint(chunk, weight)
            # P(votes) is what a noise model's score reports. It is taken without the discounts,
            # since counting votes for less would raise it without explaining them any better.
            marginal = log_total(
                joint.copy() if weight is None else self.model.log_joint(chunk, None)
            )
            likelihood[rows] = as_log_likelihood(
                self._scores(chunk, joint, weight), prior, marginal
            )
            if self.tempers_by_weight and weight is not None:
                counted[rows] = np.bincount(chunk.item, weight, chunk.n_items)
        likelihood[votes.n_votes == 0] = 0
        return likelihood, temperature(counted, correlation)

    def log_scores(self, votes: CodedVotes) -> Floats:
        """Return the untempered log posterior, up to a constant in each row."""
        weight = self.model.vote_weights(votes)
        return self._scores(votes, self.model.log_joint(votes, weight), weight)

    def _scores(self, votes: CodedVotes, joint: Floats, weight: Floats | None) -> Floats:
        if self.correction is None and not self.model.blend:
            return joint
        proba = self.model.blended(votes, joint, weight)
        if self.correction is None:
            scores = np.log(np.maximum(proba, 1e-300, out=proba), out=proba)
        else:
            scores = self.correction.log_scores(votes, proba)
        scores *= temperature(votes.n_votes, self.correlation)[:, np.newaxis]
        return scores
