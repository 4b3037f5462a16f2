"""What needs a GPU, in under ten minutes and without a network.

It runs the checks of gpu_checks.py, times an epoch beside plain skorch, and spends the rest of
its time on the paper's Table 1 from scratch. It needs torch, torchvision, skorch and the
scientific stack, and neither this package's installation nor its other dependencies.
"""

import argparse
import sys
import time
import traceback
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np
import pandas as pd
import torch
from gpu_checks import CHECKS
from paper_table1 import PAPERS_LOSSES, PROTOCOLS, is_official, measure, read_images, report
from real_data import DATA, show
from skorch import NeuralNetClassifier

from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.nn import NoisyNetClassifier, ResNet

# Table 1 gives up images before it trains for fewer epochs, since it is about memorising.
LEAST_EPOCHS = 30
# The rest of a run's time goes to building the network and to testing it.
TRAINING_SHARE = 0.8


def count_failures(device: str) -> int:
    failures = 0
    for check in CHECKS:
        try:
            check(device)
            print("ok:", check.__name__, flush=True)
        except Exception:
            failures += 1
            print("FAILED:", check.__name__, traceback.format_exc(), flush=True)
    return failures


def epoch_seconds(n_images: int, device: str) -> pd.Series:
    """Time ResNet-34 on random images of CIFAR's size, leaving out the first epoch."""
    rng = np.random.RandomState(0)
    X = rng.randint(256, size=(n_images, 32, 32, 3), dtype=np.uint8)
    y = np.arange(n_images) % 10
    votes = simulate_votes(y, 0.8 * np.eye(10) + 0.02, random_state=0)
    settings = {
        "module__depth": 34,
        "optimizer": torch.optim.SGD,
        "optimizer__momentum": 0.9,
        "lr": 0.001,
        "batch_size": 128,
        "max_epochs": 3,
        "device": device,
        "verbose": 0,
    }
    plain = NeuralNetClassifier(
        ResNet,
        module__n_classes=10,
        criterion=torch.nn.CrossEntropyLoss,
        train_split=None,
        iterator_train__shuffle=True,
        **settings,
    )
    histories = {"plain skorch": plain.fit(X, y).history}
    for name, mixed in ("ours", False), ("ours, mixed precision", True):
        if device == "cuda" or not mixed:  # most CPUs are very slow at bfloat16
            model = NoisyNetClassifier(ResNet, mixed_precision=mixed, **settings)
            histories[name] = model.fit(X, votes).history_
    return pd.Series({name: np.mean(history[1:, "dur"]) for name, history in histories.items()})


def table_1(folder: Path, deadline: float, images_per_second: float) -> None:
    data, protocol = read_images(folder), PROTOCOLS["code"]
    seconds = TRAINING_SHARE * (deadline - time.monotonic()) / len(PAPERS_LOSSES)
    passes = int(seconds * images_per_second)
    items = min(passes // LEAST_EPOCHS, protocol["items"])
    if items < 128:
        print("\nTable 1 was left out: there is too little time. Raise --minutes.")
        return
    settings = protocol | {"items": items, "epochs": min(passes // items, protocol["epochs"])}
    runs = [{"arm": "from scratch", "loss": loss, "seed": 0} for loss in PAPERS_LOSSES]
    # The paper's spectral projection needs cvxpy.
    options = settings | {"protocol": "code", "projection": "frobenius"}
    results = [run | measure(data, **run, **options) for run in runs]
    title = 'The protocol "code", one seed, {items:,} images, {epochs} epochs'.format(**settings)
    report(pd.DataFrame(results), title)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=9)
    parser.add_argument(
        "--data", type=Path, default=DATA, help="CIFAR-10N's folder, or one that holds cifar10n/"
    )
    parser.add_argument("--rehearse", action="store_true", help="go on without a GPU")
    args = parser.parse_args()
    deadline = time.monotonic() + 60 * args.minutes
    device = "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cpu" and not args.rehearse:
        sys.exit(f"torch {torch.__version__} finds no CUDA device, so nothing was run.")
    name = torch.cuda.get_device_name() if device == "cuda" else "No GPU"
    print(f"{name}, torch {torch.__version__}", flush=True)

    failures = count_failures(device)
    n_images = 12_800 if device == "cuda" else 128
    seconds = epoch_seconds(n_images, device)
    table = pd.DataFrame({"seconds": seconds, "ratio": seconds / seconds["plain skorch"]})
    show(f"An epoch of ResNet-34 on {n_images:,} images", table, 2)
    folder = args.data / "cifar10n" if (args.data / "cifar10n").exists() else args.data
    if is_official(folder) or (folder / "images.npz").exists():
        table_1(folder, deadline, n_images / seconds["ours"])
    else:
        print(f"\nTable 1 was left out: CIFAR-10N is not in {args.data}. See docs/paper.md.")
    sys.exit(f"{failures} of the checks failed." if failures else 0)


if __name__ == "__main__":
    main()
