"""How often the intervals of agreement_table hold, and how long the table takes."""

import time
import warnings
from collections.abc import Callable

import krippendorff
import numpy as np
import pandas as pd
from real_data import ORDERED, load_votes, show
from tqdm import tqdm

from sklearn_iaa import Annotations, metrics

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
    warnings.simplefilter("ignore")
    speed()
    coverage()
