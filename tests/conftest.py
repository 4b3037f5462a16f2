import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

os.environ["MPLBACKEND"] = "Agg"
collect_ignore = [] if find_spec("skorch") else ["nn"]

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("SKLEARN_IAA_DATA", ROOT.parent / "shared" / "data"))


@pytest.fixture(scope="session")
def real():
    """Read a real set's table: real("dog") or real("dog", "gold")."""

    def read(name, part="labels"):
        path = DATA / name / f"{part}.csv.gz"
        if not path.exists():
            pytest.skip(f"the real data, which may not be redistributed, is not in {DATA}")
        return pd.read_csv(path)

    return read


@pytest.fixture
def rng():
    return np.random.RandomState(0)


@pytest.fixture(scope="session")
def animals():
    """Features, true string labels, and simulated votes with gaps."""
    from sklearn.datasets import make_blobs

    from sklearn_iaa.datasets import simulate_votes

    X, codes = make_blobs(300, centers=[[0, 3], [3, 0], [-3, -1]], random_state=0)
    y = np.array(["cat", "dog", "emu"], dtype=object)[codes]
    size = np.random.RandomState(0).choice(5, 300, p=[0.03, 0.12, 0.25, 0.4, 0.2])
    T = 0.6 * np.eye(3) + 0.4 / 3
    return X, y, simulate_votes(y, T, n_annotators=6, votes_per_item=size, random_state=0)
