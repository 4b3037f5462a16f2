"""Classifiers trained on real votes and scored on clean test sets, with one setting for all."""

import argparse
import warnings
from collections.abc import Callable, Iterable
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from real_data import RUNS, Task, load_task, show
from records import run_all
from sklearn.base import clone
from sklearn.model_selection import KFold

from sklearn_iaa import Annotations, AnnotatorNoiseEstimator, PosteriorLabeler, SoftLabelClassifier
from sklearn_iaa.inspection import label_issues
from sklearn_iaa.model_selection import cross_val_predict_proba

SMALL, TEXT = ["music", "labelme"], ["polarity", "amazon_isbook"]
LOSSES = ["random", "majority", "average", "posterior", "backward", "forward", "likelihood"]
PER_ANNOTATOR = {"noise": AnnotatorNoiseEstimator()}
FOLDS = KFold(5, shuffle=True, random_state=0)
# The share of the items, most suspect first, that a person would check.
CHECKED = 0.05

# The options of each method, by the name that it has in the tables.
REGRESSIONS = {
    **{targets: {"targets": targets} for targets in LOSSES[:4]},
    "posterior, refine=1": {"refine": 1},
    "per annotator": PER_ANNOTATOR,
    "per annotator, refine=1": PER_ANNOTATOR | {"refine": 1},
    "gold labels": {},
    "one vote, as clean": {},
    "one vote, refine=1": {"refine": 1},
    "one vote, refine=3": {"refine": 3},
}
NETWORKS = {
    **{loss: {"loss": loss} for loss in LOSSES},
    "likelihood, refine": {"refine": True},
    "per annotator": PER_ANNOTATOR,
    "per annotator, mixup": PER_ANNOTATOR | {"mixup": 1},
    "per annotator, refine without mixup": PER_ANNOTATOR | {"refine": True, "mixup": 0},
    "per annotator, refine": PER_ANNOTATOR | {"refine": True},
    "gold labels": {},
    "gold labels, refine": {"refine": True},
    "one vote, as clean": {},
    "one vote, as clean, mixup": {"mixup": 1},
    "one vote, refine without mixup": {"refine": True, "mixup": 0},
    "one vote, refine": {"refine": True},
}

task_named = cache(load_task)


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
    return {"figure": model.score(task.X_test, task.y_test), "labels": np.mean(labels == task.gold)}


def network(*, method: str, name: str, seed: int) -> dict:
    task = task_named(name)
    y = labels_for(method, task, seed)
    if method not in NETWORKS:
        from learning_peers import peer_accuracy

        return {"figure": peer_accuracy(method, task, y, seed)}
    from sklearn_iaa.nn import NoisyNetClassifier

    model = NoisyNetClassifier(**NETWORKS[method], random_state=seed).fit(task.X, y)
    return {"figure": model.score(task.X_test, task.y_test)}


@cache
def out_of_fold(name: str) -> np.ndarray:
    task = task_named(name)
    return cross_val_predict_proba(task.model, task.X, task.votes, cv=FOLDS)


def suspects(*, method: str, name: str, seed: int) -> dict:
    """Return the share of wrong labels among the most suspect, and among all."""
    from cleanlab.rank import get_label_quality_scores

    task = task_named(name)
    if method.startswith("label_issues"):
        model = task.model
        if method.endswith("per annotator"):
            model = SoftLabelClassifier(model, **PER_ANNOTATOR)
        table = label_issues(model, task.X, task.votes, cv=FOLDS).sort_index()
        labels, trust = table["label"].to_numpy(), -table["probability_wrong"].to_numpy()
    elif method == "cleanlab, CROWDLAB":
        table = crowdlab(task, out_of_fold(name), consensus_method="majority_vote")
        labels, trust = table["consensus_label"].to_numpy(int), table["consensus_quality_score"]
    elif method.startswith("cleanlab"):
        labels = np.asarray(task.votes)
        if method.endswith("per annotator"):
            labels = PosteriorLabeler(**PER_ANNOTATOR).fit_predict(task.votes)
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
    "networks": ("Networks: test accuracy", network, lambda: NETWORKS, SMALL, 5),
    "peers": ("Other methods on that network: test accuracy", network, peers, SMALL, 5),
    "larger": (
        "Networks on larger sets: test accuracy",
        network,
        lambda: ["likelihood", "per annotator", "per annotator, refine"],
        ["cifar10n", *TEXT],
        1,
    ),
    "issues": (
        f"Label issues: the share of wrong labels among the {CHECKED:.0%} most suspect",
        suspects,
        lambda: [
            "the votes alone",
            "cleanlab, on the majority vote",
            "cleanlab, CROWDLAB",
            "label_issues",
            "cleanlab, per annotator",
            "label_issues, per annotator",
        ],
        ["cifar10n", *SMALL],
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
