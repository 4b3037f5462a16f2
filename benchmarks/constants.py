"""What each part of the per-annotator model is worth, and how much its constants flatter it."""

import argparse
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import product
from unittest.mock import patch

import numpy as np
import pandas as pd
from real_data import (
    FAMILIES,
    family_of,
    fit_quietly,
    gold_sets,
    load_annotations,
    load_gold,
    load_stated,
    scores,
    show,
    source_of,
    sub_panels,
)
from tqdm import tqdm

from sklearn_iaa import Annotations, AnnotatorNoiseEstimator
from sklearn_iaa._noise.base import with_other_gold

Changes = dict[str, object]  # from a module's private name to the value that replaces it
NONE = 1e-4  # a prior standard deviation that switches a feature off

PARTS: dict[str, Changes] = {
    "as shipped": {},
    "no discount for twins": {"twins._LEAST_KAPPA": 2},
    "twins from a kappa of 0.9": {"twins._LEAST_KAPPA": 0.9},
    "equal weights in the first vote": {"start._MONOTONY_POWER": 0},
    "tallies not raised to a power": {"start._TALLY_POWER": 1},
    "no slices": {"fit.fit_slices": lambda *_, **__: None},
    "rules' slices averaged, not added": {"slices._ONE_CLASS": 2},
    "no tilt": {"shrinkage._SPREADS": np.array([NONE])},
    "no cells of one's own": {"shrinkage._STRENGTHS": np.array([1e9])},
    "a fixed strength of 10": {"shrinkage._STRENGTHS": np.array([10.0])},
    "1 round": {"fit._ROUNDS": 1},
    "20 rounds": {"fit._ROUNDS": 20},
    "no temperature": {"fit._CORRELATION": 0},
    "voters at chance raise the temperature": {"fit._say": lambda *_: None},
}
GOLD_PARTS: dict[str, Changes] = {
    "as shipped": {},
    "no sharpening": {"correction._SHARPEN": NONE},
    "no constant for a class": {"correction._BIAS": NONE},
    "no confusions": {"correction._CONFUSIONS": (NONE,)},
    "no trust in single annotators": {"correction._TRUSTS": (NONE,)},
    "one prior each for those two": {
        "correction._TRUSTS": (1.5,),
        "correction._CONFUSIONS": (0.5,),
    },
    "no use of a scale": {"correction._SCALE": NONE, "correction._SLOPE": NONE},
}
GRID = {
    "fit._ROUNDS": (3, 4, 6),
    "start._TALLY_POWER": (2, 4),
    "start._MONOTONY_POWER": (1, 2, 4),
    "fit._CORRELATION": (0.5, 0.65, 0.8),
}


@contextmanager
def changed(changes: Changes) -> Iterator[None]:
    with ExitStack() as stack:
        for name, value in changes.items():
            stack.enter_context(patch(f"sklearn_iaa._theory.annotator.{name}", value))
        yield


def real_sets() -> list[tuple[str, str, Annotations, pd.Series]]:
    """Return each set's family, source, votes and gold."""
    return [(family_of(n), source_of(n), load_annotations(n), load_gold(n)) for n in gold_sets()]


def measure(sets: list[tuple], changes: Changes) -> pd.DataFrame:
    with changed(changes):
        return pd.DataFrame(
            {"family": family, "source": source} | scores(fit_quietly(votes)[0], gold)
            for family, source, votes, gold in sets
        )


def cells(table: pd.DataFrame, by: str = "family") -> pd.Series:
    means = table.groupby(by, sort=False)[["accuracy", "brier"]].mean()
    return means.apply(lambda row: "{:.3f} / {:.3f}".format(*row), axis=1)


def parts() -> None:
    table, _, gold = load_stated("lsat")
    sets = [*real_sets(), ("lsat", "lsat", Annotations.from_long(table), gold)]
    sets += [("sub-panels", "", *drawn) for drawn in sub_panels(120, seed=0)]
    rows = {title: cells(measure(sets, changes)) for title, changes in tqdm(PARTS.items())}
    show("Accuracy / Brier score, without gold", pd.DataFrame(rows).T)


def gold_parts() -> None:
    """Follow the protocol of gold.py, but fit the model once: only its correction sees gold."""
    rows = []
    for family, _, votes, gold in tqdm([s for s in real_sets() if len(s[3]) >= 300]):
        noise = AnnotatorNoiseEstimator().fit(votes)
        for n_gold, seed in product((25, 100), range(3)):
            order = gold.sort_index().iloc[np.random.default_rng(seed).permutation(len(gold))]
            given, scored = votes.with_gold(order.iloc[:n_gold]), order.iloc[n_gold : n_gold + 4000]
            others = votes.align(scored.index)
            for title, changes in GOLD_PARTS.items():
                with changed(changes):
                    proba = with_other_gold(noise, given).transform(others).posterior()
                found = scores(pd.DataFrame(proba, scored.index, votes.classes), scored)
                rows.append({"part": title, "column": f"{family}, {n_gold}"} | found)
    table = pd.DataFrame(rows).groupby("part", sort=False).apply(cells, "column")
    show("Accuracy / Brier score, by the number of gold labels", table)


def held_out() -> None:
    """Choose the constants without a source of data, and score them on it."""
    candidates = [dict(zip(GRID, values, strict=True)) for values in product(*GRID.values())]
    sets = real_sets()
    table = pd.concat(
        measure(sets, changes).assign(candidate=number)
        for number, changes in enumerate(tqdm(candidates))
    )

    def best_of(part: pd.DataFrame) -> int:
        return (part["brier"] - part["accuracy"]).groupby(part["candidate"]).mean().idxmin()

    chosen = pd.concat(
        own[own["candidate"] == best_of(table[table["source"] != source])]
        for source, own in table.groupby("source")
    )
    print(f"The best on all sets: {candidates[best_of(table)]}")
    rows = {"chosen without the scored source": chosen, "as shipped": measure(sets, {})}
    rows = {title: cells(part)[list(FAMILIES)] for title, part in rows.items()}
    show("Accuracy / Brier score", pd.DataFrame(rows).T)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (parts, gold_parts, held_out)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=tables)
    only = parser.parse_args().only
    warnings.simplefilter("ignore")
    for name in [only] if only else tables:
        tables[name]()
