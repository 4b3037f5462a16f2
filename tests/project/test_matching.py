"""An answer reaches its own item, or is refused."""

import shutil
import subprocess
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sklearn_iaa import Project
from sklearn_iaa.exceptions import InputWarning
from sklearn_iaa.io import read_annotations

from .projects import filled, gold_of, panel, sample_of

DOTTED = [f"{a}.{b}" for a in range(1, 6) for b in range(1, 11)]
ODD = ["007", "7", "1-2", "1e5", "TRUE", "=1+1", "1234567890123456781", "1234567890123456782", "é"]
OFFICE = shutil.which("soffice") or shutil.which("libreoffice")


def as_numbers(sheet):
    return sheet.assign(item=pd.to_numeric(sheet["item"]))


def answers(sheet):
    return dict(sheet[sheet["gold"] != ""][["item", "gold"]].to_numpy())


def test_ids_that_became_numbers_find_their_items():
    votes, truth = panel(ids=DOTTED)
    votes.drop(columns="text").to_csv("votes.csv", index=False)
    sheet = filled(Project("votes.csv").review(30, random=True), truth)
    assert sheet["item"].str.endswith(".10").any()
    as_numbers(sheet).to_csv("sheet.csv", index=False)
    assert read_annotations("votes.csv", gold="sheet.csv").gold.dropna().to_dict() == answers(sheet)


def test_without_fingerprints_such_ids_need_their_text_or_are_refused():
    votes, truth = panel(ids=DOTTED)
    project = Project(votes)
    sheet = filled(project.review(30, random=True), truth).drop(columns="fingerprint")
    assert gold_of(project.with_gold(as_numbers(sheet))) == answers(sheet)
    assert gold_of(project.with_gold(sheet.drop(columns="text"))) == answers(sheet)
    with pytest.raises(ValueError, match="after an apostrophe"):
        project.with_gold(as_numbers(sheet).drop(columns="text"))
    mended = pd.DataFrame({"item": ["'3.1"], "gold": "bug"})
    assert gold_of(project.with_gold(mended)) == {"3.1": "bug"}


@pytest.mark.filterwarnings("ignore::sklearn_iaa.exceptions.InputWarning")
@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.sets(st.integers(0, 59), max_size=8), st.booleans(), st.booleans(), st.booleans())
def test_gold_follows_its_text_when_rows_move(deleted, shuffled, renumbered, has_fingerprints):
    votes, truth = panel(ids=list(map(str, range(1, 61))))
    votes = votes.rename(columns={"text": "comment"})
    by_text = dict(zip(votes["comment"], truth, strict=True))

    def project_of(table):
        numbered = table.assign(item=range(1, len(table) + 1)).reset_index(drop=True)
        return Project(numbered if renumbered else numbered.drop(columns="item"), keep="comment")

    sheet = filled(project_of(votes).review(25, random=True), truth)
    sheet = sheet if has_fingerprints else sheet.drop(columns="fingerprint")
    votes = votes.drop(index=list(deleted))
    votes = votes.sample(frac=1, random_state=0) if shuffled else votes
    found = gold_of(project_of(votes).with_gold(sheet))
    assert all(
        by_text[votes["comment"].iloc[int(item) - 1]] == gold for item, gold in found.items()
    )
    if not renumbered:
        assert len(found) == sheet["comment"].isin(votes["comment"]).sum()


def test_a_file_without_ids_keeps_its_sample_when_a_row_is_deleted():
    votes, truth = panel(ids=list(map(str, range(1, 301))))
    votes = votes.drop(columns="item").rename(columns={"text": "comment"})
    sheet = filled(Project(votes).review(random=True), truth)
    unlisted = votes.index[~votes["comment"].isin(sheet["comment"])][0]
    with pytest.warns(InputWarning, match="went to the items with the same"):
        project = Project(votes.drop(index=unlisted).reset_index(drop=True), gold=sheet)
    sample, items = sample_of(project)
    assert (len(items), sample.to_draw, sample.is_assumed) == (100, 0, False)


def test_without_ids_or_text_a_shift_is_refused():
    votes, truth = panel(ids=list(map(str, range(1, 61))))
    votes = votes.filter(like="judge")
    sheet = filled(Project(votes).review(20, random=True), truth)
    assert gold_of(Project(votes, gold=sheet)) == answers(sheet)
    with pytest.raises(ValueError, match="other rows at those numbers"):
        Project(votes[1:].reset_index(drop=True), gold=sheet)


