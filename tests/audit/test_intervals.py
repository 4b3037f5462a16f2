"""Each group below is a population of its own, so one call makes many draws."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import binomtest

from sklearn_iaa.audit._design import Groups, Sample, design_of
from sklearn_iaa.audit._intervals import group_means, wilson

DRAWS, N = 1000, 500


def draw(truth, predicted, sampled, known=None, miss=1.0, strata=None):
    """Return the coverage and mean width; ``sampled`` has shape (DRAWS, N)."""
    known = sampled if known is None else known
    sample = Sample(sampled.ravel(), None if strata is None else np.tile(strata, DRAWS) * 1)
    found = group_means(
        np.tile(truth, DRAWS)[:, None].astype(float),
        np.tile(predicted, DRAWS)[:, None].astype(float),
        Groups(np.repeat(np.arange(DRAWS), N), DRAWS),
        design_of(sample, known.ravel(), np.tile(predicted, DRAWS), 0.95),
        miss=miss,
        on_a_scale=miss < 1,
    )
    covered = (found.low <= truth.mean()) & (truth.mean() <= found.high)
    return covered.mean(), (found.high - found.low).mean()


def samples(n, among=N):
    return np.random.default_rng(0).permuted(np.tile(np.arange(among) < n, (DRAWS, 1)), axis=1)


@pytest.mark.parametrize(("n", "n_missed"), [(30, 25), (100, 8)])
def test_a_mean_score_allows_for_rare_errors_across_the_whole_scale(n, n_missed):
    truth, top_marks = np.arange(N) >= n_missed, np.ones(N)
    for y, f in (truth, top_marks), (~truth, 1 - top_marks):
        assert draw(y, f, samples(n), miss=0.2)[0] > 0.93


@pytest.mark.parametrize("n", [3, 30, 100])
def test_intervals_hold_whatever_the_prediction_and_narrow_with_a_good_one(n, rng):
    truth, sampled = np.arange(N) < 150, samples(n)
    predictions = {
        "blind to a few": truth & (np.arange(N) >= 12),
        "too eager": np.arange(N) < 300,
        "noise": rng.uniform(size=N),
        "backwards": ~truth,
    }
    results = {name: draw(truth, predicted, sampled) for name, predicted in predictions.items()}
    assert min(coverage for coverage, _ in results.values()) > 0.92
    alone = wilson((sampled & truth).sum(axis=1), n, 0.95)
    width = (alone.high - alone.low).mean()
    if n == 100:
        assert results["blind to a few"][1] < 0.5 * width
        assert results["noise"][1] == pytest.approx(width * np.sqrt(1 - n / N), rel=0.05)


def test_intervals_hold_whether_the_picking_came_before_the_sample_or_after():
    truth, predicted = np.arange(N) < 250, np.arange(N) >= 0
    doubtful = np.arange(N) >= 350
    after_picking = np.pad(samples(60, among=350), [(0, 0), (0, 150)])
    for sampled in samples(60), after_picking:
        assert draw(truth, predicted, sampled, sampled | doubtful)[0] > 0.94


def test_gaps_widen_the_interval_by_their_worst_case():
    truth, predicted, sampled = np.arange(N) >= 40, np.ones(N), samples(100)
    # Every item that the prediction gets wrong is skipped.
    answered = sampled & truth
    assert draw(truth, predicted, answered)[0] < 0.1
    assert draw(truth, predicted, sampled, answered)[0] > 0.95


def test_strata_that_were_drawn_equally_are_weighed_by_their_size():
    truth = np.append(np.arange(450) < 405, np.arange(50) < 10)
    sampled = np.hstack([samples(40, among=450), samples(40, among=50)])
    assert draw(truth, np.full(N, 0.5), sampled)[0] < 0.05
    assert draw(truth, np.full(N, 0.5), sampled, strata=np.arange(N) >= 450)[0] > 0.94


def test_checking_the_doubtful_items_narrows_the_interval(rng):
    sureness = np.where(np.arange(N) < 150, 0.5, 0.99) + np.arange(N) / 1e6
    truth, sampled = rng.uniform(size=N) < sureness, samples(60)
    before, after = (draw(truth, sureness, sampled, sampled | (np.arange(N) < n)) for n in (0, 150))
    assert after[0] > 0.94
    assert after[1] < 0.6 * before[1]


@given(
    st.lists(
        st.tuples(st.booleans(), st.floats(0, 1), st.integers(0, 2), st.integers(0, 1)), min_size=1
    )
)
def test_limits_are_ordered_and_keep_to_what_the_gold_allows(items):
    truth, predicted, status, group = np.array(items, dtype=float).T
    group = np.unique(group, return_inverse=True)[1]
    groups, known = Groups(group, group.max() + 1), status > 0
    design = design_of(Sample(status == 2), known, predicted, 0.9)
    found = group_means(truth[:, None], predicted[:, None], groups, design)
    least, most = (groups.mean(np.where(known, truth, end)[:, None]) for end in (0, 1))
    assert (np.diff([least, found.low, found.estimate, found.high, most], axis=0) > -1e-12).all()


@pytest.mark.parametrize("right", [0, 3, 10])
def test_wilson_equals_scipy(right):
    assert_allclose(wilson(right, 10, 0.9)[1:], binomtest(right, 10).proportion_ci(0.9, "wilson"))
