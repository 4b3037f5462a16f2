import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_iaa import Annotations

pytestmark = pytest.mark.filterwarnings("ignore:Nobody voted")

rows = st.lists(
    st.tuples(st.integers(0, 6), st.sampled_from("abcd"), st.sampled_from("xyz")), min_size=1
)


def long(records, **options):
    return Annotations.from_long(
        pd.DataFrame(records, columns=["task", "worker", "label"]), **options
    )


@pytest.mark.parametrize(
    "table",
    [
        [[1, 1, None], [2, float("nan"), 1]],
        np.array([[1, 1, np.nan], [2, np.nan, 1]]),
        np.ma.masked_equal([[1, 1, -1], [2, -1, 1]], -1),
        pd.DataFrame([[1, 1, None], [2, None, 1]], dtype="Int64"),
        pd.DataFrame([[1, 1, None], [2, None, 1]]).astype("category"),
        pl.DataFrame({"a": [1, 2], "b": [1, None], "c": [None, 1]}),
        {"a": [1, 2], "b": [1, ""], "c": [" ", 1]},
    ],
)
def test_every_wide_container_gives_the_same_votes(table):
    votes = Annotations.from_wide(table)
    assert votes.classes.tolist() == [1, 2]
    assert votes.classes.dtype.kind == "i"
    assert_array_equal(votes.counts, [[2, 0], [1, 1]])
    assert (votes.summary["votes"], votes.summary["blanks"]) == (4, 2)


@given(rows, st.sampled_from(["share", "last", "count"]))
def test_counts_equal_a_count_by_hand(records, repeats):
    votes = long(records, repeats=repeats, classes=list("xyz"))
    expected = pd.DataFrame(0.0, sorted({r[0] for r in records}), list("xyz"))
    for item, worker in {r[:2] for r in records}:
        cast = [r[2] for r in records if r[:2] == (item, worker)]
        for label in cast[-1:] if repeats == "last" else cast:
            expected.loc[item, label] += 1 / len(cast) if repeats == "share" else 1
    assert_allclose(votes.counts, expected)
    assert votes.summary["repeats"] == len(records) - len({r[:2] for r in records})


@given(rows, st.randoms(use_true_random=False))
def test_no_vote_is_lost_and_order_does_not_matter(records, random):
    shuffled = random.sample(records, len(records))
    assert list(long(shuffled).to_long().itertuples(index=False)) == sorted(records)
    assert_array_equal(long(shuffled), long(records))


@given(rows, st.data())
def test_slices_and_pickles_keep_votes_gold_and_majority(records, data):
    votes = long(records, gold={records[0][0]: "y"})
    index = data.draw(st.lists(st.integers(0, len(votes) - 1), min_size=1))
    part = pickle.loads(pickle.dumps(votes[np.array(index), ...]))
    assert_array_equal(part.counts, votes.counts[index])
    assert part.gold.equals(votes.gold.iloc[index])
    assert_array_equal(part, np.asarray(votes)[index])


def test_ties_do_not_favour_the_first_class():
    shares = np.bincount(Annotations.from_wide([[0, 1, 2]] * 3000)) / 3000
    assert_allclose(shares, 1 / 3, atol=0.03)


def test_items_fix_the_order_and_keep_items_without_votes():
    votes = long([("b", "w", "x"), ("a", "w", "y"), ("d", None, None)], items=list("cbad"))
    assert votes.items.tolist() == list("cbad")
    assert_array_equal(votes.counts, [[0, 0], [1, 0], [0, 1], [0, 0]])


def test_long_polars_and_categorical_tables():
    table = {"task": ["b", "a", "a"], "worker": [5, 5, 70], "label": [True, False, True]}
    for frame in pl.DataFrame(table), pd.DataFrame(table).astype("category"):
        votes = Annotations.from_long(frame)
        assert (votes.items.tolist(), votes.annotators.tolist()) == (["a", "b"], [5, 70])
        assert votes.classes.dtype == bool
        assert_array_equal(votes.counts, [[1, 1], [0, 1]])


def test_wide_round_trip_leaves_the_input_alone():
    table = pd.DataFrame({"a": ["x", None], "b": ["y", "y"]}, index=["p", "q"], dtype=object)
    before = table.copy()
    assert Annotations.from_wide(table).to_wide().equals(before)
    assert table.equals(before)


