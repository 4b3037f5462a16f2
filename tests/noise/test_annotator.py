from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV

from sklearn_iaa import (
    Annotations,
    AnnotatorNoiseEstimator,
    NoiseTransitionEstimator,
    PosteriorLabeler,
    SoftLabelClassifier,
)
from sklearn_iaa._theory.annotator import counts
from sklearn_iaa.datasets import simulate_votes

from ..matrices import T3, uniform


def accuracy(votes, y, **options):
    return np.mean(PosteriorLabeler(AnnotatorNoiseEstimator(**options)).fit_predict(votes) == y)


def majority_accuracy(votes, y):
    best = votes.counts == votes.counts.max(axis=1, keepdims=True)
    return np.mean(best[np.arange(len(y)), y] / best.sum(axis=1))


@pytest.fixture(scope="module")
def mixed():
    y = np.random.RandomState(0).choice(3, 3000, p=[0.5, 0.3, 0.2])
    biased = [[0.9, 0.05, 0.05], [0.5, 0.45, 0.05], [0.1, 0.1, 0.8]]
    T = np.array([uniform(3, 0.85), uniform(3, 0.7), T3, T3, biased, uniform(3, 0.1)])
    return y, T, simulate_votes(y, T, votes_per_item=5, random_state=0)


def test_each_matrix_is_recovered(mixed):
    y, T, votes = mixed
    noise = AnnotatorNoiseEstimator().fit(votes)
    assert list(noise.annotator_T_) == list(noise.annotators_) == list(range(6))
    assert_allclose(list(noise.annotator_T_.values()), T, atol=0.09)
    assert noise.correlated_pairs_.empty
    assert accuracy(votes, y) > majority_accuracy(votes, y) + 0.04
    with pytest.raises(TypeError):
        noise.annotator_T_[0] = T3
    with pytest.raises(KeyError):
        noise.annotator_T_["nobody"]


def test_the_average_matrix_shows_a_confusion_that_goes_one_way():
    mistakes = np.roll(np.eye(4), 1, axis=1)
    T = [right * np.eye(4) + (1 - right) * mistakes for right in (0.95, 0.85, 0.75, 0.65, 0.55)]
    votes = simulate_votes(np.arange(2000) % 4, T, random_state=0)
    assert_allclose(AnnotatorNoiseEstimator().fit(votes).T_, np.mean(T, axis=0), atol=0.03)


def test_independent_votes_follow_bayes_rule_by_hand(mixed):
    noise = AnnotatorNoiseEstimator(correlation=0).fit(mixed[2])
    new = Annotations.from_long({"task": 0, "worker": [4, 0, 2], "label": [0, 1, 2]})
    T = noise.annotator_T_
    joint = noise.prior_ * T[4][:, 0] * T[0][:, 1] * T[2][:, 2]
    labeler = PosteriorLabeler(FrozenEstimator(noise)).fit(new)
    assert_allclose(labeler.transform(new), [joint / joint.sum()])
    assert labeler.score(new) == pytest.approx(np.log(joint.sum()))


def test_alike_annotators_are_tempered_by_hand(rng):
    votes = simulate_votes(rng.choice(2, 300, p=[0.7, 0.3]), uniform(2, 0.6), random_state=0)
    noise = AnnotatorNoiseEstimator().fit(Annotations.from_counts(votes.counts))
    joint = (noise.prior_ * noise.T_[:, 0] ** 2 * noise.T_[:, 1]) ** (1 / (1 + 0.65 * 2))
    evidence = noise.transform(Annotations.from_counts([[2, 1], [0, 0]]))
    expected = joint / joint.sum()
    assert_allclose(evidence.posterior(), [expected, noise.prior_])


@pytest.mark.parametrize("gold", [0, 40])
def test_correlation_changes_the_confidence_and_no_label(mixed, gold):
    y, _, votes = mixed
    votes = votes.with_gold(pd.Series(y[:gold]))
    sure, modest = (
        PosteriorLabeler(AnnotatorNoiseEstimator(correlation=value)).fit_transform(votes)[gold:]
        for value in (0.1, 1)
    )
    assert (sure.argmax(axis=1) == modest.argmax(axis=1)).all()
    assert (sure.max(axis=1) > modest.max(axis=1)).all()


@pytest.mark.parametrize("gold", [0, 40])
def test_correlation_is_continuous_at_zero(mixed, gold):
    y, _, votes = mixed
    votes = votes.with_gold(pd.Series(y[:gold]))
    at_zero, near_zero = (
        PosteriorLabeler(AnnotatorNoiseEstimator(correlation=value)).fit_transform(votes)
        for value in (0, 1e-9)
    )
    assert_allclose(at_zero, near_zero, atol=1e-7)


