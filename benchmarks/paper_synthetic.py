"""The paper's synthetic task (Fig. 2, 5 and 6), with the settings of Appendix D.3."""

import argparse
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import torch
from real_data import PICTURES, RUNS, show
from records import run_all

from sklearn_iaa import NoiseTransitionEstimator
from sklearn_iaa.datasets import make_bands, simulate_votes
from sklearn_iaa.nn import NoisyNetClassifier

PRIOR = (0.4, 0.1, 0.4, 0.1)
LOSSES = ["random", "majority", "average", "posterior", "likelihood"]
# Annotators and hidden units. The paper names neither the width nor the optimizer.
FIGURES = {
    "Fig. 2: 3 annotators, 16 tanh units": (3, 16),
    "Fig. 6: 5 annotators, no hidden layer": (5, 0),
}


def measure(*, annotators: int, units: int, a: float, b: float, loss: str, seed: int) -> dict:
    """Train where 0 and 2 are told apart with chance a, and 1 and 3 with chance b."""
    right = np.array([a, b, a, b])
    T = np.diag(right) + np.roll(np.diag(1 - right), 2, axis=1)
    rng = np.random.RandomState([seed, int(10 * a), int(10 * b)])
    X, y = make_bands(10_000, prior=PRIOR, random_state=rng)
    votes = simulate_votes(y[:8000], T, n_annotators=annotators, random_state=rng)
    model = NoisyNetClassifier(
        module__hidden_layer_sizes=[units] if units else [],
        module__activation=torch.nn.Tanh,
        optimizer__weight_decay=0,
        loss=loss,
        noise=NoiseTransitionEstimator(method="paper", projection="spectral", prior=PRIOR),
        refine=False,
        lr=0.001,
        batch_size=256,
        max_epochs=1000,
        validation_fraction=0.2,
        patience=100,
        random_state=rng,
    ).fit(X[:8000].astype(np.float32), votes)
    return {"accuracy": 100 * model.score(X[8000:], y[8000:])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2, help="runs of each of the nine matrices")
    diagonals = (0.6, 0.8, 1.0)
    runs = [
        {"annotators": annotators, "units": units, "a": a, "b": b, "loss": loss, "seed": seed}
        for seed in range(parser.parse_args().seeds)
        for (annotators, units), a, b, loss in product(
            FIGURES.values(), diagonals, diagonals, LOSSES
        )
    ]
    results = run_all(RUNS / "synthetic.json", runs, measure)
    results["least diagonal"] = results[["a", "b"]].min(axis=1)

    figure, (task, *axes) = plt.subplots(1, 3, figsize=(12, 3.8), layout="constrained")
    X, y = make_bands(10_000, prior=PRIOR, random_state=0)
    for label, share in enumerate(PRIOR):
        task.scatter(*X[y == label].T, s=2, label=f"class {label}: {share}")
    task.set(title="Fig. 5: the task", aspect="equal")
    task.legend(markerscale=4, loc="lower right")
    for ax, (title, (_, units)) in zip(axes, FIGURES.items(), strict=True):
        part = results[results["units"] == units]
        accuracy = part.groupby(["least diagonal", "loss"])["accuracy"]
        mean, spread, low, high = (
            accuracy.agg(name).unstack()[LOSSES] for name in ("mean", "std", "min", "max")
        )
        show(
            f"{title}; by least diagonal",
            mean.map("{:.1f}".format) + " ± " + spread.map("{:.1f}".format),
        )
        noisy = part[part["least diagonal"] < 1].pivot(
            index=["a", "b", "seed"], columns="loss", values="accuracy"
        )
        lead = noisy[LOSSES].rsub(noisy["posterior"], axis=0).drop(columns="posterior")
        show(f"Posterior's lead in the {len(lead)} noisy runs", lead.agg(["mean", "sem"]), 2)
        for loss in LOSSES:
            ax.plot(mean[loss], marker="o", label=loss)
            ax.fill_between(mean.index, low[loss], high[loss], alpha=0.12)
        ax.set(
            title=title, xlabel="least diagonal of T", ylabel="clean accuracy, % (mean and range)"
        )
    axes[0].legend()
    figure.savefig(PICTURES / "synthetic.png")


if __name__ == "__main__":
    main()
