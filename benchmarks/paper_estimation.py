"""The error of T against the number of items and its least eigenvalue (Fig. 1, 3 and 4)."""

import warnings
from itertools import combinations_with_replacement, product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from real_data import PICTURES, show
from tqdm import tqdm

from sklearn_iaa import NoiseTransitionEstimator, bounds
from sklearn_iaa.datasets import simulate_votes

REPEATS = 5
ANNOTATORS = (2, 3, 7, 10)
SIZES = (100, 300, 1000, 3000, 10_000, 30_000)
DIAGONALS = np.arange(0.55, 1.01, 0.05).round(2)


def main() -> None:
    warnings.simplefilter("ignore")
    rng, runs = np.random.RandomState(0), []
    noise = NoiseTransitionEstimator(
        method="paper", projection="spectral", prior=[0.25] * 4, classes=range(4)
    )
    cases = list(product(ANNOTATORS, SIZES, combinations_with_replacement(DIAGONALS, 2))) * REPEATS
    for H, n, (a, b) in tqdm(cases, unit="fit"):
        right = np.array([a, b, a, b])
        T = np.diag(right) + np.roll(np.diag(1 - right), 2, axis=1)
        noise.fit(simulate_votes(rng.randint(4, size=n), T, n_annotators=H, random_state=rng))
        runs.append(
            (
                H,
                n,
                round(2 * a - 1, 1),
                np.linalg.norm(noise.T_ - T, 2),
                bounds.transition_error(noise),
            )
        )
    results = pd.DataFrame(runs, columns=["H", "n", "least", "error", "valid"])

    error = results.pivot_table("error", "n", "H")
    summary = {
        "log-log slope": np.polyfit(np.log(SIZES), np.log(error), 1)[0],
        "mean error at 10,000 items": error.loc[10_000],
        "its standard deviation": results[results["n"] == 10_000].groupby("H")["error"].std(),
        "runs beyond the valid bound": (results["error"] > results["valid"])
        .groupby(results["H"])
        .mean(),
    }
    show("By number of annotators", pd.DataFrame(summary))

    figure, axes = plt.subplots(2, 4, figsize=(12, 6), sharey="row", layout="constrained")
    for (top, bottom), (H, part) in zip(axes.T, results.groupby("H"), strict=True):
        table = part.pivot_table("error", "n", "least")
        for least in 0.2, 0.4, 0.6, 0.8:
            top.loglog(table[least], marker=".", label=f"least eigenvalue {least}")
        for n in SIZES[::2]:
            bottom.plot(table.loc[n], marker=".", label=f"{n:,} items")
        top.set(title=f"{H} annotators", xlabel="items")
        bottom.set(xlabel="least eigenvalue of T")
    for ax in axes[:, 0]:
        ax.set_ylabel("error of T, spectral norm")
    for ax in axes[:, -1]:
        ax.legend(fontsize="small", loc="upper right")
    figure.savefig(PICTURES / "estimation.png")


if __name__ == "__main__":
    main()
