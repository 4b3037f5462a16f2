"""Votes that state probabilities."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from real_data import fit_quietly, scores
from scipy.special import expit, softmax
from simulated_projects import vote

from sklearn_iaa import Annotations, NoiseTransitionEstimator, PosteriorLabeler


def judges(seed, n=1500, n_classes=3, signals=(1.5, 1.2, 1.0)):
    """Simulate judges who state their exact posteriors: the truth, their votes, and the ideal."""
    rng = np.random.default_rng(seed)
    truth = pd.Series(rng.integers(n_classes, size=n))
    logits = [d * (d * np.eye(n_classes)[truth] + rng.normal(size=(n, n_classes))) for d in signals]
    return truth, dict(enumerate(softmax(logits, axis=2))), softmax(sum(logits), axis=1)


def as_table(stated):
    return pd.concat(
        pd.DataFrame({"task": range(len(p)), "worker": j, "label": p.argmax(1), "sure": p.max(1)})
        for j, p in stated.items()
    ).reset_index(drop=True)


def scored(votes, truth, n_gold=0):
    return scores(fit_quietly(votes.with_gold(truth[:n_gold]))[0], truth[n_gold:])


def test_honest_probabilities_come_close_to_the_ideal():
    truth, stated, ideal = judges(0)
    plain = scored(Annotations.from_long(as_table(stated)), truth)
    ours, with_gold = (scored(Annotations.from_proba(stated), truth, n) for n in (0, 200))
    best = scores(pd.DataFrame(ideal), truth)
    assert ours["accuracy"] > best["accuracy"] - 0.015 > plain["accuracy"] + 0.03
    assert with_gold["brier"] < best["brier"] + 0.02


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.integers(0, 10**6), st.integers(2, 4), st.sampled_from([0, 30]))
def test_a_vote_of_probability_one_is_a_plain_vote(seed, n_classes, n_gold):
    truth, stated, _ = judges(seed, 100, n_classes)
    table = as_table(stated)
    is_certain = (table["worker"] == 0) | (table["task"] % 3 == 0)
    first, second = (
        PosteriorLabeler().fit_transform(
            Annotations.from_long(
                table.assign(sure=table["sure"].mask(is_certain, value)),
                confidence="sure",
                gold=truth[:n_gold],
            )
        )
        for value in (1, np.nan)
    )
    assert_allclose(first, second, atol=1e-5)


@pytest.mark.parametrize("sure", [1, 0.7])
def test_a_constant_confidence_changes_nothing(sure):
    table = as_table(judges(0)[1]).assign(sure=sure)
    plain, stated = (
        PosteriorLabeler().fit_transform(Annotations.from_long(table, confidence=column))
        for column in (None, "sure")
    )
    assert_allclose(plain, stated, atol=1e-9)


@pytest.mark.parametrize("n_gold", [0, 100])
@pytest.mark.parametrize("kind", ["random", "reversed"])
def test_a_meaningless_confidence_does_no_harm(kind, n_gold):
    truth, stated, _ = judges(1)
    table = as_table(stated)
    at_random = np.random.default_rng(0).uniform(0.34, 1, len(table))
    table["sure"] = at_random if kind == "random" else 4 / 3 - table["sure"]
    plain, spoiled = (
        scored(Annotations.from_long(table, confidence=column), truth, n_gold)
        for column in (None, "sure")
    )
    assert spoiled["accuracy"] > plain["accuracy"] - 0.01
    assert spoiled["brier"] < plain["brier"] + 0.01


def test_a_voters_usual_runner_up_does_not_count_twice():
    table = as_table(judges(0)[1])
    usual = np.array([[0.55, 0.44, 0.01], [0.01, 0.55, 0.44], [0.44, 0.01, 0.55]])
    table[["a", "b", "c"]] = usual[table["label"]]
    plain, stated = (
        PosteriorLabeler().fit_transform(Annotations.from_long(table, proba=columns))
        for columns in (None, {0: "a", 1: "b", 2: "c"})
    )
    assert_allclose(plain, stated, atol=1e-9)


def test_a_model_is_heard_among_people_who_share_their_mistakes(monkeypatch):
    truth, stated, _ = judges(0, signals=[1.8])
    rng = np.random.default_rng(1)
    seen = vote(rng, truth.to_numpy(), 3, 0.85)
    people = np.column_stack([vote(rng, seen, 3, 0.7) for _ in range(5)])
    votes = Annotations.from_wide(people).with_proba({"model": stated[0]})
    heard = scored(votes, truth)["accuracy"]
    monkeypatch.setattr("sklearn_iaa._theory.annotator.confidence._SPARED", 0)
    assert heard > scored(votes, truth)["accuracy"] + 0.02


def test_a_single_judge_keeps_its_labels_and_their_ranking():
    _, stated, _ = judges(0, n_classes=2, signals=[1.5])
    proba = PosteriorLabeler().fit_transform(Annotations.from_proba(stated))
    assert (proba.argmax(axis=1) == stated[0].argmax(axis=1)).all()
    assert pd.Series(proba[:, 1]).corr(pd.Series(stated[0][:, 1]), "spearman") > 0.999


def test_gold_calibrates_a_judge_that_is_too_sure():
    truth, stated, ideal = judges(0, 3000, 2, [1.0])
    too_sure = Annotations.from_proba({"judge": softmax(2.5 * np.log(stated[0]), axis=1)})
    proba = PosteriorLabeler().fit_transform(too_sure.with_gold(truth[:500]))
    assert np.abs(proba - ideal)[500:].mean() < 0.05


def test_a_judge_that_is_sampled_several_times_is_one_voter():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=2000)
    leaning = expit(2 * (2 * truth - 1) + rng.normal(0, 2, 2000))
    samples = rng.random((2000, 5)) < leaning[:, None]
    table = {"task": np.repeat(range(2000), 5), "worker": "judge", "label": samples.ravel()}
    proba = PosteriorLabeler().fit_transform(Annotations.from_long(table))
    assert (proba.argmax(axis=1) == (samples.sum(axis=1) > 2)).all()
    accuracy = np.mean(proba.argmax(axis=1) == truth)
    assert proba.max(axis=1).mean() == pytest.approx(accuracy, abs=0.08)


def test_new_votes_and_new_voters_may_state_probabilities():
    truth, stated, _ = judges(0)
    for fitted_on in Annotations.from_proba(stated), Annotations.from_long(as_table(stated)):
        labeler = pickle.loads(
            pickle.dumps(PosteriorLabeler().fit(fitted_on.with_gold(truth[:50])))
        )
        sure, unsure = [0.98, 0.01, 0.01], [0.3, 0.4, 0.3]
        new = Annotations.from_proba({1: [sure, unsure], 7: [unsure, sure]})
        assert labeler.predict(new).tolist() == [0, 0]


def test_the_papers_estimator_uses_the_likeliest_class():
    _, stated, _ = judges(0)
    plain, soft = (
        PosteriorLabeler(NoiseTransitionEstimator()).fit_transform(votes)
        for votes in (Annotations.from_long(as_table(stated)), Annotations.from_proba(stated))
    )
    assert_allclose(plain, soft)
