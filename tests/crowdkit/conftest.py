import numpy as np
import pandas as pd
import pytest

from sklearn_iaa.datasets import simulate_votes

from ..matrices import uniform


@pytest.fixture(scope="package")
def data():
    """Simulated votes in no order, with gaps, exact repeats and changes of mind."""
    T = [uniform(3, signal) for signal in np.linspace(0.2, 0.9, 8)]
    table = simulate_votes(list("bca") * 40, T, votes_per_item=4, random_state=0).to_long()
    table["task"] = "t" + table["task"].astype(str)
    repeats = [table[:9], table[20:29].assign(label="c")]
    return pd.concat([table, *repeats]).sample(frac=1, random_state=0)


@pytest.fixture(scope="package")
def peer():
    """crowd-kit's aggregators, with two of them let past a check that newer scikit-learn fails."""
    module = pytest.importorskip("crowdkit.aggregation")
    with pytest.MonkeyPatch.context() as patch:
        for kind in module.Wawa, module.GoldMajorityVote:
            patch.setattr(f"{kind.__module__}.check_is_fitted", lambda *_, **__: None)
        yield module
