"""Finding annotators whose votes on a new batch are clearly unlike their history.

A batch may have other class shares, or be harder, without anybody having changed. So a vote is
compared only with that annotator's earlier votes on items where the others voted alike.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from .._annotations import Annotations, coded_votes
from .._arrays import Bools, Floats, Ints
from .._votes.coded import CodedVotes

# A change must exceed this share of the votes, beyond what chance explains.
_CLEAR = 0.1
_FALSE_ALARMS = 0.05
# The others' agreement on an item is rounded up to one of this many steps.
_LEVELS = 4


class _Change(NamedTuple):
    """How the batch differs from the history; all arrays have shape (n_annotators,)."""

    match_before: Floats  # the share of their votes that follow the others
    match_now: Floats
    match_change: Floats  # the same difference, on like items
    match_margin: Floats
    bias_change: Floats  # what is left, past its margin, of the largest change in a class's share


def _what_the_others_say(votes: CodedVotes, weight: Floats) -> tuple[Ints, Floats]:
    """Return for each vote the other annotators' most voted class, and its share of their votes."""
    counts = votes.matrix(votes.label, votes.n_classes, weight).toarray()
    # Too small to overturn a lead, this gives a tie to the same class whoever asks.
    counts += 1e-9 * np.arange(votes.n_classes)
    item, best = votes.item, np.argsort(-counts, axis=1)[:, :2]
    top = np.take_along_axis(counts, best, axis=1)[item] - weight[:, None] * (
        best[item] == votes.label[:, None]
    )
    others = counts.sum(axis=1)[item] - weight
    share = np.where(others > 0.999, top.max(axis=1) / others.clip(0.999), np.nan)
    return best[item, top.argmax(axis=1)], share


def _changes(votes: CodedVotes, is_new: Bools, heard: Bools, z: float) -> _Change:
    """Compare each annotator with those who are ``heard``, by the method of Mantel and Haenszel."""
    who, A, C = votes.require_annotator(), votes.n_annotators, votes.n_classes
    weight = votes.weight * heard[who]
    said, share = _what_the_others_say(votes, weight)
    usable = np.isfinite(share)
    who, said, label, weight = (a[usable] for a in (who, said, votes.label, votes.weight))
    level = np.ceil(share[usable] * _LEVELS - 1e-6).astype(int)
    keys, cell = np.unique(
        (who.astype(int) * C + said) * (_LEVELS + 1) + level, return_inverse=True
    )
    owner, new = keys // (C * (_LEVELS + 1)), is_new[votes.item][usable]
    n_old, n_new = (np.bincount(cell, weight * side, len(keys)) for side in (~new, new))
    worth = n_old * n_new / (n_old + n_new)
    in_all = np.bincount(owner, worth, A).clip(1e-9)

    def shift(is_so: Bools) -> tuple[Floats, Floats]:
        old, now = (np.bincount(cell, weight * side * is_so, len(keys)) for side in (~new, new))
        gap = now / n_new.clip(1e-9) - old / n_old.clip(1e-9)
        p = (old + now + 0.5) / (n_old + n_new + 1)
        margin = z * np.sqrt(np.bincount(owner, worth * p * (1 - p), A) + 0.25) / in_all
        return np.bincount(owner, worth * gap, A) / in_all, margin

    matches, bias = label == said, np.full(A, -np.inf)
    for c in np.unique(label):
        change, margin = shift(label == c)
        bias = np.maximum(bias, np.abs(change) - margin)
    before, now = (
        np.bincount(who, weight * side * matches, A) / np.bincount(who, weight * side, A).clip(1e-9)
        for side in (~new, new)
    )
    return _Change(before, now, *shift(matches), bias)


def changed_annotators(votes: Annotations, is_new: Bools) -> pd.DataFrame:
    """List the annotators who vote otherwise on the items marked ``is_new`` than on the rest.

    ``before`` and ``now`` are the shares of their votes that follow the other annotators. It takes
    three annotators to tell which one changed.
    """
    coded, rows = coded_votes(votes), {}
    heard = np.ones(coded.n_annotators, dtype=bool)
    z = special.ndtri(1 - _FALSE_ALARMS / (2 * max(coded.n_annotators, 1)))
    # One who changed makes the others look changed too, so they are taken out one at a time.
    while coded.annotator is not None and heard.sum() >= 3 and 0 < is_new.sum() < len(is_new):
        found = _changes(coded, is_new, heard, z)
        size = np.maximum(np.abs(found.match_change) - found.match_margin, found.bias_change)
        worst = int(np.argmax(np.where(heard, size, -np.inf)))
        if size[worst] <= _CLEAR:
            break
        heard[worst] = False
        rows[worst] = found.match_before[worst], found.match_now[worst]
    names = votes.annotators.to_flat_index()[list(rows)].rename("annotator")
    return pd.DataFrame(list(rows.values()), names, ["before", "now"], dtype=float)
