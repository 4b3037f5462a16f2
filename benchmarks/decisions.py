"""Whether audit's decisions can be trusted: triage, scores, the headline and comparisons.

A set's items with gold are the population. Each draw hides all gold but a random sample. Name
the parts to run; by default all.
"""

import argparse
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from real_data import DATA, ORDERED, RUNS, family_of, gold_sets, load_gold, load_votes, show
from sklearn import metrics
from tqdm import tqdm

from sklearn_iaa import Annotations, AnnotatorNoiseEstimator
from sklearn_iaa._annotations import coded_votes, majority_codes, with_contents
from sklearn_iaa._noise.base import with_other_gold
from sklearn_iaa.audit._audit import Audit
from sklearn_iaa.audit._bound import acceptable
from sklearn_iaa.audit._design import Sample

MOST_ITEMS = 5000
SYSTEMS = "llm-panels/alt_summeval_coherence"


class Population:
    """A set's items that have gold, with the gold hidden, and the model of their votes."""

    def __init__(self, votes: Annotations, gold: pd.Series) -> None:
        votes = votes.with_gold(gold[votes.items])
        if len(votes) > MOST_ITEMS:
            votes = votes[np.sort(np.random.default_rng(0).permutation(len(votes))[:MOST_ITEMS])]
        self.truth, self.votes = coded_votes(votes).gold, votes.with_gold(None)
        # With one voter, there is nothing to fit until there is gold.
        has_pairs = (votes.n_votes > 1).any()
        self._noise = AnnotatorNoiseEstimator().fit(self.votes) if has_pairs else None

    @classmethod
    def named(cls, name: str) -> "Population":
        gold, long = load_gold(name), load_votes(name)
        long = long[long["task"].isin(gold.index)]
        return cls(Annotations.from_long(long, order=name in ORDERED), gold)

    def draw(self, n: int, seed: int) -> np.ndarray:
        return np.random.default_rng([seed, n, len(self.votes)]).permutation(len(self.votes)) < n

    def audit(self, drawn: np.ndarray, known: Any = False, strata: Any = None) -> Audit:
        """Reveal the gold of a sample, and of any other ``known`` items."""
        coded = replace(coded_votes(self.votes), gold=np.where(drawn | known, self.truth, -1))
        votes = with_contents(self.votes, coded=coded)
        if self._noise is None:
            noise = AnnotatorNoiseEstimator().fit(votes)
        else:
            noise = with_other_gold(self._noise, votes)
        return Audit(noise, votes, Sample(drawn, strata, covers_all=True))


def populations(fewest_gold: int, without: str = "cifar10") -> Iterator[tuple[str, Population]]:
    names = [n for n in gold_sets() if without not in n and len(load_gold(n)) >= fewest_gold]
    for name in tqdm(names, unit="set", disable=None):
        yield name, Population.named(name)


def outcome(accepted: np.ndarray, is_wrong: np.ndarray, target: float) -> dict[str, Any]:
    return {"checked": 1 - accepted.mean(), "missed": np.mean(accepted & is_wrong) > target}


def triage(draws: int) -> None:
    """Compare the checking needed by the model, by the majority vote, and with hindsight."""
    rows = []
    for name, items in populations(1500, without="cifar10h"):
        counts, majority = items.votes.counts, majority_codes(items.votes)
        shares = counts.max(axis=1) / counts.sum(axis=1)
        for seed in range(draws):
            drawn = items.draw(300, seed)
            audit, is_wrong = items.audit(drawn), majority != items.truth
            order = np.lexsort((np.random.default_rng(seed).random(len(drawn)), -shares))
            for target in 0.05, 0.1:
                found, by_votes = audit.triage(target), np.empty_like(drawn)
                by_votes[order], _ = acceptable(
                    (is_wrong & drawn)[order], audit.sample.rate, target, 0.95
                )
                ours = found.labels[0] != items.truth
                left = np.cumsum(ours[np.argsort(-found.confidence)]) / len(ours)
                best = 1 - np.mean(left <= target) + drawn.mean()
                results = {
                    "triage": outcome(found.status == "accept", ours, target),
                    "majority vote": outcome(by_votes & ~drawn, is_wrong, target),
                    "triage, in hindsight": {"checked": best, "missed": False},
                }
                case = {"target": target, "set": name, "family": family_of(name)}
                rows += [case | {"labels": way} | result for way, result in results.items()]
    found = pd.DataFrame(rows)
    table = found.pivot_table("checked", ["target", "labels"], "family")
    table["missed"] = found.groupby(["target", "labels"])["missed"].mean()
    show(f"Share checked, on {found['set'].nunique()} sets with {draws} draws of 300", table)


