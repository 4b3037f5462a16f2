"""From a fitted model and an item's votes to the probability of each class."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._arrays import Floats
from ..._votes.coded import CodedVotes
from ..posterior import log_joint, log_total, row_max, softmax, vote_shares
from .dependence import CorrelatedPairs
from .matrices import AnnotatorMatrices
from .slices import Slices


def temperature(n_votes: Floats, correlation: float) -> Floats:
    """Return how many times less ``n_votes`` equally correlated votes say than independent ones."""
    return 1 + correlation * np.maximum(n_votes - 1, 0)


@dataclass(frozen=True, eq=False)
class AnnotatorModel:
    """All that is learned from the votes alone."""

    T: Floats  # (n_classes, n_classes), for votes whose annotators are unknown
    prior: Floats  # (n_classes,)
    matrices: AnnotatorMatrices
    slices: Slices | None = None
    pairs: CorrelatedPairs = field(default_factory=CorrelatedPairs)
    # (n_annotators,): below 1 for those at chance, whose votes should not raise the temperature.
    say: Floats | None = None
    # The weight of the vote shares, beside the model's own probabilities.
    blend: float = 0.0
    # The correlation by which the model's own probabilities are tempered before that.
    correlation: float = 0.0

    def with_newcomer(self) -> "AnnotatorModel":
        """Return the model with one more annotator, who is taken to be average."""
        matrices = replace(self.matrices, tilt=np.append(self.matrices.tilt, 0))
        slices = self.slices
        if slices is not None:
            slices = slices._replace(log_ratio=np.pad(slices.log_ratio, ((0, 1), (0, 0))))
        say = None if self.say is None else np.append(self.say, 1)
        return replace(self, matrices=matrices, slices=slices, say=say)

    def vote_weights(self, votes: CodedVotes) -> Floats | None:
        """Return what each vote is worth, or None if each counts in full."""
        return None if votes.annotator is None else self.pairs.vote_weights(votes)

    def log_joint_by_level(self, votes: CodedVotes, weight: Floats | None) -> Floats:
        """Return log P(votes, level, class | who voted): (n_items, n_levels * n_classes)."""
        if votes.annotator is None:
            return log_joint(votes, self.T, self.prior)
        level_shares = self.matrices.level_shares
        joint = self.matrices.log_likelihood(votes, weight)
        joint += np.log(np.outer(level_shares, self.prior)).ravel()
        if self.slices is not None:
            shift = self.slices.log_prior_shift(votes)
            shift -= log_total(shift + np.log(self.prior))[:, np.newaxis]
            joint += np.tile(shift, len(level_shares))
        return joint

    def log_joint(self, votes: CodedVotes, weight: Floats | None) -> Floats:
        """Return log P(votes, class | who voted), of shape (n_items, n_classes)."""
        joint = self.log_joint_by_level(votes, weight)
        if joint.shape[1] == votes.n_classes:
            return joint
        top = row_max(joint)[:, np.newaxis]
        joint -= top
        merged = merge_levels(np.exp(joint, out=joint), votes.n_classes)
        return np.log(np.maximum(merged, 1e-300, out=merged), out=merged) + top

    def blended(self, votes: CodedVotes, log_joint: Floats, weight: Floats | None) -> Floats:
        """Return each class's probability, tempered and blended with the vote shares."""
        n_votes: NDArray[Any] = votes.n_votes
        if self.say is not None and votes.annotator is not None:
            n_votes = np.bincount(
                votes.item, self.say[votes.annotator] * votes.weight, votes.n_items
            )
        proba = log_joint / temperature(n_votes, self.correlation)[:, np.newaxis]
        softmax(proba)
        if self.blend:
            blend = self.blend * (votes.n_votes > 0)[:, np.newaxis]
            proba += blend * (vote_shares(votes, weight) - proba)
        return proba

    def proba(self, votes: CodedVotes) -> Floats:
        """Return each class's probability, of shape (n_items, n_classes)."""
        weight = self.vote_weights(votes)
        return self.blended(votes, self.log_joint(votes, weight), weight)

    def expected_classes(self, votes: CodedVotes, sharpness: float) -> Floats:
        """Return the probabilities to count votes against: (n_items, n_levels * n_classes).

        The classes' probabilities are raised to the power ``sharpness``, which keeps a weak
        panel from sinking round by round to matrices that say nothing.
        """
        joint = self.log_joint_by_level(votes, self.vote_weights(votes))
        # This is the inner loop of the fit. With the items along the last axis, and in single
        # precision, it runs several times as fast.
        proba = joint.T.astype(np.float32, order="C")
        proba -= proba.max(axis=0)
        by_level = np.exp(proba, out=proba).reshape(-1, votes.n_classes, votes.n_items)
        by_class = by_level.sum(axis=0)
        factor = np.exp((sharpness - 1) * np.log(np.maximum(by_class, 1e-30)))
        factor *= (votes.n_votes > 0) / (by_class * factor).sum(axis=0)
        by_level *= factor
        joint[:] = proba.T
        return joint


def merge_levels(proba: Floats, n_classes: int) -> Floats:
    """Sum shape (n_items, n_levels * n_classes) over the levels."""
    levels = np.hsplit(proba, proba.shape[1] // n_classes)
    return sum(levels[1:], levels[0])
