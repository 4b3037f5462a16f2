"""Cohen's kappa, for all pairs of annotators at once."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._arrays import Floats, Ints
from ..._theory.tie_break import first_votes_in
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


def pair_tables(votes: CodedVotes, first_votes: int | None = None) -> PairTables:
    """Count how often one annotator voted i where another voted j."""
    C, A = votes.n_classes, votes.n_annotators
    used, column = np.unique(
        votes.require_annotator().astype(np.int64) * C + votes.label, return_inverse=True
    )
    who, label = np.divmod(used, C)
    cast = votes.matrix(column, len(used))
    if first_votes is None:
        cells = (cast.T @ cast).tocoo()
    else:
        unlike, alike = (
            (cast.T @ votes.matrix(column, len(used), votes.weight * chance)).tocoo()
            for chance in _chances_of_being_first(votes, first_votes)
        )
        unlike.data[label[unlike.row] == label[unlike.col]] = 0
        alike.data[label[alike.row] != label[alike.col]] = 0
        cells = (unlike + alike).tocoo()
    kept = who[cells.row] < who[cells.col]
    first, second, n_items = cells.row[kept], cells.col[kept], cells.data[kept]
    key = who[first] * A + who[second]
    by_pair = np.argsort(key, kind="stable")
    keys, pair = np.unique(key[by_pair], return_inverse=True)
    annotators = np.column_stack(np.divmod(keys, A))
    return PairTables(
        annotators, pair, label[first[by_pair]], label[second[by_pair]], n_items[by_pair]
    )


def _chances_of_being_first(votes: CodedVotes, k: int) -> tuple[Floats, Floats]:
    """Return the chance that a vote and an unlike one, or a like one, are among the first ``k``."""
    first, row, m = first_votes_in(votes, k), votes.item, votes.n_votes
    pair = (first.n_votes * (first.n_votes - 1) / np.maximum(m * (m - 1), 1) * first.scale)[row]
    n_alike = votes.sparse_counts()[row, votes.label]
    in_unanimous = (
        k * (k - 1) * first.unanimous[row, votes.label] / np.maximum(n_alike * (n_alike - 1), 1)
    )
    return pair, np.maximum(pair - first.scale[row] * in_unanimous, 0).round(12)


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
    total = np.bincount(pair, weight)
    n_items = np.maximum(total.round(), 1)
    share, seen = weight / total[pair], distance[first, second]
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
