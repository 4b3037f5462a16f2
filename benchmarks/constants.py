"""Choose the per-annotator model's constants without a source of data, and score them on it."""

from itertools import product

import pandas as pd
from real_data import (
    FAMILIES,
    RUNS,
    family_of,
    fit_quietly,
    gold_sets,
    load_annotations,
    load_gold,
    scores,
    show,
    source_of,
)
from tqdm import tqdm

from sklearn_iaa import AnnotatorNoiseEstimator
from sklearn_iaa._theory.annotator.fit import Constants

GRID = {
    "rounds": (3, 5, 8),
    "start_power": (2, 3),
    "overlap_power": (1, 2),
    "n_levels": (1, 2),
    "blend": (0.1, 0.25),
}
SHIPPED = Constants()


def measure(name: str, candidates: list[Constants]) -> list[dict]:
    votes, gold, rows = load_annotations(name), load_gold(name), []
    for number, constants in enumerate(candidates):
        AnnotatorNoiseEstimator._constants = constants
        about = {"candidate": number, "family": family_of(name), "source": source_of(name)}
        rows.append(about | scores(fit_quietly(votes)[0], gold))
    return rows


def best_of(table: pd.DataFrame) -> int:
    """Return the candidate with the least error rate plus Brier score, over all the sets."""
    return (table["brier"] - table["accuracy"]).groupby(table["candidate"]).mean().idxmin()


def main() -> None:
    candidates = [Constants(**dict(zip(GRID, v, strict=True))) for v in product(*GRID.values())]
    rows = [row for name in tqdm(gold_sets(), unit="set") for row in measure(name, candidates)]
    table, held_out = pd.DataFrame(rows), []
    RUNS.mkdir(exist_ok=True)
    table.to_csv(RUNS / "constants.csv", index=False)
    for source, own in table.groupby("source"):
        best = best_of(table[table["source"] != source])
        held_out.append(own[own["candidate"] == best])
        print(f"Without {source}: {candidates[best]}")
    variants = {
        "best on all sets": candidates[best_of(table)],
        "as shipped": SHIPPED,
        "one level of difficulty": SHIPPED._replace(n_levels=1),
    }
    parts = {
        title: table[table["candidate"] == candidates.index(constants)]
        for title, constants in variants.items()
    } | {"chosen without the scored source": pd.concat(held_out)}
    cells = {
        title: part.groupby("family")[["accuracy", "brier"]]
        .mean()
        .apply(lambda row: "{:.4f} / {:.4f}".format(*row), axis=1)
        for title, part in parts.items()
    }
    show("Accuracy / Brier score", pd.DataFrame(cells).T[list(FAMILIES)])


if __name__ == "__main__":
    main()
