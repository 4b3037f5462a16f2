"""The parts of the per-annotator model, against brute force and closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_expit, logsumexp
from scipy.stats import dirichlet_multinomial, norm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score

from sklearn_iaa import Annotations
from sklearn_iaa._annotations import coded_votes
from sklearn_iaa._theory.annotator import correction, counts, twins
from sklearn_iaa._theory.annotator.matrices import AnnotatorMatrices
from sklearn_iaa._theory.annotator.start import count_labels
from sklearn_iaa._theory.dirichlet import log_marginal_likelihood
from sklearn_iaa._votes.blocks import single_block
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
    shared, tilt = rng.dirichlet(np.ones(3), 3), rng.normal(size=6)
    own = rng.uniform(size=(6, 3, 3)) * (rng.uniform(size=(6, 3, 3)) < 0.5)
    matrices = AnnotatorMatrices(shared, tilt, counts.Cells(*np.nonzero(own), own[own > 0]))
    whole = shared * np.exp(tilt[:, None, None] * np.eye(3)) + own
    whole /= whole.sum(axis=-1, keepdims=True)
    assert_allclose(matrices.matrix(4), whole[4])
    weight, expected = rng.uniform(size=180), np.zeros((60, 3))
    for item, who, label, w in zip(votes.item, votes.annotator, votes.label, weight, strict=True):
        expected[item] += w * np.log(whole[who, :, label])
    assert_allclose(matrices.log_likelihood(votes, weight), expected)


def test_a_vote_is_divided_by_its_overlap_with_those_present(votes):
    overlap = {(0, 1): 0.9, (1, 4): 0.3}
    values = np.array(list(overlap.values()))
    pairs = twins.Twins(*np.transpose(list(overlap)), values, values)
    repeated = [
        sum(overlap.get((min(a, b), max(a, b)), 0) for b in votes.annotator[votes.item == i])
        for i, a in zip(votes.item, votes.annotator, strict=True)
    ]
    assert_allclose(pairs.vote_weights(votes), 1 / (1 + np.array(repeated)))


def test_paired_kappas_are_cohens(rng):
    table = simulate_votes(rng.randint(3, size=90), uniform(3, 0.5), random_state=1).to_wide()
    blocks = single_block(coded_votes(Annotations.from_wide(table)))
    pairs = twins.paired_kappas(blocks, *blocks(count_labels))
    assert_allclose(
        pairs.kappa,
        [cohen_kappa_score(*table[[a, b]].T.to_numpy(int)) for a, b in [(0, 1), (0, 2), (1, 2)]],
    )


def test_the_marginal_likelihood_is_scipys_up_to_a_constant(rng):
    table, mean, weights = rng.poisson(2, (5, 3)), np.array([0.5, 0.3, 0.2]), np.array([0.5, 4, 90])
    row, column = np.nonzero(table)
    ours = log_marginal_likelihood(weights, mean[column], table[row, column], table.sum(axis=1))
    theirs = [
        dirichlet_multinomial.logpmf(table, w * mean, table.sum(axis=1)).sum() for w in weights
    ]
    assert_allclose(np.diff(ours), np.diff(theirs))


def test_the_correction_is_a_penalised_logistic_regression(rng):
    X = rng.normal(size=(300, 4))
    y = (X[:, 0] + rng.logistic(size=300) > 0).astype(int)
    problem = correction._Problem(np.stack([0 * X, X], axis=1), np.zeros((300, 2)), y)
    theta, _ = correction._mode(problem, np.full(4, 0.5), np.zeros(4))
    theirs = LogisticRegression(C=0.25, fit_intercept=False).fit(X, y)
    assert_allclose(theta, theirs.coef_[0], atol=0.01)


def test_laplaces_marginal_likelihood_is_near_the_integral(rng):
    x = rng.normal(size=(80, 1))
    y = (x[:, 0] + rng.logistic(size=80) > 0).astype(int)
    problem = correction._Problem(np.stack([0 * x, x], axis=1), np.zeros((80, 2)), y)
    grid = np.linspace(-4, 4, 801)
    joint = log_expit(np.outer(grid, x[:, 0] * (2 * y - 1))).sum(axis=1) + norm.logpdf(grid, 0, 2)
    marginal = correction._mode(problem, np.array([2.0]), np.zeros(1))[1]
    assert marginal == pytest.approx(logsumexp(joint) + np.log(0.01), abs=0.05)
