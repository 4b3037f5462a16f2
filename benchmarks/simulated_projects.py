"""Simulated labelling projects: the hard cases by name, and random ones of every kind."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from sklearn_iaa import Annotations

NO_VOTE = -1
# Each kind of troublesome annotator, and the largest share of a panel that it may take.
TROUBLES = {
    "spammer": 0.7,
    "weak": 0.6,
    "constant": 0.4,
    "adversary": 0.25,
    "copier": 0.6,
    "one-class": 1.0,
}


class Project(NamedTuple):
    """Simulated votes, the true class of each item, and how they were made."""

    votes: Annotations
    truth: np.ndarray
    about: dict


def as_project(table: np.ndarray, truth: np.ndarray, n_classes: int, **about: object) -> Project:
    """Wrap a table of items x annotators, less the items that got no vote."""
    voted = (table != NO_VOTE).any(axis=1)
    task, worker = np.nonzero(table[voted] != NO_VOTE)
    rows = pd.DataFrame({"task": task, "worker": worker, "label": table[voted][task, worker]})
    return Project(Annotations.from_long(rows, classes=range(n_classes)), truth[voted], about)


def credit(scores: np.ndarray, truth: np.ndarray) -> float:
    """Return the accuracy of the highest score, with ties sharing the credit."""
    best = scores >= scores.max(axis=1, keepdims=True) - 1e-12
    return float(np.mean(best[np.arange(len(truth)), truth] / best.sum(axis=1)))


def vote(rng: np.random.Generator, truth: np.ndarray, C: int, accuracy: float) -> np.ndarray:
    """Return the votes of one annotator whose mistakes are all equally likely."""
    wrong = (truth + rng.integers(1, C, len(truth))) % C
    return np.where(rng.random(len(truth)) < accuracy, truth, wrong)


def panel(
    seed: int, C: int, accuracies: list[float], prior: list[float] | None = None, n: int = 1000
) -> tuple[np.random.Generator, np.ndarray, np.ndarray]:
    """Return a generator, true classes, and a full table of independent votes."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(C, n, p=prior)
    return rng, truth, np.column_stack([vote(rng, truth, C, p) for p in accuracies])


def among_spammers(seed: int, n_good: int, n_random: int, C: int) -> Project:
    _, truth, table = panel(seed, C, [0.9] * n_good + [1 / C] * n_random)
    return as_project(table, truth, C)


def skewed_teams(seed: int) -> Project:
    rng, truth, table = panel(seed, 2, [0.85] * 4)
    to_first = rng.random(len(truth)) < np.where(truth == 0, 0.8, 0.2)
    table[to_first, 2:] = table[~to_first, :2] = NO_VOTE
    return as_project(table, truth, 2)


def one_class_rules(seed: int) -> Project:
    rng, truth, _ = panel(seed, 2, [1])
    target = np.arange(8) % 2
    fires = rng.random((len(truth), 8)) < np.where(truth[:, None] == target, 0.4, 0.03)
    return as_project(np.where(fires, target, NO_VOTE), truth, 2)


def copying_majority(seed: int, fidelity: float) -> Project:
    rng, truth, table = panel(seed, 3, [0.55] * 4 + [0.8] * 3)
    source = vote(rng, truth, 3, 0.55)[:, None]
    table[:, :4] = np.where(rng.random((len(truth), 4)) < fidelity, source, table[:, :4])
    return as_project(table, truth, 3)


def strong_minority(seed: int, accuracy: float = 0.95) -> Project:
    rng, truth, table = panel(seed, 4, [accuracy] * 3 + [0.35] * 6)
    shared_guess = rng.integers(4, size=(len(truth), 1))
    table[:, 3:] = np.where(rng.random((len(truth), 6)) < 0.4, shared_guess, table[:, 3:])
    return as_project(table, truth, 4)


def lone_judge(seed: int) -> Project:
    _, truth, table = panel(seed, 4, [0.65, 0.8, 0.8], n=5000)
    table[500:, 1:] = NO_VOTE
    return as_project(table, truth, 4)


def class_swapper(seed: int) -> Project:
    _, truth, table = panel(seed, 2, [0.75] * 4 + [0.05])
    return as_project(table, truth, 2)


def constant_voters(seed: int) -> Project:
    _, truth, table = panel(seed, 2, [0.8] * 6)
    table[:, 3:] = 0
    return as_project(table, truth, 2)


def adjudicated(seed: int) -> Project:
    _, truth, table = panel(seed, 2, [0.8, 0.8, 0.9])
    table[table[:, 0] == table[:, 1], 2] = NO_VOTE
    return as_project(table, truth, 2)


def rare_positives(seed: int) -> Project:
    accuracies = np.random.default_rng([seed, 1]).uniform(0.7, 0.95, 20)
    rng, truth, table = panel(seed, 2, list(accuracies), [0.99, 0.01], n=10_000)
    table[rng.random(table.shape).argsort(axis=1) >= 3] = NO_VOTE
    return as_project(table, truth, 2)