def test_skills_are_the_accuracy_beyond_luck(mixed):
    _, T, votes = mixed
    prior = np.array([0.5, 0.3, 0.2])
    informed = [(prior @ own.diagonal() - prior @ own @ prior) / (1 - prior @ prior) for own in T]
    skills = AnnotatorNoiseEstimator().fit(votes).skills_
    assert_allclose(skills, 1 / 3 + 2 / 3 * np.array(informed), atol=0.04)


@pytest.mark.filterwarnings("ignore::sklearn_iaa.exceptions.AgreementWarning")
@pytest.mark.parametrize("rare", [0.5, 0.1, 0.05, 0.01])
def test_always_giving_the_common_class_is_no_skill(rng, rare):
    y = rng.choice(2, 2000, p=[1 - rare, rare])
    table = simulate_votes(y, uniform(2, 0.85), n_annotators=4, random_state=0).to_wide()
    table[9] = pd.Series(0, range(200))
    skills = AnnotatorNoiseEstimator().fit(table).skills_
    assert skills[9] == pytest.approx(0.5, abs=0.05)
    assert skills.drop(9).min() > 0.6


def test_five_right_votes_do_not_make_anyone_perfect(rng):
    y = rng.choice(2, 1000, p=[0.85, 0.15])
    table = simulate_votes(
        y, [uniform(2, s) for s in (0.9, 0.7, 0.6, 0.4)], random_state=1
    ).to_wide()
    rows = [*np.flatnonzero(y == 0)[:2], *np.flatnonzero(y == 1)[:3]]
    table[9] = pd.Series(y[rows], rows)
    skills = AnnotatorNoiseEstimator().fit(table).skills_
    assert skills[:4].mean() < skills[9] < 0.93


@pytest.mark.parametrize("n_classes", [2, 4, 10])
def test_alike_annotators_do_no_harm(n_classes):
    gaps = []
    for seed in range(5):
        y = np.random.RandomState(seed).randint(n_classes, size=1000)
        votes = simulate_votes(
            y, uniform(n_classes, 0.6), n_annotators=300, votes_per_item=3, random_state=seed + 9
        )
        gaps.append(accuracy(votes, y) - majority_accuracy(votes, y))
        noise = AnnotatorNoiseEstimator().fit(votes)
        assert noise.shrinkage_ == np.inf
        assert_allclose(noise.annotator_T_[5], NoiseTransitionEstimator().fit(votes).T_)
    assert np.mean(gaps) > -0.005


def test_spammers_and_adversaries_rank_last(rng):
    y = rng.choice(3, 2000, p=[0.75, 0.15, 0.1])
    always_first, adversary = np.eye(3)[[0, 0, 0]], np.roll(uniform(3, 0.8), 1, axis=1)
    T = [uniform(3, 0.5)] * 14 + [uniform(3, 0)] * 2 + [always_first] * 2 + [adversary] * 2
    skills = (
        AnnotatorNoiseEstimator()
        .fit(simulate_votes(y, T, votes_per_item=5, random_state=0))
        .skills_
    )
    ranked = skills.sort_values().index
    assert (set(ranked[:2]), set(ranked[2:6])) == ({18, 19}, {14, 15, 16, 17})


def test_a_bloc_of_copies_counts_as_little_more_than_one(rng):
    y = rng.randint(3, size=2000)
    T = [uniform(3, 0.4)] + [uniform(3, 0.65)] * 3
    original = simulate_votes(y, T, random_state=0).to_wide().to_numpy(int)
    table = original[:, [0, 0, 0, 0, 0, 1, 2, 3]]
    noise = AnnotatorNoiseEstimator().fit(table)
    pairs = noise.correlated_pairs_
    assert len(pairs) == 10
    assert set(pairs["annotator"]) | set(pairs["other"]) == set(range(5))
    assert accuracy(table, y) > accuracy(original, y) - 0.02

    # Counting votes for less must not pass for explaining them better.
    every = np.array(list(product(range(3), repeat=8)))
    assert logsumexp(np.asarray(noise.transform(every))) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    "signals", [(1, 1, 0.4), (0.94, 0.94, 0.4), (0.9, 0.9, 0.2, 0.2), (1, 1, 1, 0.4, 0.4)]
)
def test_two_experts_are_not_silenced_as_copies(rng, signals):
    y = rng.choice(2, 2000, p=[0.7, 0.3])
    votes = simulate_votes(y, [uniform(2, signal) for signal in signals], random_state=1)
    # The majority is all but optimal here; silencing the experts costs tens of points.
    assert accuracy(votes, y) >= majority_accuracy(votes, y) - 0.005


def test_many_weak_independent_annotators_keep_their_weight(rng):
    y = rng.choice(2, 2000, p=[0.7, 0.3])
    votes = simulate_votes(y, [uniform(2, s) for s in rng.uniform(0.05, 0.4, 25)], random_state=0)
    assert accuracy(votes, y) > majority_accuracy(votes, y) + 0.01


