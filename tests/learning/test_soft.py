import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, SGDClassifier
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    ShuffleSplit,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import has_fit_parameter

from sklearn_iaa import (
    Annotations,
    KnownNoise,
    NoiseTransitionEstimator,
    PosteriorLabeler,
    SoftLabelClassifier,
)
from sklearn_iaa.datasets import make_bands, simulate_votes
from sklearn_iaa.exceptions import InputWarning
from sklearn_iaa.metrics import corrected_accuracy
from sklearn_iaa.model_selection import cross_val_predict_proba

from ..matrices import uniform


def soft(estimator=None, **options):
    return SoftLabelClassifier(LogisticRegression() if estimator is None else estimator, **options)


@pytest.mark.parametrize(
    "container", [np.asarray, sparse.coo_matrix, pd.DataFrame, np.ndarray.tolist]
)
@pytest.mark.parametrize("targets", ["posterior", "average", "majority", "random"])
def test_every_target_learns_the_true_classes(animals, targets, container):
    X, y, votes = animals
    model = soft(targets=targets, random_state=0).fit(container(X), votes)
    assert model.score(container(X), y) > 0.9
    assert_allclose(model.label_proba_.sum(axis=1), 1)


def test_targets_are_what_they_say():
    votes = Annotations.from_counts([[3, 1], [0, 4]] * 2000, gold={0: 1})
    X, noise = np.zeros((4000, 1)), NoiseTransitionEstimator()
    found = {
        targets: soft(targets=targets, noise=noise, refine=0, random_state=0)
        .fit(X, votes)
        .label_proba_
        for targets in ("posterior", "average", "majority", "random")
    }
    assert all(proba[0].tolist() == [0, 1] for proba in found.values())
    assert_array_equal(found["posterior"], PosteriorLabeler(noise).fit_transform(votes))
    assert_array_equal(found["average"][2:4], [[0.75, 0.25], [0, 1]])
    assert_array_equal(found["majority"][2:4], np.eye(2))
    assert_allclose(found["random"][::2].mean(axis=0), [0.75, 0.25], atol=0.03)
    assert_array_equal(found["random"][1::2].mean(axis=0), [0, 1])


def test_weights_multiply_and_items_without_votes_are_left_out():
    votes = Annotations.from_counts([[9, 1], [5, 5], [0, 0]])
    with pytest.warns(UserWarning, match="Only 2 items"):
        model = soft(DummyClassifier(), targets="average").fit([[0]] * 3, votes, [3, 1, 100])
    assert_allclose(model.predict_proba([[0]]), [[0.8, 0.2]])


def test_votes_tables_and_evidence_give_one_model(animals):
    X, _, votes = animals
    evidence = NoiseTransitionEstimator().fit_transform(votes)
    shared = soft(noise=NoiseTransitionEstimator(), refine=0)
    expected = shared.fit(X, votes).predict_proba(X)
    for model, y in (shared, votes.to_wide()), (soft(refine=0), evidence):
        assert_allclose(model.fit(X, y).predict_proba(X), expected)
        assert cross_val_score(soft(), X, y, cv=KFold(3)).mean() > 0.7
    with pytest.raises(ValueError, match="needs the votes themselves"):
        soft(targets="majority").fit(X, evidence)


def test_an_inner_pipeline_sees_each_text_once(animals):
    _, y, votes = animals
    texts = [f"{label} word{i}" for i, label in enumerate(y)]
    model = soft(make_pipeline(CountVectorizer(min_df=2), LogisticRegression())).fit(texts, votes)
    assert sorted(model.estimator_[0].vocabulary_) == ["cat", "dog", "emu"]
    assert model.score(texts, y) == 1


def test_a_search_needs_no_clean_label(animals):
    X, y, votes = animals
    pipeline = make_pipeline(StandardScaler(), SelectKBest(k=2), soft())
    grid = {"selectkbest__k": [1, 2], "softlabelclassifier__targets": ["posterior", "average"]}
    search = GridSearchCV(pipeline, grid, error_score="raise").fit(X, votes)
    assert search.best_params_["selectkbest__k"] == 2
    assert search.best_score_ == pytest.approx(search.score(X, y), abs=0.1)
    assert cross_val_score(pipeline, X, votes, scoring="f1_macro").mean() > 0.65


def test_a_confident_noise_model_cannot_game_the_score(animals):
    X, y, votes = animals
    # The noise model changes no majority label, so all three predict alike.
    honest, sure, doubtful = (
        soft(targets="majority", noise=noise).fit(X, votes)
        for noise in (None, KnownNoise(kappa=1), KnownNoise(kappa=0.1))
    )
    assert sure.score(X, votes) == honest.score(X, votes) == doubtful.score(X, votes)
    assert honest.score(X, votes) == pytest.approx(honest.score(X, y), abs=0.08)
    assert corrected_accuracy(votes, doubtful.predict(X), T=doubtful.noise_.T_) > 1.3


