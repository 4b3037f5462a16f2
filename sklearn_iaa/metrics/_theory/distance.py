"""How far apart two classes are, as matrices of shape (n_classes, n_classes)."""

import numpy as np

from ..._arrays import Floats


def nominal(n_classes: int) -> Floats:
    """Count every disagreement alike."""
    return 1 - np.eye(n_classes)


def linear(position: Floats) -> Floats:
    """Return the gaps between positions on a scale."""
    return np.abs(np.subtract.outer(position, position))


def quadratic(position: Floats) -> Floats:
    """Return the squared gaps between positions on a scale."""
    return linear(position) ** 2


def ordinal(ranks: Floats, n_votes: Floats) -> Floats:
    """Return the squared number of votes that lie between the middles of two classes."""
    ascending = np.argsort(ranks)
    middle = np.empty(len(ranks))
    middle[ascending] = np.cumsum(n_votes[ascending]) - n_votes[ascending] / 2
    return quadratic(middle)


def ratio(values: Floats) -> Floats:
    """Return the squared gaps relative to the sums of the values, none of which is negative."""
    sums = np.add.outer(values, values)
    return quadratic(values) / np.where(sums > 0, sums, 1) ** 2


def one_step(distance: Floats) -> float:
    """Return the smallest distance between different classes; infinite for a single class."""
    return float(distance.min(initial=np.inf, where=distance > 0))
