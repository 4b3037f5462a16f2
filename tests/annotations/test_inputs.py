"""Small cases that other tools get wrong."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

from sklearn_iaa import (
    Annotations,
    AnnotatorNoiseEstimator,
    NoiseTransitionEstimator,
    PosteriorLabeler,
    SoftLabelClassifier,
)
from sklearn_iaa.metrics import agreement_matrix, cohen_kappa, fleiss_kappa, krippendorff_alpha

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

METHODS = ["auto", "paper", "symmetric", "reversible", "kappa", "em"]
MODELS = [NoiseTransitionEstimator(), AnnotatorNoiseEstimator()]


@pytest.fixture(params=MODELS, ids=repr)
def labeler(request):
    return PosteriorLabeler(request.param)


def test_an_item_without_votes_keeps_its_row_and_gets_the_prior(labeler):
    table = [["cat", "cat", None], ["dog", "dog", "cat"], [None] * 3, ["dog", None, None]]
    proba = labeler.fit_transform(table)
    assert proba.shape == (4, 2)
    assert_allclose(proba[2], labeler.noise_.prior_)
    assert_array_equal(Annotations.from_wide(table).counts.sum(axis=1), [2, 3, 0, 1])
    assert labeler.predict(table)[[0, 1, 3]].tolist() == ["cat", "dog", "dog"]


@pytest.mark.parametrize("step", [1, -1])
def test_a_tie_shows_and_goes_to_the_first_class(labeler, step):
    table = pd.DataFrame({"task": 1, "worker": ["a", "b"], "label": ["dog", "cat"]})
    votes = Annotations.from_long(table[::step])
    assert labeler.fit_predict(votes).tolist() == ["cat"]
    assert labeler.predict_proba(votes).tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize(
    "noise", MODELS + [NoiseTransitionEstimator(method=m) for m in METHODS], ids=repr
)
def test_gold_overrules_the_votes(noise):
    votes = Annotations.from_wide([list("xxy"), list("yyy"), list("xxx")], gold={0: "y"})
    assert PosteriorLabeler(noise).fit_predict(votes).tolist() == ["y", "y", "x"]


TENS = [[10, 10, 20], [20, 20, 20], [10, 10, 10]]


@pytest.mark.parametrize(
    "table",
    [
        TENS,
        pd.DataFrame(TENS).astype("category"),
        pd.DataFrame(TENS, dtype="Int64"),
        pl.DataFrame(TENS, orient="row"),
    ],
)
def test_integers_stay_integers(labeler, table):
    labels = labeler.fit_predict(table)
    assert labels.tolist() == [10, 20, 10]
    assert labels.dtype.kind == "i"


def test_an_annotator_with_no_vote_yet(labeler):
    assert labeler.fit_predict([[0, 0, None], [1, 1, None]]).tolist() == [0, 1]


def test_a_class_that_never_wins_keeps_its_column(labeler):
    table = [[0, 0, 2], [1, 1, 1], [0, 0, 0]]
    assert labeler.fit_predict(table).tolist() == [0, 1, 0]
    assert labeler.transform(table).shape == (3, 3)


def test_awkward_class_names(labeler):
    names = ["task", "worker", "None", "NA"]
    table = pd.DataFrame(
        {"task": [0, 1, 2, 3] * 2, "worker": [0] * 4 + [1] * 4, "label": names * 2}
    )
    assert labeler.fit_predict(Annotations.from_long(table)).tolist() == names


def test_a_single_class(labeler):
    table = [["ok", "ok"]] * 4
    for metric in cohen_kappa, fleiss_kappa, krippendorff_alpha:
        with pytest.warns(UserWarning, match="Only one class occurs"):
            assert np.isnan(metric(table))
    with pytest.warns(UserWarning, match="Only one class occurs"):
        assert labeler.fit_predict(table).tolist() == ["ok"] * 4
    assert np.isnan(labeler.noise_.kappa_)


def test_counts_and_labels_are_never_confused():
    assert fleiss_kappa(Annotations.from_counts([[3, 0], [0, 2], [2, 0]])) == pytest.approx(1)
    assert fleiss_kappa([[1, 1, 2], [2, 1, 1]]) == pytest.approx(-0.5)


def test_alpha_with_gaps_and_with_one_stray_vote():
    assert krippendorff_alpha([["x", "x", None], ["y", None, "y"], list("xxx")]) == pytest.approx(1)
    stray = [list("xxx")] * 19 + [list("xxy")]
    assert krippendorff_alpha(stray) == pytest.approx(0, abs=1e-12)
    assert np.trace(agreement_matrix(stray)) == pytest.approx(0.967, abs=5e-4)


def test_thin_overlap_warns_and_none_is_an_error(labeler):
    with pytest.warns(UserWarning, match="Only one item has two votes"):
        labeler.fit([[0, 0], [1, None], [0, None], [1, None]])
    with pytest.raises(ValueError, match="KnownNoise"):
        labeler.fit([[None, 0], [1, None]])
    with pytest.raises(ValueError, match="single annotator"):
        labeler.fit([[0], [1]])


def test_repeats_count_as_one_vote(labeler):
    votes = Annotations.from_long({"task": 1, "worker": list("aaabc"), "label": list("xxxyy")})
    assert_allclose(votes.counts, [[1, 2]])
    assert votes.summary["repeats"] == 2
    assert labeler.fit_predict(votes).tolist() == ["y"]


def test_average_targets_weigh_items_alike():
    model = SoftLabelClassifier(LogisticRegression(C=1e12, tol=1e-10), targets="average")
    model.fit(np.ones((2, 1)), Annotations.from_counts([[9, 1], [5, 5]]))
    assert_allclose(model.predict_proba([[1]]), [[0.7, 0.3]], atol=1e-5)


def test_a_transposed_table_warns(rng):
    with pytest.warns(UserWarning, match="looks transposed"):
        Annotations.from_wide(rng.randint(2, size=(5, 3000)))


def test_shuffled_gold_beside_votes_without_ids_is_refused():
    frame = pd.DataFrame({"a": list("xyz"), "b": list("xyz")}, index=[2, 0, 1])
    with pytest.raises(ValueError, match=r"gold.to_numpy\(\)"):
        Annotations.from_wide(frame.to_numpy(), gold=frame["a"])
    named = frame["a"].rename_axis("item")
    assert Annotations.from_wide(frame.to_numpy(), gold=named).gold.tolist() == list("yzx")
    with warnings.catch_warnings(action="error"):
        for table, gold in (frame, frame["a"][::-1]), (frame.to_numpy(), frame["a"].to_numpy()):
            assert Annotations.from_wide(table, gold=gold).gold.tolist() == list("xyz")
