import math
from itertools import product

import numpy as np
import pytest
from numpy.linalg import inv, norm
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_iaa import (
    Annotations,
    AnnotatorNoiseEstimator,
    KnownNoise,
    NoiseTransitionEstimator,
    PosteriorLabeler,
    bounds,
)
from sklearn_iaa._theory.agreement import kappa
from sklearn_iaa._theory.shared.projection import project_frobenius
from sklearn_iaa._theory.shared.transition import paper_root
from sklearn_iaa.bounds import _formulas as formulas
from sklearn_iaa.datasets import simulate_votes

from ..matrices import T3, agreement, paired, uniform

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RARE = np.array([0.4999, 0.0001, 0.4999, 0.0001])


def even(C):
    return np.full(C, 1 / C)


def exact_fit(T, prior, method):
    """Fit on pairs in exactly the shares of M."""
    cells = np.round(agreement(T, prior) * 20_000).astype(int).ravel()
    votes = np.repeat(list(product(range(len(T)), repeat=2)), cells, axis=0)
    return NoiseTransitionEstimator(method=method, prior=prior).fit(votes)


def sampled(T, prior, n, rng, method="paper"):
    """Return the fit on n items with two votes, without making a table of them."""
    C, noise = len(T), exact_fit(np.eye(len(T)), even(len(T)), method)
    pairs = rng.multinomial(n, agreement(T, prior).ravel()).reshape(C, C)
    noise.M_, noise.prior_ = (pairs + pairs.T) / (2 * n), prior
    noise.T_ = project_frobenius(paper_root(noise.M_, prior), 0.5)
    return noise


def test_known_answers_for_t():
    known = KnownNoise(M=agreement(uniform(4, 0.6), even(4)), prior=even(4), classes=range(4))
    both = bounds.transition_error, bounds.inverse_error
    assert_allclose([bound(known, n_items=1e4) for bound in both], [0.057551, 0.176825], atol=5e-6)
    assert_allclose(
        [bound(known, n_items=1e4, form="printed") for bound in both], [0.0899, 1.348], rtol=5e-4
    )
    radius = formulas.root_radius(0.6, even(4), 1e4, 0.05, commuting=True)
    assert_allclose([radius, radius / (0.6 - radius) / 0.6], [0.056928, 0.174709], atol=1e-6)
    fitted = exact_fit(uniform(4, 0.6), even(4), "paper")
    assert bounds.transition_error(fitted, n_items=1e4) == pytest.approx(0.056928, abs=1e-4)
    assert bounds.agreement_error(fitted) == pytest.approx(math.sqrt(16 / 40_000 * math.log(640)))


@pytest.mark.parametrize(
    ("signal", "printed", "valid"),
    [(1, 0.1159, 0.009009), (0.6, 0.0419, 0.024647), (0.2, 0.0063, 0.467578)],
)
def test_known_answers_for_the_risk(signal, printed, valid):
    noise = exact_fit(uniform(2, signal), even(2), "paper")
    noise.T_ = uniform(2, signal)  # the answers are before smoothing
    options = {"rademacher": 0.001, "n_items": 1e6}
    assert bounds.excess_risk(noise, **options) == pytest.approx(valid, abs=1e-6)
    assert bounds.excess_risk(noise, **options, form="printed") == pytest.approx(printed, abs=5e-5)
    assert valid / 2 < bounds.generalization_gap(noise, **options) < valid


@pytest.mark.parametrize(
    ("bound", "transform", "T", "prior", "n"),
    [
        (bounds.transition_error, np.asarray, paired(0.8, 0.8), RARE, 10**6),
        (bounds.inverse_error, np.linalg.pinv, uniform(2, 0.001), even(2), 10**5),
    ],
    ids=["17a", "17b"],
)
def test_theorem_4_3_fails_as_printed_and_holds_as_mended(rng, bound, transform, T, prior, n):
    failures = {"printed": 0, "valid": 0}
    for _ in range(100):
        noise = sampled(T, prior, n, rng)
        error = norm(transform(T) - transform(noise.T_), 2)
        applies = n > formulas.printed_least_n(max(np.linalg.eigvalsh(noise.T_)[0], 1e-9), len(T))
        failures["printed"] += applies and error > bound(noise, n_items=n, form="printed")
        failures["valid"] += error > bound(noise, n_items=n)
    assert failures["printed"] > 25
    assert failures["valid"] <= 5


