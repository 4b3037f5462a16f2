"""Using gold labels: to correct a model's probabilities, and to describe the annotators anew."""

from dataclasses import replace
from enum import Enum, auto
from functools import partial

import numpy as np

from ..._arrays import Floats, Ints, normalize
from ..._votes.blocks import SumOverBlocks
from ..._votes.coded import CodedVotes
from ..._votes.collect import concatenate
from ..posterior import majority_credit
from .correction import MOST_CONTENDERS, Correction, fit_correction
from .features import log_floored
from .fit import AnnotatorFit, count_against
from .model import AnnotatorModel, merge_levels, temperature
from .shrinkage import fit_matrices
from .skill import counted_skills
from .slices import fit_slices
from .start import count_labels

# Gold items x contending classes. The few weights of the correction are settled well before.
_MOST_CELLS = 30_000
_MOST_ITEMS = 5000
# With this many gold labels, the description of the annotators follows the gold halfway.
_HALFWAY = 25
# Shares of the gold items that the model gets right, and by which that falls short of its claim.
_HARDLY_EVER, _FAR_BELOW = 0.1, 0.3
# The gold items that it takes to say that the model is hardly ever right, or right by chance.
_FEWEST_FOR_MISTAKES, _FEWEST_FOR_CHANCE = 5, 25


def count_gold(votes: CodedVotes) -> tuple[int]:
    """Count the gold items that have votes; the others teach nothing of the annotators."""
    return (int(np.count_nonzero(votes.has_gold & (votes.n_votes > 0))),)


def votes_on_gold(votes: CodedVotes) -> tuple[Floats]:
    """Count the votes for each class on the gold items."""
    known = votes.take(np.flatnonzero(votes.has_gold))
    return (np.bincount(known.label, known.weight, votes.n_classes).astype(float),)


def gold_sample(sum_blocks: SumOverBlocks, n_gold: int, n_classes: int) -> CodedVotes:
    """Gather the gold items that have votes or, if they are very many, an even sample."""
    most = min(_MOST_CELLS // min(n_classes, MOST_CONTENDERS), _MOST_ITEMS)
    return concatenate(sum_blocks(_gold_items, most / n_gold)[0])


def _gold_items(votes: CodedVotes, rate: float) -> tuple[list[CodedVotes]]:
    rows = np.flatnonzero(votes.has_gold & (votes.n_votes > 0))
    return ([votes.take(rows[np.random.default_rng(0).random(len(rows)) < rate])],)


class GoldFault(Enum):
    """A sign that gold is not what the correction takes it for."""

    ONE_CLASS = auto()
    ONLY_MISTAKES = auto()
    UNRELATED = auto()


def find_fault(gold: CodedVotes, proba: Floats) -> GoldFault | None:
    """Look at gold items, and the model's probabilities for them, for signs of misuse."""
    n, items, label = gold.n_items, np.arange(gold.n_items), proba.argmax(axis=1)
    in_gold = np.bincount(gold.gold, minlength=gold.n_classes) / n
    if in_gold.max() == 1:
        return GoldFault.ONE_CLASS
    right = np.mean(label == gold.gold)
    right_by_vote = majority_credit(gold)[items, gold.gold].mean()
    if n >= _FEWEST_FOR_MISTAKES and min(right, right_by_vote) < _HARDLY_EVER:
        return GoldFault.ONLY_MISTAKES
    # Doubtful items are at chance too, but there the model expects no better.
    by_luck = in_gold[label].mean() + 1 / np.sqrt(n)  # two standard errors, at most
    if n >= _FEWEST_FOR_CHANCE and right < min(by_luck, proba[items, label].mean() - _FAR_BELOW):
        return GoldFault.UNRELATED
    return None


def correct(
    model: AnnotatorModel, gold: CodedVotes, ranks: Ints | None
) -> tuple[Correction | None, float, GoldFault | None]:
    """Return the correction, the correlation that matches its confidence, and any fault.

    Gold that was picked by its answer gives no correction: it would push every item that way.
    """
    proba = model.proba(gold)
    fault = find_fault(gold, proba)
    if fault in (GoldFault.ONE_CLASS, GoldFault.ONLY_MISTAKES):
        return None, model.correlation, fault
    correction = fit_correction(gold, proba, ranks)
    if (n_votes := gold.n_votes.mean()) == 1:
        return correction, model.correlation, fault
    # The slope of the corrected log-odds on the uncorrected ones is how much sharper they are.
    # The correlation is then the one that lowers a typical item's temperature by as much.
    before, after = (
        scores - scores.mean(axis=1, keepdims=True)
        for scores in (log_floored(proba), correction.log_scores(gold, proba))
    )
    sharper = max(np.vdot(before, after) / max(np.vdot(before, before), 1e-12), 1e-12)
    needed = temperature(n_votes, model.correlation) / sharper
    return correction, float(np.clip((needed - 1) / (n_votes - 1), 0, 2)), fault


def share_of_gold(n_gold: int) -> float:
    """Return how far the description of the annotators should follow so much gold."""
    return n_gold / (n_gold + _HALFWAY)


def described_by_gold(
    sum_blocks: SumOverBlocks,
    fitted: AnnotatorFit,
    correction: Correction | None,
    share: float,
    sharpness: float,
    strength: float | None,
) -> AnnotatorFit:
    """Count the annotators' votes again, against the gold and the corrected probabilities.

    The result gives the prior, matrices and skills that users see. It labels nothing.
    """
    model = fitted.model
    guess = partial(_guess, model=model, correction=correction, share=share, sharpness=sharpness)
    if not len(fitted.skills):
        (items,) = sum_blocks(_class_totals, guess)
        return replace(fitted, model=replace(model, prior=normalize(items + 1)))
    (label_counts,) = sum_blocks(count_labels)
    A, C = label_counts.shape
    counts, items = count_against(sum_blocks, guess, C)
    matrices, strength = fit_matrices(model.T, counts, np.ones(1), A, strength)
    slices = fit_slices(counts, label_counts)
    described = replace(model, prior=normalize(items[0] + 1), matrices=matrices)
    skills = counted_skills(counts, label_counts, slices)
    return replace(fitted, model=described, skills=skills, strength=strength)


def _class_totals(votes: CodedVotes, guess: partial[Floats]) -> tuple[Floats]:
    return (
        sum((guess(chunk).sum(axis=0) for _, chunk in votes.chunks()), np.zeros(votes.n_classes)),
    )


def _guess(
    votes: CodedVotes,
    model: AnnotatorModel,
    correction: Correction | None,
    share: float,
    sharpness: float,
) -> Floats:
    proba = merge_levels(model.expected_classes(votes, sharpness), votes.n_classes)
    if correction is not None:
        proba += share * (correction.proba(votes, model.proba(votes)) - proba)
        proba[votes.n_votes == 0] = 0
    proba[votes.has_gold] = votes.gold[votes.has_gold, np.newaxis] == np.arange(votes.n_classes)
    return proba
