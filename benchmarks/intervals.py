"""How often the intervals of audit hold, and how wide they are, beside ppi-python.

A set's items with gold are the population. Each draw hides all gold but a random sample.
"""

import argparse
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from decisions import SYSTEMS, populations
from ppi_py import ppi_mean_ci
from real_data import DATA, family_of, show
from scipy import stats

from sklearn_iaa._annotations import majority_codes
from sklearn_iaa.audit._audit import Audit
from sklearn_iaa.audit._intervals import wilson
from sklearn_iaa.audit._sample import sign_of_picking

FEWEST_GOLD = 800
RAREST_CLASS = 0.02
ALONE = "gold alone"
COLUMNS = ["set", "gold", "quantity", "part", "method", "true", "low", "high"]


def ppi(y: np.ndarray, f: np.ndarray, sampled: np.ndarray) -> tuple[float, float]:
    """Return ppi-python's interval; where it fails or gives none, it counts as a miss."""
    try:
        low, high = ppi_mean_ci(y[sampled] * 1.0, f[sampled] * 1.0, f[~sampled] * 1.0, alpha=0.05)
    except (np.linalg.LinAlgError, ValueError, ZeroDivisionError):
        return np.nan, np.nan
    return low.item(), high.item()


def shares_and_accuracy(audit: Audit, truth: np.ndarray) -> Iterator[tuple]:
    sampled, n, rows = audit.sampled, audit.sampled.sum(), np.arange(len(truth))
    majority, shares = majority_codes(audit.votes), audit.class_shares().sort_index()
    counts = audit.votes.counts
    # Each case: the truth by item, our interval, the votes' own prediction, and the posterior.
    cases = {
        ("class share", c): (truth == c, shares.iloc[c], majority == c, audit.proba[:, c])
        for c in range(len(shares))
        if np.mean(truth == c) > RAREST_CLASS
    }
    for whose, labels in ("majority vote", majority), ("the model's labels", audit.labels):
        cases[f"accuracy of {whose}", 0] = (
            labels == truth,
            audit.accuracy(labels).iloc[0],
            counts[rows, labels] / counts.sum(axis=1),
            audit.proba[rows, labels],
        )
    for case, (y, ours, by_votes, by_model) in cases.items():
        limits = {
            ALONE: wilson(y[sampled].sum(), n, 0.95)[1:],
            "ppi-python, on the votes": ppi(y, by_votes, sampled),
            "ppi-python, on our posterior": ppi(y, by_model, sampled),
            "audit": ours.to_numpy()[1:],
        }
        for method, pair in limits.items():
            yield *case, method, y.mean(), *np.clip(pair, 0, 1)


def scores_by_system(audit: Audit, truth: np.ndarray, system: np.ndarray) -> Iterator[tuple]:
    classes, counts = audit.votes.classes, audit.votes.counts
    score, mean_vote = classes[truth], counts @ classes / counts.sum(axis=1)
    for name, ours in audit.mean_score(system).iterrows():
        y, sampled = score[system == name], audit.sampled[system == name]
        seen, alone = y[sampled], (-np.inf, np.inf)
        if len(seen) > 1:
            half = stats.t.ppf(0.975, len(seen) - 1) * stats.sem(seen)
            alone = seen.mean() - half, seen.mean() + half
        limits = {
            ALONE: alone,
            "ppi-python, on the votes": ppi(y, mean_vote[system == name], sampled),
            "audit": ours.to_numpy()[1:],
        }
        for method, pair in limits.items():
            yield "mean score", name, method, y.mean(), *np.clip(pair, classes[0], classes[-1])


def summarize(rows: list[tuple]) -> None:
    found = pd.DataFrame(rows, columns=COLUMNS)
    found["held"] = found["true"].between(found["low"] - 1e-12, found["high"] + 1e-12)
    found["width"] = found["high"] - found["low"]
    keys = ["quantity", "gold", "method", "set", "part"]
    parts = found.groupby(keys, sort=False)[["held", "width"]].mean()
    for (quantity, n), part in parts.groupby(["quantity", "gold"], sort=False):
        part = part.droplevel(["quantity", "gold"]).sort_index()
        relative = part["width"].unstack("method").div(part["width"][ALONE], axis=0)
        by_set = relative.groupby("set").mean()
        table = pd.DataFrame(
            {
                "mean coverage": part["held"]
                .groupby(["method", "set"])
                .mean()
                .groupby("method")
                .mean(),
                "worst": part["held"].groupby("method").min(),
                "width": part["width"].groupby("method").mean(),
            }
        )
        widths = by_set.groupby(family_of).mean().T.add_prefix("against gold alone: ")
        show(f"{quantity}, with {n} gold labels", table.join(widths))
        print(f"audit's worst: {part['held']['audit'].nsmallest(3).to_dict()}")


def main(draws: int, fewer_draws: int) -> None:
    rows, alarms = [], []
    for name, items in populations(FEWEST_GOLD):
        plan, system = {100: draws, 30: fewer_draws}, None
        if name == SYSTEMS:
            groups = pd.read_csv(DATA / name / "groups.csv.gz", index_col="task")
            plan[400], system = draws, groups.iloc[:, 0][items.votes.items].to_numpy()
        for n, repeats in plan.items():
            for audit in (items.audit(items.draw(n, seed)) for seed in range(repeats)):
                if n <= 100:
                    rows += [(name, n, *row) for row in shares_and_accuracy(audit, items.truth)]
                    alarms.append(sign_of_picking(items.votes, audit.sampled) is not None)
                if n >= 100 and system is not None:
                    rows += [(name, n, *r) for r in scores_by_system(audit, items.truth, system)]
    summarize(rows)
    print(f"\nCalled picked: {sum(alarms)} of {len(alarms):,} random samples.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=60, help="for each set, with 100 gold")
    parser.add_argument("--fewer-draws", type=int, default=30, help="with 30 gold")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    main(options.draws, options.fewer_draws)
