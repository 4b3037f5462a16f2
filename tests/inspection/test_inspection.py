import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklearn_iaa import (
    Annotations,
    AnnotatorNoiseEstimator,
    KnownNoise,
    NoiseTransitionEstimator,
    PosteriorLabeler,
    inspection,
)
from sklearn_iaa.datasets import simulate_votes

from ..matrices import T3, uniform


def test_the_gain_is_that_of_really_adding_the_vote():
    counts = np.array([[1, 1, 0], [2, 1, 0], [3, 0, 0], [0, 0, 0], [0, 1, 1]])
    labeler = PosteriorLabeler(KnownNoise(T=T3, prior=[0.5, 0.3, 0.2])).fit(
        Annotations.from_counts(counts)
    )
    now = labeler.transform(Annotations.from_counts(counts))
    after = [
        labeler.transform(Annotations.from_counts(counts + vote)).max(axis=1) for vote in np.eye(3)
    ]
    table = inspection.relabel_priorities(labeler, Annotations.from_counts(counts))
    assert_allclose(
        table["gain"].sort_index(),
        (now @ T3 * np.transpose(after)).sum(axis=1) - now.max(axis=1),
        atol=1e-5,
    )
    assert table["gain"].is_monotonic_decreasing
    assert table.index[-1] == 2


def test_expected_accuracy_equals_the_exact_policy():
    options = {"T": T3, "prior": [0.5, 0.3, 0.2]}
    exact = [
        KnownNoise(**options, aggregation="posterior", n_annotators=n)
        .fit([0, 1, 2])
        .Gamma_.diagonal()
        @ options["prior"]
        for n in range(1, 7)
    ]
    assert_allclose(
        inspection.expected_accuracy(KnownNoise(**options).fit([0, 1, 2]), max_votes=6),
        exact,
        atol=0.003,
    )


def test_the_annotator_table_counts_confusions():
    table = [list("xxx")] * 30 + [list("yyy")] * 10 + [list("yyx")] * 20
    for model in (
        make_pipeline(NoiseTransitionEstimator(), PosteriorLabeler()),
        # The first two always agree, and would otherwise be taken for copies.
        PosteriorLabeler(AnnotatorNoiseEstimator(correlation=0)),
    ):
        last = inspection.annotator_table(model.fit(table), table).iloc[-1]
        assert (last.name, last["n_votes"], last["truth"], last["mistaken_for"]) == (
            2,
            60,
            "y",
            "x",
        )
        assert_allclose([last["agreement"], last["rate"]], 2 / 3)


def test_displays_draw_the_models_numbers_and_keep_text_as_text():
    T = [uniform(2, signal) for signal in (0.9, 0.8, 0.7, 0.1)]
    table = (
        simulate_votes([r"$\broken{$", "$x$"] * 200, T, random_state=0)
        .to_wide()
        .add_prefix(r"$\no$")
    )
    noise = AnnotatorNoiseEstimator().fit(table)
    matrix = inspection.NoiseMatrixDisplay.from_estimator(noise, annotator=r"$\no$3")
    skills = inspection.AnnotatorSkillDisplay.from_estimator(noise)
    assert_allclose(matrix.im_.get_array(), noise.annotator_T_[r"$\no$3"])
    assert_allclose([bar.get_width() for bar in skills.ax_.patches], np.sort(noise.skills_))
    for display in matrix, skills:
        display.figure_.canvas.draw()  # read as mathematics, these names would raise
    assert [tick.get_text() for tick in matrix.ax_.get_xticklabels()] == list(noise.classes_)
    plt.close("all")


def test_the_wrong_estimator():
    with pytest.raises(NotFittedError):
        inspection.expected_accuracy(NoiseTransitionEstimator())
    with pytest.raises(ValueError, match="Fit it on votes"):
        inspection.expected_accuracy(PosteriorLabeler())
    with pytest.raises(ValueError, match="no skills"):
        inspection.AnnotatorSkillDisplay.from_estimator(KnownNoise(kappa=0.5).fit([0, 1]))


def test_a_fitted_search_is_looked_into(animals):
    votes = animals[2]
    pipeline = make_pipeline(PosteriorLabeler(NoiseTransitionEstimator()))
    grid = {"posteriorlabeler__noise__method": ["reversible"]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(votes)
    expected = inspection.relabel_priorities(search.best_estimator_[0].noise_, votes)
    assert inspection.relabel_priorities(search, votes).equals(expected)
    with pytest.raises(ValueError, match="refit=True"):
        inspection.expected_accuracy(clone(search).set_params(refit=False).fit(votes))


def test_accuracy_on_gold_has_wilsons_interval():
    table = [list("xxx")] * 30 + [["y", "y", None]] * 10 + [["y", "x", None]] * 20
    votes = Annotations.from_wide(table, gold=dict.fromkeys(range(35, 55), "y"))
    noise = NoiseTransitionEstimator().fit(table)
    found = inspection.annotator_table(noise, votes, confidence=0.9).sort_index()
    assert found["n_gold"].tolist() == [20, 20, 0]
    assert_allclose(found["accuracy"], [1, 0.25, np.nan])
    expected = binomtest(5, 20).proportion_ci(0.9, "wilson")
    assert_allclose(found.loc[1:, ["low", "high"]], [expected, [np.nan] * 2])
    assert inspection.annotator_table(noise, votes, sample=range(35, 45))["accuracy"][1] == 0.5
    assert inspection.annotator_table(noise, table)["accuracy"].isna().all()


def test_an_expert_is_sent_to_the_least_confident_and_never_to_gold():
    # No single vote could turn the first item, so a typical annotator is of no use there.
    counts = Annotations.from_counts([[2, 0], [0, 1], [900, 0], [900, 0]], gold={2: 0})
    noise = KnownNoise(T=uniform(2, 0.2), prior=[0.5, 0.5]).fit(counts)
    assert_allclose(inspection.relabel_priorities(noise, counts)["gain"], 0, atol=1e-9)
    table = inspection.relabel_priorities(noise, counts, expert=True)
    assert table.index.tolist() == [1, 0, 3, 2]
    assert_allclose(table["gain"], [0.4, 0.16 / 0.52, 0, 0], atol=1e-4)


def test_the_matrix_follows_a_scale():
    scale = ["low", "mid", "high"]
    noise = KnownNoise(T=T3[::-1, [0, 2, 1]]).fit(Annotations.from_wide([scale], order=scale))
    turned = inspection.NoiseMatrixDisplay.from_estimator(noise, order=scale[::-1])
    assert list(turned.classes) == scale[::-1]
    display = inspection.NoiseMatrixDisplay.from_estimator(noise)
    assert [tick.get_text() for tick in display.ax_.get_yticklabels()] == scale
    expected = pd.DataFrame(noise.T_, noise.classes_, noise.classes_).loc[scale, scale]
    assert_allclose(display.im_.get_array(), expected)
    plt.close("all")


def test_a_judges_confusion_is_counted_on_gold_and_not_on_its_own_labels():
    truth = np.array(["fail"] + ["pass"] * 9)[np.arange(1000) % 10]
    lenient = np.where(np.arange(1000) % 40 == 0, "fail", "pass")
    votes = Annotations.from_wide(
        pd.DataFrame({"judge": lenient}), gold=dict(enumerate(truth[:120]))
    )
    row = inspection.annotator_table(AnnotatorNoiseEstimator().fit(votes), votes).loc["judge"]
    columns = ["truth", "mistaken_for", "rate", "rate_of", "measured"]
    assert row[columns].tolist() == ["fail", "pass", 9 / 12, 12, True]
