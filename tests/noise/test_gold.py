"""A little correct gold must not harm the other items, however it was picked."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from simulated_projects import panel, vote
from sklearn.metrics import log_loss

from sklearn_iaa import (
    Annotations,
    AnnotatorNoiseEstimator,
    NoiseTransitionEstimator,
    PosteriorLabeler,
)
from sklearn_iaa._annotations import coded_votes
from sklearn_iaa._noise.held_out import cross_fitted_posterior, fit_quietly
from sklearn_iaa._theory.agreement import agreement_sums
from sklearn_iaa._theory.annotator.confidence import fit_confidence
from sklearn_iaa._theory.annotator.features import choose_features
from sklearn_iaa._votes.blocks import single_block
from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.exceptions import AgreementWarning
from sklearn_iaa.inspection import relabel_priorities

from ..matrices import uniform

pytestmark = pytest.mark.filterwarnings("ignore::sklearn_iaa.exceptions.AgreementWarning")


def labels_of(votes, model=AnnotatorNoiseEstimator):
    return PosteriorLabeler(model()).fit_predict(votes)


def misled_panel(seed, n=1500):
    """Simulate five judges of whom four often share a mistake, and the true classes."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n)
    seen = np.where((y > 0) & (rng.random(n) < 0.55), y - 1, y)
    table = np.column_stack([vote(rng, seen, 3, 0.85) for _ in range(4)] + [vote(rng, y, 3, 0.8)])
    return pd.Series(y), Annotations.from_wide(table)


@pytest.mark.parametrize("n_gold", [5, 20, 100])
def test_gold_on_the_doubtful_items_leaves_the_shared_matrix_alone(rng, n_gold):
    y = pd.Series(rng.randint(3, size=2000))
    votes = simulate_votes(y, uniform(3, 0.7), random_state=0)
    doubtful = relabel_priorities(NoiseTransitionEstimator().fit(votes), votes).index[:n_gold]
    with pytest.warns(UserWarning, match="not drawn at random"):
        noise = NoiseTransitionEstimator().fit(votes.with_gold(y[doubtful]))
    assert_allclose(noise.T_, uniform(3, 0.7), atol=0.03)


@pytest.mark.filterwarnings("error")
def test_gold_corrects_the_other_items_and_new_ones():
    (y, votes), (y_new, new) = misled_panel(0), misled_panel(1)
    with warnings.catch_warnings(action="ignore"):
        before = np.mean(labels_of(votes) == y)
    reached = []
    for n_gold in 25, 100, 1000:
        labeler = PosteriorLabeler(AnnotatorNoiseEstimator()).fit(votes.with_gold(y[:n_gold]))
        reached.append(np.mean(labeler.predict(new) == y_new))
    assert before + 0.05 < reached[0] < reached[1] < reached[2]
    assert reached[2] > 0.8
    # What users read of the model follows the gold too.
    assert_allclose(labeler.noise_.prior_, 1 / 3, atol=0.03)
    assert labeler.noise_.skills_[4] == pytest.approx(0.8, abs=0.03)
    assert labeler.noise_.skills_.idxmax() == 4


def test_gold_picked_by_its_votes_corrects_the_rest_too():
    y, votes = misled_panel(0)
    labeler = PosteriorLabeler(AnnotatorNoiseEstimator()).fit(votes)
    picked = y.index.isin(np.argsort(labeler.transform(votes).max(axis=1))[:100])
    before, after = (labels_of(given) == y for given in (votes, votes.with_gold(y[picked])))
    assert after[~picked].mean() > before[~picked].mean() + 0.05


@pytest.mark.parametrize("kind", ["one class", "one item", "unvoted", "a few wrong"])
def test_odd_gold_does_no_harm(kind):
    gains = []
    for seed in range(4):
        y = pd.Series(np.random.RandomState(seed).randint(3, size=1000))
        T = [uniform(3, signal) for signal in (0.8, 0.7, 0.6, 0.5)]
        votes = simulate_votes(y, T, random_state=seed + 9)
        gold = {
            "one class": y[y == 0][:40],
            "one item": (y[:1] + 1) % 3,
            "unvoted": y[:30].mask(y.index[:30] < 1, 7),
            "a few wrong": y[:50].mask(y.index[:50] < 3, (y + 1) % 3),
        }[kind]
        with warnings.catch_warnings(action="ignore"):
            given = votes.with_gold(gold)
        gains.append(np.mean((labels_of(given) == y) * 1 - (labels_of(votes) == y)))
    assert np.mean(gains) > -0.01


def test_gold_that_was_picked_by_its_answer_or_misplaced_is_noticed():
    _, truth, table = panel(0, 5, [0.7] * 3)
    y, votes = pd.Series(truth), Annotations.from_wide(table)
    before = labels_of(votes)
    changed = y[before != y][:30]
    with pytest.warns(AgreementWarning, match="add those that you confirmed"):
        after = pd.Series(labels_of(votes.with_gold(changed)))
    assert after.drop(changed.index).equals(pd.Series(before).drop(changed.index))
    with pytest.warns(AgreementWarning, match=r"few votes for \[2, 3, 4\]"):
        labels_of(votes.with_gold(y[y < 2][:250]))
    with pytest.warns(AgreementWarning, match="keyed by the right items"):
        labels_of(votes.with_gold(y.shift(2)[2:102]))


