"""Telling whether predictions come from the votes themselves."""

import numpy as np

from .._annotations import Annotations, coded_votes
from .._arrays import Ints
from .._theory.posterior import most_voted
from .._votes.coded import CodedVotes
from ..metrics._per_item import NO_PREDICTION


def votes_of(votes: CodedVotes, annotator: int) -> Ints:
    """Return an annotator's class code for each item: the commonest, if they voted again."""
    theirs = votes.matrix(
        votes.label, votes.n_classes, votes.weight * (votes.require_annotator() == annotator)
    ).toarray()
    return np.where(theirs.any(axis=1), theirs.argmax(axis=1), NO_PREDICTION)


def follows_the_votes(predicted: Ints, votes: Annotations) -> bool:
    """Tell whether predictions are one annotator's votes, or a majority vote.

    Such predictions say nothing that the votes have not said, and must not be heard twice.
    """
    coded = coded_votes(votes)
    is_open = (predicted >= 0) & ~coded.has_gold
    leads = most_voted(coded.dense_counts()[is_open])
    if leads[np.arange(len(leads)), predicted[is_open]].all():
        return True
    if coded.annotator is None:
        return False
    repeated = is_open[coded.item] & (coded.label == predicted[coded.item])
    likeliest = np.bincount(coded.annotator, coded.weight * repeated, coded.n_annotators).argmax()
    theirs = votes_of(coded, int(likeliest))[is_open]
    has_voted = theirs != NO_PREDICTION
    return bool(has_voted.mean() > 0.5 and (theirs == predicted[is_open])[has_voted].all())
