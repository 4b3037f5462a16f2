"""The per-annotator model on panels that defeat simpler ones, and the warnings that it gives."""

import numpy as np
import pytest
from real_data import fit_quietly
from simulated_projects import (
    HARD_CASES,
    among_spammers,
    as_project,
    class_swapper,
    credit,
    lone_judge,
    panel,
    random_project,
    rare_positives,
    with_random_columns,
)
from sklearn.metrics import cohen_kappa_score, f1_score

from sklearn_iaa import (
    Annotations,
    AnnotatorNoiseEstimator,
    NoiseTransitionEstimator,
    PosteriorLabeler,
)
from sklearn_iaa.exceptions import AgreementWarning


def accuracy(project, noise=None):
    return credit(fit_quietly(project.votes, noise)[0].to_numpy(), project.truth)


# Near-copies cannot be told from a strong minority, and so are left out.
SOLVED = [title for title in HARD_CASES if "faithful" not in title]
LEAST = [0.99, 0.97, 0.99, 0.9, 0.94, 0.9, 0.97, 0.92, 0.85, 0.9]


@pytest.mark.parametrize(("title", "least"), list(zip(SOLVED, LEAST, strict=True)))
def test_each_hard_case_is_solved(title, least):
    assert min(accuracy(HARD_CASES[title](seed)) for seed in range(3)) > least


@pytest.mark.parametrize("n_classes", [2, 4])
def test_noise_among_the_spammers_never_turns_the_experts_into_copies(n_classes):
    for seed in range(20):
        assert accuracy(among_spammers(seed, 3, 7, n_classes)) > 0.95


@pytest.mark.parametrize(("name", "least"), [("rules/wrench_youtube", 0.83), ("cifar10h", 0.97)])
def test_real_rules_and_real_votes_among_random_columns(real, name, least):
    table, gold = real(name), real(name, "gold").set_index("task")["label"]
    if name == "cifar10h":
        table = table[table["task"] < 2000].sample(frac=1, random_state=0).groupby("task").head(5)
        table = with_random_columns(table, 7)
    labels = fit_quietly(Annotations.from_long(table))[0].idxmax(axis=1)
    assert np.mean(labels == gold[labels.index]) > least


def test_random_projects_are_seldom_below_majority_vote():
    gains = []
    for seed in range(10_000, 10_100):
        votes, truth, about = random_project(seed)
        proba = fit_quietly(votes)[0]
        gain = credit(proba.to_numpy(), truth) - credit(votes.counts, truth)
        if len(truth) >= 300 and not about["copying_majority"]:
            gains.append(gain)
    assert np.mean(np.array(gains) < -0.03) < 0.04
    assert np.mean(gains) > 0.05


def test_a_rare_class_is_found_as_well_as_by_the_shared_matrix():
    scores = [
        [
            f1_score(truth, fit_quietly(votes, noise)[0].idxmax(axis=1))
            for noise in (AnnotatorNoiseEstimator(), NoiseTransitionEstimator())
        ]
        for votes, truth, _ in map(rare_positives, range(8))
    ]
    ours, shared = np.mean(scores, axis=0)
    assert ours > max(shared, 0.45)


@pytest.mark.parametrize("model", [AnnotatorNoiseEstimator, NoiseTransitionEstimator])
def test_a_class_that_wins_votes_and_no_labels_is_named(model):
    table = panel(0, 2, [0.8] * 3, [0.97, 0.03], n=5000)[2]
    messages = fit_quietly(Annotations.from_wide(table), model(prior=[0.999, 0.001]))[1]
    assert any("The classes [1] win the vote" in message for message in messages)


def test_twins_whom_nobody_can_check_outvote_one_other():
    table = panel(0, 2, [0.8, 0.8])[2][:, [0, 0, 1]]
    assert (PosteriorLabeler().fit_predict(table) == table[:, 0]).all()


def test_a_real_strong_minority_is_followed(real):
    table, truth = real("probabilities/lsat", "votes"), real("probabilities/lsat", "truth")
    labels = fit_quietly(Annotations.from_long(table))[0].idxmax(axis=1)
    assert np.mean(labels[truth["task"]].to_numpy() == truth["label"]) > 0.92


def test_a_judge_does_not_vouch_for_itself_on_the_items_that_only_it_saw():
    votes, truth, _ = lone_judge(0)
    proba = fit_quietly(votes)[0].to_numpy()
    assert credit(proba[:500], truth[:500]) > credit(votes.counts[:500], truth[:500]) - 0.02
    assert proba[500:].max(axis=1).mean() == pytest.approx(0.65, abs=0.12)


@pytest.mark.parametrize("positives", [0.05, 0.5])
def test_a_tie_breaker_decides_and_is_rated_as_average(positives):
    _, truth, table = panel(0, 2, [0.9, 0.9, 0.98], [1 - positives, positives], n=2000)
    table[table[:, 0] == table[:, 1], 2] = -1
    labeler = PosteriorLabeler().fit(votes := as_project(table, truth, 2).votes)
    skills = labeler.noise_.skills_
    assert skills[2] == pytest.approx(skills[:2].mean())
    assert skills[2] == pytest.approx(0.9, abs=0.04)
    assert labeler.noise_.kappa_ == pytest.approx(cohen_kappa_score(*table.T[:2]), abs=0.005)
    assert (labeler.predict(votes) == votes.majority).all()


@pytest.mark.parametrize("model", [AnnotatorNoiseEstimator, NoiseTransitionEstimator])
def test_agreement_below_chance_gets_a_warning(model):
    table = panel(0, 2, [0.9, 0.9, 0.1], n=100)[2]
    with pytest.warns(AgreementWarning, match="less often than chance"):
        model().fit(table)


@pytest.mark.parametrize("accuracies", [[0.9, 0.85, 0.8, 0.8, 0.7], [0.99] * 5, [1] * 3])
def test_a_sound_panel_gets_no_warning(accuracies):
    assert not fit_quietly(Annotations.from_wide(panel(0, 3, accuracies)[2]))[1]


def test_an_adversary_explains_agreement_at_chance():
    project = class_swapper(0)
    assert "at chance" not in str(fit_quietly(project.votes)[1])
    assert "at chance" in str(fit_quietly(project.votes, NoiseTransitionEstimator())[1])
    majority = credit(project.votes.counts, project.truth)
    assert accuracy(project, NoiseTransitionEstimator()) == pytest.approx(majority)


@pytest.mark.parametrize("model", [AnnotatorNoiseEstimator, NoiseTransitionEstimator])
def test_where_votes_are_random_they_decide_with_a_warning(model):
    votes = Annotations.from_wide(np.random.default_rng(0).choice(2, (1000, 3), p=[0.7, 0.3]))
    proba, messages = fit_quietly(votes, model())
    assert "at chance" in str(messages)
    assert np.mean(proba.idxmax(axis=1) == votes.counts.argmax(axis=1)) > 0.85
