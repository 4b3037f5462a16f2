"""The paper's Table 1: a network on CIFAR-10N, under each way of using the votes.

The protocols "text" (Appendix D.3) and "code" (the authors' released code) need a GPU.
"cpu" trains small networks until they have memorised their labels.
"""

import argparse
import io
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
import torchvision
from PIL import Image
from real_data import DATA, PICTURES, RUNS, show
from records import run_all
from skorch.callbacks import Callback, EarlyStopping
from torch import nn

from sklearn_iaa import Annotations, NoiseTransitionEstimator
from sklearn_iaa.nn import NoisyNetClassifier, ResNet

PAPERS_LOSSES = ["random", "majority", "average", "posterior"]
ARMS = ["pretrained", "from scratch"]
# A validation share of 0 holds nothing out, and a patience of 0 never stops early.
PROTOCOLS = {
    "text": {"items": 50_000, "epochs": 1000, "lr": 0.001, "validation": 0.2, "patience": 100},
    "code": {"items": 50_000, "epochs": 300, "lr": 0.1, "validation": 0.0, "patience": 0},
    "cpu": {"items": 3125, "epochs": 16, "lr": 0.05, "validation": 0.2, "patience": 0},
}
SEEDS = {"text": 3, "code": 3, "cpu": 16}
# A head on frozen features needs more passes than a whole network to memorise, and they are cheap.
HEAD_EPOCHS_FACTOR = 3


class Cifar(NamedTuple):
    """The training images with their votes, and the test images with their labels."""

    X: np.ndarray
    votes: Annotations
    X_test: np.ndarray
    y_test: np.ndarray


def read_official(folder: Path) -> Cifar:
    """Read cifar-10-batches-py/ and CIFAR-10_human.pt, as their authors publish them."""
    train, test = (torchvision.datasets.CIFAR10(folder, train=part) for part in (True, False))
    # The file holds pickled numpy arrays, so take it only from its authors.
    human = torch.load(folder / "CIFAR-10_human.pt", weights_only=False)
    if not np.array_equal(human["clean_label"], train.targets):
        raise SystemExit(
            "clean_label in CIFAR-10_human.pt differs from the images' own labels, so the votes "
            "are in another order than the images. Use the file in PyTorch's order."
        )
    table = np.column_stack([human[f"random_label{slot}"] for slot in (1, 2, 3)])
    return Cifar(train.data, Annotations.from_wide(table), test.data, np.array(test.targets))


def read_copy(folder: Path) -> Cifar:
    """Read the copy with JPEG images that docs/benchmarks/data.md describes."""
    arrays = dict(np.load(folder / "images.npz"))

    def decode(part: str) -> np.ndarray:
        files = np.split(arrays[f"{part}_jpeg"], arrays[f"{part}_offsets"][1:-1])
        return np.stack([Image.open(io.BytesIO(file)).convert("RGB") for file in files])

    votes = Annotations.from_long(pd.read_csv(folder / "labels.csv.gz"))
    return Cifar(decode("train"), votes, decode("test"), arrays["y_test"])


def is_official(folder: Path) -> bool:
    return (folder / "CIFAR-10_human.pt").exists()


def read_images(folder: Path) -> Cifar:
    return read_official(folder) if is_official(folder) else read_copy(folder)


class CentredResNet(ResNet):
    """A ResNet whose inputs are normalised by 0.5 and 0.5, as in the authors' code."""

    def __init__(self, n_classes: int, **options: Any) -> None:
        super().__init__(n_classes, **options)
        self.mean.fill_(0.5)
        self.scale.fill_(0.5)


class SmallNet(nn.Sequential):
    """Three convolutions and a hidden layer, for uint8 images of 32 x 32 x 3."""

    def __init__(self, n_classes: int) -> None:
        super().__init__()
        for inputs, outputs, kernel in (3, 16, 4), (16, 32, 3), (32, 64, 3):
            convolution = nn.Conv2d(inputs, outputs, kernel, stride=2, padding=1, bias=False)
            self.extend([convolution, nn.BatchNorm2d(outputs), nn.ReLU()])
        self.extend([nn.Flatten(), nn.Linear(64 * 4 * 4, 128), nn.BatchNorm1d(128), nn.ReLU()])
        self.append(nn.Linear(128, n_classes))

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return super().forward(images.permute(0, 3, 1, 2) / 127.5 - 1)


class Observer(Callback):
    """Keeps the weights of the best epoch, and counts the training labels fitted at the end."""

    def on_epoch_end(self, net: Any, **kwargs: Any) -> None:
        if net.history[-1].get("valid_loss_best"):
            self.best_epoch_ = len(net.history)
            self.best_weights_ = deepcopy(net.module_.state_dict())

    def on_train_end(self, net: Any, X: Any = None, **kwargs: Any) -> None:
        target = torch.cat([inputs["target"] for inputs, _ in net.get_iterator(X)])
        predicted = target[np.arange(len(target)), net.predict(X)]
        self.fitted_ = (predicted == target.max(dim=1).values).double().mean().item()


def network(protocol: str, arm: str) -> dict[str, Any]:
    if protocol == "cpu":
        return {"module": None if arm == "pretrained" else SmallNet}
    return {
        "module": CentredResNet if protocol == "code" else ResNet,
        "module__depth": 34,
        "module__weights": "pretrained" if arm == "pretrained" else None,
    }


