import numpy as np
import pandas as pd
import pytest

from sklearn_iaa import Annotations, metrics
from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.exceptions import AgreementWarning, InputWarning
from sklearn_iaa.metrics._accuracy import ranking_score

from ..matrices import T3

pytestmark = pytest.mark.filterwarnings("error")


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
    with pytest.warns(AgreementWarning, match=r"outside .* audit\.accuracy"):
        score = metrics.corrected_accuracy(votes, [0, 1], T=np.full((2, 2), 0.5))
    assert score == pytest.approx(2)


def test_a_voter_scored_against_the_votes_is_noticed_but_a_search_stays_quiet(rng):
    votes = simulate_votes(rng.randint(3, size=300), T3, random_state=0)
    for predicted, name in (votes.to_wide()[1], r"votes of \[1\]"), (np.asarray(votes), "majority"):
        with pytest.warns(InputWarning, match=f"{name}.* audit.accuracy"):
            score = metrics.corrected_accuracy(votes, predicted)
        assert ranking_score(votes, predicted) == score


def test_a_series_of_predictions_is_matched_by_item(rng):
    labels = pd.Series(rng.randint(3, size=40), [f"item-{i}" for i in range(40)])
    shuffled = labels.sample(frac=1, random_state=0)
    assert metrics.corrected_accuracy(labels, shuffled) == 1
    assert metrics.corrected_accuracy(labels[:10], shuffled) == 1
    assert metrics.corrected_accuracy(labels, pd.Series(labels.to_numpy())) == 1
    assert metrics.corrected_accuracy(shuffled.to_numpy(), shuffled) == 1


def test_a_missing_or_unknown_prediction_is_wrong_with_or_without_gold():
    votes = Annotations.from_wide([["x"], ["y"], ["y"], ["y"]])
    for scored in votes, votes.with_gold(list("xyyy")):
        with pytest.warns(InputWarning, match="no prediction"):
            assert metrics.corrected_accuracy(scored, ["x", "y", None, "z"]) == 0.5


def test_random_gold_moves_the_score_to_the_truth(rng):
    # The annotators and the predictions all follow one guess, which is right on 45% of the items.
    truth = rng.randint(3, size=2000)
    guess = np.where(rng.rand(2000) < 0.45, truth, (truth + 1) % 3)
    votes = simulate_votes(guess, 0.8 * np.eye(3) + 0.2 / 3, random_state=0)
    errors = []
    for n_gold in 0, 20, 200, 2000:
        checked = votes.with_gold(dict(enumerate(truth[:n_gold])))
        errors.append(abs(ranking_score(checked, guess) - (guess == truth).mean()))
    assert errors[0] > 0.5
    assert np.less(errors[1:], [0.25, 0.07, 1e-12]).all()
