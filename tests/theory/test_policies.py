"""Gamma for each policy, and noise that is given."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from sklearn_iaa import KnownNoise, PosteriorLabeler, SoftLabelClassifier
from sklearn_iaa._theory import policies

from ..matrices import T3, agreement, uniform


def brute_force(policy, T, prior, n_votes):
    C = len(T)
    Gamma = np.zeros((C, C))
    for votes in product(range(C), repeat=n_votes):
        chance = T[:, votes].prod(axis=1)
        score = np.bincount(votes, minlength=C) if policy == "majority" else prior * chance
        best = score >= score.max() * (1 - 1e-9)
        Gamma += np.outer(chance, best / best.sum())
    return Gamma


@given(
    st.integers(0, 10**6),
    st.integers(2, 4),
    st.integers(1, 5),
    st.sampled_from(["majority", "posterior"]),
)
def test_gamma_equals_enumeration(seed, C, H, policy):
    rng = np.random.RandomState(seed)
    T, prior = rng.dirichlet(np.ones(C), C), rng.dirichlet(np.ones(C))
    Gamma, exact = policies.policy_matrix(policy, T, prior, H)
    assert exact
    assert_allclose(Gamma, brute_force(policy, T, prior, H), atol=1e-12)
    assert_allclose(
        policies.by_polynomials(T, H, np.zeros(C)), brute_force("majority", T, prior, H), atol=1e-12
    )


@pytest.mark.parametrize("prior", [[0.25] * 4, [0.7, 0.1, 0.1, 0.1], np.array([49, 7, 1, 1]) / 58])
def test_polynomials_for_the_posterior_under_uniform_noise(prior):
    T, prior = uniform(4, 0.6), np.array(prior)
    Gamma = policies.by_polynomials(T, 4, policies._head_start(T, prior))
    assert_allclose(Gamma, brute_force("posterior", T, prior, 4), atol=1e-12)


def test_simulation_is_near_and_says_so(rng):
    even = np.full(3, 1 / 3)
    assert_allclose(
        policies.by_simulation("majority", T3, even, 3),
        brute_force("majority", T3, even, 3),
        atol=0.005,
    )
    T = 0.5 * np.eye(200) + 0.5 * rng.dirichlet(np.ones(200), 200)
    with pytest.warns(UserWarning, match="simulated"):
        KnownNoise(T=T, classes=range(200), aggregation="posterior", n_annotators=9).fit([0, 1])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            {"T": T3, "n_annotators": 3},
            [[0.812, 0.132, 0.056], [0.152, 0.696, 0.152], [0.056, 0.132, 0.812]],
        ),
        ({"T": T3, "n_annotators": 2}, T3),
        ({"T": uniform(2, 0.6), "n_annotators": 3}, [[0.896, 0.104], [0.104, 0.896]]),
        (
            {
                "T": uniform(2, 0.6),
                "n_annotators": 3,
                "prior": [0.9, 0.1],
                "aggregation": "posterior",
            },
            [[0.992, 0.008], [0.488, 0.512]],
        ),
        (
            {
                "T": uniform(2, 0.4),
                "n_annotators": 2,
                "prior": [0.9, 0.1],
                "aggregation": "posterior",
            },
            [[1, 0], [1, 0]],
        ),
    ],
)
def test_known_answers(options, expected):
    noise = KnownNoise(**{"aggregation": "majority"} | options).fit(np.arange(len(expected)))
    assert_allclose(noise.Gamma_, expected, atol=1e-5)


def test_t_from_kappa_or_m():
    assert_allclose(
        KnownNoise(kappa=0.168399, prior=[0.9, 0.1]).fit([0, 1]).T_, uniform(2, 0.6), atol=1e-5
    )
    assert_allclose(KnownNoise(kappa=0.36).fit([0, 1, 2, 3]).T_, uniform(4, 0.6), atol=1e-5)
    prior = [0.5, 0.3, 0.2]
    assert_allclose(
        KnownNoise(M=agreement(T3, prior), prior=prior).fit([0, 1, 2]).T_, T3, atol=1e-5
    )


def test_the_posterior_of_raw_votes():
    labeler = PosteriorLabeler(KnownNoise(T=T3, prior=[0.5, 0.3, 0.2], classes=[0, 1, 2]))
    assert_allclose(labeler.fit_transform([[0, 1, 1]]), [[0.38462, 0.59341, 0.02198]], atol=1e-5)


def test_matrices_follow_the_users_order_of_classes():
    T = [[0.9, 0.1], [0.4, 0.6]]
    for noise in (
        KnownNoise(T=T, classes=["yes", "no"]),
        KnownNoise(T=pd.DataFrame(T, ["yes", "no"], ["yes", "no"])),
    ):
        assert_allclose(noise.fit(["yes"]).T_, [[0.6, 0.4], [0.1, 0.9]], atol=1e-5)


def test_one_label_per_item_trains_a_classifier(animals):
    X, y, votes = animals
    noise = KnownNoise(kappa=0.36, aggregation="majority", n_annotators=3)
    model = SoftLabelClassifier(LogisticRegression(), noise=noise, refine=0)
    model.fit(X, np.asarray(votes))
    assert_allclose(model.label_proba_.max(axis=1), model.noise_.Gamma_[0, 0])
    assert model.score(X, y) > 0.95


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one of"),
        ({"kappa": 0.5, "T": np.eye(2)}, "exactly one of"),
        ({"kappa": 0}, "0 < kappa <= 1"),
        ({"kappa": 1.2}, "0 < kappa <= 1"),
        ({"T": T3}, "name all its labels"),
        ({"T": [[0.9, 0.3], [0.1, 0.7]]}, "transpose"),
        ({"M": [[0.25, 0.25], [0.25, 0.25]]}, "not positive definite"),
        ({"kappa": 0.5, "aggregation": "majority"}, "needs n_annotators"),
    ],
)
def test_bad_noise(options, message):
    with pytest.raises(ValueError, match=message):
        KnownNoise(**options).fit([0, 1])