def test_counts_follow_their_class_names():
    frame = pd.DataFrame({"yes": [3, 0], "no": [1, 2]})
    for votes in (
        Annotations.from_counts(frame),
        Annotations.from_counts(frame, classes=["no", "yes"]),
        Annotations.from_counts(sparse.csr_matrix(frame), classes=["yes", "no"]),
    ):
        assert votes.classes.tolist() == ["no", "yes"]
        assert_array_equal(votes.counts, [[1, 3], [2, 0]])


@pytest.mark.parametrize("gold", [{"q": 3}, pd.Series({"q": 3.0, "p": None}), [np.nan, 3]])
def test_gold_in_every_form_may_add_a_class(gold):
    votes = Annotations.from_wide(pd.DataFrame([[1, 5], [5, 5]], index=["p", "q"]), gold=gold)
    assert votes.gold.tolist() == [None, 3]
    assert_array_equal(votes.counts, [[1, 0, 1], [0, 0, 2]])
    assert votes.with_gold(None).summary["gold"] == 0


def test_thousands_of_annotators_are_stored_sparsely(rng):
    table = {
        "task": np.arange(60_000) // 3,
        "worker": np.arange(60_000),
        "label": rng.randint(3, size=60_000),
    }
    assert len(pickle.dumps(Annotations.from_long(table))) < 2_000_000


LONG = np.column_stack([np.arange(270) // 3, np.arange(270) % 40, np.arange(270) % 2])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([[0.2, 0.8], [0.4, 0.6]], "continuous"),
        ([[1, np.inf]], "continuous"),
        ([["1", 1], ["2", 2]], "mix types"),
        ([[0, -1], [1, 1]], "missing_values=-1"),
        (LONG, "from_long"),
        (pd.DataFrame({"task": [1], "worker": ["a"], "label": ["x"]}), "from_long"),
        ([[f"id{i}", "x", "y"] for i in range(30)], "ids or free text"),
        ([[f"a{i}", f"b{i}"] for i in range(20_000)], "5,000 classes"),
        ([["x", "y"], ["x"]], "differ in length"),
        (["x", "y"], "2D"),
        ([[None, None]], "no votes"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "twice"),
    ],
)
def test_bad_wide_tables(table, message):
    with pytest.raises(ValueError, match=message):
        Annotations.from_wide(table)


@pytest.mark.parametrize(
    ("records", "options", "message"),
    [
        ([(1, "a", "x")], {"label": "answer"}, "label="),
        ([(1, None, "x")], {}, "no annotator"),
        ([(1, "a", "x"), (2, "a", "x")], {"items": [1]}, "items= lacks"),
        ([(1, "a", "x")], {"items": [1, 1]}, "repeats"),
        ([(1, "a", "x")], {"classes": ["y"]}, r"'x'.*classes="),
        ([(1, "a", "x")], {"gold": ["x", "x"]}, "lengths differ"),
        ([(1, "a", "x")], {"gold": {"one": "x"}}, "unknown item"),
        ([(1, "a", "x")], {"gold": {1: 0}}, "mix types"),
        ([(1, "a", "x")], {"repeats": "first"}, "repeats='first'"),
        ([(i, "a", f"text {i}") for i in range(500)], {}, "free text"),
        ([(i, "a", i % 6000) for i in range(12_000)], {}, "limit is 5,000"),
    ],
)
def test_bad_long_tables(records, options, message):
    with pytest.raises(ValueError, match=message):
        long(records, **options)


@pytest.mark.parametrize("counts", [[[0.5, 0.5]], [[-1, 2]], [[np.nan, 1]], [["x", "y"]], [1, 2]])
def test_bad_counts(counts):
    with pytest.raises(ValueError, match="whole numbers"):
        Annotations.from_counts(counts)


def test_a_thousand_classes_are_not_taken_for_ids(rng):
    table = np.tile(rng.randint(1000, size=(2000, 1)), 3)
    assert len(Annotations.from_wide(table).classes) > 800


def test_doubtful_input_warns():
    with pytest.warns(UserWarning, match="'nan' is read as a class"):
        Annotations.from_wide(np.array([["x", np.nan]]))
    with pytest.warns(UserWarning, match="1 unknown item"):
        long([(1, "a", "x")], gold={1: "x", 2: "x"})
