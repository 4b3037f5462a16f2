"""Fit the annotators to the votes: a weighted vote, and then a few rounds of EM."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..._arrays import Floats, normalize
from ..._votes.blocks import SumOverBlocks
from ..agreement import AgreementSums, is_at_chance
from ..shared import estimate
from ..shared.transition import uniform_noise
from ..tie_break import tie_breakers
from .confidence import claimed_accuracy, fit_confidence
from .counts import count_against
from .matrices import AnnotatorMatrices
from .model import AnnotatorModel
from .shrinkage import fit_matrices
from .skill import alike_skills, counted_skills, matrix_skill
from .slices import fit_slices
from .start import count_labels, first_guess, first_weights
from .twins import find_twins, paired_kappas

# On real sets, more rounds take longer and give no better probabilities.
_ROUNDS = 4
# Real votes on one item err together. The votes cannot show by how much, since a shared mistake
# looks like the truth, so this is measured on sets with gold.
_CORRELATION = 0.65
# Where agreement is at chance, a vote is taken to be the truth this often, and else a guess.
_SIGNAL_AT_CHANCE = 0.1
# Two annotators surely agree if their kappa is this many standard errors above 0.
_SURE = 5


@dataclass(frozen=True, eq=False)
class AnnotatorFit:
    """A model, and what the fit found out about the annotators."""

    model: AnnotatorModel
    skills: Floats  # (n_annotators,)
    strength: float = np.inf  # the average annotator's weight; infinite if all are alike
    # Whether some two annotators surely agree, which spammers or an adversary may hide.
    found_agreement: bool = False


def fit_votes(
    sum_blocks: SumOverBlocks,
    sums: AgreementSums,
    n_annotators: int,
    is_measured: bool,
    prior: Floats | None,
    strength: float | None,
) -> AnnotatorFit:
    """Fit as much of the model as the votes can support. Gold labels play no part.

    ``is_measured`` says whether enough items have two votes. ``prior`` and ``strength`` are
    estimated if they are None.
    """
    C, fitted = len(sums.labels), None
    agrees = is_measured and not is_at_chance(sums)
    if agrees:
        rough = estimate.from_sums(sums, "reversible", estimate.Settings(prior))
        T, shares = estimate.smoothed(rough.T, sums), rough.prior
    else:
        # Agreement gives no matrix, so all mistakes start out as equally likely.
        signal = _SIGNAL_AT_CHANCE if is_measured else _claimed_signal(sum_blocks, C)
        T, shares = uniform_noise(C, signal), np.full(C, 1 / C) if prior is None else prior
    if not n_annotators or C == 1:
        label_counts, confidence = np.ones((n_annotators, C)), None
    else:
        (label_counts,), confidence = sum_blocks(count_labels), fit_confidence(sum_blocks)
        if is_measured:
            start = _alike(T, shares, label_counts).model
            fitted = _fit_annotators(sum_blocks, sums, label_counts, start, prior, strength)
    if fitted is None:
        if agrees:
            T, shares = estimate.default_noise(sum_blocks, sums, prior)
        fitted = _alike(T, shares, label_counts)
    return replace(fitted, model=replace(fitted.model, confidence=confidence))


def _alike(T: Floats, prior: Floats, label_counts: Floats) -> AnnotatorFit:
    """Return the fit in which every annotator has the matrix T."""
    model = AnnotatorModel(T, prior, AnnotatorMatrices.alike(T, len(label_counts)), _CORRELATION)
    return AnnotatorFit(model, alike_skills(matrix_skill(T, prior), label_counts))


def _fit_annotators(
    sum_blocks: SumOverBlocks,
    sums: AgreementSums,
    label_counts: Floats,
    start: AnnotatorModel,
    prior: Floats | None,
    strength: float | None,
) -> AnnotatorFit | None:
    """Give each annotator a matrix, or return None if they turn out to be alike."""
    pairs = paired_kappas(sum_blocks, label_counts)
    twins, weights = find_twins(pairs), first_weights(label_counts, sums.sizes.total())
    guess = partial(first_guess, twins=twins, weights=weights)
    counts = seen = count_against(sum_blocks, guess)
    if sums.sizes[1]:
        seen = count_against(sum_blocks, guess, lone_votes=True)
    # Slices are fitted once: refitted each round, they would feed on their own effect. Where the
    # first votes decide who else votes, that tells nothing more. Rules can look like that design,
    # and where they fire is all that they say.
    slices = fit_slices(seen.rows, label_counts, rules_only=bool(sums.first_votes))
    model = replace(start, slices=slices, twins=twins)

    for step in range(_ROUNDS):
        if step:
            counts = count_against(sum_blocks, model.expected_classes)
        shrunk = fit_matrices(start.T, counts, strength)
        shares = normalize(counts.items + 1) if prior is None else prior
        model = replace(model, prior=shares, matrices=shrunk.matrices)
    if not (shrunk.differ or slices or len(twins.first)):
        return None

    skills = counted_skills(counts, label_counts, slices)
    if sums.first_votes:
        # Tie-breakers decide their own items, so nothing shows how often they are right.
        unknown = tie_breakers(sum_blocks, sums.first_votes)
        skills[unknown] = np.average(skills, weights=label_counts.sum(axis=1) * ~unknown)
    # Their votes would also flatter the average matrix, so agreement gives T in that design.
    T = start.T if sums.first_votes else shrunk.matrices.shared
    model = replace(model, T=T, say=_say(skills, label_counts))
    return AnnotatorFit(model, skills, shrunk.strength, any(pairs.kappa > _SURE * pairs.error))


def _claimed_signal(sum_blocks: SumOverBlocks, n_classes: int) -> float:
    """Return the share of votes that are no guess, by the voters' own account if they give one."""
    accuracy = claimed_accuracy(sum_blocks)
    if accuracy is None:
        return estimate.UNMEASURED_SIGNAL
    return float(np.clip((n_classes * accuracy - 1) / (n_classes - 1), 0.01, 0.99))


def _say(skills: Floats, label_counts: Floats) -> Floats:
    """Return 1 for those at least half as far from chance as the average vote, and down to 0."""
    informed = np.abs(skills - 1 / label_counts.shape[1])
    usual = np.average(informed, weights=label_counts.sum(axis=1))
    return np.minimum(2 * informed / max(usual, 1e-12), 1)
