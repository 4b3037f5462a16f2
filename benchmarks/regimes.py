"""How far the per-annotator model can fall below majority vote, on real and simulated projects."""

import argparse

import numpy as np
import pandas as pd
from real_data import DATA, fit_quietly, gold_sets, load_gold, load_votes, scores, show, sub_panels
from simulated_projects import (
    HARD_CASES,
    Project,
    credit,
    random_project,
    rare_positives,
    with_random_columns,
)
from sklearn.metrics import f1_score
from tqdm import tqdm, trange

from sklearn_iaa import Annotations, NoiseTransitionEstimator

SEEDS = range(10)
# The model was designed on projects with lower seeds.
FIRST_SEED = 10_000


def compare(project: Project) -> dict:
    proba = fit_quietly(project.votes)[0]
    return project.about | {
        "items": len(project.truth),
        "majority vote": credit(project.votes.counts, project.truth),
        "ours": credit(proba.to_numpy(), project.truth),
    }


def summary(table: pd.DataFrame) -> dict:
    gain = 100 * (table["ours"] - table["majority vote"])
    return {
        "projects": len(table),
        "mean gain, points": f"{gain.mean():+.1f}",
        "worst": f"{gain.min():+.1f}",
        "over 3 below": f"{(gain < -3).sum()} ({(gain < -3).mean():.1%})",
        "over 10 below": (gain < -10).sum(),
    }


def rare_class() -> pd.DataFrame:
    rows = []
    for seed in range(20):
        votes, truth, _ = rare_positives(seed)
        found = {
            "majority vote": votes.counts,
            "shared": fit_quietly(votes, NoiseTransitionEstimator())[0].to_numpy(),
            "per annotator": fit_quietly(votes)[0].to_numpy(),
        }
        rows.append({name: f1_score(truth, p.argmax(axis=1)) for name, p in found.items()})
    return pd.DataFrame(rows).agg(["mean", "min", "max"]).T


def compare_on_gold(votes: Annotations, gold: pd.Series) -> dict:
    shares = pd.DataFrame(votes.counts, votes.items, votes.classes)
    found = {"majority vote": shares, "ours": fit_quietly(votes)[0]}
    return {method: scores(proba, gold)["accuracy"] for method, proba in found.items()}


def real_with_random_columns() -> pd.DataFrame:
    rows = []
    for name in tqdm(gold_sets(), unit="set"):
        table, gold = load_votes(name), load_gold(name)
        if name == "cifar10h":
            table = table.sample(frac=1, random_state=0).groupby("task").head(5)
        n_columns = round(1.4 * len(table) / table["task"].nunique())
        votes = Annotations.from_long(with_random_columns(table, n_columns))
        rows.append(compare_on_gold(votes, gold))
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--projects", type=int, default=2000)
    n_projects = parser.parse_args().projects
    hard = {
        title: pd.DataFrame([compare(make(seed)) for seed in SEEDS]).mean()
        for title, make in HARD_CASES.items()
    }
    show("Hard cases: accuracy", pd.DataFrame(hard).T.drop(columns="items"), 2)
    show("F1 on a class of 1%", rare_class(), 2)

    projects = (random_project(seed) for seed in trange(FIRST_SEED, FIRST_SEED + n_projects))
    table = pd.DataFrame(compare(p) for p in projects if np.max(p.votes.n_votes, initial=0) > 1)
    large, copied = table["items"] >= 300, table["copying_majority"]
    parts = {
        "300 items or more": table[large & ~copied],
        "fewer items": table[~large & ~copied],
        "a copying majority": table[copied],
    }
    if DATA.exists():
        drawn = sub_panels(480, FIRST_SEED)
        parts["sub-panels of real panels"] = pd.DataFrame(compare_on_gold(*d) for d in drawn)
        parts["real sets with random columns"] = real_with_random_columns()
    show("Against majority vote", pd.DataFrame([*map(summary, parts.values())], list(parts)))


if __name__ == "__main__":
    main()
