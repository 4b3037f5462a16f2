from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sklearn_iaa import Annotations, metrics


def test_unequal_counts_under_both_weights():
    votes = Annotations.from_counts([[3, 0], [1, 1], [1, 2], [0, 2], [1, 0]])
    assert_allclose(
        metrics.agreement_matrix(votes, weights="items"), [[1 / 4, 5 / 24], [5 / 24, 1 / 3]]
    )
    assert_allclose(metrics.agreement_matrix(votes), [[0.3, 0.2], [0.2, 0.3]])
    assert metrics.fleiss_kappa(votes) == pytest.approx(0.160839, abs=1e-6)
    assert metrics.krippendorff_alpha(votes) == pytest.approx(0.28)


def test_scott_is_not_cohen():
    table = [[0, 0]] * 45 + [[0, 1]] * 15 + [[1, 0]] * 25 + [[1, 1]] * 15
    assert metrics.fleiss_kappa(table) == pytest.approx(0.120879, abs=1e-6)
    assert metrics.cohen_kappa(table) == pytest.approx(0.130435, abs=1e-6)


def test_repeats_are_not_agreement():
    table = {"task": 1, "worker": list("aab"), "label": list("xyx")}
    assert_allclose(
        metrics.agreement_matrix(Annotations.from_long(table)), [[0.5, 0.25], [0.25, 0]]
    )
    counted = Annotations.from_long(table, repeats="count")
    assert_allclose(metrics.agreement_matrix(counted), [[1 / 3, 1 / 3], [1 / 3, 0]])


@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 3), st.integers(0, 2))),
    st.sampled_from([3, 40]),
)
def test_agreement_equals_a_loop_over_pairs(records, n_classes):
    records = [(0, 0, 0), (0, 1, 2), *records]
    expected = np.zeros((n_classes, n_classes))
    for item in range(5):
        cast = [[r[2] for r in records if r[:2] == (item, worker)] for worker in range(4)]
        shares = [
            np.bincount(labels, minlength=n_classes) / len(labels) for labels in cast if labels
        ]
        for a, b in permutations(shares, 2):
            expected += np.outer(a, b) / (len(shares) - 1)
    votes = Annotations.from_long(records, item=0, annotator=1, label=2, classes=range(n_classes))
    found = metrics.agreement_matrix(votes)
    assert_allclose(found, expected / expected.sum(), atol=1e-12)
    assert ((found == 0) == (expected == 0)).all()
