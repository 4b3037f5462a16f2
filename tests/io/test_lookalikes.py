"""Tables that resemble another layout, or that hold something worked out from the votes."""

import numpy as np
import pandas as pd
import pytest

from sklearn_iaa.exceptions import InputWarning
from sklearn_iaa.io import read_annotations

N_ITEMS = 60
RNG = np.random.default_rng(0)
TRUTH = RNG.integers(3, size=N_ITEMS)
CODES = np.where(
    RNG.random((N_ITEMS, 3)) < 0.75, TRUTH[:, None], RNG.integers(3, size=(N_ITEMS, 3))
)
PETS = np.array(["cat", "dog", "emu"])
COUNTS = (CODES[:, :, None] == np.arange(3)).sum(axis=1)
IDS = np.arange(101, 101 + N_ITEMS)
CODERS = ["coder1", "coder2", "coder3"]
WIDE = pd.DataFrame(PETS[CODES], columns=CODERS).assign(id=IDS)[["id", *CODERS]]
SCORES = WIDE.assign(**dict(zip(CODERS, CODES.T + 1, strict=True)))
TALLY = pd.DataFrame(COUNTS, columns=PETS).assign(id=IDS)
LONG = WIDE.melt("id", var_name="worker", value_name="label")


def assert_right(votes, n_annotators=3):
    assert votes.counts.tolist() == COUNTS.tolist()
    assert len(votes.annotators) == n_annotators


@pytest.mark.parametrize("name", ["mean", "Median", "sum", "std"])
def test_a_statistic_of_the_votes_is_no_annotator(save, name):
    votes = read_annotations(
        save(SCORES.assign(**{name: SCORES[CODERS].agg(name.lower(), axis=1)}))
    )
    assert_right(votes)
    assert votes.summary["ignored_columns"] == [name]


def test_annotators_may_be_called_alpha_or_sd(save):
    assert_right(read_annotations(save(SCORES.set_axis(["id", "alpha", "beta", "SD"], axis=1))))


def test_a_column_that_repeats_the_majority_is_named(save):
    with pytest.raises(ValueError, match=r"(?s)\['Mehrheit'\].*annotators='coder\*'"):
        read_annotations(save(WIDE.assign(Mehrheit=PETS[COUNTS.argmax(axis=1)])))
    assert len(read_annotations(save(WIDE.assign(Dee=PETS[TRUTH]))).annotators) == 4


@pytest.mark.parametrize("formula", [np.min, np.max, np.ptp])
def test_a_column_that_a_formula_works_out_is_a_reason_to_ask(save, formula):
    table = SCORES.assign(Dee=formula(CODES, axis=1) + 1)
    with pytest.raises(ValueError, match=r"(?s)\['Dee'\].*annotators='coder\*'"):
        read_annotations(save(table))


def test_a_judge_who_sometimes_explains_itself_is_not_dropped(save):
    answers = [f"I would say that {i} is hard to tell" if i % 3 == 0 else "cat" for i in IDS]
    with pytest.raises(ValueError, match="'Dee' may hold votes too"):
        read_annotations(save(WIDE.assign(Dee=answers)))


@pytest.mark.parametrize(("place", "row"), [(1, ",score,score,score"), (61, "Summe,118,121,125")])
def test_a_heading_or_a_sum_is_no_item_whatever_it_is_called(save, place, row):
    lines = SCORES.to_csv(index=False).splitlines()
    with pytest.raises(ValueError, match=f"Row {place + 1} holds"):
        read_annotations(save("\n".join([*lines[:place], row, *lines[place:]])))
    assert len(read_annotations(save("\n".join([*lines, "200,4,5,4"])))) == 61


def test_a_comma_in_a_text_does_not_shift_a_rows_votes(save):
    table = WIDE.assign(text="fine")[["id", "text", *CODERS]].to_csv(index=False)
    with pytest.raises(ValueError, match=r"rows \[2\] have more cells"):
        read_annotations(save(table.replace("fine", "fine, really", 1)))


