from itertools import permutations

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics import cohen_kappa_score

from sklearn_iaa import Annotations, metrics
from sklearn_iaa.datasets import simulate_votes

from ..matrices import T3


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


def test_published_coefficients(real):
    assert metrics.fleiss_kappa(Annotations.from_long(real("fleiss1971"))) == pytest.approx(
        0.430245, abs=1e-6
    )
    votes = Annotations.from_long(real("krippendorff_4x12"))
    for level, alpha in {"nominal": 0.743421, "ordinal": 0.815388, "interval": 0.849107}.items():
        assert metrics.krippendorff_alpha(votes, level=level) == pytest.approx(alpha, abs=1e-6)


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
def test_alpha_equals_a_peer(level, rng):
    table = rng.choice([1, 2, 5, 9, np.nan], size=(60, 4))
    expected = krippendorff.alpha(table.T, level_of_measurement=level)
    assert metrics.krippendorff_alpha(table, level=level) == pytest.approx(expected)


def test_ordinal_strings_need_their_order(rng):
    codes, names = rng.randint(3, size=(50, 3)), np.array(["low", "mid", "high"])
    with pytest.raises(ValueError, match="order="):
        metrics.krippendorff_alpha(names[codes], level="ordinal")
    found = metrics.krippendorff_alpha(names[codes], level="ordinal", order=names)
    assert found == pytest.approx(metrics.krippendorff_alpha(codes, level="ordinal"))


def test_cohen_equals_sklearn_and_takes_two_annotators_only(rng):
    a, b = rng.randint(-1, 3, size=(2, 200))
    assert metrics.cohen_kappa(a, b) == pytest.approx(cohen_kappa_score(a, b))
    with pytest.raises(ValueError, match="fleiss_kappa"):
        metrics.cohen_kappa([[0, 1, 1]])


def test_corrected_accuracy_recovers_the_true_accuracy(rng):
    y = rng.randint(3, size=30_000)
    predicted = np.where(rng.uniform(size=len(y)) < 0.7, y, rng.randint(3, size=len(y)))
    votes = simulate_votes(y, T3, random_state=1)
    assert (np.asarray(votes) == predicted).mean() < 0.7
    assert metrics.corrected_accuracy(votes, predicted) == pytest.approx(0.8, abs=0.02)
    assert metrics.corrected_accuracy(y, predicted) == pytest.approx((y == predicted).mean())
    assert metrics.corrected_accuracy(votes.with_gold(y), predicted) == pytest.approx(
        (y == predicted).mean()
    )


def test_corrected_accuracy_under_an_asymmetric_matrix_and_a_singular_one():
    votes = Annotations.from_counts([[9, 1], [3, 7]])
    assert metrics.corrected_accuracy(votes, [0, 0], T=[[0.9, 0.1], [0.3, 0.7]]) == pytest.approx(
        0.5
    )
    # With the eigenvalue 0 lifted to 0.2, the inverse is [[3, -2], [-2, 3]].
    assert metrics.corrected_accuracy(votes, [0, 1], T=np.full((2, 2), 0.5)) == pytest.approx(2)