def measure(data: Cifar, *, protocol: str, arm: str, loss: str, seed: int, **settings: Any) -> dict:
    """Train once, and score the last weights and those of the best validation loss."""
    # Seeds take separate images for as long as there are enough.
    rows = (seed * settings["items"] + np.arange(settings["items"])) % len(data.X)
    callbacks = [("observer", Observer())]
    if settings["validation"]:
        patience = settings["patience"] or settings["epochs"]
        callbacks.append(("stopping", EarlyStopping(patience=patience, threshold=0)))
    model = NoisyNetClassifier(
        **network(protocol, arm),
        loss=loss,
        noise=NoiseTransitionEstimator(
            method="paper", projection=settings.get("projection", "spectral")
        ),
        refine=False,
        optimizer=torch.optim.SGD,
        optimizer__momentum=0.9,
        optimizer__weight_decay=0.0005,
        lr=settings["lr"],
        batch_size=128,
        max_epochs=settings["epochs"],
        validation_fraction=settings["validation"] or None,
        callbacks=callbacks,
        random_state=seed,
    ).fit(data.X[rows], data.votes[rows])
    observer = dict(model.callbacks_)["observer"]
    found = {"last weights": model.score(data.X_test, data.y_test), "fitted": observer.fitted_}
    if settings["validation"]:
        model.module_.load_state_dict(observer.best_weights_)
        found["stopped early"] = model.score(data.X_test, data.y_test)
        found["best epoch"] = observer.best_epoch_
    return found


def report(results: pd.DataFrame, title: str, picture: Path | None = None) -> None:
    """Print accuracy, and the posterior's lead over each loss on the same seeds."""
    moments = [name for name in ("last weights", "stopped early") if name in results]
    accuracy = results.pivot_table(moments, ["arm", "seed"], "loss", sort=False)
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.2), sharey=True, layout="constrained")
    for ax, (arm, runs) in zip(axes, results.groupby("arm", sort=False), strict=False):
        table = runs.groupby("loss", sort=False)[["fitted"]].mean()
        for shift, moment in enumerate(moments):
            by_seed = accuracy.loc[arm, moment]
            lead = 100 * by_seed.rsub(by_seed["posterior"], axis=0).drop(columns="posterior")
            table[moment] = _plus_minus(by_seed.mean(), by_seed.std(), 3)
            table[f"posterior's lead, {moment}"] = _plus_minus(lead.mean(), lead.sem(), 1)
            heights = np.arange(by_seed.shape[1]) + 0.15 * shift
            ax.errorbar(by_seed.mean(), heights, xerr=by_seed.sem(), fmt="o", label=moment)
        if "best epoch" in runs:
            table["best epoch"] = runs.groupby("loss")["best epoch"].median().map("{:g}".format)
        show(f"{title}, {arm}: mean ± sd; leads in points ± their standard error", table)
        ax.set_yticks(range(len(table)), table.index)
        ax.set(title=arm, xlabel=f"test accuracy ± standard error, {len(by_seed)} seeds")
    axes[0].legend()
    figure.suptitle(title)
    if picture:
        figure.savefig(picture)


def _plus_minus(centre: pd.Series, spread: pd.Series, digits: int) -> pd.Series:
    text = f"{{:.{digits}f}}".format
    return centre.map(text) + (" ± " + spread.map(text)).where(spread.notna(), "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--protocol", choices=PROTOCOLS, default="text")
    parser.add_argument(
        "--data", type=Path, default=DATA / "cifar10n", help="official files or the copy"
    )
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--losses", nargs="*", default=["likelihood"], help="beside the paper's")
    parser.add_argument("--record", type=Path, default=RUNS / "table1.json")
    parser.add_argument("--picture", type=Path, default=PICTURES / "table1.png")
    for name, value in PROTOCOLS["text"].items():
        parser.add_argument(f"--{name}", type=type(value), help="in place of the protocol's")
    args = parser.parse_args()
    given = {name: vars(args)[name] for name in PROTOCOLS["text"] if vars(args)[name] is not None}
    settings = dict.fromkeys(ARMS, PROTOCOLS[args.protocol] | given)
    data = dict.fromkeys(ARMS, read_images(args.data))
    if args.protocol == "cpu":
        with np.load(DATA / "cifar10n" / "features.npz") as arrays:
            frozen = {part: arrays[part].astype(np.float32) for part in ("X", "X_test")}
        data["pretrained"] = data["pretrained"]._replace(**frozen)
        epochs = HEAD_EPOCHS_FACTOR * settings["pretrained"]["epochs"]
        settings["pretrained"] = settings["pretrained"] | {"epochs": epochs}

    common = {"protocol": args.protocol, "official": is_official(args.data)}
    runs = [
        {"arm": arm, "loss": loss, "seed": seed, **common, **settings[arm]}
        for seed in range(args.seeds or SEEDS[args.protocol])
        for arm in ARMS
        for loss in PAPERS_LOSSES + args.losses
    ]
    results = run_all(args.record, runs, lambda **run: measure(data[run["arm"]], **run))
    title = f'The protocol "{args.protocol}"' + (f", but with {given}" if given else "")
    report(results, title, args.picture)


if __name__ == "__main__":
    main()
