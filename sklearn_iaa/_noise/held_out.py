"""Probabilities that may be checked against gold, since they never saw an item's own."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from .._annotations import Annotations, coded_votes, with_contents
from .._arrays import Floats
from .._votes.coded import NO_GOLD
from .parameter import fit_noise

_FOLDS = 5


def out_of_fold_posterior(noise: Any, votes: Annotations) -> Floats:
    """Return probabilities of shape (n_items, n_classes) that no item's own gold has shaped.

    The gold items are split into folds, and a copy of ``noise`` is fitted without each
    fold's gold. A gold item gets the prediction of the copy that did not see its label, and
    every other item the mean of all copies.
    """
    coded = coded_votes(votes)
    blind = votes.with_gold(None)
    trusted = np.random.default_rng(0).permutation(np.flatnonzero(coded.has_gold))
    folds = np.array_split(trusted, np.clip(len(trusted), 1, _FOLDS))
    mean: Any = 0
    held_out = []
    for fold in folds:
        gold = coded.gold.copy()
        gold[fold] = NO_GOLD
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            fitted = fit_noise(noise, with_contents(votes, coded=replace(coded, gold=gold)))
        proba = fitted.transform(blind).posterior()
        held_out.append(proba[fold])
        mean += proba / len(folds)
    mean[trusted] = np.concatenate(held_out)
    return mean
