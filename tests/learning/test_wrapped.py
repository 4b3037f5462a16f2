"""Boosters, searches and ensembles as the inner estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, RandomizedSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.validation import has_fit_parameter

from sklearn_iaa import Annotations, SoftLabelClassifier
from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.inspection import label_issues
from sklearn_iaa.model_selection import cross_val_predict_proba

from .crowds import blobs


@pytest.fixture
def xgboost():
    module = pytest.importorskip("xgboost", reason="xgboost is not installed")
    return lambda **options: module.XGBClassifier(**{"n_estimators": 5, "n_jobs": 1} | options)


@pytest.mark.parametrize("targets", ["posterior", "majority"])
def test_xgboost_takes_strings_and_a_class_without_votes(animals, xgboost, targets):
    X, y, votes = animals
    wider = Annotations.from_wide(votes.to_wide(), classes=["cat", "cow", "dog", "emu"])
    model = SoftLabelClassifier(make_pipeline(xgboost(max_depth=2)), targets=targets).fit(X, wider)
    model = pickle.loads(pickle.dumps(model))
    assert model.score(X, y) > 0.9
    assert_array_equal(model.classes_[model.predict_proba(X).argmax(axis=1)], model.predict(X))


def test_xgboost_alone_predicts_out_of_fold(animals, xgboost):
    X, y, votes = animals
    proba = cross_val_predict_proba(xgboost(max_depth=2), X, votes, cv=2)
    assert (votes.classes[proba.argmax(axis=1)] == y).mean() > 0.9
    assert set(label_issues(xgboost(), X, votes, cv=2)["suggestion"]) == set(y)


@pytest.mark.parametrize("name", ["eval_set", "booster__eval_set"])
@pytest.mark.parametrize("form", ["votes", "labels"])
def test_xgboost_stops_early_behind_a_transformer(animals, xgboost, name, form):
    X, y, votes = animals
    booster = xgboost(n_estimators=200, early_stopping_rounds=2, max_depth=2)
    # On untransformed validation items, the loss would rise from the first round.
    pipeline = Pipeline([("flip", FunctionTransformer(np.negative)), ("booster", booster)])
    held_out = [(X[200:], votes[200:] if form == "votes" else y[200:])]
    model = SoftLabelClassifier(pipeline).fit(
        X[:200], votes[:200], **{name: held_out}, verbose=False
    )
    assert 0 < model.estimator_[-1].best_iteration < 100
    assert model.score(X, y) > 0.9


@pytest.mark.filterwarnings("ignore:.*eval_set", "ignore:X does not have valid feature names")
def test_lightgbm_stops_early():
    lightgbm = pytest.importorskip("lightgbm", reason="lightgbm is not installed")
    X, y = blobs(300, [0.5, 0.5], distance=4)
    votes = simulate_votes(y, [[0.8, 0.2], [0.2, 0.8]], random_state=0)
    booster = lightgbm.LGBMClassifier(n_estimators=300, n_jobs=1, verbose=-1)
    ways = [{"eval_set": (X[200:], votes[200:])}]
    if has_fit_parameter(booster, "eval_X"):
        ways.append({"eval_X": (X[200:],), "eval_y": (votes[200:],)})
    for held_out in ways:
        stop = [lightgbm.early_stopping(2, verbose=False)]
        model = SoftLabelClassifier(booster).fit(X[:200], votes[:200], callbacks=stop, **held_out)
        assert 2 < model.estimator_.best_iteration_ < 200
        assert model.score(X, y) > 0.9


def test_histogram_boosting_takes_the_users_validation_items(animals):
    X, y, votes = animals
    booster = HistGradientBoostingClassifier(early_stopping=True, n_iter_no_change=2)
    if not has_fit_parameter(booster, "X_val"):
        pytest.skip("X_val came with scikit-learn 1.7")
    model = SoftLabelClassifier(booster).fit(X, votes, X_val=X, y_val=y[::-1])
    assert model.estimator_.n_iter_ < 5


class WithOffsets(DummyClassifier):
    def fit(self, X, y, sample_weight=None, offset=None):
        assert_array_equal(offset, X[:, 0])
        return super().fit(X, y, sample_weight)


def test_an_argument_with_a_value_per_item_follows_its_rows(animals):
    X, _, votes = animals
    model = SoftLabelClassifier(WithOffsets()).fit(X, votes, offset=X[:, 0].tolist())
    assert model.predict_proba(X).shape == (300, 3)


@pytest.mark.parametrize("routing", [False, True])
def test_a_search_over_a_pipeline_fits_and_scores_with_the_weights(animals, routing):
    X, _, votes = animals
    rows = votes.n_votes > 0
    X, votes = pd.DataFrame(X[rows], columns=["a", "b"]), votes[rows].to_wide().to_numpy()
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    grid = {"logisticregression__C": [1e-4, 1]}
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=KFold(2))
    with config_context(enable_metadata_routing=routing):
        model = SoftLabelClassifier(search, targets="average").fit(X, votes)
    plain, scores = SoftLabelClassifier(pipeline, targets="average"), []
    for train, test in KFold(2).split(X):
        log_proba = plain.fit(X.iloc[train], votes[train]).predict_log_proba(X.iloc[test])
        scores.append((model.label_proba_[test] * log_proba).sum(axis=1).mean())
    found = pickle.loads(pickle.dumps(model)).estimator_
    assert found.best_params_ == {"logisticregression__C": 1}
    assert found.best_score_ == pytest.approx(np.mean(scores))
    assert_allclose(found.predict_proba(X), plain.fit(X, votes).predict_proba(X))
    assert (found.scoring, model.feature_names_in_.tolist()) == ("neg_log_loss", ["a", "b"])


@pytest.mark.parametrize(
    "options",
    [
        {"scoring": ["accuracy", "f1_macro"], "refit": "f1_macro"},
        {"scoring": lambda model, X, y: np.mean(model.predict(X) == y)},
        {"cv": GroupKFold(2)},
    ],
)
def test_a_search_shows_its_transformers_each_text_once(animals, options):
    _, y, votes = animals
    texts = [f"{label} word{i}" for i, label in enumerate(y)]
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression())
    grid = {"countvectorizer__min_df": [2]}
    search = RandomizedSearchCV(
        pipeline, grid, n_iter=1, error_score="raise", **{"cv": 2} | options
    )
    groups = {"groups": np.arange(300) % 4} if "cv" in options else {}
    model = SoftLabelClassifier(search, refine=1).fit(texts, votes, **groups)
    assert sorted(model.estimator_.best_estimator_[0].vocabulary_) == ["cat", "dog", "emu"]
    assert model.score(texts, y) == 1


def test_weights_reach_a_pipeline_inside_an_ensemble(animals):
    X, _, votes = animals
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8))
    alone, inside = (
        SoftLabelClassifier(learner, targets="average").fit(X, votes).predict_proba(X)
        for learner in (pipeline, VotingClassifier([("only", pipeline)], voting="soft"))
    )
    assert_allclose(inside, alone, atol=1e-5)


def test_weights_reach_the_classifier_inside_one_versus_rest(animals):
    X, _, votes = animals
    model = SoftLabelClassifier(OneVsRestClassifier(DummyClassifier()), refine=0).fit(X, votes)
    assert_allclose(model.predict_proba(X)[0], model.label_proba_.mean(axis=0), atol=0.01)
