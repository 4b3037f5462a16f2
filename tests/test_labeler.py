import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklearn_iaa import (
    Annotations,
    AnnotatorNoiseEstimator,
    Evidence,
    NoiseTransitionEstimator,
    PosteriorLabeler,
)


@pytest.fixture
def table(animals):
    frame = animals[2].to_wide().add_prefix("rater")
    return frame.set_axis([f"item{i}" for i in range(len(frame))])


def test_a_pipeline_equals_the_labeler_alone_on_new_votes(table):
    pipeline = make_pipeline(AnnotatorNoiseEstimator(), PosteriorLabeler()).fit(table[:200])
    alone = PosteriorLabeler().fit(table[:200])
    assert_array_equal(pipeline.predict_proba(table[200:]), alone.transform(table[200:]))
    assert pipeline.score(table[200:]) == alone.score(table[200:])
    assert pipeline.get_feature_names_out().tolist() == ["proba_cat", "proba_dog", "proba_emu"]
    assert alone.feature_names_in_.tolist() == table.columns.tolist()


@pytest.mark.parametrize("wrap", [pd.DataFrame, Annotations.from_wide])
def test_pandas_output_keeps_the_items(table, wrap):
    for model in PosteriorLabeler(), make_pipeline(NoiseTransitionEstimator(), PosteriorLabeler()):
        output = model.set_output(transform="pandas").fit_transform(wrap(table))
        assert output.index.equals(table.index)
        assert output.columns.tolist() == ["proba_cat", "proba_dog", "proba_emu"]
    assert isinstance(
        PosteriorLabeler().set_output(transform="polars").fit_transform(wrap(table)), pl.DataFrame
    )


def test_new_votes_may_lack_classes_but_not_bring_them(table):
    labeler = PosteriorLabeler().fit(Annotations.from_wide(table))
    assert labeler.predict([["emu", "emu"]]).tolist() == ["emu"]
    for new in [["emu", "fox"]], Annotations.from_wide([["emu", "fox"]]):
        with pytest.raises(ValueError, match=r"'fox'.*classes="):
            labeler.predict(new)
    ready = PosteriorLabeler(NoiseTransitionEstimator(classes=["cat", "dog", "emu", "fox"]))
    assert ready.fit(table).predict(Annotations.from_wide([["fox", "fox"]])).tolist() == ["fox"]


def test_a_raw_table_keeps_its_columns(table):
    with pytest.raises(ValueError, match="feature names"):
        PosteriorLabeler().fit(table).predict(table.iloc[:, ::-1])


def test_a_frozen_model_is_not_fitted_again(table):
    noise = NoiseTransitionEstimator().fit(table[:100])
    assert_array_equal(PosteriorLabeler(FrozenEstimator(noise)).fit(table).noise_.M_, noise.M_)


def test_evidence_is_frozen_sliced_and_tempered():
    likelihood = np.log([[0.9, 0.1], [0.2, 0.4], [0.5, 0.5]])
    evidence = Evidence(likelihood, [0.3, 0.7], temperature=[1, 2, 3], classes=["a", "b"])[1:]
    expected = softmax((likelihood + np.log([0.3, 0.7]))[1:] / [[2], [3]], axis=1)
    assert_allclose(PosteriorLabeler().fit_transform(evidence), expected)
    with pytest.raises(ValueError, match="read-only"):
        evidence.log_likelihood[0, 0] = 0
    with pytest.raises(ValueError, match="together with noise="):
        PosteriorLabeler(NoiseTransitionEstimator()).fit(evidence)
    with pytest.raises(TypeError, match="fitted on Evidence"):
        PosteriorLabeler().fit(evidence).predict([["a", "b"]])


def test_a_search_needs_no_clean_label(animals):
    grid = {"noise__prior": [[0.98, 0.01, 0.01], None], "noise__method": ["reversible", "kappa"]}
    search = GridSearchCV(
        PosteriorLabeler(NoiseTransitionEstimator()), grid, n_jobs=2, error_score="raise"
    )
    assert search.fit(animals[2]).best_params_["noise__prior"] is None