@pytest.mark.parametrize("model", [NoiseTransitionEstimator, AnnotatorNoiseEstimator])
def test_one_judge_and_some_gold(rng, model):
    y = pd.Series(rng.choice(3, 4000, p=[0.6, 0.3, 0.1]))
    T = np.array([[0.3, 0.7, 0], [0, 0.3, 0.7], [0, 0, 1]])
    votes = simulate_votes(y, T, n_annotators=1, random_state=1)
    with pytest.raises(ValueError, match="Give about 25 gold labels"):
        model().fit(votes)
    with pytest.warns(AgreementWarning, match="comes from 3 gold labels"):
        model().fit(votes.with_gold(y[:3]))
    labeler = PosteriorLabeler(model()).fit(votes.with_gold(y[:400]))
    joint = np.array([0.6, 0.3, 0.1])[:, np.newaxis] * T
    assert_allclose(
        labeler.predict_proba([[0], [1], [2]]), (joint / joint.sum(axis=0)).T, atol=0.08
    )
    assert_allclose(labeler.noise_.prior_, [0.6, 0.3, 0.1], atol=0.04)
    assert_allclose(labeler.noise_.T_[:2], T[:2], atol=0.1)
    assert np.isnan(labeler.noise_.kappa_)


@pytest.mark.filterwarnings("error")
def test_a_stray_second_vote_does_not_outweigh_the_gold():
    _, truth, table = panel(0, 2, [0.8, 0.1])
    table = np.ma.masked_array(table, [[False, item > 0] for item in range(len(table))])
    alone, stray = (
        Annotations.from_wide(t, gold=pd.Series(truth[:50])) for t in (table[:, :1], table)
    )
    assert (labels_of(alone) == labels_of(stray)).all()


def test_annotators_who_never_overlap_are_told_apart_by_gold(rng):
    y = pd.Series(rng.randint(2, size=3000))
    T = [uniform(2, 0.9), uniform(2, 0.4), uniform(2, 0.8)[::-1]]
    votes = simulate_votes(y, T, votes_per_item=1, random_state=1).with_gold(y[:150])
    labeler = PosteriorLabeler(AnnotatorNoiseEstimator()).fit(votes)
    assert np.mean(labeler.predict(votes) == y) > 0.83
    assert_allclose(labeler.noise_.skills_, [0.95, 0.7, 0.1], atol=0.12)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("order", [None, True])
@pytest.mark.parametrize("n_gold", [25, 200])
def test_right_gold_that_is_a_grade_below_the_votes_gets_no_warning(order, n_gold):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        y = pd.Series(rng.integers(5, size=600))
        seen = y.to_numpy() + 1 + rng.normal(0, 0.7, 600)
        table = np.clip(seen[:, None] + rng.normal(0, 0.3, (600, 4)), 0, 4).round()
        AnnotatorNoiseEstimator().fit(Annotations.from_wide(table, gold=y[:n_gold], order=order))


def test_the_correction_uses_an_order():
    gains = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        y = pd.Series(rng.integers(7, size=1500))
        table = np.clip(y.to_numpy()[:, None] + 1 + rng.normal(0, 1, (1500, 4)), 0, 6).round()
        nominal, ordered = (
            PosteriorLabeler(AnnotatorNoiseEstimator()).fit_transform(
                Annotations.from_wide(table, gold=y[:40], order=order)
            )
            for order in (None, True)
        )
        gains.append(log_loss(y[40:], nominal[40:]) - log_loss(y[40:], ordered[40:]))
    assert min(gains) > 0.03


@pytest.mark.parametrize("n_classes", [3, 14])
def test_the_features_that_are_fitted_are_those_that_are_applied(rng, n_classes):
    y, size = rng.randint(n_classes, size=200), rng.randint(1, 6, 200)
    votes = simulate_votes(
        y, uniform(n_classes, 0.5), n_annotators=150, votes_per_item=size, random_state=0
    )
    table = votes.to_long()
    table["sure"] = np.where(table["worker"] % 2, rng.uniform(0.5, 1, len(table)), np.nan)
    gold = coded_votes(Annotations.from_long(table, confidence="sure", gold=pd.Series(y)))
    space = choose_features(gold, rng.permutation(n_classes), fit_confidence(single_block(gold)))
    proba = rng.dirichlet(np.ones(n_classes), 200)
    contenders = rng.uniform(size=proba.shape).argsort(axis=1)[:, :3]
    design = space.design(gold, proba, contenders)
    theta = rng.normal(size=design.shape[2])
    applied = space.weighted_sum(gold, proba, space.split(theta))
    assert_allclose(design @ theta, np.take_along_axis(applied, contenders, 1), atol=1e-10)


