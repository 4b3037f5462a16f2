"""Using gold labels: to correct a model's probabilities, and to describe the annotators anew."""

from dataclasses import replace
from enum import Enum, auto
from functools import partial
from typing import Any

import numpy as np

from ..._arrays import Floats, Ints, normalize
from ..._votes.blocks import SumOverBlocks
from ..._votes.coded import CodedVotes
from ..._votes.collect import concatenate
from ..posterior import majority_credit, temperature
from .correction import MOST_CONTENDERS, Correction, fit_correction
from .counts import count_against
from .features import choose_features, log_floored
from .fit import AnnotatorFit
from .model import AnnotatorModel
from .shrinkage import fit_matrices
from .skill import counted_skills
from .slices import fit_slices
from .start import count_labels

# Gold items x contending classes. The few weights of the correction are settled well before.
_MOST_CELLS = 30_000
_MOST_ITEMS = 5000
# The model is hardly ever right if it gets less than this share of so many gold items or more.
_HARDLY_EVER, _FEWEST_FOR_MISTAKES = 0.1, 5
# In standard errors: an association that chance gives, and one that could not be missed.
_BY_CHANCE, _PLAIN = 2, 5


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


def find_fault(gold: CodedVotes, proba: Floats, ranks: Ints | None) -> GoldFault | None:
    """Look at gold items, and the model's probabilities for them, for signs of misuse."""
    n, items, label = gold.n_items, np.arange(gold.n_items), proba.argmax(axis=1)
    in_gold = np.bincount(gold.gold, minlength=gold.n_classes) / n
    if in_gold.max() == 1:
        return GoldFault.ONE_CLASS
    # The user may have corrected the model's labels, or the majority's however it broke its ties.
    credit = majority_credit(gold)
    by_vote = credit[items, gold.gold][credit.max(axis=1) == 1]
    for right in label == gold.gold, by_vote:
        if len(right) >= _FEWEST_FOR_MISTAKES and right.mean() < _HARDLY_EVER:
            return GoldFault.ONLY_MISTAKES
    # Judges who are all a grade too generous are seldom right, but their grades follow the gold.
    classes = np.eye(gold.n_classes, dtype=np.float32)
    scale = (np.arange(gold.n_classes) if ranks is None else ranks)[:, np.newaxis]
    found, claimed = np.transpose([_association(gold.gold, proba, s) for s in (classes, scale)])
    return GoldFault.UNRELATED if found.max() < _BY_CHANCE and claimed.min() > _PLAIN else None


def _association(gold: Ints, proba: Floats, scores: Any) -> tuple[float, float]:
    """Return how far the gold follows the probabilities, and how far it would if they were true.

    Both are in standard errors of shuffled gold. ``scores`` has a row of numbers for each class.
    """
    predicted, true = (x - x.mean(axis=0) for x in (proba @ scores, scores[gold]))
    error = np.sqrt(np.vdot(predicted.T @ predicted, true.T @ true) / len(gold)) + 1e-9
    return np.vdot(predicted, true) / error, np.vdot(predicted, predicted) / error


def correct(
    model: AnnotatorModel, gold: CodedVotes, ranks: Ints | None
) -> tuple[Correction | None, float, GoldFault | None]:
    """Return the correction, the correlation that matches its confidence, and any fault.

    Gold that was picked by its answer gives no correction: it would push every item that way.
    """
    proba = model.proba(gold)
    fault = find_fault(gold, proba, ranks)
    if fault in (GoldFault.ONE_CLASS, GoldFault.ONLY_MISTAKES):
        return None, model.correlation, fault
    n_votes = model.n_counted(gold, model.twins.vote_weights(gold)).mean()
    usual = float(temperature(n_votes, model.correlation))
    space = choose_features(gold, ranks, model.confidence)
    correction = fit_correction(gold, proba, space, usual)
    if n_votes < 1 + 1e-6:
        return correction, model.correlation, fault
    # The slope of the corrected log-odds on the uncorrected ones is how much sharper they are.
    # The correlation is then the one that lowers a typical item's temperature by as much.
    before, after = (
        scores - scores.mean(axis=1, keepdims=True)
        for scores in (log_floored(proba), correction.log_scores(gold, proba))
    )
    sharper = max(np.vdot(before, after) / max(np.vdot(before, before), 1e-12), 1e-12)
    needed = usual / sharper
    return correction, float(np.clip((needed - 1) / (n_votes - 1), 0, 2)), fault


def described_by_gold(
    sum_blocks: SumOverBlocks,
    fitted: AnnotatorFit,
    correction: Correction | None,
    share: float,
    strength: float | None,
) -> AnnotatorFit:
    """Count the annotators' votes again, against the gold and the corrected probabilities.

    The result gives the prior, matrices and skills that users see. It labels nothing.
    """
    model = fitted.model
    guess = partial(_guess, model=model, correction=correction, share=share)
    if not len(fitted.skills):
        (items,) = sum_blocks(_class_totals, guess)
        return replace(fitted, model=replace(model, prior=normalize(items + 1)))
    (label_counts,) = sum_blocks(count_labels)
    counts = count_against(sum_blocks, guess, lone_votes=share == 1)
    matrices, strength, _ = fit_matrices(model.T, counts, strength)
    described = replace(
        model, T=matrices.shared, prior=normalize(counts.items + 1), matrices=matrices
    )
    skills = counted_skills(counts, label_counts, fit_slices(counts.rows, label_counts))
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
) -> Floats:
    proba = model.expected_classes(votes)
    if correction is not None:
        proba += share * (correction.proba(votes, model.proba(votes)) - proba)
        proba[votes.n_votes == 0] = 0
    proba[votes.has_gold] = votes.gold[votes.has_gold, np.newaxis] == np.arange(votes.n_classes)
    return proba
