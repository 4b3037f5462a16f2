import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import sqrtm

from sklearn_iaa import Annotations, NoiseTransitionEstimator, PosteriorLabeler
from sklearn_iaa.datasets import make_bands, simulate_votes

from ..matrices import T3, uniform

METHODS = ["auto", "paper", "symmetric", "reversible", "kappa", "em"]


def simulated(T, prior, n=20_000, **options):
    y = np.random.RandomState(0).choice(len(T), n, p=prior)
    return y, simulate_votes(y, T, random_state=1, **options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
def test_every_method_recovers_uniform_noise(method):
    _, votes = simulated(uniform(3, 0.6), None)
    noise = NoiseTransitionEstimator(method=method).fit(votes)
    assert_allclose(noise.T_, uniform(3, 0.6), atol=0.015)
    assert_allclose(noise.prior_, 1 / 3, atol=0.015)
    assert noise.kappa_ == pytest.approx(0.36, abs=0.015)


def test_the_papers_method_is_its_equations():
    _, votes = simulated(T3, None, n=500)
    table = votes.to_wide().to_numpy(int)
    M = np.zeros((3, 3))
    for a, b in [(a, b) for a in range(3) for b in range(3) if a != b]:
        np.add.at(M, (table[:, a], table[:, b]), 1 / (6 * 500))
    noise = NoiseTransitionEstimator(method="paper", projection="spectral").fit(table)
    assert_allclose(noise.M_, M)
    eta = 3 / (1500 + 3)
    unsmoothed, root = (noise.T_ - eta / 3) / (1 - eta), sqrtm(3 * M)
    assert_allclose(unsmoothed, unsmoothed.T, atol=1e-12)
    assert_allclose(unsmoothed.sum(axis=1), 1)
    # No stochastic matrix is closer than the root's row sums allow.
    least = np.linalg.norm(root.sum(axis=1) - 1) / np.sqrt(3)
    assert np.linalg.norm(unsmoothed - root, 2) == pytest.approx(least, abs=1e-6)


@pytest.mark.parametrize("prior", [None, [0.7, 0.2, 0.1]])
@pytest.mark.parametrize("method", ["auto", "symmetric", "kappa"])
def test_symmetric_noise_under_a_skewed_prior(method, prior):
    _, votes = simulated(uniform(3, 0.6), [0.7, 0.2, 0.1])
    noise = NoiseTransitionEstimator(method=method, prior=prior).fit(votes)
    assert noise.method_ == ("symmetric" if method == "auto" else method)
    assert_allclose(noise.T_, uniform(3, 0.6), atol=0.02)
    assert_allclose(noise.prior_, [0.7, 0.2, 0.1], atol=0.02)


def test_auto_keeps_reversible_noise_and_when_pairs_cannot_choose():
    T = np.array([[0.9, 0.1], [0.4, 0.6]])
    noise = NoiseTransitionEstimator().fit(simulated(T, [0.8, 0.2])[1])
    assert noise.method_ == "reversible"
    assert_allclose(noise.T_, T, atol=0.02)
    pairs = simulated(uniform(2, 0.6), [0.8, 0.2], n_annotators=2)[1]
    assert NoiseTransitionEstimator().fit(pairs).method_ == "reversible"


def test_em_and_gold_each_recover_an_asymmetric_matrix():
    T = np.array([[0.95, 0.05], [0.35, 0.65]])
    y, votes = simulated(T, None)
    assert np.abs(NoiseTransitionEstimator().fit(votes).T_ - T).max() > 0.08
    assert_allclose(NoiseTransitionEstimator(method="em").fit(votes).T_, T, atol=0.02)
    informed = NoiseTransitionEstimator().fit(votes.with_gold(dict(enumerate(y[:2000]))))
    assert_allclose(informed.T_, T, atol=0.02)
    assert_allclose(informed.prior_, 0.5, atol=0.03)


def test_a_class_that_is_never_paired_keeps_its_items():
    table = [[0, 0]] * 50 + [[1, 1]] * 50 + [[0, 1]] * 10 + [[2, None]] * 50
    with pytest.warns(UserWarning, match=r"\[2\] never occur on an item with two"):
        labeler = PosteriorLabeler(NoiseTransitionEstimator()).fit(table)
    assert labeler.predict_proba(table)[-1, 2] > 0.95
    assert labeler.noise_.prior_[2] == pytest.approx(51 / 273)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    st.lists(st.lists(st.sampled_from([0, 1, 2, 3, None]), min_size=3, max_size=3), max_size=12),
    st.sampled_from(METHODS),
    st.booleans(),
)
def test_any_votes_give_distributions_by_bayes_rule(table, method, with_gold):
    votes = Annotations.from_wide([[0, 1, 1], *table], gold={0: 4} if with_gold else None)
    with warnings.catch_warnings(record=True, action="always") as caught:
        labeler = PosteriorLabeler(NoiseTransitionEstimator(method=method)).fit(votes)
    T, prior = labeler.noise_.T_, labeler.noise_.prior_
    assert T.min() > 0
    assert prior.min() > 0
    assert_allclose([*T.sum(axis=1), prior.sum()], 1)
    joint = prior * (T[None] ** votes.counts[:, None]).prod(axis=2)
    by_hand = joint / joint.sum(axis=1, keepdims=True)
    if any("Agreement is at chance" in str(warning.message) for warning in caught):
        shares = (votes.counts + 1 / len(T)) / (votes.n_votes[:, None] + 1)
        by_hand = np.where(votes.n_votes[:, None] > 0, shares, prior)
    assert_allclose(labeler.predict_proba(votes.with_gold(None)), by_hand, atol=1e-9)
    assert labeler.score(votes) == pytest.approx(np.log(joint.sum(axis=1)).mean())