@pytest.mark.parametrize("dropped", [[], ["fingerprint"], ["text"]])
def test_last_weeks_sheet_is_refused_where_ids_restart(dropped):
    (old, truth), (new, _) = (panel(ids=list(map(str, range(40))), seed=week) for week in (1, 2))
    sheet = filled(Project(old).review(20, random=True), truth).drop(columns=dropped)
    with pytest.raises(ValueError, match="written for other items"):
        Project(new, gold=sheet)


def test_files_that_use_an_id_for_different_texts_are_refused_with_the_remedy():
    for week in 1, 2:
        panel(ids=list(map(str, range(40))), seed=week)[0].to_csv(f"week{week}.csv", index=False)
    with pytest.raises(ValueError, match=r"different items.*item=\['item', 'text'\]"):
        read_annotations("week2.csv", history="week1.csv")
    sheet = Project("week1.csv").review(10, random=True).to_frame().assign(gold="bug")
    votes = read_annotations("week2.csv", history="week1.csv", item=["item", "text"], gold=sheet)
    assert len(votes) == 80
    assert set(votes.gold.dropna().index) == set(sheet["item"] + "/" + sheet["text"])


def test_a_sheet_of_compound_ids_comes_back():
    votes, truth = panel(40)
    project = Project(votes.assign(part="a"), item=["item", "part"])
    sheet = project.review(10, random=True).to_frame()
    sheet["gold"] = sheet["input.item"].map(truth)
    assert gold_of(project.with_gold(sheet)) == answers(sheet)


def test_a_kept_column_of_short_words_shows_it_too():
    for week in 1, 2:
        votes = panel(ids=list(map(str, range(40))), seed=week)[0].drop(columns="text")
        votes.assign(product=f"kit {week}-" + votes["item"]).to_csv(f"week{week}.csv", index=False)
    with pytest.raises(ValueError, match="different items"):
        Project(["week1.csv", "week2.csv"], keep="product")


def test_judges_own_reasons_may_differ_between_their_files():
    votes = panel(40)[0]
    for name in "judge_0", "judge_1":
        own = {"id": votes["item"], "label": votes[name], "reason": f"{name}: " + votes["text"]}
        pd.DataFrame(own).to_csv(f"{name}.csv", index=False)
    assert len(read_annotations(["judge_0.csv", "judge_1.csv"])) == 40


def test_an_answer_to_a_text_that_has_changed_is_named_and_not_used():
    votes, truth = panel(60)
    sheet = filled(Project(votes).review(20, random=True), truth)
    votes.loc[votes["item"] == sheet["item"][0], "text"] = "Now it is a wholly different ticket"
    with pytest.warns(InputWarning, match="no longer have"):
        assert gold_of(Project(votes, gold=sheet)) == answers(sheet[1:])


def test_a_filled_row_without_an_id_is_found_or_refused():
    votes, truth = panel(60)
    project = Project(votes)
    sheet = filled(project.review(20, random=True), truth)
    blank = sheet.assign(item=sheet["item"].where(sheet.index != 3, ""))
    for dropped in "text", "fingerprint":
        assert gold_of(project.with_gold(blank.drop(columns=dropped))) == answers(sheet)
    with pytest.raises(ValueError, match=r"rows \[3\] have an answer but no id"):
        project.with_gold(blank.drop(columns=["text", "fingerprint"]))


def test_a_sheet_of_which_only_some_columns_were_sorted_is_refused():
    votes, truth = panel(60)
    sheet = filled(Project(votes).review(20, random=True), truth)
    torn = sheet.sort_values("item").assign(fingerprint=sheet["fingerprint"].to_numpy())
    with pytest.raises(ValueError, match="only some columns are sorted"):
        Project(votes, gold=torn)


def test_a_sheets_column_alone_is_not_matched_by_its_row_numbers():
    votes, truth = panel(ids=list(map(str, range(60))))
    project = Project(votes)
    sheet = filled(project.review(20, random=True), truth)
    for column in sheet["gold"], sheet["gold"][3:], sheet[["gold"]]:
        with pytest.raises(ValueError, match="may hold row numbers"):
            project.with_gold(column)
    assert gold_of(project.with_gold(sheet.set_index("item")["gold"])) == answers(sheet)
    assert gold_of(project.with_gold(truth.reset_index(drop=True))) == truth.to_dict()


