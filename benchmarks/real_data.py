"""The real annotation sets, read from the folder that docs/benchmarks/data.md describes."""

import os
import warnings
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from sklearn_iaa import Annotations, PosteriorLabeler
from sklearn_iaa.exceptions import AgreementWarning

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("SKLEARN_IAA_DATA", ROOT.parent / "shared" / "data"))
PICTURES = ROOT / "docs" / "images"
RUNS = ROOT / "benchmarks" / "runs"
FAMILIES = ("crowds", "panels", "rules")
PROBABILITY_SETS = (
    "boolq",
    "lsat",
    "pair_preference",
    "person_and_networks",
    "stance",
    "toxicity",
)
# The sets whose classes are an ordered scale.
ORDERED = {
    "adult",
    "llmjudge",
    "llm-panels/alt_cebab_stars",
    "llm-panels/alt_summeval_coherence",
    "llm-panels/trec_dl21",
    "llm-panels/trec_dl22",
    "more-crowds/argument_quality",
    "more-crowds/nyt_relevance",
}
# Sets whose names hold one of these share items, annotators or authors.
_SHARED_SOURCES = {
    "zencrowd": "zencrowd",
    "alt_": "alt",
    "trec_dl": "trec_dl",
    "llmjudge": "trec_dl",
    "wrench": "wrench",
    "cifar10": "cifar10",
}


def gold_sets() -> list[str]:
    """Name the sets that have one gold label an item, as paths inside the data folder."""
    paths = (path.parent.relative_to(DATA) for path in DATA.glob("**/gold.csv.gz"))
    names = sorted(path.as_posix() for path in paths if path.parts[0] != "checkboxes")
    if not names:
        raise SystemExit(f"No data in {DATA}. Set SKLEARN_IAA_DATA; see docs/benchmarks/data.md.")
    return names


def family_of(name: str) -> str:
    """Tell crowds of people from panels of language models, and from sets of rules."""
    if name.startswith("rules/"):
        return "rules"
    return "panels" if name == "llmjudge" or name.startswith("llm-panels/") else "crowds"


def source_of(name: str) -> str:
    """Name the group of sets that must be left out together."""
    return next((source for part, source in _SHARED_SOURCES.items() if part in name), name)


def load_votes(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / name / "labels.csv.gz")


def load_gold(name: str) -> pd.Series:
    return pd.read_csv(DATA / name / "gold.csv.gz", index_col="task")["label"]


def load_annotations(name: str) -> Annotations:
    """Read a set's votes, with their order where the classes are a scale."""
    table = load_votes(name)
    classes = np.union1d(table["label"], load_gold(name))
    return Annotations.from_long(table, classes=classes, order=name in ORDERED)


def load_stated(name: str) -> tuple[pd.DataFrame, list[str], pd.Series]:
    """Return a set of votes with probabilities, its column for each class, and its gold."""
    folder = DATA / "probabilities" / name
    table = pd.read_csv(folder / "votes.csv.gz")
    gold = pd.read_csv(folder / "truth.csv.gz", index_col="task")["label"]
    return table, list(table.filter(regex=r"^p\d+$")), gold


def sub_panels(n_panels: int, seed: int) -> Iterator[tuple[Annotations, pd.Series]]:
    """Draw 3, 5 or 7 judges and up to 1,000 items, from each real panel in turn, with the gold."""
    panels = [(load_votes(n), load_gold(n)) for n in gold_sets() if family_of(n) == "panels"]
    panels += [load_stated(name)[::2] for name in ("boolq", "lsat", "toxicity")]
    rng = np.random.default_rng(seed)
    for table, gold in islice(cycle(panels), n_panels):
        judges = table["worker"].unique()
        judges = rng.choice(judges, min(rng.choice([3, 5, 7]), len(judges) - 1), replace=False)
        items = rng.permutation(gold.index)[:1000]
        drawn = table[table["worker"].isin(judges) & table["task"].isin(items)]
        votes = Annotations.from_long(drawn, classes=np.union1d(table["label"], gold))
        yield votes, gold[votes.items]


def fit_quietly(votes: Annotations, noise: Any = None) -> tuple[pd.DataFrame, list[str]]:
    """Return a model's probabilities by item and class, and its warnings on agreement."""
    labeler = PosteriorLabeler(noise)
    with warnings.catch_warnings(record=True, action="always") as caught:
        proba = pd.DataFrame(labeler.fit_transform(votes), votes.items, votes.classes)
    return proba, [str(w.message) for w in caught if w.category is AgreementWarning]


def scores(proba: pd.DataFrame, gold: pd.Series) -> dict[str, float]:
    """Score probabilities, by item and class, against gold. Ties share the credit."""
    classes = proba.columns.union(gold.unique())
    p = proba.reindex(index=gold.index, columns=classes, fill_value=0).to_numpy(float)
    truth = gold.to_numpy()[:, None] == classes.to_numpy()
    best = p >= p.max(axis=1, keepdims=True) - 1e-12
    correct = (best & truth).sum(axis=1) / best.sum(axis=1)
    sure, given = p.max(axis=1) > 0.99, best / best.sum(axis=1, keepdims=True)
    f1 = 2 * (given * truth).sum(axis=0) / np.maximum((given + truth).sum(axis=0), 1e-9)
    return {
        "accuracy": correct.mean(),
        "brier": ((p - truth) ** 2).sum(axis=1).mean(),
        "macro-F1": f1[truth.any(axis=0)].mean(),
        "log loss": -np.log(np.maximum(p[truth], 1e-6)).mean(),
        "wrong above .99": 1 - correct[sure].mean() if sure.sum() >= 30 else np.nan,
    }


class Task(NamedTuple):
    """Features and votes to train on, their gold, and a clean test set."""

    X: Any
    votes: Annotations
    gold: np.ndarray
    X_test: Any
    y_test: np.ndarray
    model: LogisticRegression


def load_task(name: str) -> Task:
    """Prepare a set's features. Every method then gets the same ones, and the same model."""
    if (DATA / name / "text.csv.gz").exists():
        train, test = (
            pd.read_csv(DATA / name / f"{part}.csv.gz") for part in ("text", "text_test")
        )
        X, X_test, y_test = train["text"].fillna(""), test["text"].fillna(""), test["label"]
        scaler, C = TfidfVectorizer(), 3.0
    else:
        with np.load(DATA / name / "features.npz") as arrays:
            X, X_test = (arrays[part].astype(np.float32) for part in ("X", "X_test"))
            y_test = arrays["y_test"]
        scaler, C = StandardScaler(), 0.1
        if name == "labelme":
            X, X_test = (np.sqrt(words / words.sum(axis=1, keepdims=True)) for words in (X, X_test))
            C = 0.01
    items = np.arange(len(X))
    return Task(
        scaler.fit_transform(X),
        Annotations.from_long(load_votes(name), items=items),
        load_gold(name).loc[items].to_numpy(),
        scaler.transform(X_test),
        np.asarray(y_test),
        LogisticRegression(C=C, max_iter=1000),
    )


def show(title: str, table: pd.DataFrame, digits: int = 3) -> None:
    """Print a table as Markdown."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return "" if np.isnan(value) else f"{value:.{digits}f}"
        return str(value)

    rows = [["", *table.columns], ["---"] * (table.shape[1] + 1), *table.itertuples()]
    print(f"\n{title}\n", *("| " + " | ".join(map(cell, row)) + " |" for row in rows), sep="\n")
