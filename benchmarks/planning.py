"""Where further votes and checks should go, which judges to keep, and how many labels are wrong."""

import warnings

import numpy as np
import pandas as pd
from real_data import DATA, ORDERED, family_of, gold_sets, load_gold, load_votes, scores, show
from tqdm import tqdm

from sklearn_iaa import Annotations, AnnotatorNoiseEstimator, PosteriorLabeler, audit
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
    """Without gold, set the expected number of wrong labels beside the true one, and find them."""
    results = {}
    for name in tqdm(gold_sets(), unit="set"):
        votes, gold = Annotations.from_long(load_votes(name)), load_gold(name)
        noise, row = AnnotatorNoiseEstimator().fit(votes), {}
        for column, expert in ("for a vote", False), ("for an expert", True):
            ranked = relabel_priorities(noise, votes, expert=expert)
            ranked = ranked[ranked.index.isin(gold.index)]
            wrong = ranked["label"] != gold[ranked.index]
            row[column] = wrong.iloc[: len(wrong) // 20].mean()
        ratio = wrong.sum() / (1 - ranked["confidence"]).sum()
        results[name] = {"all items": wrong.mean(), **row, "true / expected": ratio}
    table = pd.DataFrame(results).T
    title = "Share of wrong labels: among all items, and among the first 5% by priority"
    show(title, table, 2)
    show("The same, as a mean by family", table.groupby(family_of).mean(), 2)


def judges(n: int = 3, n_gold: int = 100, seeds: int = 5) -> None:
    """Keep a few of each panel's judges, refit on them alone, and score on the other items."""
    results = []
    for name in tqdm([name for name in gold_sets() if family_of(name) == "panels"], unit="set"):
        long, gold = load_votes(name), load_gold(name)
        for seed in range(seeds):
            rng = np.random.default_rng([seed, len(gold), n])
            given = gold.sample(n_gold, random_state=rng)
            read = {"gold": given, "items": gold.index, "order": name in ORDERED}
            votes = Annotations.from_long(long, **read)
            chosen = audit.select_annotators(votes, n=n)
            kept = {
                "at random": rng.choice(votes.annotators, n, replace=False),
                "select_annotators": chosen.index,
                "all judges": votes.annotators,
            }
            row = {"set": name}
            for way, names in kept.items():
                theirs = Annotations.from_long(long[long["worker"].isin(names)], **read)
                proba = PosteriorLabeler(AnnotatorNoiseEstimator()).fit_transform(theirs)
                proba = pd.DataFrame(proba, theirs.items, theirs.classes)
                row[way] = scores(proba, gold.drop(given.index))["accuracy"]
            row["as it reported"], low, high = chosen.iloc[-1][["accuracy", "low", "high"]]
            results.append(row | {"interval held": low <= row["select_annotators"] <= high})
    table = pd.DataFrame(results).groupby("set").mean()
    table.loc["mean"] = table.mean()
    show(f"Accuracy with {n} judges and {n_gold} gold labels, mean of {seeds} draws", table)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    priorities()
    wrong_labels()
    judges()
