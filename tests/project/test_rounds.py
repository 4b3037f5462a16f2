"""Rounds of review with slips at random. benchmarks/review.py runs many more."""

import pytest
from review import simulate


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_intervals_that_are_given_hold():
    found = simulate(10, model="shared")
    given = found[found["figure"] != "nothing"]
    assert 15 <= (given["figure"] == "accuracy").sum() < 30
    assert given["covers"].mean() >= 0.93
    assert given["width"].median() < 0.16
