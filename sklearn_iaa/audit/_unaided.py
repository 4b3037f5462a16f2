"""Judging predictions by the votes alone."""

from typing import Any

import numpy as np

from .._annotations import Annotations, coded_votes, in_own_order, with_contents
from .._arrays import Floats, Ints, normalize
from .._noise.base import traits_of, unfrozen, unhedged_evidence
from .._noise.held_out import fit_quietly
from .._theory.posterior import most_voted
from .._votes.coded import CodedVotes
from ..metrics._per_item import NO_PREDICTION

_EM_STEPS, _EM_TOLERANCE = 500, 1e-5
_AS_A_VOTER = "the predictions that are being judged"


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


def given_prediction(likelihood: Floats, predicted: Ints) -> Floats:
    """Return P(class | votes, prediction).

    P(class | prediction) is fitted by EM, with each item's P(votes | class) fixed. It takes the
    predictions and the annotators to err independently.
    """
    belief = np.empty_like(likelihood)
    for answer in np.unique(predicted):
        rows = predicted == answer
        theirs, shares = likelihood[rows], normalize(likelihood[rows].sum(axis=0))
        for _ in range(_EM_STEPS):
            # One imagined item keeps every share above 0.
            counts = shares * ((1 / (theirs @ shares)) @ theirs) + 1 / len(shares)
            shares, before = normalize(counts), shares
            if np.abs(shares - before).max() < _EM_TOLERANCE:
                break
        belief[rows] = normalize(theirs * shares)
    return belief


def belief_without_gold(noise: Any, votes: Annotations, predicted: Ints) -> Floats:
    """Return each item's class probabilities, given its votes and its prediction.

    The model's hedge is left out: it suits labels, but makes a rare class look far more common.
    """
    is_own = (predicted == noise.transform(votes).posterior().argmax(axis=1)).all()
    if is_own or follows_the_votes(predicted, votes):
        return unhedged_evidence(noise, votes).posterior()
    if traits_of(noise).per_annotator and len(votes.annotators):
        # A few votes can hardly tell a rare class from a common one that is often missed. The
        # predictions can, so they help to fit the annotators, and are then taken out again.
        stated = np.where(predicted[:, None] < 0, np.nan, np.eye(len(votes.classes))[predicted])
        votes = in_own_order(votes).with_proba({_AS_A_VOTER: stated})
        noise, coded = fit_quietly(unfrozen(noise), votes), coded_votes(votes)
        is_vote = coded.annotator != votes.annotators.get_loc(_AS_A_VOTER)
        votes = with_contents(votes, coded=coded.only(is_vote))
    evidence = unhedged_evidence(noise, votes)
    return given_prediction(normalize(evidence.posterior() / evidence.prior), predicted)
