import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from sklearn_iaa import (
    Annotations,
    KnownNoise,
    NoiseTransitionEstimator,
    PosteriorLabeler,
    SoftLabelClassifier,
)
from sklearn_iaa.inspection import label_issues


@pytest.mark.parametrize("form", ["votes", "table", "evidence"])
def test_the_first_rows_are_wrong_and_their_suggestions_right(animals, form):
    X, y, votes = animals
    given = {
        "votes": votes,
        "table": votes.to_wide(),
        "evidence": NoiseTransitionEstimator().fit_transform(votes),
    }[form]
    table = label_issues(SoftLabelClassifier(LogisticRegression()), X, given)
    assert table.columns.tolist() == ["label", "suggestion", "probability_wrong"]
    assert table["probability_wrong"].is_monotonic_decreasing
    assert_array_equal(table.index.sort_values(), np.flatnonzero(votes.n_votes))
    assert_array_equal(table["label"], PosteriorLabeler().fit_predict(votes)[table.index])
    wrong, first = table["label"] != y[table.index], table[:15]
    assert wrong[:15].mean() > 0.9 > 0.25 > wrong.mean()
    assert (first["suggestion"] == y[first.index]).mean() > 0.9
    assert table["probability_wrong"].sum() == pytest.approx(wrong.sum(), rel=0.35)


def test_features_that_say_nothing_leave_the_votes_own_doubt():
    votes = Annotations.from_counts([[3, 0], [0, 3], [2, 1], [1, 2]] * 5)
    blind = SoftLabelClassifier(DummyClassifier(), noise=KnownNoise(T=[[0.8, 0.2], [0.2, 0.8]]))
    search = GridSearchCV(make_pipeline(StandardScaler(), blind), {}, cv=2)
    table = label_issues(search, np.zeros((20, 1)), votes).sort_index()
    assert table["probability_wrong"][:4].tolist() == pytest.approx(
        [1 / 65, 1 / 65, 0.2, 0.2], rel=0.01
    )


def test_one_label_per_item_and_a_classifier_that_memorises(animals):
    X, y, _ = animals
    labels = pd.Series(y, [f"item {i}" for i in range(300)])
    flipped = labels.index[y == "cat"][:5]
    labels[flipped] = "emu"
    # In sample, weights by distance would give every item its own label back.
    table = label_issues(KNeighborsClassifier(15, weights="distance"), X, labels)
    assert set(flipped) <= set(table.index[:12])
    assert (table.loc[flipped, "suggestion"] == "cat").all()


def test_gold_is_never_in_doubt(animals):
    X, y, votes = animals
    item = int(np.flatnonzero(y == "cat")[0])
    table = label_issues(LogisticRegression(), X, votes.with_gold({item: "emu"}))
    assert table.loc[item].tolist() == ["emu", "emu", 0]


def test_bad_input(animals):
    X, _, votes = animals
    with pytest.raises(ValueError, match="predict_proba"):
        label_issues(LinearSVC(), X, votes)
    with pytest.raises(ValueError, match="lengths of X and y differ"):
        label_issues(LogisticRegression(), X[1:], votes)
    with pytest.raises(ValueError, match="one class"), pytest.warns(UserWarning, match="one label"):
        label_issues(LogisticRegression(), X, ["cat"] * 300)


@pytest.mark.parametrize("form", ["half points", "evidence"])
def test_a_plain_classifier_gets_labels_that_it_can_fit(form):
    X, y = [[-3], [3]] * 20, np.array([1, 1.5] * 19 + [1, 1])
    votes = Annotations.from_wide(y[:, None], order=True)
    if form == "evidence":
        votes = KnownNoise(T=[[0.9, 0.1], [0.1, 0.9]]).fit_transform(votes)
    first = label_issues(LogisticRegression(), X, votes).iloc[0]
    assert (first.name, first["label"], first["suggestion"]) == (39, 1, 1.5)


def test_a_class_with_one_item():
    X, labels = np.zeros((20, 1)), ["usual"] * 19 + ["rare"]
    table = label_issues(LogisticRegression(), X, labels, cv=KFold(5))
    assert table.index[0] == 19