def probabilities(draws: int) -> None:
    """Compare the checking needed with stated probabilities, and with their likeliest classes."""
    rows = []
    for name in "boolq", "toxicity", "stance":
        folder = DATA / "probabilities" / name
        long, gold = pd.read_csv(folder / "votes.csv.gz"), pd.read_csv(folder / "truth.csv.gz")
        stated = dict(enumerate(long.filter(regex=r"^p\d")))
        for kind, proba in ("plain votes", None), ("probabilities", stated):
            votes = Annotations.from_long(long, proba=proba)
            items = Population(votes, gold.set_index("task")["label"])
            for seed in range(draws):
                audit = items.audit(items.draw(300, seed))
                for target in 0.05, 0.1:
                    found = audit.triage(target)
                    result = outcome(
                        found.status == "accept", found.labels[0] != items.truth, target
                    )
                    rows.append({"target": target, "set": name, "votes": kind} | result)
    found = pd.DataFrame(rows)
    table = found.pivot_table("checked", ["target", "votes"], "set")
    table["missed"] = found.groupby(["target", "votes"])["missed"].mean()
    show(f"Share checked, with {draws} draws of 300", table)


def coverage(rows: list[tuple], title: str) -> None:
    """Print how often intervals held; a row is set, quantity, true value, estimate, low, high."""
    found = pd.DataFrame(rows, columns=["set", "quantity", "true", "estimate", "low", "high"])
    found["held"] = found["true"].between(found["low"] - 1e-9, found["high"] + 1e-9)
    found["width"], found["bias"] = found["high"] - found["low"], found["estimate"] - found["true"]
    by_set = found.groupby(["quantity", "set"], sort=False)[["held", "width", "bias"]].mean()
    table = by_set.groupby("quantity", sort=False).mean().rename(columns={"held": "coverage"})
    held = by_set["held"].unstack("quantity")
    table["worst set"], table["which"] = held.min(), held.idxmin()
    show(title, table)
    RUNS.mkdir(exist_ok=True)
    by_set.to_csv(RUNS / f"decisions-{table.index[0].replace(' ', '-')}.csv")


def true_scores(truth: np.ndarray, predicted: np.ndarray, classes: np.ndarray) -> pd.Series:
    """Score predictions by scikit-learn, with the keys of audit's report."""
    each = metrics.precision_recall_fscore_support(
        truth, predicted, labels=range(len(classes)), zero_division=np.nan
    )
    scores = {
        (label, metric): values[code]
        for metric, values in zip(("precision", "recall", "f1"), each, strict=False)
        for code, label in enumerate(classes)
    }
    scores["all", "accuracy"] = np.mean(truth == predicted)
    scores["all", "f1"] = metrics.f1_score(truth, predicted, average="macro")
    scores["all", "kappa"] = metrics.cohen_kappa_score(truth, predicted)
    return pd.Series(scores).dropna()


def models_of(items: Population) -> dict[str, np.ndarray]:
    """Return the majority vote, one real vote for each item, and a simulated model."""
    coded, rng = coded_votes(items.votes), np.random.default_rng(0)
    one = coded.label[coded.indptr[:-1] + rng.integers(np.diff(coded.indptr))]
    simulated = np.where(rng.random(len(one)) < 0.85, items.truth, rng.permutation(items.truth))
    return {"majority": majority_codes(items.votes), "one vote": one, "simulated": simulated}


