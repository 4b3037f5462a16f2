"""The paper's Table 1: a ResNet on CIFAR-10N, under each way of using the votes.

The defaults are the paper's settings (Appendix D.3), which need a GPU. --reduced is a
much smaller protocol that takes about an hour on one CPU core.
"""

import argparse
import io
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
import torchvision
from huggingface_hub import hf_hub_download
from PIL import Image
from real_data import DATA, PICTURES, RUNS, show
from records import run_all

from sklearn_iaa import Annotations, NoiseTransitionEstimator
from sklearn_iaa.nn import NoisyNetClassifier, ResNet

LOSSES = ["random", "majority", "average", "posterior", "forward", "backward", "likelihood"]
PAPER = {
    "depth": 34,
    "weights": "pretrained",
    "items": 50_000,
    "tests": 10_000,
    "epochs": 1000,
    "optimizer": "SGD",
}
# SGD at the paper's rate hardly moves in so few steps.
REDUCED = {
    "depth": 18,
    "weights": "timm/resnet18.a1_in1k",
    "items": 3000,
    "tests": 4000,
    "epochs": 4,
    "optimizer": "Adam",
}


def read_official(folder: Path) -> tuple:
    """Read cifar-10-batches-py/ and CIFAR-10_human.pt, as their authors publish them."""
    train, test = (torchvision.datasets.CIFAR10(folder, train=part) for part in (True, False))
    # The file holds pickled numpy arrays, so take it only from its authors.
    human = torch.load(folder / "CIFAR-10_human.pt", weights_only=False)
    table = np.column_stack([human[f"random_label{slot}"] for slot in (1, 2, 3)])
    return train.data, Annotations.from_wide(table), test.data, np.array(test.targets)


def read_copy(folder: Path) -> tuple:
    """Read the copy with JPEG images that docs/benchmarks.md describes."""
    arrays = dict(np.load(folder / "images.npz"))

    def decode(part: str) -> np.ndarray:
        files = np.split(arrays[f"{part}_jpeg"], arrays[f"{part}_offsets"][1:-1])
        return np.stack([Image.open(io.BytesIO(file)).convert("RGB") for file in files])

    votes = Annotations.from_long(pd.read_csv(folder / "labels.csv.gz"))
    return decode("train"), votes, decode("test"), arrays["y_test"]


def measure(data: tuple, *, arm: str, loss: str, seed: int, **settings: object) -> dict:
    X, votes, X_test, y_test = data
    weights = settings["weights"] if arm == "pretrained" else None
    if weights and weights.startswith("timm/"):
        weights = hf_hub_download(weights, "model.safetensors")
    model = NoisyNetClassifier(
        ResNet,
        module__depth=settings["depth"],
        module__weights=weights,
        loss=loss,
        noise=NoiseTransitionEstimator(method="paper", projection="spectral"),
        optimizer=getattr(torch.optim, settings["optimizer"]),
        **({"optimizer__momentum": 0.9} if settings["optimizer"] == "SGD" else {}),
        optimizer__weight_decay=0.0005,
        lr=0.001,
        batch_size=128,
        max_epochs=settings["epochs"],
        validation_fraction=0.2,
        patience=100,
        random_state=seed,
    ).fit(X[: settings["items"]], votes[: settings["items"]])
    accuracy = model.score(X_test[: settings["tests"]], y_test[: settings["tests"]])
    return {"accuracy": accuracy, "epochs run": len(model.history_)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reduced", action="store_true", help=f"start from {REDUCED}")
    parser.add_argument(
        "--data", type=Path, default=DATA / "cifar10n", help="official files or the copy"
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--record", type=Path, default=RUNS / "table1.json")
    parser.add_argument("--picture", type=Path, default=PICTURES / "table1.png")
    for name, value in PAPER.items():
        parser.add_argument(f"--{name}", type=type(value), help=f"the paper's: {value}")
    args = parser.parse_args()
    settings = dict(REDUCED if args.reduced else PAPER)
    settings |= {name: vars(args)[name] for name in PAPER if vars(args)[name] is not None}

    official = (args.data / "CIFAR-10_human.pt").exists()
    data = read_official(args.data) if official else read_copy(args.data)
    runs = [
        {"arm": arm, "loss": loss, "seed": seed, "official": official, **settings}
        for seed in range(args.seeds)
        for loss in LOSSES
        for arm in ("pretrained", "from scratch")
    ]
    results = run_all(args.record, runs, partial(measure, data))
    accuracy = results.groupby(["loss", "arm"])["accuracy"]
    mean, spread = (
        table.unstack().loc[LOSSES].iloc[:, ::-1] for table in (accuracy.mean(), accuracy.std())
    )
    title = "The paper's protocol" if settings == PAPER else "Not the paper's protocol"
    title += ": ResNet-{depth}, {items:,} images, {epochs} epochs".format(**settings)
    show(title, mean.map("{:.3f}".format) + " ± " + spread.map("{:.3f}".format))

    figure, axes = plt.subplots(1, 2, figsize=(8, 3), sharey=True, layout="constrained")
    for ax, arm in zip(axes, mean, strict=True):
        ax.errorbar(mean[arm], LOSSES, xerr=spread[arm], fmt="o", capsize=3)
        ax.set(title=arm, xlabel=f"test accuracy, mean ± sd of {args.seeds} seeds")
    figure.suptitle(title)
    figure.savefig(args.picture)


if __name__ == "__main__":
    main()
