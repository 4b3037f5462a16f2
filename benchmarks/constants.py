"""Choose the per-annotator model's constants on some real sets, and score them on another."""

import warnings
from itertools import product

import pandas as pd
from real_data import gold_sets, load_gold, load_votes, scores, show
from tqdm import tqdm

from sklearn_iaa import Annotations, AnnotatorNoiseEstimator, PosteriorLabeler
from sklearn_iaa._theory.annotator.fit import Recipe

GRID = {"rounds": (2, 3, 4, 6), "sharpness": (1, 2, 4), "gain": (0, 1, 2, 3)}
CORRELATIONS = (0.2, 0.35, 0.5, 0.65)


def main() -> None:
    warnings.simplefilter("ignore")
    results = {}
    for name in tqdm(gold_sets(), unit="set"):
        votes, gold = Annotations.from_long(load_votes(name)), load_gold(name)
        for constants in product(*GRID.values()):
            AnnotatorNoiseEstimator._recipe = Recipe(*constants)
            labeler = PosteriorLabeler(AnnotatorNoiseEstimator()).fit(votes)
            for correlation in CORRELATIONS:
                labeler.noise_.correlation_ = correlation
                proba = pd.DataFrame(labeler.transform(votes), votes.items, votes.classes)
                results[name, Recipe(*constants, correlation)] = scores(proba, gold)

    table = pd.DataFrame(results.values())
    names, recipes = (pd.Series(column) for column in zip(*results, strict=True))
    # The three zencrowd sets share their items, so they are left out together.
    family, held_out = names.str.split("_").str[0], []
    for left_out in family.unique():
        best = table["brier"][family != left_out].groupby(recipes).mean().idxmin()
        held_out.append(table[(family == left_out) & recipes.map(best.__eq__)])
        print(f"Without {left_out}: {Recipe(*best)}")
    variants = {
        "best Brier score on all sets": Recipe(*table["brier"].groupby(recipes).mean().idxmin()),
        "as shipped": Recipe(),
        "no discount for correlated pairs": Recipe(gain=0),
        "beliefs not sharpened": Recipe(sharpness=1),
    }
    means = {title: table[recipes.map(recipe.__eq__)].mean() for title, recipe in variants.items()}
    means["chosen without the scored set"] = pd.concat(held_out).mean()
    show("Means over the sets", pd.DataFrame(means).T)


if __name__ == "__main__":
    main()
