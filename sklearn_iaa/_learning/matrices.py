"""The annotators' matrices, given a guess at each item's class."""

import numpy as np
from scipy.special import logit

from .._arrays import Floats, normalize
from .._votes.coded import CodedVotes

# How many votes the pooled matrix is worth in each row of an annotator's, and in their accuracy.
POOLED_VOTES = 5
# An annotator's share of each class is near everyone's until they have this many votes a class.
_ASSIGNMENT_VOTES = 20
# Classes are taken a few at a time, so that no table has more cells than this.
_TABLE_CELLS = 2**22


def refitted_log_likelihood(votes: CodedVotes, posterior: Floats) -> Floats:
    """Fit a matrix to each annotator, and return log P(an item's votes | class) under them.

    ``posterior`` and the result have the shape (n_items, n_classes). An annotator's matrix is
    their expected counts, plus a few votes' worth of everyone's pooled matrix, whose diagonal
    is raised or lowered to suit their accuracy. Only the columns for labels that they gave
    are computed. Votes without names count as one annotator's.

    Who voted counts as well. Otherwise a rule that only ever fires on one class would seem to
    ignore the item.
    """
    n_classes = votes.n_classes
    voter = np.zeros(len(votes.label), int) if votes.annotator is None else votes.annotator
    pairs, pair_of_vote = np.unique(voter * np.int64(n_classes) + votes.label, return_inverse=True)
    annotator, label = np.divmod(pairs, n_classes)
    by_pair = votes.matrix(pair_of_vote, len(pairs))
    by_annotator = votes.matrix(voter, max(votes.n_annotators, 1))

    counts = (votes.matrix(votes.label, n_classes).T @ posterior).T
    # One right vote and one at random keep every cell positive.
    pooled = normalize(counts + np.eye(n_classes) + 1 / n_classes)
    n_votes = by_annotator.sum(axis=0)
    shares = normalize(counts.sum(axis=1) + 1)
    n_right = np.bincount(voter, votes.weight * posterior[votes.item, votes.label], len(n_votes))
    n_usually_right = by_annotator.T @ (posterior @ pooled.diagonal())
    odds = _odds_ratio(n_right.astype(float), n_usually_right, n_votes)[annotator, None]
    assignment_votes = _ASSIGNMENT_VOTES * n_classes

    result = np.empty_like(posterior)
    step = max(_TABLE_CELLS // max(len(pairs), len(n_votes)), 1)
    for start in range(0, n_classes, step):
        truth = np.arange(start, min(start + step, n_classes))
        usual = pooled[truth][:, label].T * np.where(label[:, None] == truth, odds, 1)
        usual /= 1 + (odds - 1) * pooled[truth, truth]
        seen, totals = by_pair.T @ posterior[:, truth], by_annotator.T @ posterior[:, truth]
        chance = (seen + POOLED_VOTES * usual) / (totals[annotator] + POOLED_VOTES)
        met = (totals / shares[truth] + assignment_votes) / (n_votes[:, None] + assignment_votes)
        result[:, truth] = by_pair @ np.log(chance * met[annotator])
    return result


def _odds_ratio(n_right: Floats, n_usually_right: Floats, n_votes: Floats) -> Floats:
    """Return each annotator's odds of being right, over anyone's odds on the same items."""
    usual = np.divide(n_usually_right, n_votes, out=np.full(len(n_votes), 0.5), where=n_votes > 0)
    own = (n_right + POOLED_VOTES * usual) / (n_votes + POOLED_VOTES)
    return np.exp(logit(own) - logit(usual))
