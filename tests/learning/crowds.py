"""Simulated tasks in which the features have to judge the annotators."""

import numpy as np
import pandas as pd

from sklearn_iaa import Annotations
from sklearn_iaa.datasets import simulate_votes


def blobs(n_items, shares, distance):
    rng = np.random.RandomState(0)
    y = rng.choice(len(shares), n_items, p=shares)
    centres = np.eye(len(shares)) * distance / np.sqrt(2)
    return centres[y] + rng.normal(size=(n_items, len(shares))), y


def one_vote_each():
    """Of five annotators, two are good, and three mostly take class 1 for class 0."""
    X, y = blobs(900, [1 / 3] * 3, distance=4)
    good = 0.85 * np.eye(3) + 0.05
    biased = np.array([good[0], [0.8, 0.15, 0.05], good[2]])
    return X, y, simulate_votes(y, [good] * 2 + [biased] * 3, votes_per_item=1, random_state=0)


def one_vote_from_rules():
    """Each annotator gives one label only, and is right nine times in ten."""
    X, y = blobs(900, [0.5, 0.5], distance=3)
    label = y ^ (np.random.RandomState(1).uniform(size=900) < 0.1)
    table = pd.DataFrame({"task": range(900), "worker": label, "label": label})
    return X, y, Annotations.from_long(table)


def rare_class():
    """One item in twenty is positive, and each of three annotators is right 85% of the time."""
    X, y = blobs(3000, [0.95, 0.05], distance=3)
    return X, y, simulate_votes(y, [[0.85, 0.15], [0.15, 0.85]], n_annotators=3, random_state=0)
