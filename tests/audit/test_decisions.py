import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import metrics

from sklearn_iaa import Annotations, KnownNoise, audit
from sklearn_iaa.audit._design import Groups, Sample, design_of
from sklearn_iaa.audit._differences import GroupMeans
from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.exceptions import InputWarning

pytestmark = pytest.mark.filterwarnings(
    "error::sklearn_iaa.exceptions.InputWarning",
    "ignore:There is no gold",
    "ignore:.*count as wrong",
)
QUICK = {"noise": KnownNoise(kappa=0.5)}
SCALE = ["low", "mid", "high"]


def true_report(truth, predicted):
    each = metrics.precision_recall_fscore_support(truth, predicted, labels=SCALE)[:3]
    overall = [
        metrics.accuracy_score(truth, predicted),
        metrics.f1_score(truth, predicted, labels=SCALE, average="macro"),
        metrics.cohen_kappa_score(truth, predicted),
    ]
    return np.append(np.transpose(each), overall)


def true_confusion(truth, predicted):
    counts = metrics.confusion_matrix(truth, predicted, labels=SCALE)
    return (counts / truth.value_counts()[SCALE].to_numpy()[:, None]).ravel()


@pytest.mark.parametrize(
    ("function", "true"),
    [(audit.classification_report, true_report), (audit.confusion_matrix, true_confusion)],
)
def test_scores_equal_scikit_learns_with_all_gold_and_hold_them_with_a_sample(
    panel, function, true
):
    truth, votes = panel
    judge = votes.to_wide()["a"].astype(str).mask(np.arange(len(truth)) % 30 == 0, "unsure")
    expected = true(truth, judge)
    exact = function(judge, votes.with_gold(truth), **QUICK)
    assert_allclose(exact, np.tile(expected, (3, 1)).T, atol=1e-6)
    samples = (votes.with_gold(truth.sample(100, random_state=seed)) for seed in range(8))
    _, low, high = np.transpose([function(judge, some, **QUICK) for some in samples], (2, 0, 1))
    assert np.mean((low <= expected) & (expected <= high)) > 0.9
    assert np.mean(high - low) < 0.3


def test_the_matrix_agrees_with_the_report_and_a_class_may_go_unpredicted(panel):
    truth, votes = panel
    votes = votes.with_gold(truth.sample(100, random_state=0))
    judge = votes.to_wide()["a"].astype(str).replace("mid", "low")
    matrix = audit.confusion_matrix(judge, votes, **QUICK)["estimate"].unstack()
    report = audit.classification_report(judge, votes, **QUICK)["estimate"].unstack()
    assert_allclose(matrix.sum(axis=1), 1)
    assert_allclose([matrix.loc[c, c] for c in SCALE], report.loc[SCALE, "recall"])
    assert_allclose(report.loc["mid", ["precision", "recall", "f1"]], [np.nan, 0, 0])


def test_without_gold_the_votes_noise_does_not_count_against_a_model(rng):
    truth = (rng.uniform(size=4000) < 0.05).astype(int)
    model = (rng.uniform(size=4000) < np.where(truth, 0.9, 0.005)).astype(int)
    votes = simulate_votes(truth, [[0.85, 0.15], [0.15, 0.85]], random_state=0)
    report = audit.classification_report(model, votes)
    assert metrics.f1_score(votes.majority, model) < 0.6
    assert report.loc[(1, "f1"), "estimate"] == pytest.approx(
        metrics.f1_score(truth, model), abs=0.05
    )
    assert report[["low", "high"]].isna().all(axis=None)


def test_without_gold_a_voter_or_the_majority_does_not_confirm_itself(rng):
    truth = rng.randint(2, size=4000)
    votes = simulate_votes(truth, [[0.75, 0.25], [0.25, 0.75]], random_state=0)
    models = {"voter": votes.to_wide()[0], "majority": votes.majority, "perfect": truth}
    for predicted in models.values():
        found = audit.accuracy(predicted, votes).loc["all", "estimate"]
        assert found == pytest.approx(np.mean(predicted == truth), abs=0.03)
    leads = audit.compare_models(models, votes)
    assert_allclose(leads["estimate"], [0.75 - 0.844, 0.75 - 1, 0.844 - 1], atol=0.04)
    assert not leads["differs"].any()


