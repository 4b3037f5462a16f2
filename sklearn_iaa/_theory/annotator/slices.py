"""Who voted on an item, as evidence of its class.

An annotator's slice is the items that they voted on. It need not be a random sample: a team
may get mostly one class, and a keyword rule fires on one class only.
"""

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, normalize
from ..._votes.coded import CodedVotes
from ..dirichlet import log_marginal_likelihood
from .counts import Cells
from .shrinkage import CLEAR_GAIN

# The candidates for how many items the overall class shares are worth in a slice's.
_STRENGTHS = np.geomspace(0.3, 1e4, 14)
_SAMPLED_CELLS = 5000
# An annotator with this share of their votes in one class is taken to know no other.
_ONE_CLASS = 0.99


class Slices(NamedTuple):
    """How the class shares in each annotator's slice differ from the overall ones."""

    log_ratio: Floats  # (n_annotators, n_classes)
    # From 0 to 1: how far the annotators of an item were given it for one and the same reason.
    redundancy: float

    def log_prior_shift(self, votes: CodedVotes) -> Floats:
        """Return what an item's annotators add to its log prior, in shape (n_items, n_classes)."""
        summed = votes.matrix(votes.require_annotator(), votes.n_annotators) @ self.log_ratio
        summed /= (1 + self.redundancy * np.maximum(votes.n_votes - 1, 0))[:, np.newaxis]
        return summed


def _redundancy(label_counts: Floats) -> float:
    """Return the share of the votes that come from annotators who use several classes.

    The members of a team all get an item for the same reason, so their slices are averaged.
    Rules that know one class fire each for its own reason, so theirs add up.
    """
    load = label_counts.sum(axis=1)
    return float(load[label_counts.max(axis=1) < _ONE_CLASS * load].sum() / load.sum())


def fit_slices(counts: Cells, label_counts: Floats) -> Slices | None:
    """Return the slices, or None if they look like random samples of the items.

    ``label_counts`` holds the votes by annotator and label.
    """
    totals = counts.by_row(counts.merged(), *label_counts.shape)
    overall = normalize(totals.sum(axis=0) + 1)
    sample = totals[:: 1 + np.count_nonzero(totals) // _SAMPLED_CELLS]
    who, truth = np.nonzero(sample)
    likelihood = log_marginal_likelihood(
        _STRENGTHS, overall[truth], sample[who, truth], sample.sum(axis=1)
    )
    if likelihood.max() - likelihood[-1] < CLEAR_GAIN:
        return None
    shares = normalize(totals + _STRENGTHS[likelihood.argmax()] * overall)
    return Slices(np.log(shares / overall), _redundancy(label_counts))
