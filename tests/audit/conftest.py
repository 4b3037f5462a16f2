import numpy as np
import pandas as pd
import pytest

from sklearn_iaa import Annotations


@pytest.fixture(scope="session")
def panel():
    """True grades, and simulated judges who share a leaning towards higher ones."""
    rng = np.random.RandomState(0)
    items = pd.Index([f"item-{i}" for i in range(1500)])
    truth = rng.choice(3, len(items), p=[0.5, 0.3, 0.2])
    impression = np.minimum(truth + (rng.uniform(size=len(items)) < 0.3), 2)
    slips = rng.uniform(size=(len(items), 4)) < 0.15
    table = np.where(slips, rng.randint(3, size=slips.shape), impression[:, None])
    scale = np.array(["low", "mid", "high"])
    votes = Annotations.from_wide(pd.DataFrame(scale[table], items, list("abcd")), order=scale)
    return pd.Series(scale[truth], items), votes
