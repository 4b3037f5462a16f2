"""Fit the annotators to the votes: a weighted vote, and then a few rounds of EM."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..._arrays import Floats, normalize
from ..._votes.blocks import SumOverBlocks, add
from ..._votes.coded import CodedVotes
from . import start
from .counts import Cells, chunk_cells, expected_counts
from .dependence import CorrelatedPairs, find_correlated_pairs
from .matrices import AnnotatorMatrices
from .model import AnnotatorModel
from .shrinkage import annotators_differ, fit_matrices
from .skill import alike_skills, counted_skills, matrix_skill
from .slices import fit_slices

# With more classes, a matrix has too many cells to be estimated for two levels of difficulty.
_MOST_CLASSES_WITH_LEVELS = 32
# An annotator is surely not at chance if confirmed, or opposed, by this many standard errors.
_SURE = 5
# One counts as informed from this share of the way from chance to perfect.
_INFORMED = 0.2


class Constants(NamedTuple):
    """What benchmarks/constants.py chooses on the real sets."""

    rounds: int = 5  # of EM; with many more, the classes drift from what people meant
    start_power: float = 2  # of the tallies in the first vote
    sharpness: float = 1.15  # the power of the probabilities that votes are counted against
    overlap_power: float = 2  # of a pair's correlation
    n_levels: int = 2  # of difficulty: clear items and hard ones
    blend: float = 0.25  # the weight of the vote shares
    correlation: float = 0.5  # among an item's votes


@dataclass(frozen=True, eq=False)
class AnnotatorFit:
    """A model, and what the fit found out about the annotators."""

    model: AnnotatorModel
    skills: Floats  # (n_annotators,)
    strength: float = np.inf  # the average annotator's weight; infinite if all are alike
    # Whether it found informed annotators, whose agreement spammers or an adversary may hide.
    found_informed: bool = False


def alike(model: AnnotatorModel) -> AnnotatorFit:
    """Describe a model in which every annotator has the matrix T."""
    skill = matrix_skill(model.T, model.prior)
    return AnnotatorFit(model, np.full(len(model.matrices.tilt), skill))


def shared_model(
    T: Floats, prior: Floats, n_annotators: int, constants: Constants
) -> AnnotatorModel:
    """Return the model in which every annotator has the matrix T."""
    matrices = AnnotatorMatrices.alike(T, n_annotators)
    return AnnotatorModel(
        T, prior, matrices, blend=constants.blend, correlation=constants.correlation
    )


def fit_annotators(
    sum_blocks: SumOverBlocks,
    shared: AnnotatorModel,
    n_items: int,
    constants: Constants,
    *,
    fixed_prior: bool = False,
    strength: float | None = None,
) -> AnnotatorFit:
    """Fit a model to the votes, or keep the ``shared`` one if the annotators are alike.

    Gold labels play no part.
    """
    (label_counts,) = sum_blocks(start.count_labels)
    A, C = label_counts.shape
    pairs = CorrelatedPairs()
    if constants.correlation:
        pairs = find_correlated_pairs(sum_blocks, label_counts, constants.overlap_power)
    confirmed, error, mean = start.confirmation(sum_blocks, label_counts, pairs, n_items)
    say = start.say_in_first_vote(confirmed, error, mean)
    guess: Callable[[CodedVotes], Floats] = partial(
        _first_guess,
        pairs=pairs,
        say=say,
        power=constants.start_power,
        n_levels=constants.n_levels if C <= _MOST_CLASSES_WITH_LEVELS else 1,
    )
    counts, items = count_against(sum_blocks, guess, C)
    # Only once, from the first vote: refitted each round, a slice would feed on its own effect.
    slices = fit_slices(counts, label_counts)
    may_be_alike = strength is None and slices is None and not len(pairs.first)
    may_be_alike = may_be_alike and not start.confirmation_varies(confirmed, error, mean)
    if may_be_alike and not annotators_differ(shared.T, counts, A):
        return AnnotatorFit(
            shared, alike_skills(matrix_skill(shared.T, shared.prior), label_counts)
        )
    for step in range(constants.rounds):
        if step:
            counts, items = count_against(sum_blocks, guess, C)
        level_shares = normalize(items.sum(axis=1) + 1)
        matrices, fitted_strength = fit_matrices(shared.T, counts, level_shares, A, strength)
        prior = shared.prior if fixed_prior else normalize(items.sum(axis=0) + 1)
        model = replace(shared, prior=prior, matrices=matrices, slices=slices, pairs=pairs, say=say)
        guess = partial(model.expected_classes, sharpness=constants.sharpness)

    skills, load = counted_skills(counts, label_counts, slices), label_counts.sum(axis=1)
    informed = skills > 1 / C + _INFORMED * (1 - 1 / C)
    margin = _SURE * error + 1e-6
    # An adversary lowers everyone's confirmation, so then it is the fit that must find the rest.
    has_adversary = (
        (confirmed < -margin) & (skills < 1 / C)
    ).any() and load @ informed > load.sum() / 2
    return AnnotatorFit(
        model, skills, fitted_strength, bool(has_adversary or (confirmed > margin).any())
    )


def count_against(
    sum_blocks: SumOverBlocks, guess: Callable[[CodedVotes], Floats], n_classes: int
) -> tuple[Cells, Floats]:
    """Count the votes against guessed classes.

    ``guess`` gives probabilities of shape (n_items, n_levels * n_classes). Beside the counts,
    this returns the expected numbers of items, of shape (n_levels, n_classes).
    """
    table, items = sum_blocks(_count_block, guess)
    return Cells.of(table, n_classes), items.reshape(-1, n_classes)


def _count_block(votes: CodedVotes, guess: Callable[[CodedVotes], Floats]) -> tuple[Any, ...]:
    sums: tuple[Any, ...] = (0, 0)
    for _, chunk in votes.chunks(chunk_cells(votes)):
        proba = guess(chunk)
        sums = add(sums, (expected_counts(chunk, proba), np.ones(len(proba)) @ proba))
    return sums


def _first_guess(
    votes: CodedVotes, pairs: CorrelatedPairs, say: Floats, power: float, n_levels: int
) -> Floats:
    weight = pairs.vote_weights(votes)
    return start.first_guess(
        votes, votes.weight if weight is None else weight, say, power, n_levels
    )
