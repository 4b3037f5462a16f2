import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_iaa import Annotations
from sklearn_iaa.exceptions import InputWarning

ROWS = st.lists(
    st.tuples(st.integers(0, 4), st.sampled_from("abc"), st.sampled_from("xyz")), min_size=1
)


def long(rows, **options):
    table = pd.DataFrame(rows, columns=["task", "worker", "label"])
    return Annotations.from_long(table, **options)


@pytest.mark.parametrize(
    ("repeats", "annotator"),
    [("share", "worker"), ("last", "worker"), ("count", "worker"), ("share", None)],
)
@given(batches=st.lists(ROWS, min_size=1, max_size=3))
def test_joining_batches_is_reading_them_as_one_table(batches, repeats, annotator):
    options = {"repeats": repeats, "annotator": annotator}
    joined = Annotations.concat([long(rows, **options) for rows in batches], repeats=repeats)
    whole = long([row for rows in batches for row in rows], items=joined.items, **options)
    assert_allclose(joined.counts, whole.counts)
    assert joined.summary == whole.summary
    if annotator:
        assert sorted(joined.to_long().values.tolist()) == sorted(whole.to_long().values.tolist())


def test_repeats_within_a_batch_stay_as_they_were_read():
    counted = long([(0, "a", "x"), (0, "a", "x")], repeats="count")
    assert Annotations.concat([counted, long([(1, "a", "x")])]).n_votes.tolist() == [2, 1]


def test_gold_carries_over_unless_it_conflicts():
    first = long([(1, "a", "y"), (2, "a", "z")], gold={2: "z"})
    second = long([(2, "b", "x"), (2, "c", "z"), (0, "b", "x")], gold={0: "x"})
    assert Annotations.concat([first, second]).gold.to_dict() == {1: None, 2: "z", 0: "x"}
    with pytest.raises(ValueError, match=r"items \[2\] different gold"):
        Annotations.concat([first, second.with_gold({2: "x"})])


def test_row_numbers_are_no_names():
    first, second = Annotations.from_wide([[0, 1], [1, 1]]), Annotations.from_wide([[2, 2]])
    joined = Annotations.concat([first, second])
    assert_array_equal(joined.counts, [[1, 1, 0], [0, 2, 0], [0, 0, 2]])
    assert joined.items.tolist() == [0, 1, 2]
    assert Annotations.concat([first[1:], first[:1]]).items.tolist() == [1, 0]
    assert len(Annotations.concat([first, second], match_items=True)) == 2


def test_a_frames_default_index_is_matched_with_a_warning():
    frames = [Annotations.from_wide(pd.DataFrame({name: ["x", "y"]})) for name in "ab"]
    with pytest.warns(InputWarning, match="match_items=False"):
        assert Annotations.concat(frames).n_votes.tolist() == [2, 2]
    assert Annotations.concat(frames, match_items=False).n_votes.tolist() == [1] * 4


def test_ids_that_differ_only_in_type_give_a_warning():
    with pytest.warns(InputWarning, match="one type"):
        Annotations.concat([long([(1, "a", "x")]), long([("1", "b", "x")])])


def test_scales_of_numbers_are_merged():
    batches = [long([(0, "a", 1), (0, "b", 3)], order=True), long([(1, "a", 1.5)], order=True)]
    assert Annotations.concat(batches).order.tolist() == [1, 1.5, 3]


def test_items_of_several_columns_are_matched():
    table = pd.DataFrame({"doc": [2, 1, 2, 2], "system": list("baab"), "label": list("xyyy")})
    batches = [
        Annotations.from_long(rows, item=["doc", "system"], annotator=None)
        for rows in (table[:2], table[2:])
    ]
    joined = Annotations.concat(batches)
    assert joined.items.tolist() == [(1, "a"), (2, "b"), (2, "a")]
    assert joined.items.names == ["doc", "system"]
    assert_array_equal(joined.counts, [[0, 1], [1, 1], [0, 1]])


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (long([(0, "a", "x")], annotator=None), "annotator=None"),
        (long([(0, "a", 1)]), "mix types"),
        (long([(0, "a", "x")], order=["y", "x"]), "one scale"),
        (long([(0, "a", "z")]), "one scale"),
        (long([(0, "a", "x")])[[0, 0]], "several rows"),
        (long([(0, "a", "x")], item=["task", "worker"], annotator=None), "annotator=None"),
        (Annotations.from_wide([["x"]]), "row numbers"),
        (np.zeros((2, 2)), "list of Annotations"),
    ],
)
def test_batches_that_do_not_fit_are_refused(other, message):
    with pytest.raises(ValueError, match=message):
        Annotations.concat([long([(0, "a", "x")], order=["x", "y"]), other])
