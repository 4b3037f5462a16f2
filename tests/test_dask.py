import itertools
import os
import signal

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from sklearn_iaa import (
    Annotations,
    AnnotatorNoiseEstimator,
    KnownNoise,
    NoiseTransitionEstimator,
    PosteriorLabeler,
    SoftLabelClassifier,
)
from sklearn_iaa.datasets import simulate_votes

from .matrices import uniform

distributed = pytest.importorskip("distributed")
dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
on_dask = pytest.importorskip("sklearn_iaa.dask")
aggregate = on_dask.aggregate
# Only a hang takes this long, however busy the machine is.
PATIENCE = 600


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "processes": True, "scheduler_port": 0}
    # By default the cluster gives up a killed worker whose successor is not back in 15 seconds.
    with (
        dask.config.set({"distributed.deploy.lost-worker-timeout": PATIENCE}),
        distributed.LocalCluster(host="127.0.0.1", dashboard_address=None, **options) as cluster,
    ):
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as client:
        # A killed worker's successor may still be starting, and with one worker joblib would
        # run its jobs here.
        client.wait_for_workers(2, timeout=PATIENCE)
        yield client


@pytest.fixture(scope="module")
def table():
    """Shuffled simulated votes, with a copying annotator, repeats and blanks."""
    T = [uniform(3, signal) for signal in np.linspace(0.2, 0.9, 8)]
    table = simulate_votes(list("abc") * 400, T, votes_per_item=4, random_state=0).to_long()
    blank = pd.DataFrame({"task": [5000], "worker": 1, "label": None})
    table = pd.concat([table, table[table["worker"] == 2].assign(worker=99), table[:50], blank])
    return table.astype({"task": str}).sample(frac=1, random_state=0, ignore_index=True)


