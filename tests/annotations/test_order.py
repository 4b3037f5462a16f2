import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sklearn_iaa import Annotations
from sklearn_iaa._annotations import class_ranks, class_scores, with_classes
from sklearn_iaa.exceptions import InputWarning

SCALE = ["low", "mid", "high"]
WIDE = [["low", "high"], ["high", "high"]]
LONG = {"task": [0, 0, 1, 1], "worker": list("abab"), "label": ["low", "high", "high", "high"]}
ORDERED = pd.CategoricalDtype(SCALE, ordered=True)


@pytest.mark.parametrize(
    "read",
    [
        lambda: Annotations.from_wide(WIDE, order=SCALE),
        lambda: Annotations.from_wide(WIDE, order=SCALE, classes=sorted(SCALE)),
        lambda: Annotations.from_wide(pd.DataFrame(WIDE).astype(ORDERED), order=True),
        lambda: Annotations.from_long(LONG, order=SCALE),
        lambda: Annotations.from_long(LONG, order=SCALE, annotator=None),
        lambda: Annotations.from_long(pd.DataFrame(LONG).astype({"label": ORDERED}), order=True),
        lambda: Annotations.from_counts([[1, 0, 1], [0, 0, 2]], order=SCALE),
        lambda: Annotations.from_counts({"high": [1, 2], "low": [1, 0]}, order=SCALE),
        lambda: Annotations.from_counts([[1, 1], [2, 0]], classes=["high", "low"], order=SCALE),
    ],
)
def test_every_reader_gives_the_scale_and_it_lasts(read):
    votes = read()
    assert votes.classes.tolist() == ["high", "low", "mid"]
    assert_array_equal(votes.counts, [[1, 1, 0], [2, 0, 0]])
    assert_array_equal(class_ranks(votes), [2, 0, 1])
    assert_array_equal(class_scores(votes), [3, 1, 2])
    stored = pickle.loads(pickle.dumps(votes))
    joined = Annotations.concat([votes[:1], votes[1:]])
    for same in votes, votes[::-1], votes.with_gold({0: "mid"}), stored, joined:
        assert same.order.tolist() == SCALE


@pytest.mark.parametrize(
    "read",
    [
        lambda **options: Annotations.from_wide(pd.DataFrame(WIDE).astype(ORDERED), **options),
        lambda **options: Annotations.from_long(
            pd.DataFrame(LONG).astype({"label": ORDERED}), **options
        ),
    ],
)
def test_an_ordered_type_orders_the_classes_but_adds_none_and_binds_no_gold(read):
    votes = read()
    assert votes.classes.tolist() == ["high", "low"]
    assert votes.order.tolist() == ["low", "high"]
    stored = pickle.loads(pickle.dumps(votes))
    for same in votes, votes[::-1], stored, Annotations.concat([votes[:1], votes[1:]]):
        with pytest.warns(InputWarning, match="Nobody voted"):
            assert same.with_gold({0: "mid"}).order.tolist() == SCALE
        with pytest.warns(InputWarning, match="Nobody voted") as caught:
            odd = same.with_gold({0: "top"})
        assert (odd.classes.tolist(), odd.order, len(caught)) == (["high", "low", "top"], None, 1)
    with pytest.warns(InputWarning, match="Nobody voted"):
        assert read(gold={0: "top"}).order is None


def test_batches_that_use_different_categories_share_their_scale():
    weeks = [pd.DataFrame([row]).astype(ORDERED) for row in (["low", "high"], ["mid", "low"])]
    joined = Annotations.concat([Annotations.from_wide(week) for week in weeks], match_items=False)
    assert joined.order.tolist() == SCALE


def test_unused_categories_may_be_of_any_type():
    labels = pd.Categorical([2, 1], [2, 1.5, 1, "unsure"], ordered=True)
    votes = Annotations.from_long({"task": [0, 0], "label": labels}, annotator=None)
    assert (votes.order.tolist(), votes.classes.dtype) == ([2, 1], np.int64)


def test_without_a_scale_there_is_no_order():
    frame = pd.DataFrame(WIDE)
    for votes in (
        Annotations.from_wide([[1, 2]]),
        Annotations.from_wide(frame.astype("category")),
        Annotations.from_wide(frame.astype(ORDERED), order=False),
        Annotations.from_wide(frame.astype({0: ORDERED})),
        Annotations.from_wide(frame.astype(ORDERED), classes=["low", "high", "other"]),
    ):
        assert votes.order is class_ranks(votes) is class_scores(votes) is None


def test_votes_stored_before_there_were_scales_have_no_order():
    stored = Path(__file__).parents[1] / "stored" / "core-1.pickle"
    with warnings.catch_warnings(action="ignore"):  # of another scikit-learn's estimators
        assert pickle.loads(stored.read_bytes())["votes"].order is None


def test_half_points_are_classes_of_a_scale():
    table = [[1, 1.5], [10, None]]
    with pytest.raises(ValueError, match="order="):
        Annotations.from_wide(table)
    votes = Annotations.from_wide(table, order=True)
    assert votes.order.tolist() == class_scores(votes).tolist() == [1, 1.5, 10]
    with pytest.warns(InputWarning, match="Nobody voted"):
        assert votes.with_gold({1: 2.5}).order.tolist() == [1, 1.5, 2.5, 10]


def test_other_classes_keep_the_order_where_they_have_a_place():
    votes = Annotations.from_wide(WIDE, order=SCALE)
    assert with_classes(votes, np.array(["high", "low"], object)).order.tolist() == ["low", "high"]
    grades = Annotations.from_wide([[3, 1]], order=[3, 1])
    assert with_classes(grades, np.arange(4)).order.tolist() == [3, 2, 1, 0]
    with pytest.warns(InputWarning, match="no place"):
        assert with_classes(votes, np.array(["high", "low", "odd"], object)).order is None


def test_marks_among_ordered_categories_are_no_classes():
    labels = pd.Categorical(["?", "b", "a"], ["?", "", "b", "a"], ordered=True)
    votes = Annotations.from_long(
        {"task": [0, 0, 0], "label": labels}, annotator=None, missing_values="?"
    )
    assert votes.order.tolist() == ["b", "a"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": True}, "orders numbers"),
        ({"order": "low,high"}, "expected a list"),
        ({"order": {"low", "high"}}, "expected a list"),
        ({"order": ["low", "low", "high"]}, "order=.* repeats"),
        ({"order": ["low", "mid"]}, r"\['high'\] have no place"),
        ({"order": SCALE, "classes": ["low", "high"]}, "same labels in both"),
        ({"order": SCALE, "gold": {0: "top"}}, "top"),
    ],
)
def test_bad_orders_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Annotations.from_wide(WIDE, **options)


def test_later_gold_must_lie_on_the_scale():
    with pytest.raises(ValueError, match=r"\['top'\] have no place"):
        Annotations.from_wide(WIDE, order=SCALE).with_gold({0: "top", 1: "low"})