def test_gold_helps_among_many_classes(rng):
    y = pd.Series(rng.randint(40, size=2000))
    T = [uniform(40, 0.5)] * 3
    votes = simulate_votes(y, T, random_state=0)
    before, after = (
        PosteriorLabeler(AnnotatorNoiseEstimator()).fit_transform(given)[300:]
        for given in (votes, votes.with_gold(y[:300]))
    )
    assert log_loss(y[300:], after) < log_loss(y[300:], before)


def test_no_items_own_gold_shapes_its_held_out_probabilities():
    y, votes = misled_panel(0, 300)
    first, second = (
        cross_fitted_posterior(fit_quietly(None, votes.with_gold(gold)), votes.with_gold(gold))
        for gold in (y[:50], y[:50].mask(y.index[:50] == 7, (y + 1) % 3))
    )
    assert_allclose(first[7], second[7])
    assert not np.allclose(first[50:], second[50:])


@pytest.mark.parametrize("n_gold", [3, 10, 50, 500])
def test_a_random_sample_is_seldom_taken_for_picked(rng, n_gold):
    y = pd.Series(rng.randint(3, size=2000))
    votes = simulate_votes(y, uniform(3, 0.8), random_state=0)
    samples = (votes.with_gold(y.sample(n_gold, random_state=seed)) for seed in range(100))
    assert sum(agreement_sums(coded_votes(sample)).gold_is_picked for sample in samples) <= 3


@pytest.mark.parametrize("name", ["dog", "rte", "music"])
def test_twenty_gold_labels_do_no_harm_on_real_votes(real, name):
    votes = Annotations.from_long(real(name))
    y = real(name, "gold").set_index("task")["label"].loc[votes.items]
    labeler = PosteriorLabeler(AnnotatorNoiseEstimator())
    before = labeler.fit_transform(votes)
    picks = [relabel_priorities(labeler, votes).index[:20]]
    picks += [y.sample(20, random_state=seed).index for seed in range(5)]
    for picked in picks:
        after, rest = labeler.fit_transform(votes.with_gold(y[picked])), ~y.index.isin(picked)
        assert log_loss(y[rest], after[rest]) < 1.2 * log_loss(y[rest], before[rest])


def test_gold_that_nobody_voted_for():
    votes = Annotations.from_wide([[0, 0, 1], [1, 1, 1]] * 20)
    with pytest.warns(UserWarning, match=r"Nobody voted for \[7\]"):
        assert votes.with_gold({0: 7}).classes.tolist() == [0, 1, 7]
    with pytest.raises(ValueError, match="Leave gold blank"):
        votes.with_gold(np.where(np.arange(40) < 4, 1, -1))
    with pytest.raises(ValueError, match="keyed by item"):
        votes.with_gold("gold")


def test_a_handful_of_gold_labels_does_not_overrule_equal_annotators():
    losses = []
    for y, votes in map(equal_annotators, range(20)):
        before = np.mean(labels_of(votes) == y)
        losses += [before - np.mean(labels_of(votes.with_gold(y[:n])) == y) for n in (3, 6, 25)]
    assert np.mean(losses) < 0.005
    assert np.quantile(losses, 0.95) < 0.03


def test_corrections_of_the_majority_vote_correct_nothing_else(rng):
    y = pd.Series(rng.randint(3, size=1000))
    votes = simulate_votes(y, uniform(3, 0.7), random_state=0)
    mended = y[votes.majority != y][:60]
    with pytest.warns(AgreementWarning, match="contradict the votes"):
        labels = labels_of(votes.with_gold(mended))
    assert (labels == labels_of(votes))[~y.index.isin(mended.index)].all()


def equal_annotators(seed):
    rng = np.random.default_rng(seed)
    y = pd.Series(rng.choice(3, 1000, p=[0.7, 0.2, 0.1]))
    return y, Annotations.from_wide(np.column_stack([vote(rng, y, 3, 0.8) for _ in range(3)]))


def test_one_odd_item_among_three_does_not_sway_the_other_labels():
    for y, votes in map(equal_annotators, range(5)):
        is_odd = (votes.counts.max(axis=1) == 2) & (votes.majority != y)
        is_usual = (votes.counts.max(axis=1) == 3) & (votes.majority == y)
        gold = pd.concat([y[is_odd][:1], y[is_usual].drop_duplicates()[:2]])
        assert (
            np.mean(labels_of(votes.with_gold(gold)) == y) > np.mean(labels_of(votes) == y) - 0.03
        )


def test_gold_that_only_shows_independence_changes_few_labels():
    rng = np.random.default_rng(0)
    y = pd.Series(rng.integers(2, size=1000))
    votes = Annotations.from_wide(np.column_stack([vote(rng, y, 2, 0.8) for _ in range(3)]))
    before = labels_of(votes)
    draws = (y.sample(25, random_state=seed) for seed in range(60))
    changed = [np.mean(labels_of(votes.with_gold(gold)) != before) for gold in draws]
    assert np.mean(changed) < 0.008