def test_two_stray_quotes_do_not_swallow_the_rows_between_them(save):
    texts = [f"sentence {i} of a long story" for i in IDS]
    texts[5], texts[20] = f'"{texts[5]}', f'{texts[20]}"'
    table = WIDE.assign(text=texts)
    lines = ["\t".join(map(str, row)) for row in (table.columns, *table.to_numpy())]
    assert_right(read_annotations(save("\n".join(lines), "votes.tsv")))


def test_subjects_may_be_the_ones_who_vote(save):
    subjects = np.where(RNG.random((20, 12)) < 0.8, TRUTH[:20, None], 0)
    table = pd.DataFrame(PETS[subjects], [f"{i}.png" for i in range(20)]).rename_axis("stimulus")
    table = table.reset_index().melt("stimulus", var_name="subject", value_name="response")
    votes = read_annotations(save(table))
    assert (len(votes), len(votes.annotators)) == (20, 12)


def test_a_text_that_comes_twice_makes_no_long_table():
    texts = [f"this is simulated sentence {max(i, 1)}" for i in range(3 * N_ITEMS)]
    table = pd.DataFrame(PETS[np.tile(CODES, (3, 1))], columns=["Ann", "Bo", "Cy"])
    with pytest.raises(ValueError, match="item='#', annotators=") as refusal:
        read_annotations(table.assign(text=texts))
    assert "annotator=" not in str(refusal.value)


@pytest.mark.parametrize("gap", ["", "\n"])
def test_statistics_under_a_table_are_no_items(save, gap):
    votes = read_annotations(save(f"{SCORES.to_csv(index=False)}{gap}Mean,2,2,2\nKappa,0.7,,\n"))
    assert_right(votes)
    assert votes.summary["skipped"]["notes"] == 2


def test_in_a_list_of_words_mean_is_an_item(save):
    assert read_annotations(save("item,a,b\nkind,x,x\ncruel,y,y\nmean,y,x\n")).items[-1] == "mean"


def test_few_ids_that_are_also_scores(save):
    votes = read_annotations(save("essay,A,B\n1,2,2\n2,3,3\n3,1,1\n4,4,5\n5,5,4\n"))
    assert votes.annotators.tolist() == ["A", "B"]


def test_counts_among_other_numbers(save):
    path = save(TALLY.assign(length=IDS % 17, year=2000 + IDS % 5))
    with pytest.raises(ValueError, match=r"\['cat', 'dog', 'emu'\] may count"):
        read_annotations(path)
    assert_right(read_annotations(path, layout="counts"), 0)


def test_a_few_rows_of_counts(save):
    with pytest.raises(ValueError, match="layout='counts'"):
        read_annotations(save("id,x,y,z\n1,3,1,1\n2,0,4,1\n3,1,1,3\n4,4,0,1\n"))


def test_shares_are_no_labels(save):
    shares = (TALLY.set_index("id") / 3).round(2).reset_index()
    with pytest.raises(ValueError, match="share of the votes"):
        read_annotations(save(shares))
    beside = WIDE.merge(shares.rename(columns=lambda name: name + "_conf" * (name != "id")))
    assert_right(read_annotations(save(beside)))


@pytest.mark.parametrize("zeros", [True, False])
def test_a_row_for_each_item_and_label_with_its_count(save, zeros):
    table = TALLY.melt("id", var_name="label", value_name="count").sort_values("id")
    assert_right(read_annotations(save(table if zeros else table[table["count"] > 0])), 0)


def test_a_subject_may_be_the_one_who_votes(save):
    path = save(LONG.set_axis(["stimulus", "subject", "response"], axis=1))
    assert_right(read_annotations(path))
    assert_right(read_annotations(save(LONG.set_axis(["subject", "Arzt", "label"], axis=1))))


def test_the_author_of_a_post_is_no_annotator(save):
    path = save(LONG.rename(columns={"worker": "Bewerter"}).assign(user=LONG["id"] % 20))
    with pytest.raises(ValueError, match="annotator='Bewerter'"):
        read_annotations(path)
    assert_right(read_annotations(path, annotator="Bewerter"))


def test_an_id_that_numbers_the_votes(save):
    with pytest.raises(ValueError, match="item='tweet'"):
        read_annotations(save(LONG.rename(columns={"id": "tweet"}).assign(id=LONG.index)))


