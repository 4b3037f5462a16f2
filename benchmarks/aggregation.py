"""Labels and probabilities on the real sets, beside majority vote and crowd-kit."""

import warnings

import numpy as np
import pandas as pd
from crowdkit import aggregation as peer
from real_data import gold_sets, load_gold, load_votes, scores, show
from tqdm import tqdm

from sklearn_iaa import NoiseTransitionEstimator, crowdkit

PEERS = {
    "majority vote": "MajorityVote",
    "crowd-kit DawidSkene": "DawidSkene",
    "crowd-kit one-coin": "OneCoinDawidSkene",
}


def error_of_t(model: crowdkit.Aggregator, votes: pd.DataFrame, gold: pd.Series) -> float:
    """Return the mean total variation per row from the matrix counted against gold."""
    counted = pd.crosstab(votes["task"].map(gold), votes["label"], normalize="index")
    return np.abs(counted.to_numpy() - model.noise_.T_).sum(axis=1).mean() / 2


def main() -> None:
    warnings.simplefilter("ignore")
    results, agreement = {}, {}
    for name in tqdm(gold_sets(), unit="set"):
        votes, gold = load_votes(name), load_gold(name)
        for method, kind in PEERS.items():
            proba = getattr(peer, kind)().fit_predict_proba(votes)
            results[method, name] = scores(proba, gold)
            top = np.sort(proba.to_numpy(), axis=1)
            untied = proba[top[:, -1] - top[:, -2] > 1e-9].idxmax(axis=1)
            ours = getattr(crowdkit, kind)().fit_predict(votes)
            agreement[kind, name] = (ours[untied.index] == untied).mean()
        shared = crowdkit.Aggregator(NoiseTransitionEstimator()).fit(votes)
        results["ours, shared", name] = scores(shared.probas_, gold)
        results["ours, per annotator", name] = scores(
            crowdkit.Aggregator().fit_predict_proba(votes), gold
        )
        if name == "cifar10n":
            tqdm.write(
                f"On cifar10n, T_ is {error_of_t(shared, votes, gold):.3f} from the counted matrix."
            )

    table = pd.DataFrame(results).T
    methods = table.index.unique(0)
    accuracy = table["accuracy"].unstack(0)[methods]
    means = table.groupby(level=0).mean().loc[methods]
    means["sets with 30 above .99"] = table["wrong above .99"].groupby(level=0).count()
    means["worst loss, points"] = 100 * accuracy.rsub(accuracy["majority vote"], axis=0).max()
    show(f"Means over {len(accuracy)} sets", means)
    cells = table[["accuracy", "brier", "log loss"]].apply(
        lambda row: "{:.3f} / {:.2f} / {:.2f}".format(*row), axis=1
    )
    show("Accuracy / Brier score / log loss", cells.unstack(0)[methods])
    least = pd.Series(agreement).groupby(level=0).min().to_frame("on the worst set")
    show("The drop-in classes' agreement with crowd-kit, on untied labels", least, 4)


if __name__ == "__main__":
    main()
