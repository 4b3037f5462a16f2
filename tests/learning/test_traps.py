"""Plain uses that could pair the wrong rows or give a wrong score, each through a Pipeline."""

from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_iaa import Annotations, AnnotatorNoiseEstimator, SoftLabelClassifier
from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.inspection import label_issues
from sklearn_iaa.model_selection import cross_val_predict_proba

from ..conftest import ROOT
from .crowds import blobs

IDS = [f"song{row}" for row in range(300)]


def scaled(kind="soft"):
    if kind == "soft":
        return make_pipeline(StandardScaler(), SoftLabelClassifier(LogisticRegression(), refine=0))
    from sklearn_iaa.nn import NoisyNetClassifier

    return make_pipeline(
        StandardScaler(), NoisyNetClassifier(max_epochs=5, lr=0.01, random_state=0)
    )


@pytest.fixture(scope="module")
def songs():
    """Features by id, their classes, and a long table of votes."""
    X, y = blobs(300, [0.5, 0.5], distance=6)
    table = simulate_votes(y, [[0.8, 0.2], [0.2, 0.8]], random_state=0).to_long()
    return pd.DataFrame(X, IDS), y, table.assign(task=np.array(IDS)[table["task"]])


@pytest.mark.parametrize("kind", ["soft", "net"] if find_spec("skorch") else ["soft"])
def test_an_order_that_nothing_confirms_is_refused(songs, kind):
    X, y, table = songs
    votes, model = Annotations.from_long(table), scaled(kind)
    with pytest.raises(ValueError, match=r"votes\.align"):
        model.fit(X, votes)
    for confirmed in votes.align(X), Annotations.from_long(table, items=X.index):
        assert model.fit(X, confirmed).score(X, y) > 0.95
    with pytest.raises(ValueError, match=r"votes\.align"):
        model.score(X, votes)
    with pytest.raises(ValueError, match=r"votes\.align"):
        model.fit(X, AnnotatorNoiseEstimator().fit_transform(votes))


def test_every_way_to_cross_validate_asks_for_the_order(songs):
    X, _, table = songs
    for function in cross_val_score, cross_val_predict_proba, label_issues:
        with pytest.raises(ValueError, match=r"votes\.align"):
            function(scaled(), X, Annotations.from_long(table))


def test_a_validation_set_is_asked_for_its_order_too(songs):
    X, _, table = songs
    votes = Annotations.from_long(table)
    with pytest.raises(ValueError, match=r"votes\.align"):
        scaled()[-1].fit(X, votes.align(X), eval_set=[(X.to_numpy(), votes)])


def test_an_index_that_confirms_the_order_is_enough_for_the_folds(songs):
    X, y, table = songs
    votes = Annotations.from_long(table)
    X, y = X.loc[votes.items], pd.Series(y, IDS)[votes.items]
    for target in votes, AnnotatorNoiseEstimator().fit_transform(votes):
        assert (cross_val_predict_proba(scaled(), X, target).argmax(axis=1) == y).mean() > 0.95
        issues = label_issues(scaled(), X, target)
        assert (issues["suggestion"] == y[issues.index]).mean() > 0.95


def test_numbers_in_the_features_match_text_in_the_votes(songs):
    X, y, table = songs
    votes = Annotations.from_long(table.assign(task=table["task"].str.removeprefix("song")))
    X = X.reset_index(drop=True)[:250]
    assert scaled().fit(X, votes.align(X)).score(X, y[:250]) > 0.95


def test_every_score_reaches_the_truth_when_all_items_have_gold(songs):
    X, y, table = songs
    votes = Annotations.from_long(table).align(X)
    model, checked = scaled().fit(X, votes), votes.with_gold(y)
    truth = np.mean(model.predict(X) == y)
    assert get_scorer("accuracy")(model, X, votes) < truth - 0.05
    assert get_scorer("accuracy")(model, X, checked) == pytest.approx(truth)
    assert model.score(X, checked) == pytest.approx(truth)


def test_gold_moves_the_score_of_a_poor_judge_towards_the_truth():
    X, y = blobs(1500, [1 / 3] * 3, distance=3)
    T = [[0.45, 0.45, 0.1], [0.1, 0.45, 0.45], [0.45, 0.1, 0.45]]
    votes = simulate_votes(y, T, n_annotators=1, random_state=0)
    model = scaled().fit(X, votes.with_gold(y))
    errors = [
        abs(model.score(X, votes.with_gold(dict(enumerate(y[:n])))) - model.score(X, y))
        for n in (0, 200)
    ]
    assert errors[1] < min(errors[0], 0.1)


def test_a_plain_classifier_is_trained_on_gold_where_there_is_some(songs):
    X, y, table = songs
    checked = Annotations.from_long(table).align(X).with_gold(1 - y)
    plain = make_pipeline(StandardScaler(), LogisticRegression())
    assert (cross_val_predict_proba(plain, X, checked).argmax(axis=1) == 1 - y).mean() > 0.95


def test_a_dict_of_questions_is_refused(songs):
    X, _, table = songs
    votes = Annotations.from_long(table).align(X)
    with pytest.raises((TypeError, ValueError), match="question"):
        scaled().fit(X, {"genre": votes, "mood": votes})


@pytest.mark.parametrize(
    ("gap", "options", "message"),
    [
        (np.nan, {}, "contains NaN"),
        (None, {}, "'<' not supported between instances of"),
        (0, {"cv": StratifiedKFold(2)}, "Supported target types are"),
        (0, {"cv": KFold(2), "scoring": "accuracy"}, "Classification metrics can't handle a mix"),
    ],
)
def test_the_manual_has_scikit_learns_messages_for_a_table(songs, gap, options, message):
    X, y, _ = songs
    table = pd.DataFrame({"ann": y, "bo": y, "cy": [gap, *y[1:]]})
    if gap is None:
        table = table.map({0: "no", 1: "yes"}.get).astype(object).where(table.notna(), None)
    with pytest.raises((ValueError, TypeError), match=message):
        cross_val_score(scaled(), X, table, error_score="raise", **options)
    assert message in (ROOT / "docs" / "classifiers.md").read_text()
    assert cross_val_score(scaled(), X, Annotations.from_wide(table), **options).mean() > 0.95
