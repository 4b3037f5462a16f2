"""Classifiers trained on real votes and scored on clean test sets, with one setting for all."""

import argparse
import time
import warnings
from collections.abc import Callable, Iterable
from functools import cache
from itertools import product
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd
from real_data import RUNS, Task, load_task, show
from records import run_all
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import KFold

from sklearn_iaa import Annotations, NoiseTransitionEstimator, PosteriorLabeler, SoftLabelClassifier
from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.inspection import label_issues
from sklearn_iaa.model_selection import cross_val_predict_proba

SMALL, TEXT, RARE = ["music", "labelme"], ["polarity", "amazon_isbook"], ["simulated", "cat or not"]
LOSSES = ["random", "majority", "average", "posterior", "backward", "forward"]
FOLDS = KFold(5, shuffle=True, random_state=0)
# The share of the items, most suspect first, that a person would check.
CHECKED = 0.05

# The options of each method, by the name that it has in the tables.
REGRESSIONS = {
    "default": {},
    "refine=0": {"refine": 0},
    "majority": {"targets": "majority"},
    "average": {"targets": "average"},
    "gold labels": {},
    "one vote, default": {},
    "one vote, refine=0": {"refine": 0},
}
NETWORKS = {
    "default": {},
    "refine=False": {"refine": False},
    "majority": {"loss": "majority"},
    "gold labels": {},
    "one vote, default": {},
    "one vote, refine=False": {"refine": False},
}
# The paper's losses go with one noise matrix for all annotators.
SHARED = {"noise": NoiseTransitionEstimator(), "refine": False}
BY_LOSS = {f"loss={loss}": SHARED | {"loss": loss} for loss in [*LOSSES, "likelihood"]}


@cache
def task_named(name: str) -> Task:
    if name == "simulated":
        # One item in twenty is positive, and each of three annotators is right 85% of the time.
        rng = np.random.RandomState(0)
        y = (rng.uniform(size=24_000) < 0.05).astype(int)
        X = rng.normal(size=(len(y), 10)) + 3 * np.outer(y, np.eye(10)[0])
        votes = simulate_votes(y[:4000], [[0.85, 0.15], [0.15, 0.85]], random_state=0)
        return Task(X[:4000], votes, y[:4000], X[4000:], y[4000:], LogisticRegression())
    if name != "cat or not":
        return load_task(name)
    X, votes, gold, X_test, y_test, model = load_task("cifar10n")
    table, cat = votes[:8000].to_long(), 3
    votes = Annotations.from_long(table.assign(label=(table["label"] == cat).astype(int)))
    return Task(X[:8000], votes, (gold[:8000] == cat) * 1, X_test, (y_test == cat) * 1, model)


def labels_for(method: str, task: Task, seed: int) -> Annotations | np.ndarray:
    if method.startswith("gold labels"):
        return task.gold
    table, items = task.votes.to_long(), np.arange(len(task.gold))
    if method.startswith("one vote"):
        table = table.sample(frac=1, random_state=seed).drop_duplicates("task")
    # Ties in the majority vote follow the items' ids, so each seed gets new ones.
    shift = seed * len(items)
    return Annotations.from_long(table.assign(task=table["task"] + shift), items=items + shift)


def crowdlab(task: Task, proba: np.ndarray, **options: object) -> pd.DataFrame:
    from cleanlab.multiannotator import get_label_quality_multiannotator

    wide = task.votes.to_long().pivot_table("label", "task", "worker", "last")
    return get_label_quality_multiannotator(
        wide, proba, return_annotator_stats=False, verbose=False, **options
    )["label_quality"]


def regression(*, method: str, name: str, seed: int) -> dict:
    task = task_named(name)
    if method in REGRESSIONS:
        model = SoftLabelClassifier(task.model, **REGRESSIONS[method], random_state=seed)
        labels = model.fit(task.X, labels_for(method, task, seed)).label_proba_.argmax(axis=1)
    else:
        labels = crowdlab(task, out_of_fold(name))["consensus_label"].to_numpy(int)
        model = clone(task.model).fit(task.X, labels)
    metric = f1_score if name in RARE else accuracy_score
    figure = metric(task.y_test, model.predict(task.X_test))
    return {"figure": figure, "labels": np.mean(labels == task.gold)}


def cost(*, method: str, name: str, seed: int) -> dict:
    """Return the default's CPU time over another fit's, each at its best of three."""
    task = task_named(name)

    def seconds(model: BaseEstimator, y: object) -> float:
        return min(
            repeat(lambda: model.fit(task.X, y), timer=time.process_time, number=1, repeat=3)
        )

    other = seconds(clone(task.model), task.votes.majority)
    if method in REGRESSIONS:
        other = seconds(SoftLabelClassifier(task.model, **REGRESSIONS[method]), task.votes)
    return {"figure": seconds(SoftLabelClassifier(task.model), task.votes) / other}


