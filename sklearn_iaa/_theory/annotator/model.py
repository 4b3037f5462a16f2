"""From a fitted model and an item's votes to the probability of each class."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ..._arrays import Floats
from ..._votes.coded import CodedVotes
from ..posterior import log_joint, log_total, softmax, temperature
from .confidence import Confidence
from .matrices import Matrices
from .slices import Slices
from .twins import Twins


@dataclass(frozen=True, eq=False)
class AnnotatorModel:
    """All that is learned from the votes alone.

    Where a method takes ``weight``, it is ``twins.vote_weights(votes)``.
    """

    T: Floats  # (n_classes, n_classes), for votes whose annotators are unknown
    prior: Floats  # (n_classes,)
    matrices: Matrices
    correlation: float  # among an item's votes
    slices: Slices | None = None
    twins: Twins = field(default_factory=Twins)
    # (n_annotators,): below 1 for those near chance, whose votes should not raise the temperature.
    say: Floats | None = None
    confidence: Confidence | None = None

    def with_newcomer(self) -> Self:
        """Return the model with one more annotator, who is taken to be average."""
        return replace(
            self,
            matrices=self.matrices.with_newcomer(),
            slices=self.slices and self.slices.with_newcomer(),
            say=None if self.say is None else np.append(self.say, 1),
        )

    def log_joint(self, votes: CodedVotes, weight: Floats | None) -> Floats:
        """Return log P(labels, class | who voted), of shape (n_items, n_classes)."""
        if votes.annotator is None:
            return log_joint(votes, self.T, self.prior)
        joint = self.matrices.log_likelihood(votes, weight)
        if self.slices is None:
            joint += np.log(self.prior)
        else:
            log_prior = self.slices.log_prior_shift(votes) + np.log(self.prior)
            joint += log_prior
            joint -= log_total(log_prior)[:, np.newaxis]
        return joint

    def log_scores(self, votes: CodedVotes, joint: Floats, weight: Floats | None) -> Floats:
        """Return the untempered log posterior, up to a constant in each row."""
        if votes.annotator is None or (votes.stated is None and self.confidence is None):
            return joint
        confidence = self.confidence or Confidence()
        counted = self.n_counted(votes, weight)
        return joint + confidence.evidence(votes, self.matrices, weight, counted, self.correlation)

    def n_counted(self, votes: CodedVotes, weight: Floats | None) -> Floats:
        """Return how many of each item's votes raise its temperature."""
        if votes.annotator is None or (weight is None and self.say is None):
            return votes.n_votes
        say = np.ones(votes.n_annotators) if self.say is None else self.say
        return votes.matrix(votes.annotator, len(say), weight) @ say

    def proba(self, votes: CodedVotes) -> Floats:
        """Return each class's probability, of shape (n_items, n_classes)."""
        weight = self.twins.vote_weights(votes)
        scores = self.log_scores(votes, self.log_joint(votes, weight), weight)
        scores /= temperature(self.n_counted(votes, weight), self.correlation)[:, np.newaxis]
        softmax(scores)
        return scores

    def expected_classes(self, votes: CodedVotes) -> Floats:
        """Return the untempered posterior to count votes against, or 0 if an item has none."""
        joint = self.log_joint(votes, self.twins.vote_weights(votes))
        # This is the inner loop of the fit. With the items along the last axis, and in single
        # precision, it runs several times as fast.
        proba = joint.T.astype(np.float32, order="C")
        proba -= proba.max(axis=0)
        np.exp(np.maximum(proba, -50, out=proba), out=proba)
        proba *= (votes.n_votes > 0) / proba.sum(axis=0)
        joint[:] = proba.T
        return joint
