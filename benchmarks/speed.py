"""Time and memory beside crowd-kit, on one thread, from a pandas long table to labels."""

import argparse
import time
import tracemalloc
import warnings
from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy

import numpy as np
import pandas as pd
from real_data import gold_sets, load_votes, show
from threadpoolctl import threadpool_limits

from sklearn_iaa import Annotations, NoiseTransitionEstimator, PosteriorLabeler, crowdkit

VOTES_PER_ITEM = 5


def simulate(
    n_items: int, n_annotators: int, n_classes: int, seed: int = 0, *, teams: bool = False
) -> pd.DataFrame:
    """Return shuffled simulated votes, by annotators who are right 30% to 95% of the time.

    With ``teams``, an item's annotators are w, w + 37, w + 74 and so on, for a random w.
    """
    rng, n = np.random.default_rng(seed), n_items * VOTES_PER_ITEM
    task, seat = np.divmod(rng.permutation(n), VOTES_PER_ITEM)
    worker = rng.integers(n_annotators, size=n)
    if teams:
        worker = (worker[task] + 37 * seat) % n_annotators
    is_wrong = rng.random(n) > np.linspace(0.3, 0.95, n_annotators)[worker]
    label = (
        rng.integers(n_classes, size=n_items)[task] + is_wrong * rng.integers(1, n_classes, n)
    ) % n_classes
    return pd.DataFrame({"task": task + seed * n_items, "worker": worker, "label": label})


def shared(table: pd.DataFrame) -> object:
    return PosteriorLabeler(NoiseTransitionEstimator()).fit_predict(Annotations.from_long(table))


def per_annotator(table: pd.DataFrame) -> object:
    return PosteriorLabeler().fit_predict(Annotations.from_long(table))


def seconds(function: Callable, table: pd.DataFrame, repeats: int = 2) -> float:
    """Return the least CPU time of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function(table)
        times.append(time.process_time() - start)
    return min(times)


def megabytes(function: Callable, table: pd.DataFrame) -> float:
    """Return the peak of what Python and numpy allocate, above the input table."""
    tracemalloc.start()
    function(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def versus() -> None:
    from crowdkit import aggregation as peer

    integers = simulate(200_000, 1000, 10)
    strings = pd.DataFrame(
        {name: name + "-" + column.astype(str) for name, column in integers.items()}
    )
    teams = simulate(200_000, 1000, 10, teams=True)
    for title, table in ("integers", integers), ("strings", strings), ("fixed teams", teams):
        theirs = peer.DawidSkene()
        slow = seconds(theirs.fit_predict, table, 1)
        rounds = len(theirs.loss_history_)
        drop_in = seconds(crowdkit.DawidSkene(rounds, tol=-np.inf).fit_predict, table)
        ours = seconds(shared, table)
        rows = {
            "shared, against DawidSkene": (ours, slow),
            "shared, against MajorityVote": (ours, seconds(peer.MajorityVote().fit_predict, table)),
            f"our DawidSkene, {rounds} rounds each": (drop_in, slow),
            "per annotator, against DawidSkene": (seconds(per_annotator, table), slow),
        }
        if table is integers:
            rows["the same, peak MB"] = (
                megabytes(per_annotator, table),
                megabytes(peer.DawidSkene(2).fit_predict, table),
            )
        result = pd.DataFrame(rows, ["ours", "crowd-kit"]).T
        show(
            f"One million votes, {title}: seconds",
            result.assign(ratio=result["crowd-kit"] / result["ours"]),
            2,
        )


def real() -> None:
    from crowdkit import aggregation as peer

    methods = {"shared": shared, "per annotator": per_annotator}
    times = {}
    for name in gold_sets():
        table = load_votes(name)
        times[name] = {title: seconds(method, table) for title, method in methods.items()}
        times[name]["DawidSkene"] = seconds(peer.DawidSkene().fit_predict, table, 1)
    result = pd.DataFrame(times).T
    ratios = result[list(methods)].rdiv(result["DawidSkene"], axis=0)
    summed = result["DawidSkene"].sum() / result[list(methods)].sum()
    summary = ratios.agg(["min", "median", "max"]).T.assign(summed=summed)
    show("The real sets: times as fast as DawidSkene", summary, 1)


def scaling() -> None:
    loads = {
        "standard": (200_000, 1000, 10),
        "ten times the items": (2_000_000, 1000, 10),
        "1,000 classes, 100,000 items": (100_000, 1000, 1000),
        "100,000 annotators, 100 classes": (200_000, 100_000, 100),
    }
    results = {}
    for title, load in loads.items():
        table = simulate(*load)
        results[title] = {
            f"{model.__name__}, {measure.__name__}": measure(model, table)
            for model in (shared, per_annotator)
            for measure in (seconds, megabytes)
        }
    result = pd.DataFrame(results).T
    result.loc["growth at ten times"] = result.iloc[1] / result.iloc[0]
    show("Other loads", result, 2)


def epochs() -> None:
    import torch
    from skorch import NeuralNetClassifier

    from sklearn_iaa.nn import NoisyNetClassifier

    torch.set_num_threads(1)
    votes = Annotations.from_long(simulate(20_000, 100, 10))
    X, results = np.random.default_rng(0).normal(size=(20_000, 128)).astype(np.float32), {}
    for width in 32, 256, 2048:
        module = torch.nn.Sequential(
            torch.nn.Linear(128, width), torch.nn.ReLU(), torch.nn.Linear(width, 10)
        )
        common = {
            "optimizer": torch.optim.Adam,
            "lr": 0.001,
            "batch_size": 128,
            "max_epochs": 3,
            "device": "cpu",
        }
        plain = NeuralNetClassifier(
            deepcopy(module),
            criterion=torch.nn.CrossEntropyLoss,
            train_split=None,
            iterator_train__shuffle=True,
            verbose=0,
            **common,
        )
        times = defaultdict(list)
        # Taking turns keeps a slow spell of the machine from falling on one side.
        for _ in range(5):
            times["skorch"] += plain.fit(X, np.asarray(votes)).history[:, "dur"]
            for loss in "likelihood", "backward", "forward":
                model = NoisyNetClassifier(module, loss=loss, **common).fit(X, votes)
                times[loss] += model.history_[:, "dur"]
        theirs = np.median(times.pop("skorch"))
        results[f"{width} hidden units"] = {"skorch, ms": 1000 * theirs} | {
            f"{loss} / skorch": np.median(ours) / theirs for loss, ours in times.items()
        }
    show("An epoch on 20,000 x 128 features", pd.DataFrame(results).T, 2)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (versus, real, scaling, epochs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=tables, help="one table; epochs needs the torch extra")
    only = parser.parse_args().only
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for name in [only] if only else tables:
            tables[name]()