HARD_CASES: dict[str, Callable[[int], Project]] = {
    "5 at 90% and 5 at random, 10 classes": lambda seed: among_spammers(seed, 5, 5, 10),
    "3 at 90% and 7 at random, 4 classes": lambda seed: among_spammers(seed, 3, 7, 4),
    "10 at 90% and 20 at random, 4 classes": lambda seed: among_spammers(seed, 10, 20, 4),
    "two pairs at 85%, on opposite skewed slices": skewed_teams,
    "8 rules that each vote one class": one_class_rules,
    "4 exact copies at 55%, and 3 at 80%": lambda seed: copying_majority(seed, 1),
    "the same, with copies 80% faithful": lambda seed: copying_majority(seed, 0.8),
    "3 at 95%, and 6 weak ones who often share a guess": strong_minority,
    "4 at 75% and one who swaps the classes": class_swapper,
    "3 at 80% and 3 who always vote class 0": constant_voters,
    "2 at 80%, and one at 90% where they differ": adjudicated,
}


def _honest(rng: np.random.Generator, truth: np.ndarray, C: int, signal: float) -> np.ndarray:
    """Return votes that keep the truth with about this chance, with confusions of their own."""
    keeps = np.clip(signal + rng.normal(0, 0.07, C), 0, 0.99)
    guesses = rng.dirichlet(np.full(C, 3.0), C).cumsum(axis=1)[truth, :-1]
    guess = (guesses < rng.random((len(truth), 1))).sum(axis=1)
    return np.where(rng.random(len(truth)) < keeps[truth], truth, guess)


def _kinds(rng: np.random.Generator, n_annotators: int) -> list[str]:
    """Give each trouble a chance of 3 in 10, and keep at least two useful annotators."""
    kinds: list[str] = []
    for kind in rng.permutation(list(TROUBLES)):
        if rng.random() < 0.3:
            kinds += [str(kind)] * round(rng.uniform(0.1, TROUBLES[kind]) * n_annotators)
    kinds = kinds[: n_annotators - max(2, n_annotators // 5)]
    kinds += ["good"] * (n_annotators - len(kinds))
    # Votes that are wrong on balance would mean the same as right ones with other names.
    while 2 * kinds.count("adversary") > kinds.count("good"):
        kinds[kinds.index("adversary")] = "good"
    return kinds


def random_project(seed: int) -> Project:
    """Draw a project's size, classes, panel and assignment, and then its votes."""
    rng = np.random.default_rng([seed, 2])
    n = round(np.exp(rng.uniform(np.log(30), np.log(5000))))
    C = int(rng.choice([2, 2, 2, 3, 3, 4, 5, 10]))
    prior = np.exp(-rng.choice([0, 1, 2, 3]) * rng.permutation(C) / (C - 1))
    truth = rng.choice(C, n, p=prior / prior.sum())
    per_item = int(rng.choice([2, 3, 3, 4, 5, 5, 7, 10, 20]))
    A = per_item * int(rng.choice([1, 1, 2, 4, 10]))
    kinds, level, fidelity = _kinds(rng, A), rng.uniform(0.45, 0.9), rng.choice([1, 0.9, 0.8])
    source = _honest(rng, truth, C, rng.uniform(0.2, level))

    def votes_of(kind: str) -> np.ndarray:
        own = _honest(rng, truth, C, level + rng.uniform(-0.12, 0.12))
        target = rng.integers(C)
        return {
            "good": lambda: own,
            "weak": lambda: _honest(rng, truth, C, rng.uniform(0.1, 0.3)),
            "spammer": lambda: rng.integers(C, size=n),
            "constant": lambda: np.full(n, target),
            "adversary": lambda: (own + 1) % C,
            "copier": lambda: np.where(rng.random(n) < fidelity, source, own),
            "one-class": lambda: np.where(own == target, target, NO_VOTE),
        }[kind]()

    table = np.column_stack([votes_of(kind) for kind in kinds])
    # Each item goes to the annotators with the highest draws. Some are busier than others.
    draw = rng.gumbel(size=(n, A)) + rng.normal(0, rng.choice([0, 1]), A)
    has_teams = 2 * per_item <= A and rng.random() < 0.3
    if has_teams:
        team = np.where(rng.random(n) < rng.uniform(0.3, 0.8), truth % 2, rng.integers(2, size=n))
        draw += 100 * (team[:, None] == rng.permutation(A) % 2)
    table[(-draw).argsort(axis=1).argsort(axis=1) >= per_item] = NO_VOTE
    cast = (table != NO_VOTE).sum(axis=0)
    copied, informed = (
        cast[np.isin(kinds, group)].sum() for group in (["copier"], ["good", "one-class"])
    )
    return as_project(
        table,
        truth,
        C,
        items=n,
        classes=C,
        votes_per_item=per_item,
        annotators=A,
        teams=has_teams,
        copying_majority=bool(kinds.count("copier") > 1 and copied >= informed),
        **{kind: kinds.count(kind) for kind in TROUBLES},
    )


def with_random_columns(table: pd.DataFrame, n_columns: int) -> pd.DataFrame:
    """Add, to a table with a row per vote, annotators who vote at random on every item."""
    workers = table["worker"].max() + 1 + np.arange(n_columns)
    extra = pd.MultiIndex.from_product([table["task"].unique(), workers], names=["task", "worker"])
    labels = np.random.default_rng(0).choice(np.unique(table["label"]), len(extra))
    return pd.concat([table, extra.to_frame(index=False).assign(label=labels)], ignore_index=True)