@pytest.fixture(scope="module")
def folder(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("votes")
    for number in range(6):
        table[number::6].to_parquet(path / f"{number}.parquet", index=False)
    return path


def assert_as_in_memory(labels, table, noise, **options):
    votes = Annotations.from_long(table, **options)
    labeler, labels = PosteriorLabeler(noise).fit(votes), labels.set_index("item").loc[votes.items]
    assert_allclose(labels.filter(like="proba_"), labeler.transform(votes), atol=1e-7)
    assert labels["label"].tolist() == labeler.predict(votes).tolist()


@pytest.mark.parametrize(
    "noise",
    [
        None,
        NoiseTransitionEstimator(method="paper"),
        AnnotatorNoiseEstimator(),
        KnownNoise(kappa=0.4),
    ],
    ids=repr,
)
def test_results_equal_those_in_memory(client, table, folder, noise):
    gold = {"0": "b", "17": "c"}
    fitted, labels = aggregate(dd.read_parquet(folder), noise, gold=gold)
    assert isinstance(labels, dd.DataFrame)
    assert_as_in_memory(labels.compute(), table, noise, gold=gold)
    again = aggregate(dd.read_parquet(folder), FrozenEstimator(fitted))[1]
    assert_as_in_memory(again.compute(), table, FrozenEstimator(fitted))


@pytest.mark.parametrize("option", [{"confidence": "pa"}, {"proba": {c: f"p{c}" for c in "abc"}}])
def test_probabilities_give_the_results_in_memory(client, table, option, rng):
    proba = rng.dirichlet(np.ones(3), len(table)) + (table[["label"]].to_numpy() == list("abc"))
    proba[(table["worker"] < 3) | table["label"].isna()] = np.nan
    table = table.assign(**{f"p{c}": column / 2 for c, column in zip("abc", proba.T, strict=True)})
    options = {"gold": {item: "abc"[item % 3] for item in range(40)}, **option}
    labels = aggregate(dd.from_pandas(table, npartitions=3), **options)[1].compute()
    assert_as_in_memory(labels, table, None, **options)
    plain = PosteriorLabeler().fit_transform(Annotations.from_long(table, gold=options["gold"]))
    assert not np.allclose(labels.sort_values("item").filter(like="proba_"), plain, atol=0.01)


def test_tie_breaks_are_seen_across_partitions(client):
    table = simulate_votes([0, 1] * 300, uniform(2, 0.7), n_annotators=3, random_state=0).to_wide()
    table[2] = table[2].mask(table[0] == table[1])
    parts = dd.from_pandas(Annotations.from_wide(table).to_long(), npartitions=4)
    fitted = aggregate(parts, NoiseTransitionEstimator())[0]
    assert_allclose(fitted.M_, NoiseTransitionEstimator().fit(table[[0, 1]]).M_)


def test_more_partitions_than_items_and_categories(client):
    table = pd.DataFrame(
        {"task": [7, 7, 3, 3, 3], "worker": list("ababc"), "label": [1, 1, 2, 2, -1]}
    ).astype("category")
    with pytest.warns(UserWarning, match="Only 2 items"):
        labels = aggregate(
            dd.from_pandas(table, npartitions=5), AnnotatorNoiseEstimator(), missing_values=-1
        )[1].compute()
    assert labels.set_index("item")["label"].to_dict() == {7: 1, 3: 2}


def test_bad_tables(client, table):
    with pytest.raises(ValueError, match="Name the item column"):
        aggregate(dd.from_pandas(table.rename(columns={"task": "id"}), npartitions=2))
    with pytest.raises(ValueError, match="no item or no annotator"):
        aggregate(
            dd.from_pandas(table.assign(task=table["task"].mask(table.index == 3)), npartitions=2)
        )
    with pytest.raises(ValueError, match="Nobody voted for"):
        aggregate(dd.from_pandas(table, npartitions=2), gold={str(i): "?" for i in range(20)})
    with pytest.raises(TypeError, match="Dask DataFrame"):
        aggregate(table)


def test_a_grid_search_on_joblibs_dask_backend(client, animals):
    X, _, votes = animals
    grid = {"noise": [None, AnnotatorNoiseEstimator()], "estimator__C": [0.01, 1]}
    search = GridSearchCV(
        SoftLabelClassifier(LogisticRegression()), grid, cv=2, error_score="raise"
    )
    expected = search.fit(X, votes).cv_results_["mean_test_score"]
    with joblib.parallel_config(backend="dask"), distributed.get_task_stream(client) as tasks:
        assert_allclose(
            search.set_params(n_jobs=2).fit(X, votes).cv_results_["mean_test_score"], expected
        )
    assert tasks.data


def test_gold_and_an_order_correct_the_model_as_in_memory(client, table, folder):
    options = {"gold": {str(item): "abc"[item % 3] for item in range(60)}, "order": list("bca")}
    labels = aggregate(dd.read_parquet(folder), AnnotatorNoiseEstimator(), **options)[1].compute()
    assert_as_in_memory(labels, table, AnnotatorNoiseEstimator(), **options)
    assert_allclose(labels["score"], labels.filter(like="proba_") @ [3, 1, 2])


def test_a_worker_dies_midway(client, table, folder, monkeypatch):
    pids, fold, rounds, killed = client.run(os.getpid), on_dask._fold, itertools.count(), []

    def kill_in_the_fourth_round(*args):
        # By now the coded votes lie on the workers, and the one that holds most of them dies.
        if next(rounds) == 3:
            held = client.has_what()
            killed.append(max(held, key=lambda worker: len(held[worker])))
            os.kill(pids[killed[0]], signal.SIGKILL)
        return fold(*args)

    monkeypatch.setattr(on_dask, "_fold", kill_in_the_fourth_round)
    labels = aggregate(dd.read_parquet(folder), AnnotatorNoiseEstimator())[1].compute()
    assert killed[0] not in client.nthreads()
    assert_as_in_memory(labels, table, AnnotatorNoiseEstimator())
