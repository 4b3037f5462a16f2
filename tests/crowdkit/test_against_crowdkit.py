"""The drop-in classes and metrics, against the real crowd-kit."""

from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal, assert_series_equal

from sklearn_iaa import crowdkit

pytestmark = pytest.mark.filterwarnings("ignore")
NAMES = ["MajorityVote", "DawidSkene", "OneCoinDawidSkene"]
SETS = """adult amazon_isbook anesthesia bluebird caries cifar10h cifar10n dog fleiss1971
krippendorff_4x12 labelme llmjudge music polarity relevance reuters rte sp_amt trec
zencrowd_all zencrowd_in zencrowd_us""".split()  # noqa: SIM905
SKILLS = pd.Series(np.sqrt([2, 3, 5, 7, 11, 13, 17, 19]) / 5)
GOLD = pd.Series({"t0": "a", "t1": "a", "t5": "c", "elsewhere": "b"})


def in_sorted_order(votes):
    """Rename workers and labels so that they first appear in sorted order.

    Only then does crowd-kit settle ties as we do, and give MACE's workers their own guesses.
    """
    return votes.assign(**{name: pd.factorize(votes[name])[0] for name in ("worker", "label")})


def assert_equal(ours, theirs, atol=1e-6):
    if np.ndim(theirs) == 0:
        assert ours == pytest.approx(theirs, abs=atol)
    elif theirs.ndim == 1:
        assert_series_equal(ours.sort_index(), theirs.sort_index(), atol=atol)
    else:
        ours, theirs = (table.sort_index().sort_index(axis=1) for table in (ours, theirs))
        assert_frame_equal(ours, theirs, atol=atol)


def assert_same_fit(ours, theirs):
    for name in "labels_", "probas_", "priors_", "skills_", "errors_":
        if getattr(theirs, name, None) is not None:
            assert_equal(getattr(ours, name), getattr(theirs, name))
    assert_allclose(
        getattr(ours, "loss_history_", []), getattr(theirs, "loss_history_", []), atol=1e-6
    )


@pytest.mark.parametrize("name", [*NAMES, "Wawa"])
def test_every_attribute_equals_crowdkits(peer, data, name):
    # A loose tolerance still tests the stopping rule, in a fraction of crowd-kit's time.
    options = {"tol": 3e-3} if "DawidSkene" in name else {}
    ours, theirs = (getattr(library, name)(**options) for library in (crowdkit, peer))
    for model in ours, theirs:
        model.fit_predict(in_sorted_order(data).astype({"label": str}))
    assert_same_fit(ours, theirs)


@pytest.mark.parametrize("name", ["DawidSkene", "OneCoinDawidSkene"])
def test_rows_come_in_crowdkits_order(peer, data, name):
    ours, theirs = (getattr(library, name)(1).fit(data) for library in (crowdkit, peer))
    assert ours.errors_.index.tolist() == theirs.errors_.index.tolist()
    assert ours.errors_.index.levels[0].tolist() == theirs.errors_.index.levels[0].tolist()
    assert ours.labels_.index.tolist() == theirs.labels_.index.tolist()


@pytest.mark.parametrize("name", NAMES)
def test_an_empty_frame_gives_crowdkits_types(peer, data, name):
    assert_same_fit(*(getattr(library, name)().fit(data[:0]) for library in (crowdkit, peer)))


@pytest.mark.parametrize("dataset", SETS)
def test_real_probabilities_equal_crowdkits(peer, real, dataset):
    # benchmarks/drop_in.py runs the whole sets to the end, which takes crowd-kit many minutes.
    table = real(dataset).sort_values("task", kind="stable")
    for name, n_votes, options in zip(NAMES, (5000, 5000, 100), ([], [3], [1]), strict=True):
        ours, theirs = (
            getattr(library, name)(*options).fit_predict_proba(table[:n_votes])
            for library in (crowdkit, peer)
        )
        assert_equal(ours, theirs, atol=1e-4)


@pytest.mark.parametrize(
    "options",
    [{"on_missing_skill": "ignore"}, {"on_missing_skill": "value", "default_skill": 0.33}],
)
def test_weighted_votes(peer, data, options):
    ours, theirs = (m.MajorityVote(**options).fit(data, SKILLS[:7]) for m in (crowdkit, peer))
    assert_frame_equal(ours.probas_, theirs.probas_)
    assert_series_equal(ours.skills_, theirs.skills_)
    assert_series_equal(ours.predict(data).sort_index(), theirs.labels_)


def test_true_labels(peer, data):
    assert_same_fit(*(m.DawidSkene(5).fit(data, true_labels=GOLD) for m in (crowdkit, peer)))


