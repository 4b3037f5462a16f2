"""The drop-in classes, against the real crowd-kit."""

import pickle

import numpy as np
import pandas as pd
import pytest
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
from sklearn_iaa.datasets import simulate_votes

from ..matrices import uniform

pytestmark = pytest.mark.filterwarnings("ignore")
NAMES = ["MajorityVote", "DawidSkene", "OneCoinDawidSkene"]
SETS = [
    "adult",
    "amazon_isbook",
    "anesthesia",
    "bluebird",
    "caries",
    "cifar10h",
    "cifar10n",
    "dog",
    "fleiss1971",
    "krippendorff_4x12",
    "labelme",
    "llmjudge",
    "music",
    "polarity",
    "relevance",
    "reuters",
    "rte",
    "sp_amt",
    "trec",
    "zencrowd_all",
    "zencrowd_in",
    "zencrowd_us",
]


@pytest.fixture(scope="module")
def peer():
    return pytest.importorskip("crowdkit.aggregation")


@pytest.fixture(scope="module")
def data():
    T = [uniform(3, signal) for signal in np.linspace(0.2, 0.9, 8)]
    table = simulate_votes(list("bca") * 40, T, votes_per_item=4, random_state=0).to_long()
    table["task"] = "t" + table["task"].astype(str)
    return pd.concat([table, table[:9]]).sample(frac=1, random_state=0)


def assert_same_fit(ours, theirs):
    for name in "labels_", "probas_", "priors_", "skills_", "errors_":
        expected = getattr(theirs, name, None)
        if expected is not None:
            equal = assert_frame_equal if expected.ndim == 2 else assert_series_equal
            equal(
                getattr(ours, name).sort_index(), expected.sort_index(), check_like=True, atol=1e-6
            )
    assert_allclose(
        getattr(ours, "loss_history_", []), getattr(theirs, "loss_history_", []), atol=1e-6
    )


@pytest.mark.parametrize("name", NAMES)
def test_every_attribute_equals_crowdkits(peer, data, name):
    assert_same_fit(getattr(crowdkit, name)().fit(data), getattr(peer, name)().fit(data))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("dataset", SETS)
def test_real_labels_agree_with_crowdkit(peer, real, dataset, name):
    table = real(dataset)
    # crowd-kit needs minutes for 100 one-coin rounds; benchmarks/aggregation.py runs those.
    options = {"n_iter": 8} if name == "OneCoinDawidSkene" else {}
    theirs = getattr(peer, name)(**options).fit_predict_proba(table)
    ours = getattr(crowdkit, name)(**options).fit_predict(table)
    top = np.sort(theirs.to_numpy(), axis=1)
    untied = theirs[top[:, -1] - top[:, -2] > 1e-9].idxmax(axis=1)
    assert (ours[untied.index] == untied).mean() >= 0.99


@pytest.mark.parametrize(
    "options",
    [{"on_missing_skill": "ignore"}, {"on_missing_skill": "value", "default_skill": 0.33}],
)
def test_weighted_votes(peer, data, options):
    skills = pd.Series(np.sqrt([2, 3, 5, 7, 11, 13, 17]))
    ours, theirs = (m.MajorityVote(**options).fit(data, skills) for m in (crowdkit, peer))
    assert_frame_equal(ours.probas_, theirs.probas_)
    assert_series_equal(ours.predict(data).sort_index(), theirs.labels_)


def test_missing_skills_are_refused(data):
    with pytest.raises(ValueError, match="skills lacks the workers"):
        crowdkit.MajorityVote().fit(data, pd.Series({0: 1.0}))
    with pytest.raises(ValueError, match="No worker on the tasks"):
        crowdkit.MajorityVote(on_missing_skill="ignore").fit(data, pd.Series({0: 1.0}))


def test_true_labels(peer, data):
    gold = pd.Series({"t0": "a", "t1": "a", "t5": "c", "elsewhere": "b"})
    ours, theirs = (m.DawidSkene(5).fit(data, true_labels=gold) for m in (crowdkit, peer))
    assert_same_fit(ours, theirs)
    assert crowdkit.Aggregator().fit_predict(data, gold)[gold.index[:3]].tolist() == list("aac")


@pytest.mark.parametrize("strategy", ["assign", "addition"])
def test_initial_errors(peer, data, strategy):
    history = peer.DawidSkene(0).fit(data).errors_ ** 2 * 20 + 1
    history = history if strategy == "assign" else history[:7]
    ours, theirs = (
        m.DawidSkene(3, initial_error_strategy=strategy).fit(data, initial_error=history)
        for m in (crowdkit, peer)
    )
    assert_same_fit(ours, theirs)


@pytest.mark.parametrize("name", [*NAMES, "Aggregator"])
def test_clone_categories_pickle_and_new_tasks(data, name):
    model = clone(getattr(crowdkit, name)())
    with pytest.raises(NotFittedError):
        model.predict(data)
    before = data.copy()
    labels = model.fit_predict(data)
    assert_frame_equal(data, before)
    assert_series_equal(clone(model).fit_predict(data.astype("category")), labels)
    new = pd.DataFrame({"task": list("uuv"), "worker": [7, 99, 98], "label": list("ccb")})
    assert pickle.loads(pickle.dumps(model)).predict(new).to_dict() == {"u": "c", "v": "b"}
    assert (model.predict(data) == labels).mean() > 0.97
    with pytest.raises(ValueError, match="columns task, worker and label"):
        model.fit(data.rename(columns={"task": "item"}))


@pytest.mark.parametrize("name", NAMES)
def test_an_empty_frame_gives_no_labels(data, name):
    assert getattr(crowdkit, name)().fit_predict(data[:0]).empty


@pytest.mark.parametrize("noise", [AnnotatorNoiseEstimator(), NoiseTransitionEstimator()])
def test_aggregator_is_the_labeler_in_crowdkits_clothes(peer, data, noise):
    model, theirs = crowdkit.Aggregator(noise).fit(data), peer.OneCoinDawidSkene().fit(data)
    expected = PosteriorLabeler(noise).fit_predict_proba(Annotations.from_long(data))
    assert_allclose(model.probas_.sort_index(), expected)
    for name in "labels_", "probas_", "priors_", "skills_", "errors_":
        ours, peers = getattr(model, name), getattr(theirs, name)
        assert (type(ours), ours.index.names) == (type(peers), peers.index.names)
        assert getattr(ours, "name", None) == getattr(peers, "name", None)
    T = getattr(model.noise_, "annotator_T_", {}).get(3, model.noise_.T_)
    assert_allclose(model.errors_.loc[3], T.T)