def test_scoring_is_quiet_where_the_estimate_leaves_its_range(animals):
    X, _, votes = animals
    memorised = soft(KNeighborsClassifier(1), targets="majority").fit(X, votes)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert memorised.score(X, votes) > 1


def test_a_scale_with_half_points(animals):
    X, _, votes = animals
    points = {"cat": 1.0, "dog": 1.5, "emu": 2.0}
    table = votes.to_long()
    table["label"] = table["label"].astype(object).map(points)
    rated = Annotations.from_long(table, items=range(300), order=True)
    model, named = (soft(refine=1, random_state=0).fit(X, given) for given in (rated, votes))
    assert model.predict(X).tolist() == [points[label] for label in named.predict(X)]
    assert_allclose(model.predict_proba(X), named.predict_proba(X))
    assert_allclose(model.decision_function(X), named.decision_function(X))
    assert model.score(X, rated) == pytest.approx(named.score(X, votes))
    assert cross_val_predict_proba(model, X, rated, cv=StratifiedKFold(2)).shape == (300, 3)


def test_class_weights_name_half_points_as_the_votes_do():
    X, y = np.zeros((60, 1)), np.array([1, 1.5, 2] * 20)
    votes = Annotations.from_wide(np.column_stack([y, y]), order=True)
    plain = make_pipeline(LogisticRegression(class_weight={1: 5, 2: 2}, tol=1e-8))
    shares = [[5 / 8, 1 / 8, 2 / 8]] * 60
    model = SoftLabelClassifier(plain, targets="majority").fit(X, votes)
    assert_allclose(model.predict_proba(X), shares, atol=1e-4)
    assert_allclose(cross_val_predict_proba(plain, X, votes), shares, atol=1e-4)
    assert plain[-1].class_weight == {1: 5, 2: 2}
    with pytest.raises(ValueError, match=r"class_weight names \[0\]"):
        SoftLabelClassifier(LogisticRegression(class_weight={0: 2})).fit(X, votes)


def test_an_array_of_half_points_is_scored():
    X, y = [[-3], [3]] * 20, np.array([1, 1.5] * 20)
    model = soft().fit(X, Annotations.from_wide(np.column_stack([y, y]), order=True))
    assert model.score(X, y) == 1


def test_half_points_were_not_coded_in_the_first_format():
    X, y = [[-3], [3]] * 20, np.array([1.0, 2.0] * 20)
    inner, opened = LogisticRegression().fit(X, y), SoftLabelClassifier.__new__(SoftLabelClassifier)
    fitted = {"estimator_": inner, "classes_": np.array([1, 1.5, 2]), "_format_version": 1}
    opened.__setstate__(soft().__getstate__() | fitted)
    assert_array_equal(opened.predict(X), y)
    assert_array_equal(opened.predict_proba(X)[:, [0, 2]], inner.predict_proba(X))


