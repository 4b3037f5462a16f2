"""Probabilities that may be checked against gold, since they never saw an item's own."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from .._annotations import Annotations, coded_votes, with_contents
from .._arrays import Floats
from .._votes.coded import NO_GOLD
from .base import read_votes, with_other_gold
from .parameter import fit_noise

_FOLDS = 5


def out_of_fold_posterior(noise: Any, votes: Annotations) -> Floats:
    """Return probabilities of shape (n_items, n_classes) that no item's own gold has shaped.

    ``noise`` is a noise model, which is fitted here. See ``cross_fitted_posterior``.
    """
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        fitted = fit_noise(noise, votes)
    return cross_fitted_posterior(fitted, votes)


def cross_fitted_posterior(fitted: Any, votes: Annotations) -> Floats:
    """Do the same with a model that was fitted on these votes, with any gold or none.

    The gold items are split into folds, and the model is refitted without each fold's gold. A
    gold item gets the prediction of the fit that did not see its label, and every other item
    the mean of all fits.
    """
    votes = read_votes(fitted, votes)
    coded, blind = coded_votes(votes), votes.with_gold(None)
    trusted = np.random.default_rng(0).permutation(np.flatnonzero(coded.has_gold))
    mean: Any = 0
    folds, held_out = np.array_split(trusted, np.clip(len(trusted), 1, _FOLDS)), []
    for fold in folds:
        gold = coded.gold.copy()
        gold[fold] = NO_GOLD
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            refitted = with_other_gold(
                fitted, with_contents(votes, coded=replace(coded, gold=gold))
            )
        proba = refitted.transform(blind).posterior()
        held_out.append(proba[fold])
        mean += proba / len(folds)
    mean[trusted] = np.concatenate(held_out)
    return mean
