"""Who voted on an item, as evidence of its class.

An annotator's slice is the items that they voted on. It need not be a random sample: a team
may get mostly one class, and a keyword rule fires on one class only.
"""

from typing import NamedTuple, Self

import numpy as np

from ..._arrays import Floats, normalize
from ..._votes.coded import CodedVotes
from ..dirichlet import likeliest_weight, sample_rows

# The candidates for how many items the overall class shares are worth in a slice's.
_STRENGTHS = np.geomspace(0.3, 1e4, 14)
# An annotator with this share of their votes in one class is taken to know no other.
_ONE_CLASS = 0.99


class Slices(NamedTuple):
    """How the class shares in each annotator's slice differ from the overall ones."""

    log_ratio: Floats  # (n_annotators, n_classes)
    # From 0 to 1: how far the annotators of an item were given it for one and the same reason.
    redundancy: float

    def with_newcomer(self) -> Self:
        """Add an annotator whose slice is a random sample."""
        return self._replace(log_ratio=np.pad(self.log_ratio, ((0, 1), (0, 0))))

    def log_prior_shift(self, votes: CodedVotes) -> Floats:
        """Return what an item's annotators add to its log prior, in shape (n_items, n_classes)."""
        summed = votes.matrix(votes.require_annotator(), votes.n_annotators) @ self.log_ratio
        summed /= (1 + self.redundancy * np.maximum(votes.n_votes - 1, 0))[:, np.newaxis]
        return summed


def fit_slices(totals: Floats, label_counts: Floats, *, rules_only: bool = False) -> Slices | None:
    """Return the slices, or None if they look like random samples of the items.

    ``totals`` counts the votes by annotator and true class, and ``label_counts`` by label. With
    ``rules_only``, all who use several classes are taken to have a random sample.
    """
    load = label_counts.sum(axis=1)
    is_rule = (label_counts.max(axis=1) >= _ONE_CLASS * load) & (load > 0)
    if rules_only and not is_rule.any():
        return None
    overall = normalize(totals.sum(axis=0) + 1)
    sample = totals[sample_rows(len(totals), int(np.count_nonzero(totals)))]
    who, truth = np.nonzero(sample)
    strength, differ = likeliest_weight(
        _STRENGTHS, overall[truth], sample[who, truth], sample.sum(axis=1)
    )
    if not differ:
        return None
    log_ratio = np.log(normalize(totals + strength * overall) / overall)
    log_ratio[~is_rule & rules_only] = 0
    # The members of a team all get an item for the same reason, so their slices are averaged.
    # Rules that know one class fire each for its own reason, so theirs add up.
    return Slices(log_ratio, float(load[~is_rule].sum() / load.sum()))
