"""Whether our priorities beat random ones, and whether the count of wrong labels is right."""

import warnings

import numpy as np
import pandas as pd
from real_data import DATA, gold_sets, load_gold, load_votes, scores, show
from tqdm import tqdm

from sklearn_iaa import Annotations, AnnotatorNoiseEstimator, PosteriorLabeler
from sklearn_iaa.inspection import expected_accuracy, relabel_priorities


def accuracy(counts: np.ndarray, gold: pd.Series) -> float:
    labeler = PosteriorLabeler(AnnotatorNoiseEstimator())
    return scores(pd.DataFrame(labeler.fit_transform(Annotations.from_counts(counts))), gold)[
        "accuracy"
    ]


def priorities() -> None:
    """Start from two of each cifar10h image's real votes, and buy a third for some."""
    counts, gold, results = (
        np.load(DATA / "cifar10h" / "counts.npz")["counts"],
        load_gold("cifar10h"),
        [],
    )
    for seed in tqdm(range(5), unit="seed"):
        rng = np.random.default_rng(seed)
        drawn = np.eye(10)[[rng.permutation(np.repeat(range(10), row))[:3] for row in counts]]
        start, third = drawn[:, :2].sum(axis=1), drawn[:, 2]
        noise = AnnotatorNoiseEstimator().fit(Annotations.from_counts(start))
        ranked = relabel_priorities(noise, Annotations.from_counts(start))
        before, shuffled = accuracy(start, gold), rng.permutation(len(start))
        for budget in 0, 250, 500, 1000, 10_000:
            chosen = (
                np.isin(np.arange(len(start)), order[:budget]) for order in (ranked.index, shuffled)
            )
            ours, random = (accuracy(start + third * mask[:, None], gold) for mask in chosen)
            results.append(
                (budget, ours, random, before + ranked["gain"][:budget].sum() / len(start))
            )
    table = pd.DataFrame(
        results, columns=["votes", "by priority", "at random", "as the gains predict"]
    )
    show("cifar10h: accuracy by further votes, mean of 5 seeds", table.groupby("votes").mean(), 4)
    print(f"\nexpected_accuracy at three votes: {expected_accuracy(noise)[3]:.4f}")


def wrong_labels() -> None:
    results = {}
    for name in tqdm(gold_sets(), unit="set"):
        votes, gold = Annotations.from_long(load_votes(name)), load_gold(name)
        proba = pd.DataFrame(
            PosteriorLabeler(AnnotatorNoiseEstimator()).fit_transform(votes),
            votes.items,
            votes.classes,
        )
        expected = (1 - proba.loc[gold.index].max(axis=1)).sum()
        true = len(gold) * (1 - scores(proba, gold)["accuracy"])
        results[name] = (len(gold), round(expected), round(true), true / expected)
    columns = ["items with gold", "expected wrong", "truly wrong", "true / expected"]
    show("Wrong labels", pd.DataFrame(results.values(), list(results), columns), 2)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    priorities()
    wrong_labels()
