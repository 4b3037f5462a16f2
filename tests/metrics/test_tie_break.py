"""Further votes only after a disagreement: agreement must be that of the first votes."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from sklearn_iaa import Annotations, NoiseTransitionEstimator, metrics
from sklearn_iaa._annotations import coded_votes
from sklearn_iaa._theory.agreement import coincidences
from sklearn_iaa._theory.tie_break import first_votes_of, is_split


def design(first=2, prior=(0.9, 0.1), later=0.98, n=3000, seed=0):
    """Return a wide table of simulated votes, in which all but the first columns break ties."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(prior), (n, 1), p=prior)
    accuracy = [0.85] * first + [later] * (first - 1)
    wrong = (truth + rng.integers(1, len(prior), (n, len(accuracy)))) % len(prior)
    table = np.where(rng.random(wrong.shape) < accuracy, truth, wrong).astype(float)
    table[np.ptp(table[:, :first], axis=1) == 0, first:] = np.nan
    return table


def from_a_pool(table, n_annotators=5):
    """Return long votes in which each item draws its first and later voters from one pool."""
    who = np.random.default_rng(1).random((len(table), n_annotators)).argsort(axis=1)
    row, column = np.nonzero(~np.isnan(table))
    return Annotations.from_long(
        {"task": row, "worker": who[row, column], "label": table[row, column]}
    )


@pytest.mark.parametrize("first", [2, 3])
@pytest.mark.parametrize("prior", [(0.9, 0.1), (0.5, 0.3, 0.1, 0.1)])
def test_every_coefficient_is_that_of_the_first_votes(first, prior):
    table = design(first, prior)
    wide, plain = (Annotations.from_wide(each, order=True) for each in (table, table[:, :first]))
    for by in None, "class", "pair":
        pd.testing.assert_frame_equal(*(metrics.agreement_table(v, by=by) for v in (wide, plain)))
    expected = metrics.fleiss_kappa(plain)
    for votes in wide, from_a_pool(table):
        noise = NoiseTransitionEstimator(method="reversible").fit(votes)
        assert_allclose(noise.M_, metrics.agreement_matrix(votes))
        assert_allclose([noise.kappa_, metrics.krippendorff_alpha(votes)], expected, atol=0.02)
        assert_allclose(noise.T_[0, 0], clone(noise).fit(plain).T_[0, 0], atol=0.02)


@pytest.mark.parametrize("first", [2, 3])
def test_pairs_from_one_pool_are_not_blamed_for_breaking_ties(first):
    table = design(first, (0.4, 0.3, 0.3), later=0.85)
    pairs = metrics.agreement_table(from_a_pool(table), by="pair")
    assert_allclose(pairs["estimate"].mean(), metrics.fleiss_kappa(table[:, :first]), atol=0.01)


def test_cohens_kappa_leaves_out_the_tie_breaker():
    table = design()
    assert metrics.cohen_kappa(table) == metrics.cohen_kappa(table[:, :2])


@pytest.mark.parametrize(("first", "item"), [(2, [0, 0, 1]), (2, [0, 1, 2]), (3, [0, 0, 0, 1, 2])])
def test_a_disputed_item_is_the_mean_over_its_possible_first_votes(first, item):
    expected = np.zeros((3, 3))
    for chosen in combinations(item, first):
        for pair in permutations(chosen, 2):
            expected[pair] += len(set(chosen)) > 1
    found = coincidences(coded_votes(Annotations.from_wide([item], classes=range(3))), first)
    assert_allclose(found, first * expected / expected.sum())


def test_a_few_items_may_break_the_pattern():
    table = np.column_stack([design(), np.full((3000, 6), np.nan)])
    expected = metrics.fleiss_kappa(table[:, :2])
    table[:60, 2] = table[:60, 0]  # spot checks
    table[60:300, 2] = np.nan  # not settled yet
    table[300:330] = design(5, n=30)[:, [0, 1, 2, 3, 4, 0, 1, 2, 3]]  # seen by everybody
    table[330:360, 1:] = np.nan
    assert_allclose(metrics.fleiss_kappa(table), expected, atol=0.02)
    assert_allclose(NoiseTransitionEstimator().fit(table).kappa_, expected, atol=0.02)


@pytest.mark.filterwarnings("ignore::sklearn_iaa.exceptions.AgreementWarning")
@pytest.mark.parametrize("first", [2, 3])
def test_batches_give_the_same_matrix_in_any_order(first):
    table = design(first, (0.5, 0.3, 0.2), n=600)
    noise = NoiseTransitionEstimator()
    for batch in np.array_split(table[np.argsort(np.isnan(table[:, -1]))], 12):
        noise.partial_fit(batch)
    assert_allclose(noise.M_, NoiseTransitionEstimator().fit(table).M_)


def test_votes_that_are_missing_at_random_are_no_such_design(rng):
    for _ in range(200):
        n, n_classes = rng.choice([20, 100, 1000]), rng.choice([2, 5, 20])
        guesses, truth = rng.randint(n_classes, size=(n, 5)), rng.randint(n_classes, size=(n, 1))
        table = np.where(rng.rand(n, 5) < rng.rand(), truth, guesses).astype(float)
        table[:, 2:][rng.rand(n, 3) < rng.rand()] = np.nan
        coded = coded_votes(Annotations.from_wide(table, classes=range(n_classes)))
        assert (is_split(coded) == (np.nanmin(table, 1) < np.nanmax(table, 1))).all()
        assert first_votes_of(coded) is None


@pytest.mark.parametrize("name", ["labelme", "music", "reuters", "rules/wrench_youtube"])
def test_real_sets_are_no_such_design(real, name):
    assert first_votes_of(coded_votes(Annotations.from_long(real(name)))) is None