def scores(draws: int) -> None:
    """Measure the coverage of every score, cell and difference, with 100 gold labels."""
    rows = []
    for name, items in populations(800):
        models, classes = models_of(items), items.votes.classes
        true = {model: true_scores(items.truth, codes, classes) for model, codes in models.items()}
        for seed in range(draws):
            audit, model = items.audit(items.draw(100, seed)), [*models][seed % len(models)]
            for (label, metric), *found in audit.classification_report(models[model]).itertuples():
                if (label, metric) in true[model]:
                    quantity = f"overall {metric}" if label == "all" else metric
                    rows.append((name, quantity, true[model][label, metric], *found))
            cells = pd.crosstab(classes[items.truth], classes[models[model]], normalize="index")
            cells, matrix = cells.stack(), audit.confusion_matrix(models[model])
            for cell, *found in matrix.loc[cells.index].itertuples():
                rows.append((name, "confusion", cells[cell], *found))
            metric = ("accuracy", "f1", "kappa")[seed % 3]
            for (a, b), *found in audit.compare_models(models, metric).iloc[:, :3].itertuples():
                lead = true[a]["all", metric] - true[b]["all", metric]
                rows.append((name, f"difference in {metric}", lead, *found))
    coverage(rows, f"95% intervals from 100 gold labels, {draws} draws")


def headline(draws: int) -> None:
    """Follow the shipped labels through rounds in which the 100 least sure are checked."""
    rows = []
    for name, items in populations(800):
        for seed in range(draws):
            drawn = items.draw(100, seed)
            known = drawn.copy()
            for round_ in range(4):
                audit = items.audit(drawn, known)
                proba = audit.noise.transform(audit.votes).posterior()
                true = np.mean(proba.argmax(axis=1) == items.truth)
                rows.append((name, f"after {round_} rounds", true, *audit.shipped_accuracy()))
                known[np.argsort(proba.max(axis=1) + known, kind="stable")[:100]] = True
    coverage(rows, f"The accuracy of the shipped labels, from 100 random gold, {draws} draws")


def groups(draws: int) -> None:
    """Tell 16 real systems apart, and then equal ones, made by dealing the items out again."""
    items = Population.named(SYSTEMS)
    system = pd.read_csv(DATA / SYSTEMS / "groups.csv.gz", index_col="task").iloc[:, 0]
    system = system[items.votes.items].factorize(sort=True)[0]
    true, rows = pd.Series(items.votes.classes[items.truth]).groupby(system).mean(), []

    def compared(by: np.ndarray, n: int, rng: np.random.Generator) -> Iterator[pd.DataFrame]:
        drawn = pd.Series(rng.random(len(by))).groupby(by).rank().to_numpy() <= n / (by.max() + 1)
        audit = items.audit(drawn, strata=by)
        return (audit.compare_groups(by, label) for label in (None, items.votes.classes[-1]))

    for n in 160, 400, 1600:
        for seed in range(draws * 4):
            rng = np.random.default_rng([seed, n])
            row = {"gold": n}
            if seed < draws:
                table = next(compared(system, n, rng))
                lead = np.array([true[a] - true[b] for a, b in table.index])
                apart = (table["low"] > 0) | (table["high"] < 0)
                row |= {
                    "apart, one by one": apart.sum(),
                    "in the wrong direction": (apart & (lead * table["estimate"] < 0)).sum(),
                    "differs": table["differs"].sum(),
                    "coverage": np.mean((table["low"] <= lead) & (lead <= table["high"])),
                }
            for k in 2, 16:
                means, shares = compared(rng.integers(k, size=len(system)), n, rng)
                row[f"false claim, {k} means"] = means["differs"].any() * 1.0
                row[f"false claim, {k} shares"] = shares["differs"].any() * 1.0
            rows.append(row)
    table = pd.DataFrame(rows).groupby("gold").mean().T
    show(f"Of 120 pairs of systems, {draws} draws; among equal systems, {4 * draws}", table)


def two_groups(draws: int) -> None:
    """Count false claims where the test has the least to spare: two groups, and all gold."""
    items, rng = Population.named(SYSTEMS), np.random.default_rng(0)
    audit = items.audit(np.ones(len(items.truth), dtype=bool))
    for name, label in ("means", None), ("shares", items.votes.classes[-1]):
        halves = (rng.integers(2, size=len(items.truth)) for _ in range(draws))
        claims = [audit.compare_groups(by, label)["differs"].item() for by in halves]
        print(f"False claims about two {name}, of {draws:,}: {np.mean(claims):.3f}")


PARTS = {
    "triage": (triage, 12),
    "probabilities": (probabilities, 12),
    "scores": (scores, 144),
    "headline": (headline, 75),
    "groups": (groups, 25),
    "two-groups": (two_groups, 1500),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--draws", type=int, help="by default, as in the manual")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    for part in options.parts or PARTS:
        run, draws = PARTS[part]
        run(options.draws or draws)
