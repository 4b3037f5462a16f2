"""Each part of the per-annotator model has a simulated project that goes worse without it."""

import numpy as np
import pandas as pd
import pytest
from constants import GOLD_PARTS, PARTS, changed
from real_data import fit_quietly, scores
from simulated_projects import (
    NO_VOTE,
    among_spammers,
    as_project,
    constant_voters,
    copying_majority,
    one_class_rules,
    panel,
    rare_positives,
    skewed_teams,
    strong_minority,
    vote,
)

from sklearn_iaa import Annotations
from sklearn_iaa.datasets import simulate_votes


def drawn(seed, truth, T, **options):
    return simulate_votes(truth, T, random_state=seed, **options), truth


def few_votes_each(seed):
    """Too few votes for a matrix each, but enough for one number."""
    rng, truth, table = panel(seed, 10, np.linspace(0.15, 0.95, 100), n=700)
    table[rng.random(table.shape).argsort(axis=1) >= 3] = NO_VOTE
    return as_project(table, truth, 10)


def specialists(seed):
    """Each takes one class for the next."""
    T = np.tile(0.7 * np.eye(3) + 0.1, (3, 1, 1))
    T[range(3), range(3)] = T[0, [1, 2, 0]]
    return drawn(seed, np.arange(1500) % 3, T)


def sharing_mistakes(seed, n_classes=3, accuracy=0.7):
    rng, truth, seen = panel(seed, n_classes, [accuracy])
    table = np.column_stack([vote(rng, seen[:, 0], n_classes, 0.9) for _ in range(5)])
    return as_project(table, truth, n_classes)


def one_better_judge(seed):
    votes, truth, _ = sharing_mistakes(seed)
    best = vote(np.random.default_rng([seed, 1]), truth, 3, 0.95)
    return Annotations.from_wide(votes.to_wide().assign(best=best)), truth


def one_class_for_another(seed):
    rng, truth, _ = panel(seed, 4, [1])
    seen = np.array([1, 0, 2, 3])[truth]
    return as_project(np.column_stack([vote(rng, seen, 4, 0.9) for _ in range(3)]), truth, 4)


def a_grade_too_high(seed):
    rng, truth, _ = panel(seed, 7, [1])
    table = np.clip(truth[:, None] + 1 + rng.normal(0, 1, (1000, 4)), 0, 6).round()
    return Annotations.from_wide(table, order=range(7)), truth


def a_class_that_all_miss(seed):
    rng, truth, _ = panel(seed, 2, [1], [0.2, 0.8])
    seen = truth * (rng.random(1000) < 0.6)
    return as_project(np.column_stack([vote(rng, seen, 2, 0.9) for _ in range(3)]), truth, 2)


def mean_score(make, n_gold, measure, changes):
    found = []
    for seed in range(2):
        votes, truth = make(seed)[:2]
        gold = pd.Series(truth, votes.items)
        with changed(changes):
            proba = fit_quietly(votes.with_gold(gold[:n_gold]))[0]
        found.append(scores(proba, gold[n_gold:])[measure])
    return -np.mean(found) if measure == "brier" else np.mean(found)


@pytest.mark.parametrize(
    ("without", "make", "measure", "least_loss"),
    [
        ("no discount for twins", lambda seed: copying_majority(seed, 1), "accuracy", 0.2),
        ("twins from a kappa of 0.9", lambda seed: strong_minority(seed, 0.98), "accuracy", 0.1),
        ("equal weights in the first vote", constant_voters, "accuracy", 0.05),
        ("tallies not raised to a power", rare_positives, "brier", 0.003),
        ("no slices", skewed_teams, "accuracy", 0.03),
        ("rules' slices averaged, not added", one_class_rules, "brier", 0.003),
        ("no tilt", few_votes_each, "accuracy", 0.01),
        ("no cells of one's own", specialists, "accuracy", 0.02),
        ("a fixed strength of 10", specialists, "accuracy", 0.02),
        ("1 round", strong_minority, "accuracy", 0.02),
        ("no temperature", sharing_mistakes, "brier", 0.03),
        (
            "voters at chance raise the temperature",
            lambda s: among_spammers(s, 3, 7, 4),
            "brier",
            0.03,
        ),
    ],
)
def test_a_part_of_the_model(without, make, measure, least_loss):
    whole, lacking = (mean_score(make, 0, measure, changes) for changes in ({}, PARTS[without]))
    assert whole - lacking > least_loss


@pytest.mark.parametrize(
    ("without", "make", "n_gold", "least_loss"),
    [
        ("no sharpening", lambda seed: sharing_mistakes(seed, 10, 0.4), 25, 0.01),
        ("no constant for a class", a_class_that_all_miss, 10, 0.003),
        ("no confusions", one_class_for_another, 100, 0.1),
        ("no trust in single annotators", one_better_judge, 50, 0.1),
        ("one prior each for those two", one_class_for_another, 100, 0.01),
        ("no use of a scale", a_grade_too_high, 40, 0.01),
    ],
)
def test_a_part_of_the_correction_by_gold(without, make, n_gold, least_loss):
    whole, lacking = (mean_score(make, n_gold, "brier", c) for c in ({}, GOLD_PARTS[without]))
    assert whole - lacking > least_loss
