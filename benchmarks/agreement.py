"""The coefficients of agreement: intervals, tie-breaks, misread tables, scores and speed."""

import argparse
import time
import warnings
from collections.abc import Callable

import krippendorff
import numpy as np
import pandas as pd
from real_data import ORDERED, gold_sets, load_gold, load_votes, show
from tqdm import tqdm

from sklearn_iaa import Annotations, NoiseTransitionEstimator, metrics
from sklearn_iaa._annotations import coded_votes
from sklearn_iaa._theory.tie_break import first_votes_of

SETS = ["adult", "llmjudge", "polarity", "relevance", "llm-panels/alt_summeval_coherence"]
DRAWS = 200


def coverage() -> None:
    """Draw items from a real set with replacement; the whole set gives the true value."""
    rows, rng = [], np.random.default_rng(0)
    for name in tqdm(SETS, unit="set"):
        votes = Annotations.from_long(load_votes(name), order=name in ORDERED)
        true = metrics.agreement_table(votes)["estimate"]
        for n in 30, 200:
            for _ in range(DRAWS):
                table = metrics.agreement_table(votes[rng.integers(len(votes), size=n)])
                held = true.between(table["low"][true.index], table["high"][true.index])
                rows += [(name, n, *pair) for pair in held.items()]
    found = pd.DataFrame(rows, columns=["set", "items", "coefficient", "held"])
    by_set = found.groupby(["items", "set", "coefficient"])["held"].mean()
    show("Coverage of 95% intervals", by_set.groupby("items").agg(["mean", "min"]))


def tie_breaks() -> None:
    """Draw real votes as a design of tie-breaks would have, and compare with the first votes."""
    rows, rng, n_detected = [], np.random.default_rng(0), 0
    for name in tqdm(gold_sets(), unit="set"):
        table = load_votes(name)
        n_detected += first_votes_of(coded_votes(Annotations.from_long(table))) is not None
        table = table.drop_duplicates(["task", "worker"]).sample(frac=1, random_state=rng)
        for k in 2, 3:
            enough = table[table.groupby("task")["label"].transform("size") >= 2 * k - 1]
            if enough["task"].nunique() < 100:
                continue
            place = enough.groupby("task").cumcount()
            first = enough[place < k]
            is_split = enough["task"].map(first.groupby("task")["label"].nunique() > 1)
            votes = Annotations.from_long(enough[(place < k) | (is_split & (place < 2 * k - 1))])
            alpha = metrics.krippendorff_alpha(Annotations.from_long(first))
            all_pairs = krippendorff.alpha(
                value_counts=votes.counts.astype(int), level_of_measurement="nominal"
            )
            rows.append(
                {
                    "first votes": k,
                    "set": name,
                    "missed": first_votes_of(coded_votes(votes)) != k,
                    "all pairs": abs(all_pairs - alpha),
                    "alpha": abs(metrics.krippendorff_alpha(votes) - alpha),
                    "kappa_": abs(NoiseTransitionEstimator().fit(votes).kappa_ - alpha),
                }
            )
    found = pd.DataFrame(rows).set_index(["first votes", "set"])
    show("Distance from the first votes' alpha", found.groupby("first votes").agg(["mean", "max"]))
    show("Off by more than 0.02", found[found[["alpha", "kappa_"]].max(axis=1) > 0.02])
    print("Sets:", found.groupby("first votes").size().to_dict())
    print(f"Taken for such a design as they are: {n_detected} of {len(gold_sets())} sets")


def is_refused(table: np.ndarray) -> bool:
    try:
        metrics.agreement_matrix(table)
    except ValueError:
        return True
    return False


def shapes() -> None:
    """Count the refusals of real panels on few items, and of tables with annotators as rows."""
    rows, rng = [], np.random.default_rng(0)
    for name in tqdm(gold_sets(), unit="set"):
        table = load_votes(name).drop_duplicates(["task", "worker"])
        if len(table) < 0.8 * table["task"].nunique() * table["worker"].nunique():
            continue
        wide = table.pivot(index="task", columns="worker", values="label").to_numpy(float)
        for _ in range(20):
            drawn = rng.permutation(wide[rng.permutation(len(wide))[:200]], axis=1)
            if wide.shape[1] >= 15:
                rows += [("right", n, is_refused(drawn[:n])) for n in (3, 5, 10, 20)]
            rows += [("transposed", n, is_refused(drawn[:n, :4].T)) for n in (30, 100, 200)]
    found = pd.DataFrame(rows, columns=["table", "items", "refused"])
    show("Share refused", found.groupby(["table", "items"]).agg(["mean", "size"]))


def accuracy() -> None:
    """Score each set's busiest annotator against the others, with more and more random gold."""
    rows = {}
    for name in tqdm(gold_sets(), unit="set"):
        table, gold = load_votes(name), load_gold(name)
        classes, table = np.union1d(table["label"], gold), table[table["task"].isin(gold.index)]
        is_scored = table["worker"] == table.groupby("worker")["task"].nunique().idxmax()
        predicted = table[is_scored].groupby("task")["label"].first()
        others = table[~is_scored & table["task"].isin(predicted.index)]
        votes = Annotations.from_long(others, classes=classes)
        if len(votes) < 400 or votes.n_votes.max() < 2:
            continue
        predicted, gold = predicted[votes.items], gold[votes.items]
        rows[name] = {}
        for n in 0, 10, 25, 100:
            checked = (votes.with_gold(gold.sample(n, random_state=seed)) for seed in range(5))
            scores = np.array([metrics.corrected_accuracy(each, predicted) for each in checked])
            rows[name][n] = np.abs(scores - (predicted == gold).mean()).mean()
    errors = pd.DataFrame(rows).T
    errors = errors.agg(["mean", "max"]).T.assign(worse=errors.gt(errors[0], axis=0).sum())
    show(f"Distance from the true accuracy on {len(rows)} sets, by gold labels", errors)


def seconds(function: Callable, *args: object, **options: object) -> float:
    start = time.process_time()
    function(*args, **options)
    return time.process_time() - start


def speed() -> None:
    """Time the tables on simulated votes, beside one alpha from the krippendorff package."""
    rng, rows = np.random.default_rng(0), {}
    for n_items, n_annotators, per_item in (100_000, 30, 30), (100_000, 800, 5), (1000, 800, 800):
        item = np.repeat(np.arange(n_items), per_item)
        who = rng.integers(n_annotators, size=n_items)[:, None] + np.arange(per_item) * 7
        label = (item + (rng.random(len(item)) < 0.3)) % 5
        long = {"task": item, "worker": who.ravel() % n_annotators, "label": label}
        votes = Annotations.from_long(long, order=True)
        rows[f"{n_items:,} items, {n_annotators} annotators, {per_item} votes each"] = {
            "overall": seconds(metrics.agreement_table, votes),
            "by class": seconds(metrics.agreement_table, votes, by="class"),
            "by pair": seconds(metrics.agreement_table, votes, by="pair"),
            "krippendorff_alpha": seconds(metrics.krippendorff_alpha, votes, level="ordinal"),
            "krippendorff package": seconds(
                lambda v: krippendorff.alpha(
                    value_counts=v.counts.astype(int), level_of_measurement="ordinal"
                ),
                votes,
            ),
        }
    show("CPU seconds", pd.DataFrame(rows).T, 2)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, coverage, tie_breaks, shapes, accuracy)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts, help=f"any of {', '.join(parts)}")
    warnings.simplefilter("ignore")
    for name in parser.parse_args().parts:
        parts[name]()
