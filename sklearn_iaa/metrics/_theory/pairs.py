"""Cohen's kappa, for all pairs of annotators at once."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._arrays import Floats, Ints
from ..._votes.coded import CodedVotes
from .distance import one_step
from .estimate import Coefficient, coefficient, share_of_chance

# Pairs x classes that are held at once.
_CHUNK_CELLS = 2**20


class PairTables(NamedTuple):
    """The contingency tables of the pairs who share an item, as a list of their filled cells."""

    annotators: Ints  # (n_pairs, 2), each pair once
    pair: Ints  # (n_cells,), ascending
    first_label: Ints  # (n_cells,)
    second_label: Ints  # (n_cells,)
    n_items: Floats  # (n_cells,); fractions where repeats share a vote


def pair_tables(votes: CodedVotes) -> PairTables:
    """Count how often one annotator voted i where another voted j."""
    C, A = votes.n_classes, votes.n_annotators
    used, column = np.unique(
        votes.require_annotator().astype(np.int64) * C + votes.label, return_inverse=True
    )
    who, label = np.divmod(used, C)
    cast = votes.matrix(column, len(used))
    cells = (cast.T @ cast).tocoo()
    kept = who[cells.row] < who[cells.col]
    first, second, n_items = cells.row[kept], cells.col[kept], cells.data[kept]
    key = who[first] * A + who[second]
    by_pair = np.argsort(key, kind="stable")
    keys, pair = np.unique(key[by_pair], return_inverse=True)
    annotators = np.column_stack(np.divmod(keys, A))
    return PairTables(
        annotators, pair, label[first[by_pair]], label[second[by_pair]], n_items[by_pair]
    )


def _distance_to_a_random_vote(
    pair: Ints, label: Ints, other_label: Ints, share: Floats, distance: Floats
) -> Floats:
    """Return how far each cell's label lies, on average, from the other annotator's votes."""
    n_pairs, step = pair[-1] + 1, max(_CHUNK_CELLS // len(distance), 1)
    other_shares = sparse.csr_array((share, (pair, other_label)), (n_pairs, len(distance)))
    mean = np.empty(len(pair))
    for start in range(0, n_pairs, step):
        cells = slice(*np.searchsorted(pair, [start, start + step]))
        table = other_shares[start : min(start + step, n_pairs)] @ distance
        mean[cells] = table[pair[cells] - start, label[cells]]
    return mean


def cohen_kappa(tables: PairTables, distance: Floats) -> tuple[Coefficient, Floats]:
    """Return each pair's kappa and share of equal votes, as arrays of shape (n_pairs,)."""
    _, pair, first, second, weight = tables
    n_items = np.bincount(pair, weight).round()
    share, seen = weight / n_items[pair], distance[first, second]
    by_chance = (
        _distance_to_a_random_vote(pair, first, second, share, distance)
        + _distance_to_a_random_vote(pair, second, first, share, distance)
    ) / 2
    observed, chance = np.bincount(pair, share * seen), np.bincount(pair, share * by_chance)
    moves_chance = 2 * (by_chance - chance[pair])
    moves = seen - observed[pair] - share_of_chance(observed, chance)[pair] * moves_chance
    kappa = coefficient(
        observed,
        chance,
        np.bincount(pair, share * moves**2) / n_items,
        n_items=n_items.astype(int),
        n_votes=2 * n_items,
        step=one_step(distance),
    )
    return kappa, np.bincount(pair, share * (first == second)).astype(float)
