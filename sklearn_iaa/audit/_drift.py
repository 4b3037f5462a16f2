"""Finding annotators whose votes on a new batch are clearly unlike their history.

A batch may have other class shares, or be harder, without anybody having changed. So a vote is
compared only with that annotator's earlier votes on items where the others voted alike.
"""

import numpy as np
import pandas as pd
from scipy import special

from .._annotations import Annotations, coded_votes
from .._arrays import Bools, Floats, Ints
from .._votes.coded import CodedVotes

# A change must exceed this share of the votes, beyond what chance explains.
_CLEAR = 0.07
_FALSE_ALARMS = 0.05
# The others' agreement on an item is rounded up to one of this many steps.
_LEVELS = 4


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


def _changes(votes: CodedVotes, is_new: Bools, heard: Bools, z: float) -> tuple[Floats, Floats]:
    """Compare each annotator with those who are ``heard``, by the method of Mantel and Haenszel.

    Returned are the largest change that is surely theirs, in how often they follow the others or
    give any one class; and how often they follow the others, of shape (2, n_annotators).
    """
    who, A, C = votes.require_annotator(), votes.n_annotators, votes.n_classes
    weight = votes.weight * heard[who]
    said, share = _what_the_others_say(votes, weight)
    usable = np.isfinite(share)
    who, said, label, weight = who[usable], said[usable], votes.label[usable], votes.weight[usable]
    level = np.ceil(share[usable] * _LEVELS - 1e-6).astype(int)
    keys, cell = np.unique(
        (who.astype(int) * C + said) * (_LEVELS + 1) + level, return_inverse=True
    )
    owner, new = keys // (C * (_LEVELS + 1)), is_new[votes.item][usable]
    n_old, n_new = (np.bincount(cell, weight * side, len(keys)) for side in (~new, new))
    worth = n_old * n_new / (n_old + n_new)
    in_all = np.bincount(owner, worth, A).clip(1e-9)

    def rates(is_so: Bools) -> Floats:
        so, cast = (
            np.array([np.bincount(who, weight * side * marked, A) for side in (~new, new)])
            for marked in (is_so, True)
        )
        return so / cast.clip(1e-9)

    def sure_change(is_so: Bools) -> Floats:
        old, now = (np.bincount(cell, weight * side * is_so, len(keys)) for side in (~new, new))
        gap = now / n_new.clip(1e-9) - old / n_old.clip(1e-9)
        change = np.bincount(owner, worth * gap, A) / in_all
        p = (old + now + 0.5) / (n_old + n_new + 1)
        by_chance = z * np.sqrt(np.bincount(owner, worth * p * (1 - p), A) + 0.25) / in_all
        # The others' votes show only a part of how the items have changed. Allow for twice as much.
        explained = (np.diff(rates(is_so), axis=0)[0] - change) * np.sign(change)
        return np.abs(change) - by_chance - 2 * explained.clip(0)

    sizes = [sure_change(label == said), *(sure_change(label == c) for c in np.unique(label))]
    return np.max(sizes, axis=0), rates(label == said)


def changed_annotators(votes: Annotations, is_new: Bools) -> pd.DataFrame:
    """List the annotators who vote otherwise on the items marked ``is_new`` than on the rest.

    ``before`` and ``now`` are the shares of their votes that follow the other annotators. It takes
    three annotators to tell which one changed, so of two, both are listed.
    """
    coded, rows = coded_votes(votes), dict[int, Floats]()
    heard = np.ones(coded.n_annotators, dtype=bool)
    z = special.ndtri(1 - _FALSE_ALARMS / (2 * max(coded.n_annotators, 1)))
    # One who changed makes the others look changed too, so they are taken out one at a time.
    while coded.annotator is not None and heard.sum() >= 2 and 0 < is_new.sum() < len(is_new):
        size, follows = _changes(coded, is_new, heard, z)
        worst = int(np.argmax(np.where(heard, size, -np.inf)))
        if size[worst] <= _CLEAR:
            break
        if heard.sum() == 2 and (rows or size[heard].min() <= _CLEAR):
            break
        for who in np.flatnonzero(heard).tolist() if heard.sum() == 2 else [worst]:
            heard[who], rows[who] = False, follows[:, who]
    names = votes.annotators.to_flat_index()[list(rows)].rename("annotator")
    return pd.DataFrame(list(rows.values()), names, ["before", "now"], dtype=float)
