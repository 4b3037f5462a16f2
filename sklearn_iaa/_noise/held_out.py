"""Probabilities that may be checked against gold, since they never saw an item's own."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._annotations import Annotations, coded_votes, with_contents
from .._arrays import Floats, Ints
from .._votes.coded import NO_GOLD
from .base import read_votes, with_other_gold
from .parameter import fit_noise

_FOLDS = 5


def shuffled(items: pd.Index) -> Ints:
    """Return the rows in an order that looks random, but depends only on the items' ids."""
    hashes = pd.util.hash_pandas_object(items, index=False).to_numpy()
    # Hashing again keeps this order apart from the one that settles tied votes.
    return np.argsort(pd.util.hash_array(hashes), kind="stable")


def fit_quietly(noise: Any, votes: Annotations) -> Any:
    """Fit a copy of a noise model, without the doubts that gold is about to settle."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return fit_noise(noise, votes)


def cross_fitted_posterior(fitted: Any, votes: Annotations, n_first: int | None = None) -> Floats:
    """Return probabilities of shape (n_items, n_classes) that no item's own gold has shaped.

    The model was fitted on these votes, with any gold or none. The items are split into folds, and
    each is labelled by the model as refitted without that fold's gold. So items with and without
    gold are treated alike. Only the first ``n_first`` items are labelled, if that is given.
    """
    votes = read_votes(fitted, votes)
    coded, blind = coded_votes(votes), votes.with_gold(None)
    rows = shuffled(votes.items[:n_first])
    rows = rows[np.argsort(~coded.has_gold[rows], kind="stable")]
    n_folds = int(np.clip(coded.has_gold[rows].sum(), 1, _FOLDS))
    proba = np.empty((len(rows), coded.n_classes))
    for fold in (rows[start::n_folds] for start in range(n_folds)):
        gold = coded.gold.copy()
        gold[fold] = NO_GOLD
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            refitted = with_other_gold(
                fitted, with_contents(votes, coded=replace(coded, gold=gold))
            )
        proba[fold] = refitted.transform(blind[fold]).posterior()
    return proba
