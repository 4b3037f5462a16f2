"""Labels and probabilities on the real sets, without gold, beside other methods."""

import argparse

import numpy as np
import pandas as pd
from peers import METHODS, peer_probabilities
from real_data import (
    DATA,
    FAMILIES,
    family_of,
    fit_quietly,
    gold_sets,
    load_annotations,
    load_gold,
    scores,
    show,
)
from tqdm import tqdm

from sklearn_iaa import Annotations, NoiseTransitionEstimator

OURS, SHARED, MAJORITY = "ours, per annotator", "ours, shared", "majority vote"


def micro_f1(name: str) -> dict[str, float]:
    """Score one yes/no model for each option of a checkbox question. Ties count as half."""
    votes, gold = (
        pd.read_csv(DATA / "checkboxes" / name / f"{part}.csv.gz", dtype={"labels": str})
        for part in ("labels", "gold")
    )
    ticked, truth = (table["labels"].fillna("").str.get_dummies("|") for table in (votes, gold))
    options = ticked.columns.union(truth.columns)
    ticked, truth = (table.reindex(columns=options, fill_value=0) for table in (ticked, truth))
    given: dict[str, list[np.ndarray]] = {MAJORITY: [], SHARED: [], OURS: []}
    for option in options:
        read = Annotations.from_long(votes.assign(label=ticked[option]), classes=[0, 1])
        for method, proba in (
            (MAJORITY, pd.DataFrame(read.counts, read.items)),
            (SHARED, fit_quietly(read, NoiseTransitionEstimator())[0]),
            (OURS, fit_quietly(read)[0]),
        ):
            given[method].append((np.sign(proba[1] - proba[0])[gold["task"]].to_numpy() + 1) / 2)
    y = truth.to_numpy().T
    return {method: 2 * (y * p).sum() / (y + p).sum() for method, p in given.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peers", action="store_true", help="only majority vote beside ours")
    peers = [MAJORITY] if parser.parse_args().no_peers else METHODS
    results, warned = {}, {}
    for name in tqdm(gold_sets(), unit="set"):
        votes, gold = load_annotations(name), load_gold(name)
        proba, messages = fit_quietly(votes)
        found = {method: peer_probabilities(method, name) for method in peers}
        found |= {SHARED: fit_quietly(votes, NoiseTransitionEstimator())[0], OURS: proba}
        results |= {(method, name): scores(p, gold) for method, p in found.items()}
        warned[name] = bool(messages)

    table, methods = pd.DataFrame(results).T, [*peers, SHARED, OURS]
    accuracy = table["accuracy"].unstack(0)[methods]
    gain = 100 * accuracy.sub(accuracy[MAJORITY], axis=0)
    means = table.groupby([table.index.get_level_values(0), lambda key: family_of(key[1])]).mean()
    triple = "{:.3f} / {:.3f} / {:.3f}".format
    cells = means[["accuracy", "brier", "macro-F1"]].apply(lambda row: triple(*row), axis=1)
    summary = cells.unstack().loc[methods, list(FAMILIES)]
    summary["worst set, points"] = gain.min().map("{:+.1f}".format)
    show("Accuracy / Brier score / macro-F1", summary)
    show("Other means", table.groupby(level=0)[["log loss", "wrong above .99"]].mean())

    cells = table[["accuracy", "brier", "macro-F1"]].apply(lambda row: triple(*row), axis=1)
    by_set = cells.unstack(0)[[MAJORITY, OURS]]
    show("By set", by_set.sort_index(key=lambda names: names.map(family_of), kind="stable"))
    print(f"Sets with a warning: {[name for name in warned if warned[name]]}")

    boxes = pd.DataFrame(
        {path.name: micro_f1(path.name) for path in sorted(DATA.glob("checkboxes/*"))}
    )
    show("Micro-F1 on checkboxes", boxes.assign(mean=boxes.mean(axis=1)))


if __name__ == "__main__":
    main()
