"""The parts of the per-annotator model, against brute force and closed forms."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import dirichlet_multinomial

from sklearn_iaa._annotations import coded_votes
from sklearn_iaa._theory.annotator import correction, counts, twins
from sklearn_iaa._theory.annotator.matrices import AnnotatorMatrices
from sklearn_iaa._theory.dirichlet import log_marginal_likelihood
from sklearn_iaa.datasets import simulate_votes

from ..matrices import uniform


@pytest.fixture
def votes(rng):
    y = rng.randint(3, size=60)
    return coded_votes(
        simulate_votes(y, uniform(3, 0.5), n_annotators=6, votes_per_item=3, random_state=1)
    )


@pytest.mark.parametrize("dense_cells", [0, 10**6])
def test_stored_departures_give_the_whole_matrices(rng, votes, dense_cells, monkeypatch):
    monkeypatch.setattr(counts, "_DENSE_CELLS", dense_cells)
    shared, skill = rng.dirichlet(np.ones(3), (2, 3)), rng.normal(size=6)
    own = rng.uniform(size=(6, 3, 3, 2)) * (rng.uniform(size=(6, 3, 3, 1)) < 0.5)
    cells = np.nonzero(own[..., 0])
    matrices = AnnotatorMatrices(
        shared, np.array([0.3, 0.7]), skill, counts.Cells(*cells, own[cells])
    )
    whole = shared * np.exp(skill[:, None, None, None] * np.eye(3)) + own.transpose(0, 3, 1, 2)
    whole /= whole.sum(axis=-1, keepdims=True)
    assert_allclose(matrices.matrix(4), 0.3 * whole[4, 0] + 0.7 * whole[4, 1])
    weight, expected = rng.uniform(size=180), np.zeros((60, 2, 3))
    for item, who, label, w in zip(votes.item, votes.annotator, votes.label, weight, strict=True):
        expected[item] += w * np.log(whole[who, :, :, label])
    assert_allclose(matrices.log_likelihood(votes, weight), expected.reshape(60, 6))


@pytest.mark.parametrize("dense_members", [2, 64])
def test_a_vote_is_divided_by_its_overlap_with_those_present(votes, dense_members, monkeypatch):
    monkeypatch.setattr(dependence, "_DENSE_MEMBERS", dense_members)
    overlap = {(0, 1): 0.9, (1, 4): 0.3}
    values = np.array(list(overlap.values()))
    pairs = dependence.CorrelatedPairs(*np.transpose(list(overlap)), values, values)
    expected = [
        1
        / (
            1
            + sum(overlap.get((min(a, b), max(a, b)), 0) for b in votes.annotator[votes.item == i])
        )
        for i, a in zip(votes.item, votes.annotator, strict=True)
    ]
    assert_allclose(pairs.vote_weights(votes), expected)


def test_only_agreement_beyond_the_product_of_reliabilities_counts():
    reliability = np.array([0.5, 0.5, 0.8, 0.7, 0.6, 0.3, -0.4])
    a, b = np.transpose(list(combinations(range(7), 2)))
    kappa, n = reliability[a] * reliability[b], np.full(len(a), 1e12)
    assert_allclose(dependence.excess_correlation(a, b, kappa, n), 0, atol=1e-3)
    kappa[0] += 0.8 * (1 - 0.5**2)
    found = dependence.excess_correlation(a, b, kappa, n)
    assert_allclose(found, 0.8 * (np.arange(len(a)) == 0), atol=0.01)


def test_the_marginal_likelihood_is_scipys_up_to_a_constant(rng):
    table, mean, weights = rng.poisson(2, (5, 3)), np.array([0.5, 0.3, 0.2]), np.array([0.5, 4, 90])
    row, column = np.nonzero(table)
    ours = log_marginal_likelihood(weights, mean[column], table[row, column], table.sum(axis=1))
    theirs = [
        dirichlet_multinomial.logpmf(table, w * mean, table.sum(axis=1)).sum() for w in weights
    ]
    assert_allclose(np.diff(ours), np.diff(theirs))


def test_newtons_method_finds_the_mode_that_a_general_optimiser_finds(rng):
    design, offset, answer = (
        rng.normal(size=(80, 3, 5)),
        rng.normal(size=(80, 3)),
        rng.randint(3, size=80),
    )
    design[np.arange(80), answer, 0] += 1.5
    precision = rng.uniform(0.2, 2, 5)

    def loss(theta):
        scores = offset + design @ theta
        right = np.exp(scores[np.arange(80), answer] - logsumexp(scores, axis=1))
        return precision @ theta**2 / 2 - np.log(0.98 * right + 0.02 / 3).sum()

    problem = correction._Problem(design, offset, answer)
    theta = correction._mode(problem, precision, np.zeros(5), None)[0]
    assert loss(theta) == pytest.approx(minimize(loss, np.zeros(5)).fun, abs=0.2)
    assert loss(theta) < loss(np.zeros(5)) - 10
