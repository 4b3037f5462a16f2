"""Rounds of review in which people slip, and how often the report's intervals hold.

Run as ``python benchmarks/review.py [N_PROJECTS]``. All votes are simulated.
"""

import sys
import warnings
from typing import Any

import numpy as np
import pandas as pd

from sklearn_iaa import Project

CLASSES = np.array(["bug", "feature", "question"], dtype=object)
SLIPS = [
    "none",
    "stopped early",
    "a few hard rows skipped",
    "most hard rows skipped",
    "sorted and half filled",
    "a few harder items added",
    "many harder items added",
    "items deleted and shuffled",
    "wrong items deleted",
    "doubtful sheet",
    "drawn by group",
]


def simulated_items(rng: np.random.Generator, start: int, n: int, hard: float) -> pd.DataFrame:
    """Return votes and the truth. On a hard item, the judges mostly share one mistake."""
    is_hard, truth = rng.random(n) < hard, rng.choice(3, n, p=[0.5, 0.3, 0.2])
    seen = np.where(is_hard & (rng.random(n) < 0.7), (truth + 1) % 3, truth)
    table = {"item": [f"t{i}" for i in range(start, start + n)]}
    table["system"] = np.where(rng.random(n) < 0.1 + 0.6 * is_hard, "new", "old")
    for name, skill in zip("abcd", (0.9, 0.8, 0.8, 0.7), strict=True):
        table[f"judge_{name}"] = CLASSES[np.where(rng.random(n) < skill, seen, rng.choice(3, n))]
    return pd.DataFrame(table | {"truth": CLASSES[truth], "is_hard": is_hard})


def project_of(items: pd.DataFrame, sheets: list[pd.DataFrame], **options: Any) -> Project:
    votes = items.drop(columns=["truth", "is_hard"])
    return Project(votes, keep="system", **options).with_gold(sheets)


def one_round(
    rng: np.random.Generator, project: Project, items: pd.DataFrame, slip: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a sheet as it comes back, and the items as they are afterwards."""
    by = "system" if slip == "drawn by group" else None
    sheet = project.review(100, random=slip != "doubtful sheet", by=by).to_frame()
    known = items.set_index("item").loc[sheet["item"]].reset_index()
    is_filled = {
        "stopped early": sheet.index < rng.integers(30, 100),
        "a few hard rows skipped": ~known["is_hard"] | (rng.random(len(sheet)) < 0.75),
        "most hard rows skipped": ~known["is_hard"] | (rng.random(len(sheet)) < 0.2),
        "sorted and half filled": sheet["system"].rank(method="first", ascending=False) <= 50,
    }.get(slip, True)
    sheet["gold"] = np.where(is_filled, known["truth"], "")
    if "added" in slip:
        n = len(items) // (2 if "many" in slip else 15)
        items = pd.concat([items, simulated_items(rng, rng.integers(10**9), n, 0.6)])
    if slip == "wrong items deleted":
        is_wrong = sheet["gold"] != sheet["item"].map(project.labels().set_index("item")["label"])
        items = items[~items["item"].isin(sheet["item"][is_wrong])]
    elif "deleted" in slip:
        items = items.sample(frac=0.9, random_state=rng)
    return sheet, items


def intervals(project: Project, items: pd.DataFrame) -> list[tuple[Any, ...]]:
    """Return each interval of the report with the true value, or nothing if it measures nothing."""
    (found,) = project.report().to_dict()["questions"].values()
    if found["basis"] == "guess":
        return []
    is_right = project.labels()["label"].to_numpy() == items["truth"].to_numpy()
    rows = [("accuracy", found["quality"]["accuracy"], is_right.mean())]
    rows += [
        ("share", row, (items["truth"] == row["class"]).mean())
        for row in found["shares"]["classes"]
    ]
    return [(name, row["low"], row["high"], true) for name, row, true in rows]


def simulate(n_projects: int, **options: Any) -> pd.DataFrame:
    """Return a row for each interval after each of three rounds, and one for each refusal."""
    rows = []
    for seed in range(n_projects):
        rng, sheets = np.random.default_rng(seed), []
        items = simulated_items(rng, 1000 * seed, 800, rng.uniform(0.05, 0.3))
        project = project_of(items, sheets, **options)
        for number, slip in enumerate(rng.choice(SLIPS, 3)):
            sheet, items = one_round(rng, project, items, slip)
            project = project_of(items, sheets := [*sheets, sheet], **options)
            found = intervals(project, items) or [("nothing", np.nan, np.nan, np.nan)]
            rows += [(seed, number + 1, slip, *row) for row in found]
    table = pd.DataFrame(rows, columns=["seed", "round", "slip", "figure", "low", "high", "true"])
    covers = table["true"].between(table["low"] - 1e-9, table["high"] + 1e-9)
    return table.assign(covers=covers, width=table["high"] - table["low"])


def summary(table: pd.DataFrame) -> pd.Series:
    accuracy, shares = (table[table["figure"] == name] for name in ("accuracy", "share"))
    n_rounds = len(accuracy) + (table["figure"] == "nothing").sum()
    return pd.Series(
        {
            "rounds": n_rounds,
            "measured": len(accuracy) / n_rounds,
            "accuracy covered": accuracy["covers"].mean(),
            "its width": accuracy["width"].mean(),
            "shares covered": shares["covers"].mean(),
        }
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    results = simulate(int(sys.argv[1]) if sys.argv[1:] else 300)
    parts = {slip: summary(results[results["slip"] == slip]) for slip in SLIPS}
    print(pd.DataFrame(parts | {"all": summary(results)}).T.round(3).to_string())
