"""Ids, scales, checkboxes and several files, from Python."""

import inspect
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_iaa import Annotations
from sklearn_iaa.exceptions import InputWarning
from sklearn_iaa.io import read_annotations, read_questions
from sklearn_iaa.io._columns import column_of, compact, filled, stacked, texts
from sklearn_iaa.io._options import Options


def test_the_signature_holds_every_option():
    _, *parameters = inspect.signature(read_annotations).parameters.values()
    assert {p.name: p.default for p in parameters} == {f.name: f.default for f in fields(Options)}


@given(
    st.lists(st.lists(st.sampled_from(["", "a", " a", "b", "é", 1, 1.0, "1", None])), min_size=1)
)
def test_columns_keep_their_text(parts):
    expected = ["" if c is None else "1" if c == 1 else c.strip() for part in parts for c in part]
    column = stacked([column_of(part) for part in parts])
    assert column.tolist() == compact(column).tolist() == expected
    assert texts(compact(column[::-1])).tolist() == list(dict.fromkeys(expected[::-1]))
    assert filled(column).tolist() == list(map(bool, expected))


def test_valid_utf_8_is_utf_8(save):
    assert read_annotations(save("a,b\n✓,✗\n✓,✓\n")).classes.tolist() == ["✓", "✗"]
    japanese = save("a,b\n猫、,犬\n犬,犬\n".encode("shift_jis"))
    with pytest.raises(ValueError, match="encoding="):
        read_annotations(japanese)
    assert read_annotations(japanese, encoding="shift_jis").classes.tolist() == ["犬", "猫、"]


def test_without_ids_a_row_keeps_its_number(save):
    assert read_annotations(save("a,b\nx,x\n\ny,y\n,\nx,y\n")).items.tolist() == ["1", "3", "5"]


def test_parts_of_an_id_never_run_together(save):
    path = save("p,q,a,b\nx/y,z,1,1\nx,y/z,2,2\n")
    assert len(read_annotations(path, item=["p", "q"])) == 2


def test_rules_that_each_give_one_label(save):
    votes = read_annotations(
        save("id,a,b,c\n" + "".join(f"{i},x,,x\n-{i},,y,\n" for i in range(1, 13)))
    )
    assert (votes.annotators.tolist(), votes.summary["votes"]) == (["a", "b", "c"], 36)


def test_slots_with_a_name_for_each_vote(save):
    rows = [f"{i},w{i % 3},{'xy'[i % 2]},w{(i + 1) % 3},{'xy'[i % 2]}" for i in range(12)]
    votes = read_annotations(save("\n".join(["id,worker1,label1,worker2,label2", *rows])))
    assert votes.to_wide().to_numpy()[1].tolist() == [None, "y", "y"]


@pytest.mark.parametrize("text", ["a,b\n1,1.5\n10,2.50\n1,1\n", "a;b\n1;1,5\n10;2,5\n1;1\n"])
def test_half_points_are_a_scale(save, text):
    assert read_annotations(save(text), header_row=1).order.tolist() == [1, 1.5, 2.5, 10]


def test_orders(save):
    path = save("id,rater,tone,stars\n1,a,Low,1\n1,b,high,2\n")
    found = read_questions(path, order=["low", "mid", "high"])
    assert (found["tone"].order.tolist(), found["stars"].order) == (["low", "mid", "high"], None)
    assert read_questions(path, order={"stars": True})["stars"].order.tolist() == [1, 2]
    with pytest.raises(ValueError, match=r"\['high'\] are not among.*order="):
        read_annotations(path, label="tone", order=["low", "mid"])
    assert read_annotations(save("a,b\n1.1,1.10\n1.1,1.1\n")).classes.tolist() == ["1.1", "1.10"]


SETS = st.lists(st.sets(st.sampled_from(["p", "q r", "None"])), min_size=2, max_size=8)


@given(SETS.filter(any), st.sampled_from(["|".join, "; ".join, ", ".join, "\n".join, repr]))
def test_checkboxes_however_they_are_joined(tmp_path_factory, sets, join):
    path = tmp_path_factory.getbasetemp() / "boxes.csv"
    answers = [join(sorted(ticked)) for ticked in sets]
    pd.DataFrame({"id": range(len(sets)), "rater": "a", "tags": answers}).to_csv(path, index=False)
    found = read_questions(path, checkboxes="tags")
    assert {name: np.asarray(votes).tolist() for name, votes in found.items()} == {
        f"tags/{option}": [option in ticked for ticked in sets] for option in set().union(*sets)
    }


def test_several_files_are_their_concatenation(save):
    paths = [
        save("id,a,b\n1,x,x\n2,y,x\n", "1.csv"),
        save("task,worker,label\n2,c,z\n3,a,y\n", "2.csv"),
    ]
    joined, read = Annotations.concat(map(read_annotations, paths)), read_annotations(paths)
    pd.testing.assert_frame_equal(read.to_long(), joined.to_long())
    with pytest.raises(ValueError, match="given twice"):
        read_annotations(paths[0], history=paths)


def test_the_batch_comes_first_and_has_the_last_word(save):
    old, new = save("id,a,b\n1,x,x\n2,x,x\n", "old.csv"), save("id,a\n2,y\n3,y\n", "new.csv")
    votes = read_annotations(new, history=old, repeats="last")
    assert (votes.items.tolist(), votes.summary["history"]) == (["2", "3", "1"], 1)
    assert votes.counts.tolist() == [[1, 1], [0, 1], [2, 0]]


def test_a_file_for_each_judge(save):
    votes = read_annotations([save(f"id,label\n1,x\n2,{x}\n", f"{x}.csv") for x in "yz"])
    assert votes.to_wide().to_dict("list") == {"y": ["x", "y"], "z": ["x", "z"]}


def test_rows_of_files_without_ids_stay_apart(save):
    paths = [save("a,b\nx,x\ny,y\n", name) for name in ("1.csv", "2.csv")]
    with pytest.warns(InputWarning, match="item='#'"):
        assert read_annotations(paths).items[-1] == "2.csv/2"
    assert len(read_annotations(paths, item="#", annotators="a,b")) == 2
