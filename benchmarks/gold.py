"""What gold labels add on the real sets, and what they cost in time."""

import argparse
import time
import warnings
from functools import lru_cache

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from real_data import (
    FAMILIES,
    PICTURES,
    RUNS,
    family_of,
    fit_quietly,
    gold_sets,
    load_annotations,
    load_gold,
    load_votes,
    scores,
    show,
)
from records import run_all
from speed import simulate

from sklearn_iaa import Annotations, AnnotatorNoiseEstimator, crowdkit

AMOUNTS = (0, 25, 100, 300, 1000)
SCORED = 4000
OURS = "ours"


def best_annotator(table: pd.DataFrame, given: pd.Series, shares: pd.DataFrame) -> pd.DataFrame:
    """Follow the one who is best on the gold, and the majority where they did not vote."""
    checked = table[table["task"].isin(given.index)]
    hits = (checked["label"] == checked["task"].map(given)).groupby(checked["worker"])
    own = table[table["worker"] == ((hits.sum() + 1) / (hits.size() + 2)).idxmax()]
    votes = pd.crosstab(own["task"], own["label"], normalize="index")
    return votes.reindex(columns=shares.columns, fill_value=0).combine_first(shares)


@lru_cache(1)
def prepared(name: str) -> tuple[Annotations, pd.DataFrame, pd.Series, pd.DataFrame]:
    votes = load_annotations(name)
    return votes, load_votes(name), load_gold(name).sort_index(), fit_quietly(votes)[0]


def measure(name: str, n_gold: int, seed: int) -> dict:
    """Give the first gold labels of a seeded order, and score on the next ones."""
    votes, table, gold, without_gold = prepared(name)
    gold = gold.iloc[np.random.default_rng(seed).permutation(len(gold))]
    given, scored = gold.iloc[:n_gold], gold.iloc[n_gold : n_gold + SCORED]
    shares = pd.DataFrame(votes.counts / votes.n_votes[:, None], votes.items, votes.classes)
    found = {
        "majority vote": shares,
        # The drop-in gives crowd-kit's labels, in a small part of the time.
        "Dawid-Skene with true_labels": crowdkit.DawidSkene().fit_predict_proba(
            table, given if n_gold else None
        ),
        "best annotator on the gold": best_annotator(table, given, shares) if n_gold else shares,
        "ours without gold": without_gold,
        OURS: fit_quietly(votes.with_gold(given))[0],
    }
    results = {method: scores(proba, scored) for method, proba in found.items()}
    return {f"{m}|{key}": s[key] for m, s in results.items() for key in ("accuracy", "brier")}


def draw(curves: pd.DataFrame, sizes: pd.Series) -> None:
    figure, axes = plt.subplots(1, len(FAMILIES), figsize=(10, 3.6), layout="constrained")
    styles = {
        OURS: "o-",
        "best annotator on the gold": "s--",
        "Dawid-Skene with true_labels": "^--",
    }
    for ax, family in zip(axes, FAMILIES, strict=True):
        for method, style in (styles | {"majority vote": "k:"}).items():
            values = curves.loc[family, f"{method}|accuracy"].to_numpy(copy=True)
            values[0] = np.nan if method.startswith("best") else values[0]
            ax.plot([str(n) for n in AMOUNTS], values, style, label=method)
        ax.set(title=f"{family} ({sizes[family]} sets)", xlabel="Gold labels given")
    axes[0].set_ylabel("Accuracy on other items")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(PICTURES / "gold.png", dpi=110)


def accuracy() -> None:
    sizes = {name: len(load_gold(name)) for name in gold_sets()}
    # The curves need sets that still have items to score after the most gold is given.
    large = [name for name, size in sizes.items() if size >= 1500]
    runs = [
        {"name": name, "n_gold": n_gold, "seed": seed}
        for name, size in sizes.items()
        for n_gold in (AMOUNTS if name in large else (25, 100) if size >= 300 else ())
        for seed in range(3)
    ]
    table = run_all(RUNS / "gold.json", runs, measure).drop(columns="seed")
    table = table.groupby(["name", "n_gold"], as_index=False).mean()
    table["family"] = table["name"].map(family_of)

    def means(part: pd.DataFrame) -> pd.DataFrame:
        return part.drop(columns="name").groupby(["family", "n_gold"]).mean()

    few = table[table["n_gold"].isin([25, 100])]
    cells = {
        method: means(few)[[f"{method}|accuracy", f"{method}|brier"]].apply(
            lambda row: "{:.4f} / {:.4f}".format(*row), axis=1
        )
        for method in dict.fromkeys(c.partition("|")[0] for c in table.columns if "|" in c)
    }
    show("Accuracy / Brier score", pd.DataFrame(cells))
    gain = 100 * (few[f"{OURS}|accuracy"] - few["ours without gold|accuracy"])
    show("Points gained by gold, on one set", gain.groupby(few["n_gold"]).agg(["min", "max"]), 1)
    curves = means(table[table["name"].isin(large)])
    show("On the larger sets", curves[f"{OURS}|accuracy"].unstack())
    draw(curves, pd.Series(large).map(family_of).value_counts())


def cost() -> None:
    results = {}
    for title, load, n_gold in (
        ("100,000 gold, 1,000 annotators, 10 classes", (200_000, 1000, 10), 100_000),
        ("100,000 gold, 20 annotators, 2 classes", (100_000, 20, 2), 100_000),
        ("5,000 gold, 1,000 classes", (20_000, 100, 1000), 5000),
    ):
        votes = Annotations.from_long(simulate(*load))
        # The majority vote stands in for gold, since only the time is measured.
        given, times = votes.with_gold(pd.Series(np.asarray(votes), votes.items)[:n_gold]), []
        for data in votes, given:
            start = time.process_time()
            AnnotatorNoiseEstimator().fit(data)
            times.append(time.process_time() - start)
        results[title] = {"without, s": times[0], "with, s": times[1], "ratio": times[1] / times[0]}
    show("CPU time of a fit, without and with gold", pd.DataFrame(results).T, 2)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (accuracy, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=tables)
    only = parser.parse_args().only
    warnings.simplefilter("ignore")
    for name in [only] if only else tables:
        tables[name]()
