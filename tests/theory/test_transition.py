"""The mathematics from M to T, against closed forms and a solver."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sklearn_iaa._theory.agreement import kappa
from sklearn_iaa._theory.posterior import log_likelihood, posterior
from sklearn_iaa._theory.shared import transition
from sklearn_iaa._theory.shared.projection import project_frobenius, project_spectral
from sklearn_iaa._votes.collect import collect

from ..matrices import T3, agreement, paired, random_symmetric, uniform

M = np.array([[0.52, 0.16], [0.16, 0.16]])
SKEWED = np.array([0.8, 0.2])
seeds = st.integers(0, 10_000).map(np.random.RandomState)


def test_one_agreement_matrix_under_each_model():
    assert_allclose(transition.symmetric_root(M, SKEWED), uniform(2, 0.6))
    root = transition.paper_root(M, SKEWED)
    assert_allclose(project_frobenius(root, 0.5).diagonal(), 0.78411, atol=1e-5)
    assert_allclose(project_spectral(root, 0.5).diagonal(), 0.81394, atol=1e-5)
    reversible = transition.reversible_root(M)
    assert_allclose(reversible, [[0.84464, 0.15536], [0.33014, 0.66986]], atol=1e-5)
    assert_allclose(agreement(reversible, [0.68, 0.32]), M)
    assert_allclose(transition.symmetric_prior(M)[0], SKEWED, atol=1e-8)


@pytest.mark.parametrize(("share", "bias"), [(0.7, 0.012), (0.8, 0.032), (0.9, 0.073)])
def test_the_papers_root_is_biased_under_a_skewed_prior(share, bias):
    T, prior = uniform(2, 0.6), np.array([share, 1 - share])
    found = project_frobenius(transition.paper_root(agreement(T, prior), prior), 0.5)
    assert np.linalg.norm(found - T, 2) == pytest.approx(bias, abs=5e-4)


def test_all_roots_agree_under_the_papers_assumptions():
    T, prior = paired(0.6, 0.8), np.array([0.4, 0.1, 0.4, 0.1])
    exact = agreement(T, prior)
    assert_allclose(transition.paper_root(exact, prior), T, atol=1e-12)
    assert_allclose(transition.symmetric_root(exact, prior), T, atol=1e-12)
    assert_allclose(transition.reversible_root(exact), T, atol=1e-12)


@given(st.integers(2, 10), seeds)
def test_a_symmetric_matrix_and_its_prior_are_recovered(n_classes, rng):
    T, prior = random_symmetric(n_classes, rng), rng.dirichlet(np.full(n_classes, 5))
    assert_allclose(transition.symmetric_root(agreement(T, prior), prior), T, atol=1e-9)
    found, converged = transition.symmetric_prior(agreement(T, prior))
    assert converged
    assert_allclose(found, prior, atol=1e-7)


def test_frobenius_known_answer():
    T0 = np.array([[0.9, 0.2, -0.05], [0.2, 0.45, 0.3], [-0.05, 0.3, 0.8]])
    expected = [[0.81, 0.19, 0], [0.19, 0.52, 0.29], [0, 0.29, 0.71]]
    assert_allclose(project_frobenius(T0, 0.5), expected, atol=1e-10)


@given(st.integers(2, 7), st.sampled_from([0, 0.3, 0.5, 0.6]), seeds)
def test_frobenius_equals_a_solver(n_classes, floor, rng):
    T0 = rng.normal(size=(n_classes, n_classes))
    B = cp.Variable(T0.shape, symmetric=True)
    constraints = [B - floor * np.eye(n_classes) >= 0, cp.sum(B, axis=1) == 1]
    cp.Problem(cp.Minimize(cp.sum_squares(B - T0)), constraints).solve(
        "OSQP", eps_abs=1e-9, eps_rel=1e-9
    )
    found = project_frobenius(T0, floor)
    assert_allclose(found, B.value, atol=1e-6)
    assert np.linalg.eigvalsh(found)[0] >= 2 * floor - 1 - 1e-9


def test_spectral_reaches_the_least_distance():
    T0 = 1.1 * uniform(3, 0.7)
    for optimal in project_spectral(T0, 0.5), uniform(3, 0.67), uniform(3, 0.87):
        assert np.linalg.norm(optimal - T0, 2) == pytest.approx(0.1, abs=1e-6)


def test_noise_from_kappa():
    signal = transition.signal_from_kappa(0.168399, np.array([0.9, 0.1]))
    assert (1 - signal) / 2 == pytest.approx(0.2, abs=1e-6)
    printed = transition.signal_from_kappa(0.168399, np.array([0.5, 0.5]))
    assert (1 - printed) / 2 == pytest.approx(0.2948, abs=1e-4)
    assert kappa(agreement(uniform(10, 4 / 9), np.full(10, 0.1))) == pytest.approx(0.198, abs=5e-4)


@given(st.integers(2, 8), st.floats(0.05, 1), seeds)
def test_uniform_noise_is_recovered_from_kappa_or_raw_agreement(n_classes, signal, rng):
    prior = rng.dirichlet(np.full(n_classes, 3))
    exact = agreement(uniform(n_classes, signal), prior)
    assert transition.signal_from_kappa(kappa(exact), prior) == pytest.approx(signal)
    assert transition.signal_from_agreement(np.trace(exact), n_classes) == pytest.approx(signal)


def bayes(tables, T, prior):
    item, annotator = np.indices(np.shape(tables)).reshape(2, -1)
    votes = collect(item, annotator, np.ravel(tables), (*np.shape(tables), len(T)))
    return posterior(log_likelihood(votes, T) + np.log(prior), np.ones(len(tables)))


def test_posterior_known_answer():
    assert_allclose(
        bayes([[0, 1, 1]], T3, [0.5, 0.3, 0.2]), [[0.38462, 0.59341, 0.02198]], atol=1e-5
    )


def test_mean_posterior_of_a_rare_class_favours_the_common_one():
    T, tables = uniform(2, 0.4), np.array(list(np.ndindex(2, 2, 2)))
    mean = T[1][tables].prod(axis=1) @ bayes(tables, T, [0.9, 0.1])
    assert_allclose(mean, [0.69961, 0.30039], atol=1e-5)


@pytest.mark.parametrize("shares", [[0.4, 0.4, 0.2], [0.25] * 4, [0.9, 0.1]])
def test_a_matrix_at_chance_has_a_floored_inverse(shares):
    T = np.tile(shares, (len(shares), 1))
    assert_allclose(transition.floored_inverse(T, 0.2), T + (np.eye(len(T)) - T) / 0.2, atol=1e-4)
