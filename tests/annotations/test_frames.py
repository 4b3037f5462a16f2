"""Tables of other libraries, compound items, and values given for each item."""

import pickle
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from sklearn_iaa import Annotations
from sklearn_iaa._annotations.rows import by_id
from sklearn_iaa.exceptions import InputWarning

BIG = 2**60  # as floats, BIG and BIG + 1 are equal


def _arrow_categories(columns):
    return pa.table({k: pa.array(v).dictionary_encode() for k, v in columns.items()})


def _nullable(columns):
    return pd.DataFrame({k: pd.array(v) for k, v in columns.items()})


def _pandas_categories(columns):
    return _nullable(columns).astype("category")


@pytest.fixture(
    params=[
        dict,
        pl.DataFrame,
        pa.table,
        _arrow_categories,
        _pandas_categories,
        _nullable,
        lambda columns: {k: pl.Series(v) for k, v in columns.items()},
    ],
    ids=["dict", "polars", "arrow", "arrow-coded", "categorical", "nullable", "dict-of-polars"],
)
def frame(request):
    return request.param


@pytest.mark.parametrize(("a", "b"), [("x", "y"), (BIG, BIG + 1), (False, True)])
def test_gaps_change_no_label_or_id(frame, a, b):
    wide = Annotations.from_wide(frame({"ann": [b, a, None], "bo": [b, None, a]}))
    assert wide.annotators.tolist() == ["ann", "bo"]
    columns = {"task": [b, a, None, b], "worker": [a, b, None, b], "label": [b, a, None, None]}
    long = Annotations.from_long(frame(columns))
    assert wide.classes.tolist() == long.classes.tolist() == long.items.tolist() == [a, b]
    assert_array_equal(wide.counts, [[0, 2], [1, 0], [1, 0]])
    assert long.to_long().values.tolist() == [[a, b, a], [b, a, b]]


def test_counts_keep_their_names(frame):
    votes = Annotations.from_counts(frame({"yes": [3, 0], "no": [1, 2]}))
    assert votes.classes.tolist() == ["no", "yes"]
    assert_array_equal(votes.counts, [[1, 3], [2, 0]])
    assert votes.n_votes.tolist() == [4, 2]


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_other_columns_are_ignored_and_missing_ones_named(make):
    table = make({"task": [1], "worker": ["a"], "answer": ["x"], "boxes": [[{"x": 1}]]})
    assert Annotations.from_long(table, label="answer").classes.tolist() == ["x"]
    with pytest.raises(ValueError, match=r"'answer', 'boxes'.*label="):
        Annotations.from_long(table)


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_dates_name_items(make):
    table = make({"task": [date(2020, 1, 2), date(2020, 1, 1)], "label": ["x", "y"]})
    assert Annotations.from_long(table, annotator=None).items.day.tolist() == [1, 2]


def test_an_annotator_with_only_nulls():
    table = pl.DataFrame({"a": ["x"], "b": [None], "c": pl.Series([None], dtype=pl.String)})
    assert Annotations.from_wide(table).n_votes.tolist() == [1]


def test_a_polars_enum_is_an_ordered_scale():
    labels = pl.Series(["high", None, "low"], dtype=pl.Enum(["low", "high"]))
    votes = Annotations.from_long(
        pl.DataFrame({"task": [0, 1, 2], "label": labels}), annotator=None
    )
    assert votes.order.tolist() == ["low", "high"]
    assert_array_equal(votes.counts, [[1, 0], [0, 0], [0, 1]])


@pytest.mark.parametrize(
    "column", [list, pl.Series, pa.array, lambda v: pd.Series(v, dtype="Int64")]
)
def test_large_gold_beside_a_gap(column):
    votes = Annotations.from_wide([[BIG], [BIG + 1]], gold=column([BIG + 1, None]))
    assert votes.gold.tolist() == [BIG + 1, None]


def test_n_votes_counts_shared_repeats_once():
    table = {"task": [0] * 4, "worker": list("aaab"), "label": list("xyzx")}
    for repeats, expected in {"share": 2, "last": 2, "count": 4}.items():
        n_votes = Annotations.from_long(table, items=[1, 0], repeats=repeats).n_votes
        assert n_votes.tolist() == [0, expected]
        assert n_votes.dtype.kind == "i"


@given(st.lists(st.tuples(st.integers(-2, 2), st.sampled_from("ab"), st.booleans()), min_size=1))
def test_compound_items_and_anonymous_votes_match_a_cross_table(rows):
    table = pd.DataFrame(rows, columns=["doc", "system", "label"])
    votes = Annotations.from_long(table, item=["doc", "system"], annotator=None)
    expected = pd.crosstab([table["doc"], table["system"]], table["label"])
    assert votes.items.tolist() == expected.index.tolist()
    assert_array_equal(votes.counts, expected)
    assert (votes.summary["votes"], votes.summary["repeats"]) == (len(rows), 0)


COMPOUND = pd.DataFrame(
    {"doc": [1, 1, 2], "system": list("aba"), "worker": 0, "label": list("xyy")}
)
KEYS = [(2, "a"), (9, "a"), (1, "b"), (1, "a")]
KEY_FRAME = pd.DataFrame(KEYS, columns=["doc", "system"]).assign(text="")


@pytest.mark.parametrize("items", [KEYS, KEY_FRAME, pl.from_pandas(KEY_FRAME)])
def test_compound_items_take_an_order_of_rows_and_gold(items):
    votes = Annotations.from_long(
        COMPOUND, item=["doc", "system"], items=items, gold={KEYS[2]: "x"}
    )
    votes = pickle.loads(pickle.dumps(votes))
    assert votes.items.tolist() == KEYS
    assert votes.n_votes.tolist() == [1, 0, 1, 1]
    assert votes.gold.tolist() == [None, None, "x", None]
    assert votes.with_gold(votes.gold[::-1]).gold.equals(votes.gold)
    assert np.asarray(votes)[[0, 2, 3]].tolist() == ["y", "x", "x"]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (COMPOUND.assign(doc=[1, None, 2]), {}, r"no item.*rows \[1\]"),
        (COMPOUND, {"items": [1, 2]}, "a tuple"),
        (COMPOUND, {"annotator": "system"}, "a different column"),
        (COMPOUND, {"label": ["label"]}, "the name of a column"),
    ],
)
def test_bad_compound_items(table, options, message):
    with pytest.raises(ValueError, match=message):
        Annotations.from_long(table, item=["doc", "system"], **options)


def test_values_are_aligned_by_key_and_never_by_the_last_position():
    items = pd.Index(["b", "a", "c", "a"])
    values = pd.Series([1, 1, 2, 3], index=["a", "a", "b", "z"])
    with pytest.warns(InputWarning, match=r"by names 1 unknown item, such as \['z'\]"):
        assert by_id(values, items, "by").tolist() == [2, 1, None, 1]
    assert by_id(values, items, "by", extra_ok=True).tolist() == [2, 1, None, 1]
    assert by_id({}, items, "by").tolist() == [None] * 4
    with pytest.raises(ValueError, match="two different"):
        by_id(pd.Series([1, 2], index=["a", "a"]), items, "by")
