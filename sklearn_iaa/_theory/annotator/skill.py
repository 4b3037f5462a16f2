"""One number for how good each annotator is, which favouring a common class cannot raise."""

import numpy as np

from ..._arrays import Floats, normalize
from .counts import Counts
from .slices import Slices
from .start import variety

# What the average annotator is worth in one's own figure, in votes on evenly spread classes.
_AVERAGE_VOTES = 3


def _room(shares: Floats) -> float:
    """Return how far a perfect annotator's accuracy lies above a guess by these class shares."""
    return max(float(1 - shares @ shares), 1e-12)


def matrix_skill(T: Floats, prior: Floats) -> float:
    """Return the skill of an annotator whose matrix is T."""
    informed = (prior @ T.diagonal() - prior @ T @ prior) / _room(prior)
    return float(as_accuracy(informed, len(T)))


def as_accuracy(informed: Floats, n_classes: int) -> Floats:
    """Turn the share of votes that are no guess into accuracy on evenly spread classes."""
    return np.clip(1 / n_classes + (1 - 1 / n_classes) * informed, 0, 1)


def counted_skills(counts: Counts, label_counts: Floats, slices: Slices | None) -> Floats:
    """Return each annotator's skill, of shape (n_annotators,), from their expected counts.

    ``label_counts`` holds the votes by annotator and label.
    """
    (A, C), cells, totals = label_counts.shape, counts.cells, counts.rows
    n, overall = totals.sum(axis=1), normalize(totals.sum(axis=0) + 1)
    # The hits that the same labels would score by luck, if shuffled among the same items.
    luck = normalize(totals + 1e-12)
    if slices is not None:
        # To choose items of one class, as a rule does, is skill and not luck. So the slice's
        # departure from the overall class shares is taken out of what luck could give.
        luck -= overall * np.expm1(slices.log_ratio)
    hits = (cells.truth == cells.label) - luck[cells.annotator, cells.label]
    room = _room(overall)
    # Shuffling keeps one vote in n in its place, so one vote's worth of hits is lost.
    beyond, usable = cells.by_annotator(cells.value * hits, A) / room, np.maximum(n - 1, 0)

    # A few items that happen to be evenly spread must not make anyone better than perfect.
    beyond = np.minimum(beyond, usable)

    # Few votes are eked out with the average annotator's.
    average = beyond.sum() / max(usable.sum(), 1) * variety(label_counts)
    weight = _AVERAGE_VOTES / room
    return as_accuracy((beyond + weight * average) / (usable + weight), C)


def alike_skills(skill: float, label_counts: Floats) -> Floats:
    """Give every annotator the same skill, unless they hardly ever change their label."""
    if not len(label_counts):
        return np.zeros(0)
    chance = 1 / label_counts.shape[1]
    return chance + (skill - chance) * variety(label_counts)