@pytest.mark.parametrize(
    ("signal", "n", "printed_fails"), [(0.05, 10**8, True), (0.6, 10**4, False)]
)
def test_theorem_4_6_fails_as_printed_and_holds_as_mended(rng, signal, n, printed_fails):
    # A classifier and its opposite, whose risks under the 0-1 loss are 0.001 apart.
    T, risk, failures = uniform(2, signal), 0.4995, np.zeros((2, 2))
    options = {"rademacher": math.sqrt(1 / (math.pi * n)), "n_items": n}
    for _ in range(100):
        noise = sampled(T, even(2), n, rng)
        disagreement = rng.binomial(n, signal * risk + (1 - signal) / 2) / n
        empirical = inv(noise.T_)[0] @ [disagreement, 1 - disagreement]
        for row, form in zip(failures, ("printed", "valid"), strict=True):
            row[0] += abs(empirical - risk) > bounds.generalization_gap(noise, **options, form=form)
            row[1] += 0.001 * (empirical > 0.5) > bounds.excess_risk(noise, **options, form=form)
    assert (failures[0] > 15).all() == printed_fails
    assert (failures[1] <= 5).all()


@pytest.mark.parametrize(("method", "T"), [("symmetric", T3), ("kappa", uniform(3, 0.7))])
def test_valid_bounds_hold_and_are_not_vacuous_with_unequal_votes(rng, method, T):
    prior, ratios = np.array([0.4, 0.35, 0.25]), []
    for _ in range(40):
        votes = simulate_votes(
            rng.choice(3, 20_000, p=prior),
            T,
            votes_per_item=rng.randint(1, 4, 20_000),
            random_state=rng,
        )
        noise = NoiseTransitionEstimator(method=method, prior=prior).fit(votes)
        errors = [noise.M_ - agreement(T, prior), noise.T_ - T, inv(noise.T_) - inv(T)]
        limits = bounds.agreement_error, bounds.transition_error, bounds.inverse_error
        ratios.append([norm(e, 2) / limit(noise) for e, limit in zip(errors, limits, strict=True)])
    assert (np.mean(np.greater(ratios, 1), axis=0) <= 0.05).all()
    assert (np.max(ratios, axis=0) > 0.1).all()


def test_the_bound_from_cohens_kappa_holds(rng):
    T, prior, held = uniform(2, 0.6), [0.8, 0.2], 0
    for _ in range(100):
        measured = kappa(rng.multinomial(5000, agreement(T, prior).ravel()).reshape(2, 2) / 5000)
        noise = KnownNoise(kappa=measured, prior=prior).fit([0, 1])
        held += norm(noise.T_ - T, 2) <= bounds.transition_error(noise, n_items=5000) < 0.3
    assert held >= 95
    assert bounds.transition_error(noise, n_items=math.inf) < 1e-5


def test_items_needed_inverts_the_bound():
    for given in {"kappa": 0.5}, {"M": agreement(T3, even(3)), "prior": even(3)}:
        noise = KnownNoise(**given, classes=range(3))
        n = bounds.items_needed(noise, 0.05)
        assert bounds.transition_error(noise, n_items=n) == pytest.approx(0.05, abs=5e-5)


def test_a_policys_constant_scales_the_error_of_the_inverse():
    majority = KnownNoise(kappa=0.5, classes=[0, 1], aggregation="majority", n_annotators=3)
    options = {"rademacher": 0.0, "n_items": 1e6, "n_train": 1e30}
    with pytest.raises(ValueError, match="need policy_lipschitz"):
        bounds.excess_risk(majority, **options)
    expected = 3 * math.sqrt(2) * bounds.inverse_error(majority, n_items=1e6, delta=0.025)
    for noise in majority, KnownNoise(kappa=0.5, classes=[0, 1]):
        assert bounds.excess_risk(noise, **options, policy_lipschitz=3) == pytest.approx(expected)


def test_linear_rademacher_against_its_definition(rng):
    X = rng.normal(size=(50, 4))
    X *= 3 / norm(X, axis=1, keepdims=True)
    defined = np.mean([2 * norm(rng.choice([-1, 1], (5, 50)) @ X) / 50 for _ in range(500)])
    bound = bounds.linear_rademacher(n_train=50, n_classes=5, weight_norm=2, feature_norm=3)
    assert 0.95 * bound < defined < bound