def test_our_tab_is_found_among_the_users():
    votes, truth = panel(60)
    project = Project(votes)
    project.review(20, random=True).save("check.xlsx")
    book = openpyxl.load_workbook("check.xlsx")
    for row in book["review"].iter_rows(min_row=2):
        row[2].value = truth[row[0].value]
    book["review"].title = "week 1"
    book.create_sheet("notes", 0).append(["Remember to ask about", "t0-3"])
    book.create_sheet("tally").append(["gold", "count"])
    book.save("check.xlsx")
    found = gold_of(project.with_gold("check.xlsx"))
    assert (len(found), found) == (20, truth[list(found)].to_dict())


@pytest.mark.skipif(not OFFICE, reason="needs LibreOffice")
def test_a_sheet_survives_libreoffice(tmp_path):
    votes, truth = panel(ids=[*DOTTED, *ODD])
    votes["text"] += ' \u4e2d\u6587, "quoted"'
    truth = truth.replace("question", "qu\u00e9stion")
    project = Project(votes.replace("question", "qu\u00e9stion"))
    sheet = project.review(len(votes), random=True)
    sheet.save("book.xlsx")
    book = openpyxl.load_workbook("book.xlsx")
    for row in book["review"].iter_rows(min_row=2):
        row[2].value = truth[row[0].value]
    book.save("book.xlsx")
    sheet.save("text.csv")
    assert Path("text.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    text = pd.read_csv("text.csv", dtype=str).assign(gold=filled(sheet, truth)["gold"])
    text.to_csv("text.csv", index=False, encoding="utf-8-sig")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    as_text = "Text - txt - csv (StarCalc):44,34,76"  # commas, double quotes and UTF-8
    for words in (
        ["xlsx", "book.xlsx"],
        [f"csv:{as_text}", "book.xlsx"],
        [f"csv:{as_text}", f"--infilter={as_text}", "text.csv"],
    ):
        start = [OFFICE, profile, "--headless", "--convert-to"]
        subprocess.run([*start, *words, "--outdir", "saved"], check=True, capture_output=True)
    assert "\n3.10," not in Path("saved/text.csv").read_text("utf-8")
    saved = list(Path("saved").iterdir())
    assert len(saved) == 3
    for path in saved:
        assert gold_of(project.with_gold(path)) == truth.to_dict(), path


@pytest.mark.parametrize("renamed", ["image", "picture"])
def test_ids_that_restart_are_refused_by_any_column_that_tells_the_items(renamed):
    ids = [str(i) for i in range(300)]
    (first, truth), (second, _) = panel(ids=ids), panel(ids=ids, seed=1)
    first = first.drop(columns="text").assign(image=[f"one/{i}.jpg" for i in ids])
    second = second.drop(columns="text").assign(**{renamed: [f"two/{i}.jpg" for i in ids]})
    sheet = filled(Project(first).review(random=True), truth)
    assert gold_of(Project(first.rename(columns={"image": renamed}), gold=sheet)) == answers(sheet)
    with pytest.raises(ValueError, match="written for other items"):
        Project(second, gold=sheet)
    with pytest.raises(ValueError, match="for different items"):
        Project(second.rename(columns={renamed: "image"}), history=first)


def test_some_rows_of_a_sheets_column_are_not_keyed_by_item():
    votes, truth = panel(ids=[str(i) for i in range(1, 301)])
    project = Project(votes)
    with pytest.raises(ValueError, match="may hold row numbers"):
        project.with_gold(filled(project.review(), truth)["gold"][70:])


def test_a_new_sheet_under_an_old_name_keeps_the_earlier_gold():
    votes, truth = panel()
    project = Project(votes)
    for _ in range(2):
        filled(project.review(30, random=True), truth).to_csv("check.csv", index=False)
        project = project.with_gold("check.csv")
    assert len(gold_of(project)) == 60


def test_classes_that_a_spreadsheet_has_merged_are_refused():
    votes, truth = panel()
    codes = {"bug": "1.1", "feature": "1.10", "question": "2.3"}
    project = Project(votes.replace(codes))
    sheet = filled(project.review(30, random=True), truth.replace(codes))
    sheet.to_csv("kept.csv", index=False)
    sheet.astype({"gold": float}).to_csv("saved.csv", index=False)
    assert gold_of(project.with_gold("kept.csv")) == answers(sheet)
    with pytest.raises(ValueError, match="as one number"):
        project.with_gold("saved.csv")


def test_codes_that_differ_between_exports_do_not_make_other_items():
    votes, truth = panel()
    first, second = (votes.assign(job=[f"job{n}-{i}" for i in range(300)]) for n in (1, 2))
    sheet = filled(Project(first).review(random=True), truth)
    assert gold_of(Project(second, gold=sheet)) == answers(sheet)