def test_a_plain_classifier_learns_nothing_from_items_without_votes():
    table = np.where(np.arange(80)[:, None] % 4, np.nan, [[1, 1]] * 60 + [[0, 0]] * 20)
    train_on_other_half = [(np.arange(80) // 4 % 2 == k) for k in (0, 1)]
    cv = [(np.flatnonzero(half), np.flatnonzero(~half)) for half in train_on_other_half]
    proba = cross_val_predict_proba(DummyClassifier(), np.zeros((80, 1)), table, cv=cv)
    assert_allclose(proba.mean(axis=0), [0.25, 0.75])


def test_items_without_votes_are_not_scored(animals):
    X, _, votes = animals
    model, voted = soft().fit(X, votes), votes.n_votes > 0
    for y in votes, model.noise_.transform(votes):
        assert model.score(X, y) == pytest.approx(model.score(X[voted], y[voted]))
        with pytest.raises(ValueError, match="nothing to score"):
            model.score(X[~voted], y[~voted])


@pytest.mark.parametrize("used", [[0, 1], [0, 2], [1, 2]])
def test_a_class_that_no_vote_uses_takes_no_other_column(used):
    X, codes = make_bands(300, prior=[0.5, 0.5], random_state=0)
    y = np.array(used)[codes]
    votes = simulate_votes(y, uniform(2, 0.9), random_state=0)
    model = soft(noise=NoiseTransitionEstimator(classes=[0, 1, 2]))
    proba = cross_val_predict_proba(model, X, votes)
    assert proba.shape == (300, 3)
    assert_allclose(proba.sum(axis=1), 1)
    assert (proba.argmax(axis=1) == y).mean() > 0.95
    assert (model.fit(X, votes).decision_function(X).argmax(axis=1) == y).mean() > 0.95


@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
def test_a_class_that_only_the_estimator_knows_is_refused(animals, method):
    X, y, votes = animals
    frozen = FrozenEstimator(LogisticRegression().fit(X, np.where(y == "cat", "ant", y)))
    with pytest.raises(ValueError, match=r"predicts the classes \['ant'\]"):
        getattr(soft(frozen, targets="majority").fit(X, votes), method)(X)


def test_a_class_missing_from_training_keeps_its_column(animals):
    X, _, votes = animals
    wider = Annotations.from_wide(votes.to_wide(), classes=["ant", "cat", "dog", "emu"])
    model = soft(targets="majority").fit(X, wider)
    assert_array_equal(model.predict_proba(X)[:, 0], 0)
    assert_array_equal(model.classes_[model.decision_function(X).argmax(axis=1)], model.predict(X))


class Remembering(DummyClassifier):
    def fit(self, X, y, sample_weight=None):
        self.seen_ = set(X[:, 0])
        return super().fit(X, y, sample_weight)

    def predict_proba(self, X):
        assert not self.seen_ & set(X[:, 0])
        return super().predict_proba(X)


def test_inner_folds_keep_an_items_rows_together(animals):
    X, _, votes = animals
    model = soft(CalibratedClassifierCV(Remembering(), cv=3)).fit(X, votes)
    assert (model.estimator_.cv, len(model.estimator_.calibrated_classifiers_)) == (3, 3)


def test_inner_early_stopping_is_by_item_or_warns(rng):
    X, y = rng.normal(size=(4000, 2)), rng.randint(3, size=4000)
    votes = simulate_votes(y, uniform(3, 0.5), random_state=0)
    assert (
        not soft(HistGradientBoostingClassifier(max_iter=2))
        .fit(X, votes)
        .estimator_.do_early_stopping_
    )
    with pytest.warns(UserWarning, match="stops early"):
        soft(SGDClassifier(early_stopping=True)).fit(X, votes)
    stopping = HistGradientBoostingClassifier(early_stopping=True)
    if has_fit_parameter(stopping, "X_val"):
        assert soft(stopping, random_state=0).fit(X, votes).estimator_.n_iter_ < 20


@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB", "ignore:invalid value")
@pytest.mark.parametrize(
    "bagged",
    [
        RandomForestClassifier(20, oob_score=True, random_state=0),
        BaggingClassifier(n_estimators=20, oob_score=True, random_state=0),
        VotingClassifier([("forest", RandomForestClassifier(20, oob_score=True, random_state=0))]),
    ],
)
def test_out_of_bag_figures_on_repeated_rows_get_a_warning(animals, bagged):
    X, _, votes = animals
    with pytest.warns(InputWarning, match="oob_score_ is misleading.*cross_val_score"):
        soft(make_pipeline(StandardScaler(), bagged)).fit(X, votes)
    with warnings.catch_warnings():
        warnings.simplefilter("error", InputWarning)
        soft(bagged, targets="majority").fit(X, votes)


def test_refining_lets_the_features_mend_the_labels(animals):
    X, y, votes = animals
    plain, refined = (soft(refine=k, random_state=0).fit(X, votes) for k in (0, 2))
    before, after = (
        (m.classes_[m.label_proba_.argmax(axis=1)] == y).mean() for m in (plain, refined)
    )
    assert after > before + 0.05
    assert soft(Remembering(), refine=1).fit(X, votes.with_gold({0: "emu"})).label_proba_[0, 2] == 1


def test_out_of_fold_probabilities(animals):
    X, _, votes = animals
    found = cross_val_predict_proba(soft(), X, votes, cv=KFold(3, shuffle=True, random_state=0))
    for train, test in KFold(3, shuffle=True, random_state=0).split(X):
        assert_allclose(found[test], soft().fit(X[train], votes[train]).predict_proba(X[test]))
    assert cross_val_predict_proba(soft(Remembering()), X, votes.to_wide()).shape == (300, 3)
    with pytest.raises(ValueError, match="exactly once"):
        cross_val_predict_proba(soft(), X, votes, cv=ShuffleSplit(2))


def test_bad_input(animals):
    X, y, votes = animals
    with pytest.raises(ValueError, match="lengths of X and y differ"):
        soft().fit(X[1:], votes)
    with pytest.raises(ValueError, match="another order"):
        soft().fit(pd.DataFrame(X)[::-1], votes.to_wide())
    with pytest.raises(ValueError, match="takes no sample_weight"):
        soft(KNeighborsClassifier()).fit(X, votes)
    with pytest.raises(ValueError, match="for networks"):
        soft(targets="backward").fit(X, votes)
    with pytest.raises(ValueError, match="must be class labels"):
        soft().fit(X, PosteriorLabeler().fit_transform(votes))
    with pytest.raises(ValueError, match="one-hot"):
        soft().fit(X, pd.get_dummies(y).to_numpy(int))
    with pytest.raises(TypeError, match="KnownNoise"):
        soft(noise=np.eye(3)).fit(X, votes)


def test_row_numbers_are_not_taken_for_item_ids(animals):
    X, y, votes = animals
    shuffled_index = pd.DataFrame(X, index=np.arange(300)[::-1])
    assert soft().fit(shuffled_index, votes).score(shuffled_index, y) > 0.9


def test_a_regressor_is_refused(animals):
    with pytest.raises(ValueError, match="expected a classifier"):
        SoftLabelClassifier(LinearRegression()).fit(animals[0], animals[2])
