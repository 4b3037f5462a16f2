"""How often the report names the right annotators, on real sets and in simulated crowds."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from real_data import gold_sets, load_gold, load_votes

from sklearn_iaa import Project

RUNS = 40
# Annotators, items, votes on an item, classes, and items with random gold.
CROWDS = [
    (3, 300, 3, 2, 0),
    (6, 300, 2, 3, 0),
    (6, 300, 6, 3, 100),
    (40, 500, 3, 3, 0),
    (100, 500, 3, 2, 0),
    (100, 500, 5, 4, 100),
]


def verdicts(votes: pd.DataFrame, truth: pd.Series, n_gold: int) -> pd.Series:
    """Return the verdict on each listed annotator, after a random sheet of this size."""
    project = Project(votes.assign(worker="w" + votes["worker"].astype(str)))
    if n_gold:
        sheet = project.review(n_gold, random=True).to_frame()
        project = project.with_gold(sheet.assign(gold=sheet["item"].astype(int).map(truth)))
    (found,) = project.report().to_dict()["questions"].values()
    rows = found["annotators"]["attention"]
    return pd.Series({int(row["annotator"][1:]): row["verdict"] for row in rows}, dtype=object)


def on_a_real_set(name: str, n_gold: int) -> dict[str, Any]:
    votes, truth = load_votes(name), load_gold(name)
    votes = votes[votes["task"].isin(truth.index)]
    right = votes["label"] == votes["task"].map(truth)
    item = right.groupby(votes["task"])
    others = (item.transform("sum") - right) / (item.transform("size") - 1)
    people = pd.DataFrame({"own": right, "others": others}).groupby(votes["worker"])
    true = people.mean()[people.size() >= 10]
    verdict = verdicts(votes, truth, n_gold).reindex(true.index)
    is_poor, is_fine = true["own"] <= 0.15, true["own"] >= true["others"]
    return {
        "annotators": len(true),
        "right 15% or less": is_poor.sum(),
        "of those, not listed": (is_poor & verdict.isna()).sum(),
        "told to retrain": (verdict == "worse").sum(),
        "of those, no worse": (is_fine & (verdict == "worse")).sum(),
        "said to stray": (verdict == "strays").sum(),
        "of these, no worse": (is_fine & (verdict == "strays")).sum(),
    }


def in_a_crowd(crowd: tuple[int, ...], first: float, seed: int) -> pd.Series:
    """All are right 80% of the time, but for the first."""
    (n_people, n, size, n_classes, n_gold), rng = crowd, np.random.default_rng(seed)
    truth, who = rng.integers(n_classes, size=(n, 1)), rng.random((n, n_people)).argsort()[:, :size]
    slips = rng.integers(1, n_classes, who.shape) * (
        rng.random(who.shape) > np.where(who, 0.8, first)
    )
    votes = pd.DataFrame({"task": np.repeat(range(n), size), "worker": who.ravel()})
    labels = ((truth + slips) % n_classes).ravel()
    return verdicts(votes.assign(label=labels), pd.Series(truth.ravel()), n_gold)


def main() -> None:
    warnings.simplefilter("ignore", UserWarning)
    names = [name for name in gold_sets() if "cifar10" not in name]
    for n_gold in 0, 100:
        total = pd.DataFrame([on_a_real_set(name, n_gold) for name in names]).sum()
        print(f"{len(names)} real sets, {n_gold} gold:", total.to_dict())
    for crowd in CROWDS:
        alarms = [in_a_crowd(crowd, 0.8, seed).ne("unsure").any() for seed in range(RUNS)]
        found = [0 in in_a_crowd(crowd, 0.1, seed).index for seed in range(RUNS)]
        print(crowd, f"blames an equal: {np.mean(alarms):.0%}, lists the 10%: {np.mean(found):.0%}")


if __name__ == "__main__":
    main()