@pytest.mark.parametrize(
    ("options", "row"),
    [
        ({}, 9),
        ({"metric": "f1"}, 10),
        ({"metric": "kappa"}, 11),
        ({"metric": "recall", "label": "mid"}, 4),
    ],
)
def test_a_difference_of_models_is_the_first_less_the_second(panel, options, row):
    truth, votes = panel
    table = votes.to_wide().astype(str)
    models = {
        "b": table["b"],
        "a": table["a"],
        "poor": table["a"].mask(table["c"] != "high", "low"),
    }
    scores = {name: true_report(truth, predicted)[row] for name, predicted in models.items()}
    for n in 1500, 300:
        some = votes.with_gold(truth.sample(n, random_state=0))
        found = audit.compare_models(models, some, **options, **QUICK)
        true = [scores[first] - scores[second] for first, second in found.index]
        assert found.index.tolist() == [("b", "a"), ("b", "poor"), ("a", "poor")]
        assert_allclose(found["estimate"], true, atol=1e-6 if n == 1500 else 0.08)
        assert ((found["low"] < true) & (true < found["high"])).all()
        assert not found.loc[("b", "a"), "differs"]


def test_with_all_gold_comparisons_are_the_textbook_ones(panel):
    truth, votes = panel
    table, votes = votes.to_wide().astype(str), votes.with_gold(truth)
    paired = stats.ttest_rel((table["a"] == truth) * 1, (table["b"] == truth) * 1)
    found = audit.compare_models(table[["a", "b"]], votes, **QUICK).iloc[0]
    assert_allclose([found["low"], found["high"]], paired.confidence_interval(), atol=3e-4)
    score, is_late = truth.map(SCALE.index), np.arange(len(truth)) >= 500
    welch = stats.ttest_ind(score[~is_late], score[is_late], equal_var=False)
    found = audit.compare_groups(votes, is_late, **QUICK).iloc[0]
    assert_allclose([found["low"], found["high"]], welch.confidence_interval(), atol=2e-3)
    assert (found["differs"], found["more_gold"]) == (False, np.inf)


def verdicts(truth, group, n_drawn, rng):
    drawn = pd.Series(rng.uniform(size=len(group))).groupby(group).rank().to_numpy() <= n_drawn
    hint = np.where(rng.uniform(size=len(truth)) < 0.8, truth, 1 - truth) * 0.6 + 0.2
    design = design_of(Sample(drawn, group), drawn, hint, 0.95)
    means = GroupMeans(truth[:, None], hint[:, None], Groups(group, group.max() + 1), design, 1)
    return means.differences(*np.triu_indices(group.max() + 1, 1)).verdicts(0.95, 1)


@pytest.mark.parametrize(
    ("sizes", "share", "n_drawn"), [([100] * 8, 0.5, 20), ([30, 600], 0.06, 600)]
)
def test_equal_groups_are_seldom_said_to_differ(sizes, share, n_drawn, rng):
    group = np.repeat(range(len(sizes)), sizes)
    truths = (rng.uniform(size=(120, len(group))) < share) * 1.0
    assert np.mean([verdicts(truth, group, n_drawn, rng)[1].any() for truth in truths]) <= 0.06


def test_the_further_gold_that_is_asked_for_settles_about_half_of_the_cases(rng):
    group = np.repeat([0, 1], 3000)
    truth = (rng.uniform(size=6000) < np.where(group, 0.5, 0.62)) * 1.0
    asked = np.median([verdicts(truth, group, 25, rng)[2] for _ in range(60)])
    settled = [verdicts(truth, group, 25 + asked // 2, rng)[1] for _ in range(60)]
    assert 0.25 < np.mean(settled) < 0.8


def test_a_group_without_gold_differs_from_none(panel):
    truth, votes = panel
    group = np.where(np.arange(len(truth)) >= 1400, "unseen", truth)
    votes = votes.with_gold(truth[:150])
    found = audit.compare_groups(votes, group, label="high", **QUICK)["differs"]
    assert found[found].index.tolist() == [("high", "low"), ("high", "mid")]


def test_bad_input(panel):
    truth, votes = panel
    votes, two = votes.with_gold(truth), {"a": truth, "b": truth}
    for call, message in [
        (lambda: audit.compare_models({"a": truth}, votes), "two models"),
        (lambda: audit.compare_models(two, votes, metric="recall"), "label="),
        (lambda: audit.compare_models(two, votes, metric="auc"), "kappa"),
        (lambda: audit.compare_models(two, votes, metric="f1", label="top"), "one of the classes"),
        (lambda: audit.compare_groups(votes, votes.items), "1,500 groups"),
        (lambda: audit.compare_groups(Annotations.from_wide([["x", "y"]] * 2), [0, 1]), "label="),
        (lambda: audit.triage(votes, 5), "max_error=5"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.warns(InputWarning), pytest.raises(ValueError, match="compare_groups"):
        audit.compare_models({"a": truth[:700], "b": truth[700:]}, votes, **QUICK)


def test_a_gap_that_all_the_gold_shows_is_seldom_called_out_of_reach(rng):
    group = np.repeat([0, 1], 600)
    truth = (np.arange(1200) % 600 < np.where(group, 300, 360)) * 1.0
    assert verdicts(truth, group, 600, rng)[1].all()
    assert np.mean([np.isinf(verdicts(truth, group, 50, rng)[2]) for _ in range(40)]) < 0.05
