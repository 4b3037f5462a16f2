"""Classifiers trained on real votes, and scored on clean test sets."""

import argparse
import warnings
from itertools import product

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_label_quality_multiannotator
from real_data import Task, load_task, show
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_predict
from tqdm import tqdm

from sklearn_iaa import Annotations, AnnotatorNoiseEstimator, SoftLabelClassifier

SEEDS = 5
SMALL = ["music", "labelme", "polarity", "amazon_isbook"]
LOSSES = ["random", "majority", "average", "posterior", "backward", "forward", "likelihood"]
# Set, items, then the hidden units, epochs and weight decay of the fixed protocol.
NETWORKS = {
    "cifar10n": ("cifar10n", None, 256, 10, 1e-4),
    "its first 5,000": ("cifar10n", 5000, 256, 40, 1e-4),
    "music": ("music", None, 128, 60, 1e-3),
    "labelme": ("labelme", None, 128, 60, 1e-3),
}


def targets() -> None:
    results = {}
    for name in tqdm([*SMALL, "cifar10n"], unit="set"):
        task = load_task(name)
        results[name] = {
            targets: SoftLabelClassifier(task.model, targets=targets, random_state=0)
            .fit(task.X, task.votes)
            .score(task.X_test, task.y_test)
            for targets in ("random", "majority", "average", "posterior")
        }
    table = pd.DataFrame(results)
    show("Logistic regression: test accuracy", table.assign(mean=table.mean(axis=1)))


def crowdlab(task: Task) -> np.ndarray:
    folds = KFold(5, shuffle=True, random_state=0)
    proba = cross_val_predict(
        task.model, task.X, np.asarray(task.votes), cv=folds, method="predict_proba"
    )
    wide = task.votes.to_long().pivot_table("label", "task", "worker", "last")
    found = get_label_quality_multiannotator(
        wide, proba, return_annotator_stats=False, verbose=False
    )
    return found["label_quality"]["consensus_label"].to_numpy(int)


def refinement() -> None:
    tested, labelled = {}, {}
    for name in tqdm(SMALL, unit="set"):
        task = load_task(name)
        hard = {"majority vote": np.asarray(task.votes), "cleanlab CROWDLAB": crowdlab(task)}
        fits = {method: (clone(task.model).fit(task.X, y), y) for method, y in hard.items()}
        for refine in 0, 1:
            model = SoftLabelClassifier(
                task.model, noise=AnnotatorNoiseEstimator(), refine=refine, random_state=0
            )
            model.fit(task.X, task.votes)
            fits[f"per annotator, refine={refine}"] = model, model.label_proba_.argmax(axis=1)
        fits["gold labels"] = clone(task.model).fit(task.X, task.gold), task.gold
        tested[name] = {k: model.score(task.X_test, task.y_test) for k, (model, _) in fits.items()}
        labelled[name] = {k: np.mean(y == task.gold) for k, (_, y) in fits.items()}
    table = pd.DataFrame(tested)
    table["mean"], table["mean accuracy of training labels"] = (
        table.mean(axis=1),
        pd.DataFrame(labelled).mean(axis=1),
    )
    show("Refinement: test accuracy", table)


def networks() -> None:
    from sklearn_iaa.nn import NoisyNetClassifier

    results = []
    for title, seed in tqdm(list(product(NETWORKS, range(SEEDS))), unit="seed"):
        name, n_items, units, epochs, decay = NETWORKS[title]
        task, rows = load_task(name), slice(n_items)
        # Ties in the majority vote follow the items' ids, so each seed gets new ones.
        table = task.votes.to_long()
        votes = Annotations.from_long(table.assign(task=table["task"] + seed * len(task.gold)))
        fixed = {
            "module__hidden_layer_sizes": units,
            "max_epochs": epochs,
            "optimizer__weight_decay": decay,
            "batch_size": 256,
        }
        runs = {loss: (votes, {"loss": loss, **fixed}) for loss in LOSSES}
        runs["likelihood, per annotator"] = votes, {"noise": AnnotatorNoiseEstimator(), **fixed}
        runs["gold labels"] = task.gold, fixed
        runs |= {f"{loss}, untuned": (votes, {"loss": loss}) for loss in ("majority", "likelihood")}
        for method, (y, options) in runs.items():
            model = NoisyNetClassifier(**options, random_state=seed).fit(task.X[rows], y[rows])
            results.append((method, title, model.score(task.X_test, task.y_test)))
    frame = pd.DataFrame(results, columns=["method", "set", "accuracy"])
    show(
        f"Networks: test accuracy, mean of {SEEDS} seeds",
        frame.pivot_table("accuracy", "method", "set", sort=False),
    )


if __name__ == "__main__":
    tables = {table.__name__: table for table in (targets, refinement, networks)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=tables, help="one table; networks needs the torch extra")
    only = parser.parse_args().only
    warnings.simplefilter("ignore")
    for name in [only] if only else tables:
        tables[name]()
