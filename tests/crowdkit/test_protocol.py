"""What holds for every aggregator, with or without crowd-kit at hand."""

import pickle
import pickletools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal, assert_series_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from sklearn_iaa import (
    Annotations,
    AnnotatorNoiseEstimator,
    NoiseTransitionEstimator,
    PosteriorLabeler,
    crowdkit,
)

from .frames import frame

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CLASSIC = [
    crowdkit.MajorityVote(),
    crowdkit.DawidSkene(),
    crowdkit.OneCoinDawidSkene(),
    crowdkit.Wawa(),
    crowdkit.GLAD(n_iter=3),
    crowdkit.MACE(n_restarts=2, n_iter=10),
]
EVERY = [*CLASSIC, crowdkit.Aggregator()]


def each(models):
    return pytest.mark.parametrize("model", models, ids=lambda model: type(model).__name__)


@each(CLASSIC)
@settings(max_examples=15)
@given(
    st.lists(st.tuples(*map(st.sampled_from, ("stu", "abc", "xyz"))), min_size=1, max_size=12),
    st.randoms(),
)
def test_the_order_of_the_rows_changes_nothing(model, rows, random):
    first, second = clone(model), clone(model)
    first.fit_predict(frame(" ".join(map("".join, rows))))
    second.fit_predict(frame(" ".join(map("".join, random.sample(rows, len(rows))))))
    assert first.labels_.to_dict() == second.labels_.to_dict()
    assert_frame_equal(first.probas_, second.probas_, check_like=True, rtol=0, atol=1e-14)
    assert_allclose(first.probas_.sum(axis=1), 1)


@each(CLASSIC[:-1])
@pytest.mark.parametrize(
    ("first", "second"),
    [(2, 10), ("x", "y"), (False, True), ("one", 2), (frozenset("ab"), frozenset("ca"))],
)
def test_a_tie_goes_to_the_label_that_sorts_first(model, first, second):
    votes = pd.DataFrame({"task": "t", "worker": ["a", "b"], "label": [second, first]})
    # Wawa's first vote is the tie, and its second follows the winner.
    for rows in votes, votes[::-1]:
        assert clone(model).fit_predict(rows).tolist() == [first]


@each([*EVERY, crowdkit.BinaryRelevance()])
def test_a_missing_column_is_a_key_error(model):
    with pytest.raises(KeyError, match="Expected a pandas frame with the columns task, worker and"):
        clone(model).fit(frame("sax").rename(columns={"task": "item"}))


@each(CLASSIC)
def test_odd_frames(model):
    model = clone(model)
    assert model.fit_predict(frame("sax")[:0]).empty
    assert model.fit_predict(frame("sax sbx tax")).to_dict() == {"s": "x", "t": "x"}
    votes = frame("sax sbx tay tby uax")
    by_tuple = votes.assign(task=[(task, 1) for task in votes["task"]])
    assert model.fit_predict(by_tuple)[("t", 1)] == "y"
    with pytest.warns(UserWarning, match=r"\['u'\] have no label but NaN"):
        labels = model.fit_predict(votes.assign(label=[*"xxyy", None]))
    assert labels.to_dict() == {"s": "x", "t": "y"}
    with pytest.raises(ValueError, match=r"rows \[4\] have no worker"):
        model.fit(votes.assign(worker=[*"abab", None]))
    with pytest.raises(KeyError, match="once each"):
        model.fit(votes[["task", "worker", "label", "label"]])
    with pytest.raises(TypeError, match="use BinaryRelevance"):
        model.fit(votes.assign(label=[["x"]] * 5))


@each(EVERY)
def test_categories_change_nothing_and_the_input_stays(model, data):
    before = data.copy()
    labels = clone(model).fit_predict(data)
    assert_frame_equal(data, before)
    assert_series_equal(clone(model).fit_predict(data.astype("category")), labels)


@each([model for model in EVERY if hasattr(model, "predict")])
def test_new_tasks(model, data):
    model = clone(model)
    with pytest.raises(NotFittedError):
        model.predict(data)
    labels = model.fit_predict(data)
    assert (model.predict(data)[labels.index] == labels).mean() > 0.97
    # Wawa has no weight for a new worker.
    workers = [7, 6, 5] if isinstance(model, crowdkit.Wawa) else [7, 99, 98]
    new = pd.DataFrame({"task": list("vvu"), "worker": workers, "label": list("ccb")})
    assert pickle.loads(pickle.dumps(model)).predict(new).to_dict() == {"v": "c", "u": "b"}


@pytest.mark.parametrize("name", [name for name in crowdkit.__all__ if name[0].isupper()])
def test_a_pickle_holds_no_pandas_object_and_opens_whole(name, data):
    options = {"GLAD": {"n_iter": 1, "alphas_priors_mean": pd.Series({0: 2.0})}}.get(name, {})
    model = getattr(crowdkit, name)(**options)
    more = {
        "GoldMajorityVote": [crowdkit.MajorityVote().fit_predict(data)],
        "MajorityVote": [pd.Series(np.arange(1.0, 9))],
    }
    votes = data.assign(label=data["label"].map(list)) if name == "BinaryRelevance" else data
    model.fit_predict(votes, *more.get(name, []))
    stored = pickle.dumps(model)
    texts = [text for _, text, _ in pickletools.genops(stored) if isinstance(text, str)]
    assert not [text for text in texts if text.startswith(("pandas", "sklearn_iaa._", "pyarrow"))]
    opened = pickle.loads(stored)
    assert vars(opened).keys() == vars(model).keys()
    for key, value in vars(model).items():
        if isinstance(value, pd.Series | pd.DataFrame):
            equal = assert_series_equal if value.ndim == 1 else assert_frame_equal
            equal(getattr(opened, key), value)


@pytest.mark.parametrize("noise", [AnnotatorNoiseEstimator(), NoiseTransitionEstimator()])
def test_aggregator_is_the_labeler_with_crowdkits_attributes(data, noise):
    model, classic = crowdkit.Aggregator(noise).fit(data), crowdkit.DawidSkene().fit(data)
    expected = PosteriorLabeler(noise).fit_predict_proba(Annotations.from_long(data))
    assert_allclose(model.probas_.sort_index(), expected)
    for name in "labels_", "probas_", "priors_", "skills_", "errors_":
        ours, usual = getattr(model, name), getattr(classic, name)
        assert (type(ours), ours.index.names) == (type(usual), usual.index.names)
        assert getattr(ours, "name", None) == getattr(usual, "name", None)
    T = getattr(model.noise_, "annotator_T_", {}).get(3, model.noise_.T_)
    assert_allclose(model.errors_.loc[3], T.T)


def test_aggregator_keeps_true_labels(data):
    gold = pd.Series({"t0": "a", "t1": "a", "t5": "c", "elsewhere": "b"})
    assert crowdkit.Aggregator().fit_predict(data, gold)[gold.index[:3]].tolist() == list("aac")