def together(*, method: str, name: str, seed: int) -> dict:
    """Return the accuracy of the labels from people, a model's probabilities, or both."""
    task = task_named(name)
    folds = KFold(5, shuffle=True, random_state=seed)
    model = SoftLabelClassifier(task.model) if method.endswith("ours") else task.model
    y = task.gold if method.endswith("true labels") else task.votes
    proba = cross_val_predict_proba(model, task.X, y, cv=folds)
    if method.startswith("the model"):
        labels = proba.argmax(axis=1)
    elif method.startswith("cleanlab"):
        labels = crowdlab(task, proba)["consensus_label"].to_numpy(int)
    else:
        votes = task.votes if method == "people alone" else task.votes.with_proba({"model": proba})
        labels = PosteriorLabeler().fit_predict(votes)
    return {"figure": np.mean(labels == task.gold)}


def network(*, method: str, name: str, seed: int) -> dict:
    task = task_named(name)
    y = labels_for(method, task, seed)
    options = (NETWORKS | BY_LOSS).get(method)
    if options is None:
        from learning_peers import peer_accuracy

        return {"figure": peer_accuracy(method, task, y, seed)}
    from sklearn_iaa.nn import NoisyNetClassifier

    model = NoisyNetClassifier(**options, random_state=seed).fit(task.X, y)
    return {"figure": model.score(task.X_test, task.y_test)}


@cache
def out_of_fold(name: str) -> np.ndarray:
    task = task_named(name)
    return cross_val_predict_proba(task.model, task.X, task.votes, cv=FOLDS)


def suspects(*, method: str, name: str, seed: int) -> dict:
    """Return the share of wrong labels among the most suspect, and among all."""
    from cleanlab.rank import get_label_quality_scores

    task = task_named(name)
    if method == "label_issues":
        table = label_issues(task.model, task.X, task.votes, cv=FOLDS).sort_index()
        labels, trust = table["label"].to_numpy(), -table["probability_wrong"].to_numpy()
    elif method == "cleanlab, CROWDLAB":
        table = crowdlab(task, out_of_fold(name), consensus_method="majority_vote")
        labels, trust = table["consensus_label"].to_numpy(int), table["consensus_quality_score"]
    elif method.startswith("cleanlab"):
        labels = task.votes.majority
        if method.endswith("our labels"):
            labels = PosteriorLabeler().fit_predict(task.votes)
        trust = get_label_quality_scores(labels, out_of_fold(name))
    else:
        proba = PosteriorLabeler().fit_predict_proba(task.votes)
        labels, trust = proba.argmax(axis=1), proba.max(axis=1)
    wrong = (labels != task.gold)[np.argsort(np.asarray(trust), kind="stable")]
    return {"figure": wrong[: round(CHECKED * len(wrong))].mean(), "labels": 1 - wrong.mean()}


def peers() -> list[str]:
    from learning_peers import PEERS

    return PEERS


# Each table's title, measure, methods, sets and number of seeds.
TABLES: dict[str, tuple[str, Callable[..., dict], Callable[[], Iterable[str]], list[str], int]] = {
    "regression": (
        "Logistic regression: test accuracy",
        regression,
        lambda: [*REGRESSIONS, "cleanlab CROWDLAB"],
        SMALL + TEXT,
        3,
    ),
    "rare": ("A rare class: test F1", regression, lambda: list(REGRESSIONS)[:5], RARE, 3),
    "time": (
        "The default's time over that of",
        cost,
        lambda: ["refine=0", "a plain fit on the majority vote"],
        SMALL + TEXT + RARE,
        1,
    ),
    "together": (
        "People and a model together: accuracy of the labels",
        together,
        lambda: [
            "people alone",
            *(
                f"{method}, trained {trained}"
                for trained in ("on the majority", "as ours", "on the true labels")
                for method in ("the model alone", "with_proba", "cleanlab CROWDLAB")
            ),
        ],
        SMALL,
        1,
    ),
    "networks": ("Networks: test accuracy", network, lambda: NETWORKS, SMALL, 3),
    "losses": ("Networks by loss: test accuracy", network, lambda: BY_LOSS, SMALL, 5),
    "peers": ("Other methods on that network: test accuracy", network, peers, SMALL, 5),
    "larger": (
        "Networks on larger sets: test accuracy",
        network,
        lambda: ["default"],
        ["cifar10n", *TEXT],
        1,
    ),
    "issues": (
        f"Label issues: the share of wrong labels among the {CHECKED:.0%} most suspect",
        suspects,
        lambda: [
            "label_issues",
            "the votes alone",
            "cleanlab, on our labels",
            "cleanlab, on the majority vote",
            "cleanlab, CROWDLAB",
        ],
        [*SMALL, "cat or not"],
        1,
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TABLES, nargs="+", default=TABLES)
    parser.add_argument("--records", type=Path, default=RUNS, help="delete them to start afresh")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for key in args.only:
        title, measure, methods, names, seeds = TABLES[key]
        runs = [
            {"method": method, "name": name, "seed": seed}
            for seed, name, method in product(range(seeds), names, methods())
        ]
        results = run_all(args.records / f"learning_{key}.json", runs, measure)
        table = results.pivot_table("figure", "method", "name", sort=False)
        by_seed = results.pivot_table("figure", "seed", "method")
        table["mean"] = by_seed.mean()
        if seeds > 2:
            table["standard error"] = by_seed.sem()
        if "labels" in results:
            table["accuracy of the labels"] = results.groupby("method")["labels"].mean()
        show(f"{title}, over {seeds} seeds" if seeds > 1 else title, table)


if __name__ == "__main__":
    main()
