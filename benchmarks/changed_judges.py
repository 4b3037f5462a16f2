"""How often an annotator is taken to have changed between a history and a new batch.

Real sets are split in two. Nobody has changed, until one annotator's new votes are replaced.
"""

import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from decisions import Population, populations
from real_data import family_of, show

from sklearn_iaa import Annotations
from sklearn_iaa._annotations import coded_votes, with_contents
from sklearn_iaa.audit._drift import changed_annotators


def splits(items: Population, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Mark the batch: at random, with other class shares, and with harder items."""
    coded, luck = coded_votes(items.votes), rng.random(len(items.truth))
    right = np.bincount(coded.item, coded.label == items.truth[coded.item]) / np.diff(coded.indptr)
    is_hard = pd.Series(right + 1e-6 * rng.random(len(luck))).rank(pct=True).to_numpy() < 0.5
    is_favoured = rng.permutation(coded.n_classes)[items.truth] < coded.n_classes / 2
    return {
        "at random": luck < 0.5,
        "class shares shift": luck < np.where(is_favoured, 0.75, 0.25),
        "difficulty shifts": luck < np.where(is_hard, 0.75, 0.25),
    }


def swaps(
    items: Population, is_new: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[str, Annotations, int]]:
    """Spoil the new votes of the annotator who is right on the most items."""
    coded = coded_votes(items.votes)
    who = np.bincount(coded.annotator, coded.label == items.truth[coded.item]).argmax()
    is_spoilt = (coded.annotator == who) & is_new[coded.item]
    luck, rarest = rng.random(len(is_spoilt)), np.bincount(items.truth).argmin()
    guesses = rng.integers(coded.n_classes, size=len(luck))
    for change, labels in {
        "guesses always": guesses,
        "guesses half the time": np.where(luck < 0.5, guesses, coded.label),
        "gives one class on 30%": np.where(luck < 0.3, rarest, coded.label),
    }.items():
        label = np.where(is_spoilt, labels, coded.label).astype(coded.label.dtype)
        yield change, with_contents(items.votes, coded=replace(coded, label=label)), who


def families() -> Iterator[tuple[str, Population]]:
    """Yield each set, and a few of each panel's judges on their own."""
    for name, items in populations(800):
        yield family_of(name), items
        if family_of(name) == "panels":
            table, gold = items.votes.to_wide(), items.votes.classes[items.truth]
            for n in 3, 2:
                few = Annotations.from_wide(table.sample(n, axis=1, random_state=0).dropna())
                yield f"{n} judges", Population(few, pd.Series(gold, items.votes.items))


def main(draws: int = 4) -> None:
    rows = []
    for family, items in families():
        names = items.votes.annotators
        for seed in range(draws):
            rng = np.random.default_rng([seed, len(items.truth)])
            row, batches = {"family": family}, splits(items, rng)
            for split, is_new in batches.items():
                row[f"any false alarm, {split}"] = len(changed_annotators(items.votes, is_new)) > 0
            blamed = []
            for change, votes, who in swaps(items, batches["at random"], rng):
                found = changed_annotators(votes, batches["at random"]).index
                row[f"found: {change}"] = names[who] in found
                blamed.append((found != names[who]).any())
            rows.append(row | {"another is blamed": np.mean(blamed)})
    table = pd.DataFrame(rows).groupby("family").mean().T
    show(f"Share of the splits, {draws} for each set", table, 2)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    main()
