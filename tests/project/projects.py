"""Simulated votes with their truth, and a person who fills in sheets from it."""

import numpy as np
import pandas as pd

from sklearn_iaa._project.project import batch_of

CLASSES = np.array(["bug", "feature", "question"], dtype=object)


def panel(n=300, *, ids=None, skills=(0.8, 0.7, 0.6), seed=0):
    """Return a wide table with ids and texts, and the truth by id."""
    rng = np.random.default_rng(seed)
    ids = [f"t{seed}-{i}" for i in range(n)] if ids is None else ids
    truth = rng.choice(3, len(ids))
    table = {
        "item": ids,
        "text": [f"This is simulated ticket {seed}.{i} of the shop" for i in range(len(ids))],
    }
    for number, skill in enumerate(skills):
        votes = np.where(rng.random(len(ids)) < skill, truth, rng.choice(3, len(ids)))
        table[f"judge_{number}"] = CLASSES[votes]
    return pd.DataFrame(table), pd.Series(CLASSES[truth], ids)


def filled(sheet, truth, rows=slice(None)):
    """Return a sheet's frame with some rows answered."""
    frame = sheet if isinstance(sheet, pd.DataFrame) else sheet.to_frame()
    return frame.assign(gold=frame["item"].iloc[rows].map(truth)).fillna({"gold": ""})


def gold_of(project):
    (votes,) = project.questions.values()
    return votes.gold.dropna().to_dict()


def sample_of(project):
    """Return the verdict on the gold, and the ids that measure."""
    batch = batch_of(project)
    (sample,) = batch.samples.values()
    return sample, set(batch.kept.index[sample.items])
