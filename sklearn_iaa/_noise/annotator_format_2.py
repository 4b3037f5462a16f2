"""The parts that per-annotator models stored in format 2 have, and later ones lack."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logsumexp

from .._arrays import Floats
from .._theory.annotator.correction import Correction
from .._theory.annotator.matrices import AnnotatorMatrices
from .._theory.annotator.model import AnnotatorModel
from .._theory.posterior import softmax, temperature, vote_shares
from .._votes.coded import CodedVotes


@dataclass(frozen=True, eq=False)
class MatricesByLevel:
    """Each annotator's matrices for clear items and for hard ones."""

    levels: list[AnnotatorMatrices]
    shares: Floats  # (n_levels,): how common each level of difficulty is

    def with_newcomer(self) -> Self:
        return replace(self, levels=[level.with_newcomer() for level in self.levels])

    def matrix(self, annotator: int) -> Floats:
        return np.tensordot(self.shares, [level.matrix(annotator) for level in self.levels], 1)

    def log_likelihood(self, votes: CodedVotes, weight: Floats | None = None) -> Floats:
        by_level = [level.log_likelihood(votes, weight) for level in self.levels]
        return logsumexp(by_level, axis=0, b=self.shares[:, np.newaxis, np.newaxis])


@dataclass(frozen=True, eq=False)
class BlendedModel(AnnotatorModel):
    """A model whose tempered probabilities are blended with the vote shares."""

    blend: float = 0.0

    def n_counted(self, votes: CodedVotes, weight: Floats | None) -> Floats:
        return votes.n_votes

    def log_scores(self, votes: CodedVotes, joint: Floats, weight: Floats | None) -> Floats:
        proba = joint / temperature(super().n_counted(votes, None), self.correlation)[:, np.newaxis]
        softmax(proba)
        proba += self.blend * (votes.n_votes > 0)[:, None] * (vote_shares(votes, weight) - proba)
        scores = np.log(np.maximum(proba, 1e-300))
        return scores * temperature(votes.n_votes, self.correlation)[:, np.newaxis]


@dataclass(frozen=True, eq=False)
class CorrectionWithShares(Correction):
    """A correction by gold that also weighs each class's share of the votes."""

    share: Floats  # (1,)

    def log_scores(self, votes: CodedVotes, proba: Floats) -> Floats:
        return super().log_scores(votes, proba) + self.share * vote_shares(votes)
