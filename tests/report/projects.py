"""Simulated projects, and a person who checks their sheets."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from sklearn_iaa import Project

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PANEL = pd.read_csv(EXAMPLES / "simulated_panel.csv")
TRUTH = pd.read_csv(EXAMPLES / "simulated_truth.csv", index_col="item")["label"]
SCALE = ["wrong", "close", "exact"]
JUDGES = [name for name in PANEL if name.startswith("judge")]
quietly = warnings.catch_warnings


def panel(table=PANEL, **options):
    return Project(table, **{"keep": ["text", "system"], "order": SCALE} | options)


def checked(project, truth, n, **options):
    """Return the project with one more sheet, answered from the truth."""
    sheet = project.review(n, **options).to_frame()
    return project.with_gold(sheet.assign(gold=sheet["item"].map(truth.rename(str))))


def crowd(rng, accuracies, n_items, votes_per_item=None, n_classes=3):
    """Return simulated votes by w0, w1 and so on, as a long table, and the truth."""
    truth, size = rng.randint(n_classes, size=(n_items, 1)), votes_per_item or len(accuracies)
    who = rng.rand(n_items, len(accuracies)).argsort(axis=1)[:, :size]
    slips = rng.randint(1, n_classes, who.shape) * (rng.rand(*who.shape) > np.take(accuracies, who))
    columns = {"task": np.repeat(range(n_items), size), "worker": [f"w{a}" for a in who.flat]}
    votes = pd.DataFrame(columns).assign(label=((truth + slips) % n_classes).ravel())
    return votes, pd.Series(truth.ravel())


def report(project, **options):
    with quietly(action="ignore", category=UserWarning):
        return project.report(**options)


def figures(project, **options):
    """Return the figures on a project's only question, with the steps and the warnings."""
    found = report(project, **options).to_dict()
    (question,) = found["questions"].values()
    steps = {step["action"]: step for step in found["steps"]}
    return question | {"steps": steps, "warnings": found["warnings"]}


def frame(rows, *index):
    return pd.DataFrame(rows).set_index(list(index))


def confident(rng, n_items):
    """Return votes whose confidence is honest (w0), reversed, random and constant (w3)."""
    votes, truth = crowd(rng, [0.75] * 4, n_items, n_classes=2)
    is_right, noise = votes["label"] == truth[votes["task"]].to_numpy(), rng.rand(len(votes))
    signal = votes["worker"].map({"w0": 1, "w1": -1, "w2": 0, "w3": 0}) * (is_right - 0.5)
    confidence = (0.62 + 0.25 * noise + 0.15 * signal).where(votes["worker"] != "w3", 0.9)
    return votes.assign(confidence=confidence.round(2)), truth