def test_counts_fall_back_to_the_shared_matrix(mixed):
    tallied = Annotations.from_counts(mixed[2].counts)
    ours, shared = AnnotatorNoiseEstimator(correlation=0), NoiseTransitionEstimator()
    assert_allclose(
        PosteriorLabeler(ours).fit_transform(tallied),
        PosteriorLabeler(shared).fit_transform(tallied),
    )
    assert AnnotatorNoiseEstimator().fit(tallied).skills_.empty
    assert ours.fit(mixed[2]).transform(tallied).shape == (3000, 3)


def test_gold_tunes_the_temperature(mixed):
    y, _, votes = mixed
    plain = PosteriorLabeler(AnnotatorNoiseEstimator()).fit(votes)
    tuned = PosteriorLabeler(AnnotatorNoiseEstimator()).fit(votes.with_gold(pd.Series(y[:500])))
    assert plain.noise_.correlation_ == 0.65
    assert tuned.noise_.correlation_ <= 0.1
    assert log_loss(y[500:], tuned.transform(votes[500:])) < log_loss(
        y[500:], plain.transform(votes[500:])
    )


def test_sparse_tables_give_the_dense_result(mixed, monkeypatch):
    dense = PosteriorLabeler(AnnotatorNoiseEstimator()).fit_transform(mixed[2])
    monkeypatch.setattr(counts, "_DENSE_CELLS", 0)
    monkeypatch.setattr(counts, "_LEAST_COUNTED", 0)
    assert_allclose(
        PosteriorLabeler(AnnotatorNoiseEstimator()).fit_transform(mixed[2]), dense, atol=1e-6
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(2, 7))
def test_the_order_and_names_of_annotators_do_not_matter(seed, n_classes, n_annotators):
    rng = np.random.RandomState(seed)
    T = [uniform(n_classes, signal) for signal in rng.uniform(size=n_annotators)]
    table = simulate_votes(np.arange(120) % n_classes, T, random_state=rng).to_long()
    renamed = table.assign(worker=rng.permutation(n_annotators)[table["worker"]]).sample(
        frac=1, random_state=rng
    )
    first, second = (
        PosteriorLabeler(AnnotatorNoiseEstimator()).fit_transform(Annotations.from_long(t))
        for t in (table, renamed)
    )
    assert_allclose(first, second, atol=1e-8)
    assert_allclose(first.sum(axis=1), 1)


def test_a_search_over_shrinkage_and_a_classifier(mixed, animals):
    search = GridSearchCV(
        PosteriorLabeler(AnnotatorNoiseEstimator()), {"noise__shrinkage": [1e6, 5]}
    )
    assert search.fit(mixed[2]).best_params_ == {"noise__shrinkage": 5}
    X, y, votes = animals
    model = SoftLabelClassifier(
        LogisticRegression(), noise=AnnotatorNoiseEstimator(), refine=1, random_state=0
    )
    refined = model.fit(X, votes).classes_[model.label_proba_.argmax(axis=1)]
    assert np.mean(refined == y) > accuracy(votes, y) + 0.1


@pytest.mark.parametrize(
    "options",
    [{"shrinkage": 0}, {"shrinkage": "big"}, {"correlation": -1}, {"correlation": np.nan}],
)
def test_bad_parameters(mixed, options):
    with pytest.raises(ValueError, match="expected 'auto' or a number"):
        AnnotatorNoiseEstimator(**options).fit(mixed[2])


def test_annotators_who_lost_their_ids_get_a_warning(mixed):
    table = mixed[2].to_long()
    votes = Annotations.from_long(table.assign(worker=table["worker"] + 1))
    noise = AnnotatorNoiseEstimator().fit(votes)
    as_text = Annotations.from_long(votes.to_long().astype({"worker": str}))
    for renamed in as_text, votes.to_wide().to_numpy():
        with pytest.warns(UserWarning, match="matched by id"):
            noise.transform(renamed)


@pytest.mark.parametrize(("n_classes", "per_class"), [(2, 2), (3, 3), (5, 2), (4, 4)])
@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.99])
def test_rules_that_vote_one_class_or_abstain(rng, n_classes, per_class, coverage):
    y, target = rng.randint(n_classes, size=1000), np.arange(n_classes * per_class) % n_classes
    fires = rng.uniform(size=(1000, len(target))) < np.where(y[:, None] == target, coverage, 0.05)
    y, fires = y[fires.any(axis=1)], fires[fires.any(axis=1)]
    votes = Annotations.from_wide(np.where(fires, target, np.nan))
    assert np.mean(PosteriorLabeler().fit_predict(votes) == y) > np.mean(votes.majority == y) - 0.02