def test_advice_never_makes_the_label_part_of_the_item(save):
    scores = SCORES.melt("id", var_name="assessor", value_name="score")
    row = scores["id"] - IDS[0]
    with pytest.raises(ValueError, match=r"item=\['id', 'system', 'turn'\]"):
        read_annotations(save(scores.assign(id=row // 4, system=row % 2, turn=row // 2 % 2)))


def test_qualtrics(save):
    names = ["ResponseId", *(f"Q{i}" for i in IDS)]
    rows = [[f"Text of {name}" for name in names], [f'{{"ImportId":"{name}"}}' for name in names]]
    path = save(pd.DataFrame(rows + [[f"R_{c}", *WIDE[c]] for c in CODERS], columns=names))
    with pytest.raises(ValueError, match="transpose=True"):
        read_annotations(path)
    assert_right(read_annotations(path, transpose=True))


@pytest.mark.parametrize(("ids", "column"), [("", "{}"), ("student_id", "Q{}")])
def test_rows_that_may_be_annotators(save, ids, column):
    table = pd.DataFrame(PETS[CODES[:12].T], pd.Index(list("ABC"), name=ids))
    with pytest.raises(ValueError, match="transpose=True"):
        read_annotations(save(table.rename(columns=column.format).to_csv()))


@pytest.mark.parametrize("shape", [(12, 20), (40, 3)])
def test_rows_that_agree_are_items_whatever_the_columns_are_called(save, shape):
    is_right = np.random.default_rng(1).random(shape) < 0.85
    table = pd.DataFrame(PETS[(TRUTH[: shape[0], None] + ~is_right) % 3]).add_prefix("sample_")
    assert len(read_annotations(save(table.rename_axis("id").to_csv()))) == shape[0]


def test_annotators_numbered_like_the_scores(save):
    table = SCORES.set_axis(["id", 1, 2, 3], axis=1).melt("id", var_name="wer", value_name="label")
    assert_right(read_annotations(save(table)))


def test_a_second_annotator_who_has_yet_to_vote(save):
    assert read_annotations(save("id,a,b\n1,x,\n2,y,\n3,x,\n")).summary["votes"] == 3


def test_a_list_for_each_annotator(save):
    path = save({name: WIDE[c].tolist() for name, c in zip("ABC", CODERS, strict=True)}, "a.json")
    with pytest.raises(ValueError, match="transpose=True"):
        read_annotations(path)
    assert_right(read_annotations(path, transpose=True))


def test_minus_one_in_lists_may_be_an_abstention(save):
    records = [{"id": i, "weak_labels": [i % 2, -1, i % 2]} for i in range(9)]
    with pytest.raises(ValueError, match="missing_values=-1"):
        read_annotations(save(records, "votes.json"))


def test_votes_joined_by_hashes(save):
    table = pd.DataFrame({"id": IDS, "judgements": list(map("#".join, PETS[CODES]))})
    assert_right(read_annotations(save(table)), 0)


def test_an_object_of_lists_in_parquet(tmp_path):
    pytest.importorskip("pyarrow")
    given = [{"label": list(row), "annotator_id": CODERS} for row in PETS[CODES]]
    pd.DataFrame({"id": IDS, "given": given}).to_parquet(tmp_path / "a.parquet")
    assert_right(read_annotations(tmp_path / "a.parquet"))


@pytest.mark.parametrize(("name", "heading"), [("{}.csv", "pet"), ("{}/labels.csv", "label")])
def test_files_that_label_the_same_items_under_one_heading(save, tmp_path, name, heading):
    paths = []
    for coder in CODERS:
        (tmp_path / coder).mkdir()
        paths.append(save(pd.DataFrame({"id": IDS, heading: WIDE[coder]}), name.format(coder)))
    with pytest.warns(InputWarning, match="each was read as one annotator's"):
        assert_right(read_annotations(paths))


def test_one_judges_batches_stay_one_annotators(save):
    weeks = [save(WIDE[["id", "coder1"]][start::2], f"week{start}.csv") for start in (0, 1)]
    assert read_annotations(weeks).annotators.tolist() == ["coder1"]