def test_a_bound_says_when_it_does_not_apply(rng):
    votes = simulate_votes(
        rng.choice(3, 40_000, p=[0.6, 0.2, 0.2]), uniform(3, 0.7), random_state=0
    )
    for noise in (
        NoiseTransitionEstimator(),
        NoiseTransitionEstimator(method="paper"),
        AnnotatorNoiseEstimator(),
    ):
        with pytest.raises(ValueError, match="bootstrap"):
            bounds.transition_error(noise.fit(votes))
    noise = NoiseTransitionEstimator(method="symmetric", prior=even(3))
    with pytest.warns(UserWarning, match="contradict.*bootstrap"):
        bounds.transition_error(noise.fit(votes))
    with pytest.warns(UserWarning, match="certifies nothing.*bootstrap"):
        assert bounds.transition_error(noise.fit(votes[:30])) == 1
    with pytest.warns(UserWarning, match="certifies nothing.*bootstrap"):
        assert bounds.excess_risk(noise, rademacher=0.1) == bounds.inverse_error(noise) == math.inf


@pytest.mark.parametrize(
    ("kappa", "options", "message"),
    [
        (0.5, {"delta": 0}, "0 < delta < 1"),
        (0.5, {"delta": math.nan}, "0 < delta < 1"),
        (0.5, {"n_items": -3}, "0 < n_items"),
        (0.5, {"n_items": None}, "Give n_items"),
        (0.5, {"loss_bound": math.inf}, "bounded loss"),
        (0.5, {"form": "paper"}, "expected one of"),
        (-0.1, {}, "0 < kappa <= 1"),
    ],
)
def test_bad_arguments(kappa, options, message):
    with pytest.raises(ValueError, match=message):
        bounds.excess_risk(
            KnownNoise(kappa=kappa, classes=[0, 1]), **{"rademacher": 0.1, "n_items": 99} | options
        )


@pytest.mark.parametrize("known", [True, False])
def test_bootstrap_intervals_cover_the_truth(rng, known):
    prior = np.array([0.5, 0.3, 0.2]) if known else even(3)
    noise = NoiseTransitionEstimator(
        method="symmetric" if known else "reversible", prior=prior if known else None
    )
    truth, covered = {"T_": T3, "prior_": prior, "kappa_": kappa(agreement(T3, prior))}, []
    for _ in range(80):
        votes = simulate_votes(rng.choice(3, 800, p=prior), T3, random_state=rng)
        found = bounds.bootstrap(noise, votes, n_resamples=59, random_state=rng)
        names = ["T_", "kappa_"] if known else truth
        covered.append(
            np.hstack(
                [np.ravel((found[k][0] <= truth[k]) & (truth[k] <= found[k][1])) for k in names]
            )
        )
    assert 0.9 <= np.mean(covered) <= 0.98


def test_bootstrap_is_seeded_and_takes_any_model(animals):
    for noise in AnnotatorNoiseEstimator(), KnownNoise(kappa=0.5):
        first, second = (
            bounds.bootstrap(noise, animals[2], n_resamples=6, n_jobs=n, random_state=0)
            for n in (1, 2)
        )
        assert_array_equal(first.T_, second.T_)
    thin = Annotations.from_wide([[0, 0], [1, 1], *[[1, None]] * 50])
    assert bounds.bootstrap(None, thin, n_resamples=30, random_state=0).kappa_ == (1, 1)


def test_the_error_of_t_falls_as_one_over_root_n(rng):
    sizes, T = [300, 1000, 3000, 10_000], paired(0.8, 0.7)
    noise = NoiseTransitionEstimator(method="paper", prior=even(4))
    errors = [
        np.mean(
            [
                norm(
                    noise.fit(simulate_votes(rng.randint(4, size=n), T, random_state=rng)).T_ - T, 2
                )
                for _ in range(30)
            ]
        )
        for n in sizes
    ]
    assert -0.6 < np.polyfit(np.log(sizes), np.log(errors), 1)[0] < -0.4


def test_lemma_4_4_posteriors_close_in_on_the_truth(rng):
    y, labeler = (
        rng.choice(3, 300, p=[0.8, 0.15, 0.05]),
        PosteriorLabeler(KnownNoise(T=T3, prior=[0.8, 0.15, 0.05])),
    )
    belief = [
        labeler.fit_transform(simulate_votes(y, T3, n_annotators=H, random_state=0))[
            np.arange(300), y
        ]
        for H in (3, 15, 150)
    ]
    assert belief[0].mean() < belief[1].mean() < 0.9999 < belief[2].min()
