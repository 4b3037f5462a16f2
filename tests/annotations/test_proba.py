import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from sklearn_iaa import Annotations
from sklearn_iaa._annotations import coded_votes, with_classes
from sklearn_iaa._votes.collect import concatenate

COLUMNS = {name: f"proba_{name}" for name in "xyz"}
NAN = [np.nan] * 2


def mixed_table(seed, n=40):
    """Rows in any order, with repeats; about half have probabilities."""
    rng = np.random.default_rng(seed)
    proba = rng.dirichlet(np.ones(3), n)
    table = pd.DataFrame({"task": rng.integers(9, size=n), "worker": rng.integers(4, size=n)})
    table["label"] = np.array(list("xyz"))[proba.argmax(axis=1)]
    proba[1:][rng.random(n - 1) < 0.5] = np.nan
    table[list(COLUMNS.values())] = proba
    return table


def assert_holds(votes, table):
    found, expected = (
        each.reindex(columns=table.columns).round(9).sort_values(list(table), ignore_index=True)
        for each in (votes.to_long(), table)
    )
    assert_frame_equal(found, expected, check_dtype=False)


@settings(max_examples=10, deadline=None)
@given(st.integers(0, 10**6))
def test_probabilities_stay_with_their_votes(seed):
    table = mixed_table(seed)
    votes = Annotations.from_long(table, proba=COLUMNS)
    assert_holds(votes, table)
    assert_holds(pickle.loads(pickle.dumps(votes)), table)
    assert_holds(with_classes(votes, np.array(list("axyz"), object)), table)
    ids = votes.items[::-2]
    assert_holds(votes.align(ids), table[table["task"].isin(ids)])
    halves = [Annotations.from_long(part, proba=COLUMNS) for part in (table[:15], table[15:])]
    assert_holds(Annotations.concat(halves), table)
    last = Annotations.from_long(table, proba=COLUMNS, repeats="last")
    assert_holds(last, table.drop_duplicates(["task", "worker"], keep="last"))
    coded = coded_votes(votes)
    joined = concatenate([chunk for _, chunk in coded.chunks(6)])
    assert all(map(np.array_equal, joined.stated, coded.stated))


def test_a_confidence_is_spread_and_never_flips_a_vote():
    table = {"task": range(5), "worker": 1, "label": [*"xyzx", None], "p": [0.8, 0.1, None, 1, 0.5]}
    votes = Annotations.from_long(table, confidence="p")
    assert votes.to_long()["label"].tolist() == list("xyzx")
    expected = [[0.8, 0.1, 0.1], [1 / 3] * 3, [np.nan] * 3, [1, 0, 0]]
    assert_allclose(votes.to_long().filter(like="proba_"), expected)
    assert votes.summary["probabilities"] == 3
    assert coded_votes(votes[[2]]).stated is None
    assert coded_votes(Annotations.from_long(table)).stated is None


def test_a_judge_that_is_sampled_several_times_has_one_vote():
    votes = Annotations.from_long({"task": 1, "worker": "judge", "label": list("xxxy")})
    assert_allclose(votes.counts, [[0.75, 0.25]])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([-0.1, -2.3], "softmax"),
        ([80, 20], "Divide percentages"),
        ([0.9, 0.9], "sums to 1.8"),
        ([0.3, None], "sums to 0.3"),
        ([np.inf, 0], "from 0 to 1"),
        (["high", 0.1], "Write numbers"),
    ],
)
def test_values_that_are_no_probabilities_name_their_row(row, message):
    frame = pd.DataFrame([[0.5, 0.5], row], index=[10, 17], columns=["x", "y"])
    with pytest.raises(ValueError, match=f"row 17 has.*{message}"):
        Annotations.from_proba({"judge": frame})
    with pytest.raises(ValueError, match=f"row 17 has.*{message}"):
        Annotations.from_long(frame.assign(task=[1, 2], worker=1), proba=["x", "y"])


def test_swapped_columns_and_too_many_probabilities_are_refused(monkeypatch):
    swapped = dict(zip("yzx", COLUMNS.values(), strict=True))
    with pytest.raises(ValueError, match="its own column"):
        Annotations.from_long(mixed_table(0), proba=swapped)
    monkeypatch.setattr("sklearn_iaa._annotations.guards.MAX_STATED_CELLS", 10)
    with pytest.raises(ValueError, match="past the limit"):
        Annotations.from_long(mixed_table(0), proba=COLUMNS)


def test_from_proba_matches_frames_by_name_and_arrays_by_position():
    first = pd.DataFrame({"yes": [0.9, 0.2], "no": [0.1, 0.8]}, index=["b", "a"])
    second = pd.DataFrame({"no": [0.6, 0.3, np.nan], "yes": [0.4, 0.7, np.nan]}, index=list("acb"))
    table = Annotations.from_proba({"one": first, "two": second}).to_long()
    assert table[["task", "worker", "proba_yes"]].to_numpy().tolist() == [
        ["b", "one", 0.9],
        ["a", "one", 0.2],
        ["a", "two", 0.4],
        ["c", "two", 0.7],
    ]
    votes = Annotations.from_proba({"one": [[0.9, 0.1], NAN]}, classes=["yes", "no"])
    assert votes.counts.tolist() == [[0, 1], [0, 0]]


def test_even_probabilities_favour_no_class_and_agree_by_chance():
    even = np.full((2000, 2), 0.5)
    wide = Annotations.from_proba({"a": even, "b": even}).to_wide().to_numpy(int)
    assert_allclose([wide.mean(), (wide[:, 0] == wide[:, 1]).mean()], 0.5, atol=0.04)


def test_with_proba_adds_a_voter_and_the_items_that_only_it_saw():
    table = {"task": ["7", "10", "7"], "worker": list("aab"), "label": list("xyx")}
    people = Annotations.from_long(table, gold={"7": "y"})
    model = pd.DataFrame([[0.3, 0.7], [0.6, 0.4], [0.1, 0.9]], index=[7, 99, 10])
    votes = people.with_proba({"model": model})
    assert votes.items.tolist() == ["10", "7", "99"]
    assert votes.counts.tolist() == [[0, 2], [2, 1], [1, 0]]
    assert votes.gold.tolist() == [None, "y", None]
    assert votes.annotators.tolist() == ["a", "b", "model"]
    for given_, message in [
        ({"model": model.to_numpy()[:2]}, "align"),
        ({"model": model.to_numpy()}, "3 rows for 2 items"),
        ({"model": model.set_axis(list("pqr"))}, "none is among"),
        ({"model": model.set_axis(["x", "w"], axis=1)}, "the classes are"),
        ({"model": [0.3, 0.7]}, "column_stack"),
        ({"a": model}, "voted already"),
        (model, "for each voter"),
    ]:
        with pytest.raises(ValueError, match=message):
            people.with_proba(given_)
