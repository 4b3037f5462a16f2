"""Columns that look like votes, annotators or gold, and are not."""

import numpy as np
import pandas as pd
import pytest

from sklearn_iaa.exceptions import InputWarning
from sklearn_iaa.io import read_annotations

IDS = np.arange(30)
PETS = np.array(["cat", "dog", "emu"])
WIDE = pd.DataFrame({"id": IDS, "a": PETS[IDS % 3], "b": PETS[IDS % 2]})
LONG = WIDE.melt("id", var_name="worker", value_name="label")


@pytest.fixture
def read(tmp_path):
    def read(table, **options):
        table.to_csv(tmp_path / "votes.csv", index=False)
        return read_annotations(tmp_path / "votes.csv", **options)

    return read


@pytest.mark.parametrize("name", ["llm", "model", "expert"])
def test_an_annotator_named_like_a_column_of_annotators(read, name):
    votes = read(WIDE.rename(columns={"b": name}))
    assert (votes.annotators.tolist(), votes.summary["votes"]) == (["a", name], 60)


def test_names_beside_votes_are_refused(read):
    table = WIDE.assign(by_1=np.array(["w1", "w2"])[IDS % 2], by_2=np.array(["w2", "w1"])[IDS % 2])
    with pytest.raises(ValueError, match=r"annotators=\['a', 'b'\] +# 60 votes"):
        read(table)
    assert read(table, annotators=["a", "b"]).classes.tolist() == PETS.tolist()


def test_a_row_of_totals_is_no_item(read):
    votes = read(pd.concat([WIDE, pd.DataFrame([{"id": "Total", "a": 30, "b": 30}])]))
    assert (len(votes), votes.summary["skipped"]) == (30, {"notes": 1})


def test_row_numbers_are_not_taken_for_items(read):
    table = LONG.assign(comment_id=LONG["id"], id=range(60))
    with pytest.raises(ValueError, match="item='comment_id'"):
        read(table)
    assert len(read(table, item="comment_id")) == 30


def test_a_flag_is_not_taken_for_gold(read):
    with pytest.raises(ValueError, match=r"(?s)gold column 'golden'.*gold=False"):
        read(LONG.assign(golden=LONG["id"] < 3))


def test_gold_that_only_repeats_the_majority_is_pointed_out(read):
    labels = np.resize(PETS, 40)
    table = pd.DataFrame({"id": range(40), "a": labels, "b": labels, "c": np.roll(labels, 1)})
    with pytest.warns(InputWarning, match="'truth' is always the most voted"):
        read(table.assign(truth=labels))
    assert read(table.assign(truth=[*labels[:-1], labels[-2]])).summary["gold"] == 40


def test_gold_needs_ids_or_a_file_that_exists(read):
    with pytest.raises(TypeError, match="with_gold"):
        read(WIDE, gold=PETS[IDS % 3])
    with pytest.raises(FileNotFoundError):
        read(WIDE, gold="absent.csv")


def test_named_marks_add_to_those_that_always_mean_no_vote(read):
    table = WIDE.replace({"a": {"emu": "skip"}, "b": {"cat": "#N/A"}})
    assert read(table, missing_values="skip").classes.tolist() == ["cat", "dog"]


def test_a_label_that_repeats_a_word_is_no_list_of_votes(read):
    assert "very very good" in read(WIDE.replace("cat", "very very good")).classes


def test_a_measurement_is_not_taken_for_unanimous_labels(read):
    table = LONG[["id", "worker"]].assign(pet=PETS[LONG["id"] % 3], lead=np.arange(60) % 7)
    with pytest.raises(ValueError, match=r"(?s)label='lead'.*label='pet'"):
        read(table)