@pytest.mark.parametrize("strategy", ["assign", "addition"])
def test_initial_errors(peer, data, strategy):
    history = peer.DawidSkene(0).fit(data).errors_ ** 2 * 20 + 1
    history = history if strategy == "assign" else history[:7]
    ours, theirs = (
        m.DawidSkene(3, initial_error_strategy=strategy).fit(data, initial_error=history)
        for m in (crowdkit, peer)
    )
    assert_same_fit(ours, theirs)


def test_gold_majority_vote_with_two_right_answers_to_some_tasks(peer, data):
    gold = pd.Series(list("bca") * 10 + list("ab"), [f"t{i % 30}" for i in range(32)])
    ours, theirs = (m.GoldMajorityVote().fit(data, gold) for m in (crowdkit, peer))
    assert_frame_equal(ours.predict_proba(data), theirs.predict_proba(data))
    assert_same_fit(ours, theirs)


@pytest.mark.parametrize("with_priors", [False, True])
def test_glad(peer, data, with_priors):
    options = {"n_iter": 2, "m_step_max_iter": 4}
    if with_priors:
        options["labels_priors"] = pd.Series({"c": 0.5, "unused": 0.1, "a": 0.1, "b": 0.3})
        options["alphas_priors_mean"] = SKILLS
        options["betas_priors_mean"] = pd.Series(0.3, data["task"].unique())
    ours, theirs = (m.GLAD(**options).fit(data) for m in (crowdkit, peer))
    assert_frame_equal(ours.probas_.sort_index(axis=1), theirs.probas_.rename_axis(columns="label"))
    for name in "labels_", "alphas_", "betas_":
        assert_series_equal(getattr(ours, name), getattr(theirs, name))
    assert_allclose(ours.loss_history_, theirs.loss_history_)


@pytest.mark.parametrize("method", ["vb", "em"])
def test_mace(peer, data, method):
    options = {"n_restarts": 1, "n_iter": 6, "method": method, "default_noise": 0.0, "beta": 2}
    votes = in_sorted_order(data)
    theirs = peer.MACE(**options | {"default_noise": -1 + 1e-12}).fit(votes)  # Its even start.
    ours = crowdkit.MACE(**options).fit(votes)
    assert_frame_equal(ours.probas_, theirs.probas_.rename_axis(columns="label"))
    assert_allclose(ours.spamming_, theirs.spamming_)
    assert_allclose(ours.thetas_, theirs.thetas_)


@pytest.mark.parametrize(("name", "options"), [("MajorityVote", []), ("DawidSkene", [2])])
def test_binary_relevance(peer, data, name, options):
    votes = data.drop_duplicates(["task", "worker"]).groupby("task").head(3)
    votes = votes.assign(label=votes["label"].map({"a": ["p", "q"], "b": ["r", "q"], "c": []}))
    ours, theirs = (
        m.BinaryRelevance(getattr(m, name)(*options)).fit(votes) for m in (crowdkit, peer)
    )
    assert_series_equal(ours.labels_.sort_index(), theirs.labels_.sort_index())
    assert_equal(ours.aggregators_["p"].probas_, theirs.aggregators_["p"].probas_)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("consistency", {}),
        ("consistency", {"by_task": True, "workers_skills": SKILLS}),
        ("consistency", {"by_task": True, "workers_skills": SKILLS.round()}),
        ("consistency", {"workers_skills": SKILLS[:5]}),
        ("uncertainty", {}),
        ("uncertainty", {"aggregate": False, "workers_skills": SKILLS}),
        ("uncertainty", {"aggregate": False, "compute_by": "worker", "aggregator": "MajorityVote"}),
        ("accuracy_on_aggregates", {}),
        ("accuracy_on_aggregates", {"by": "worker", "aggregator": "DawidSkene"}),
        ("accuracy_on_aggregates", {"by": "label", "aggregates": pd.Series({"t0": 1, "t1": 2})}),
    ],
)
def test_metrics(peer, data, name, options):
    votes = in_sorted_order(data)
    votes = votes.assign(weight=1.0 + votes["worker"] % 3)
    module = "workers" if name == "accuracy_on_aggregates" else "data"
    theirs = getattr(import_module(f"crowdkit.metrics.{module}"), name)
    results = []
    for function, library in (getattr(crowdkit, name), crowdkit), (theirs, peer):
        made = (
            {"aggregator": getattr(library, kind)()} if (kind := options.get("aggregator")) else {}
        )
        results.append(function(votes, **options | made))
    assert_equal(*results)
