"""A little correct gold must not harm the other items, however it was picked."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss

from sklearn_iaa import (
    Annotations,
    AnnotatorNoiseEstimator,
    NoiseTransitionEstimator,
    PosteriorLabeler,
)
from sklearn_iaa._annotations import coded_votes
from sklearn_iaa._theory.agreement import agreement_sums
from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.inspection import relabel_priorities

from ..matrices import uniform


@pytest.mark.parametrize("model", [NoiseTransitionEstimator, AnnotatorNoiseEstimator])
@pytest.mark.parametrize("n_gold", [5, 20, 100])
def test_gold_on_the_doubtful_items_leaves_the_noise_alone(rng, model, n_gold):
    y = pd.Series(rng.randint(3, size=2000))
    votes = simulate_votes(y, uniform(3, 0.7), random_state=0)
    doubtful = relabel_priorities(model().fit(votes), votes).index[:n_gold]
    with pytest.warns(UserWarning, match="not drawn at random"):
        noise = model().fit(votes.with_gold(y[doubtful]))
    assert_allclose(noise.T_, uniform(3, 0.7), atol=0.03)
    assert getattr(noise, "correlation_", 0.5) == 0.5


@pytest.mark.parametrize("n_gold", [3, 10, 50, 500])
def test_a_random_sample_is_seldom_taken_for_picked(rng, n_gold):
    y = pd.Series(rng.randint(3, size=2000))
    votes = simulate_votes(y, uniform(3, 0.8), random_state=0)
    samples = (votes.with_gold(y.sample(n_gold, random_state=seed)) for seed in range(100))
    assert sum(agreement_sums(coded_votes(sample)).gold_is_picked for sample in samples) <= 3


@pytest.mark.filterwarnings("ignore:The gold items were not drawn")
@pytest.mark.parametrize("name", ["dog", "rte", "music"])
def test_twenty_gold_labels_do_no_harm_on_real_votes(real, name):
    votes = Annotations.from_long(real(name))
    y = real(name, "gold").set_index("task")["label"].loc[votes.items]
    labeler = PosteriorLabeler(AnnotatorNoiseEstimator())
    before = labeler.fit_transform(votes)
    picks = [relabel_priorities(labeler, votes).index[:20]]
    picks += [y.sample(20, random_state=seed).index for seed in range(5)]
    for picked in picks:
        after, rest = labeler.fit_transform(votes.with_gold(y[picked])), ~y.index.isin(picked)
        assert log_loss(y[rest], after[rest]) < 1.15 * log_loss(y[rest], before[rest])


def test_gold_that_nobody_voted_for():
    votes = Annotations.from_wide([[0, 0, 1], [1, 1, 1]] * 20)
    with pytest.warns(UserWarning, match=r"Nobody voted for \[7\]"):
        assert votes.with_gold({0: 7}).classes.tolist() == [0, 1, 7]
    with pytest.raises(ValueError, match="Leave gold blank"):
        votes.with_gold(np.where(np.arange(40) < 4, 1, -1))
    with pytest.raises(ValueError, match="keyed by item"):
        votes.with_gold("gold")
