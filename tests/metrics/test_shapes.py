"""The tables that other libraries take are refused, with a remedy that works."""

import numpy as np
import pandas as pd
import pytest

from sklearn_iaa import Annotations, metrics
from sklearn_iaa.datasets import simulate_votes

from ..matrices import uniform

VOTES = simulate_votes([0, 1, 2] * 20, uniform(3, 0.8), n_annotators=4, random_state=0)


@pytest.mark.parametrize("coefficient", [metrics.fleiss_kappa, metrics.agreement_table])
def test_annotators_as_rows_and_counts_are_refused(coefficient, rng):
    scores = (rng.rand(40) * 100 + rng.randn(3, 40) * 5 + 20).round()
    for table in VOTES.to_wide().T, VOTES.to_wide().T.to_numpy(float), scores:
        with pytest.raises(ValueError, match="transpose"):
            coefficient(table)
    uneven = VOTES.counts + np.eye(3)[np.arange(60) % 3] * (np.arange(60) % 2)[:, None]
    for table in VOTES.counts, VOTES.counts.astype(int).tolist(), uneven:
        with pytest.raises(ValueError, match="from_counts"):
            coefficient(table)
    coefficient(Annotations.from_wide(VOTES.counts))


def test_a_contingency_table_is_refused_with_a_recipe():
    table = np.array([[40, 10], [10, 40]])
    for given in table, pd.crosstab(*VOTES.to_wide().T.to_numpy()[:2]):
        with pytest.raises(ValueError, match="contingency"):
            metrics.cohen_kappa(given)
    (i, j), n = np.indices(table.shape), np.ravel(table)
    assert metrics.cohen_kappa(np.repeat(i, n), np.repeat(j, n)) == pytest.approx(0.6)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@pytest.mark.parametrize("name", ["llmjudge", "bluebird"])
def test_real_panels_of_many_judges_on_few_items_pass(real, name):
    wide = real(name).pivot(index="task", columns="worker", values="label").to_numpy()
    for start in range(0, 100, 10):
        assert metrics.agreement_matrix(wide[start : start + 10]).sum() == pytest.approx(1)