def test_warnings_say_what_to_do(rng):
    with pytest.warns(UserWarning, match="Agreement is at chance.*Check"):
        NoiseTransitionEstimator().fit(rng.randint(3, size=(500, 3)))
    with pytest.warns(UserWarning, match=r"classes \[1, 2\] is at chance.*merge"):
        NoiseTransitionEstimator().fit([[0, 0], [1, 2]] * 50)
    _, votes = simulated(uniform(4, 0.2), None)
    with pytest.warns(UserWarning, match="floor binds.*Lower min_diagonal"):
        floored = NoiseTransitionEstimator(method="paper").fit(votes)
    assert_allclose(floored.T_.diagonal(), 0.5, atol=1e-3)
    lowered = NoiseTransitionEstimator(method="paper", min_diagonal=0.3).fit(votes)
    assert_allclose(lowered.T_.diagonal(), 0.4, atol=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": [0.5, 0.6]}, "must be a distribution"),
        ({"prior": [1.5, -0.5]}, "must be a distribution"),
        ({"prior": [np.nan, 1]}, "must be a distribution"),
        ({"prior": [0.2, 0.3, 0.5]}, "one share per class"),
        ({"prior": {0: 0.5, 7: 0.5}}, r"no share for \[1\]"),
        ({"method": "best"}, "expected one of"),
        ({"projection": "l1"}, "expected one of"),
        ({"min_diagonal": 1}, "min_diagonal"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        NoiseTransitionEstimator(**options).fit([[0, 0], [1, 1]])


def test_a_prior_follows_its_names():
    table = [["a", "a"], ["b", "b"]] * 20
    for options in {"prior": {"b": 0.9, "a": 0.1}}, {"prior": [0.9, 0.1], "classes": ["b", "a"]}:
        assert_allclose(NoiseTransitionEstimator(**options).fit(table).prior_, [0.1, 0.9])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", ["auto", "paper", "symmetric", "kappa"])
def test_batches_add_up_even_when_classes_come_late(method, animals):
    table = [["dog", "emu", *[None] * 4], *animals[2].to_wide().to_numpy().tolist()]
    gold = np.array([None, *animals[1][:30], *[None] * 270])
    noise = NoiseTransitionEstimator(method=method)
    for rows in slice(0, 1), slice(1, 100), slice(100, None):
        noise.partial_fit(Annotations.from_wide(table[rows], gold=gold[rows]))
    whole = NoiseTransitionEstimator(method=noise.method_).fit(
        Annotations.from_wide(table, gold=gold)
    )
    assert noise.method_ == ("reversible" if method == "auto" else method)
    for name in "M_", "T_", "prior_":
        assert_allclose(getattr(noise, name), getattr(whole, name), atol=1e-8)


def test_em_has_no_partial_fit():
    with pytest.raises(AttributeError, match="all the votes at once"):
        NoiseTransitionEstimator(method="em").partial_fit([[0, 0]])


def test_cifar10n_reaches_its_targets(real):
    table, gold = real("cifar10n"), real("cifar10n", "gold")["label"].to_numpy()
    labeler = PosteriorLabeler(NoiseTransitionEstimator())
    proba = labeler.fit_transform(Annotations.from_long(table))
    assert (proba.argmax(axis=1) == gold).mean() >= 0.918
    assert -np.log(proba[np.arange(len(gold)), gold]).mean() <= 0.32
    counted = np.bincount(gold[table["task"]] * 10 + table["label"]).reshape(10, 10) / 15_000
    assert np.abs(labeler.noise_.T_ - counted).sum(axis=1).mean() / 2 <= 0.035


def test_the_simulator_follows_each_annotators_matrix_and_class_order():
    T = np.array([[[0.9, 0.1], [0.4, 0.6]], [[0.2, 0.8], [0.0, 1.0]], np.eye(2)])
    y = np.array(["z", "a"] * 15_000)
    table = simulate_votes(y, T, votes_per_item=2, classes=["z", "a"], random_state=0).to_long()
    assert not table.duplicated(["task", "worker"]).any()
    assert_allclose(table["worker"].value_counts(), 20_000, rtol=0.02)
    said_z = (table["label"] == "z").groupby([table["worker"], y[table["task"]]]).mean()
    assert_allclose(said_z.unstack()[["z", "a"]], T[:, :, 0], atol=0.015)


def test_bands_lie_along_the_diagonal_with_the_given_areas():
    X, y = make_bands(50_000, prior=[0.1, 0.6, 0.3], random_state=0)
    assert_allclose(np.bincount(y) / len(y), [0.1, 0.6, 0.3], atol=0.01)
    assert (np.diff(y[np.argsort(X[:, 1] - X[:, 0])]) >= 0).all()
