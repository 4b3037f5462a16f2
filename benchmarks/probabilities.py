"""What stated probabilities add to plain votes, on the six real sets that have them."""

import warnings

import numpy as np
import pandas as pd
from real_data import PROBABILITY_SETS, fit_quietly, load_stated, scores, show
from sklearn.linear_model import LogisticRegression

from sklearn_iaa import Annotations

AMOUNTS, SEEDS = (0, 25, 100), range(5)
OURS, PLAIN = "ours", "ours, on the likeliest class"


def measured(proba: pd.DataFrame, truth: pd.Series) -> list[float]:
    """Return accuracy, Brier score, and the share wrong in the surest half."""
    proba = proba.loc[truth.index]
    # Equally sure items come in a random order.
    shuffled = proba.max(axis=1).sample(frac=1, random_state=0).sort_values(kind="stable")
    surest = shuffled.index[len(proba) // 2 :]
    overall, of_surest = scores(proba, truth), scores(proba, truth[surest])
    return [overall["accuracy"], overall["brier"], 1 - of_surest["accuracy"]]


def ours(votes: Annotations, gold: pd.Series) -> pd.DataFrame:
    if votes.n_votes.max() == 1 and gold.empty and "probabilities" not in votes.summary:
        # A single voter's plain votes cannot be fitted, so they stand as they are.
        return pd.DataFrame(votes.counts, votes.items, votes.classes)
    return fit_quietly(votes.with_gold(gold))[0]


def simple_rival(table: pd.DataFrame, columns: list[str], gold: pd.Series) -> pd.DataFrame:
    """Return the mean of the probabilities or, with gold, a logistic regression on them."""
    if gold.empty:
        return table.groupby("task")[columns].mean().set_axis(range(len(columns)), axis=1)
    X = table.pivot(index="task", columns="worker", values=columns).fillna(1 / len(columns))
    model = LogisticRegression(max_iter=1000).fit(X.loc[gold.index].to_numpy(), gold)
    return pd.DataFrame(model.predict_proba(X.to_numpy()), X.index, model.classes_)


def spoiled(table: pd.DataFrame, columns: list[str], how: str) -> Annotations:
    """Keep every label, and make all confidence constant, random or reversed."""
    least, stated = 1 / len(columns), table[columns].max(axis=1)
    confidence = {
        "constant": 0.8,
        "random": np.random.default_rng(0).uniform(least, 1, len(table)),
        "reversed": (1 + least - stated).clip(least, 1),
    }[how]
    return Annotations.from_long(table.assign(confidence=confidence), confidence="confidence")


def main() -> None:
    rows = {}
    for name in PROBABILITY_SETS:
        table, columns, truth = load_stated(name)
        methods = {
            OURS: Annotations.from_long(table, proba=dict(enumerate(columns))),
            PLAIN: Annotations.from_long(table),
        } | {
            f"ours, with {how} confidence": spoiled(table, columns, how)
            for how in ("constant", "random", "reversed")
        }
        for n_gold in AMOUNTS:
            for seed in SEEDS if n_gold else [0]:
                order = truth.iloc[np.random.default_rng(seed).permutation(len(truth))]
                gold, scored = order.iloc[:n_gold], order.iloc[n_gold:]
                found = {method: ours(votes, gold) for method, votes in methods.items()}
                found["the mean, or a logistic regression"] = simple_rival(table, columns, gold)
                rows |= {(m, n_gold, name, seed): measured(p, scored) for m, p in found.items()}

    by_set = pd.DataFrame(rows).T.groupby(level=[0, 1, 2], sort=False).mean()

    def cells(table: pd.DataFrame) -> pd.Series:
        return table.apply(lambda row: "{:.3f} / {:.3f} / {:.3f}".format(*row), axis=1)

    means = cells(by_set.groupby(level=[0, 1], sort=False).mean()).unstack()
    show("Accuracy / Brier score / wrong in the surest half, by gold labels", means)
    show("Ours, by set", cells(by_set.loc[OURS]).unstack(0))
    change = by_set.sub(by_set.loc[PLAIN].reindex(by_set.index.droplevel(0)).to_numpy())
    worst = {
        "accuracy": change[0].groupby(level=0).min(),
        "Brier score": change[1].groupby(level=0).max(),
    }
    show("The worst change from the likeliest class, on any set and gold", pd.DataFrame(worst))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
