"""The report's figures are those of the library, on a page and in a workbook."""

import shlex
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_iaa import AnnotatorNoiseEstimator, audit, metrics
from sklearn_iaa._project import workbook
from sklearn_iaa._project.report import page as page_module
from sklearn_iaa.cli import _report
from sklearn_iaa.io import read_annotations

from ..cli.running import labels, run
from .consistency import check
from .reading import PANEL, TRUTH, Page, fill, read_excel, read_sheet, succeed

LIMITS = ["estimate", "low", "high"]


def test_with_random_gold_it_gives_the_audits_figures():
    succeed("review", *PANEL, "--random", "-o", "random.csv")
    drawn = fill("random.csv", TRUTH)
    succeed("review", *PANEL, "--gold", "random.csv", "-n", 40, "-o", "doubtful.csv")
    picked = fill("doubtful.csv", TRUTH)
    flags = [*PANEL, "--gold", "doubtful.csv", "--gold", "random.csv", "--by", "system"]
    page = Page(*flags)
    check(page, 600, 140)

    table = pd.read_csv(PANEL[0], index_col="item")
    votes = read_annotations(PANEL[0], keep=PANEL[2], order=["wrong", "close", "exact"])
    votes = votes.with_gold(TRUTH[drawn + picked])
    ours, majority = (audit.accuracy(p, votes, sample=drawn) for p in (None, np.asarray(votes)))
    means = audit.mean_score(votes, by=table["system"], sample=drawn)
    for name, expected in {
        "Accuracy": pd.concat([ours, majority]),
        "Shares": audit.class_shares(votes, sample=drawn),
        "Shares by group": audit.class_shares(votes, by=table["system"], sample=drawn),
        "Means by group": means.sort_values("estimate", ascending=False),
        "Agreement by class": metrics.agreement_table(votes, by="class"),
    }.items():
        assert_allclose(
            page.table(name).select_dtypes("number").iloc[:, :3], expected[LIMITS], atol=1e-4
        )
    assert page.table("Shares")["Class"].tolist() == ["wrong", "close", "exact"]
    judges = page.table("Annotators").set_index("Annotator")
    counted = table.loc[drawn, judges.index].eq(TRUTH[drawn], axis=0).mean()
    assert_allclose(judges["Right on gold"], counted)
    assert page.table("Whom to keep")["Adding"][0] == "judge-e"  # the one whom no tone fools
    assert "Retrain or replace \u201cjudge-f\u201d." in page.section("next")
    alpha = metrics.krippendorff_alpha(votes, level="ordinal")
    assert page.number(r"alpha \(ordinal\) is #") == round(alpha, 3)
    items = page.table("Items").set_index("Item")
    assert items["text"].to_dict() == table["text"].to_dict()
    assert set(items.index[items["Note"].str.contains("random")]) == set(drawn)
    assert "100 gold items drawn at random" in page.text

    succeed("report", *flags, "-o", "report.xlsx")
    book = read_excel("report.xlsx", sheet_name=None, keep_default_na=False)
    for name in set(book) - {"Findings", "Mix-ups"}:
        pd.testing.assert_frame_equal(book[name], page.table(name), check_dtype=False, atol=1e-4)
    leads = [lead.get_text() for lead in page.soup.select(".finding b")]
    assert set(leads) <= set(book["Findings"]["Finding"])


def test_without_gold_it_says_that_it_guesses_and_gives_a_command_that_works():
    votes = pd.read_csv(PANEL[0]).rename(columns={"text": "the, text"}).replace("close", "so so")
    votes.iloc[::7, -1] = "skip"
    votes.to_csv("my votes.txt", sep="|", index=False)
    Path("random.xlsx").write_text("somebody's work")
    flags = ["my votes.txt", "--keep", '"the, text"', "--by", "system", "--delimiter", "|"]
    flags += ["--order", "wrong,so so,exact", "--missing-values", "skip,n/a", "--no-gold"]
    page = Page(*flags, "--no-merge-spellings")
    check(page, 600, 0)
    _, *command = shlex.split(page.soup.select_one("#next pre").get_text())
    assert "Read 3,514 votes" in succeed(*command).stderr
    assert list(read_sheet("random-2.xlsx")) == ["item", "the, text", "system", "gold", "drawn"]


def test_gold_of_unknown_origin_measures_unless_it_looks_picked():
    TRUTH.sample(60, random_state=0).to_csv("gold.csv")
    assert "60 gold items, taken to be random" in Page(*PANEL, "--gold", "gold.csv").text
    TRUTH[labels(*PANEL).nsmallest(60, "confidence")["item"]].to_csv("gold.csv")
    page = Page(*PANEL, "--gold", "gold.csv")
    check(page, 600, 60)
    assert "no random sample" in page.section("warnings")
    assert not page.tables("Accuracy")


def test_one_judge_with_gold():
    pd.read_csv(PANEL[0])[["item", "judge-a"]].to_csv("one.csv", index=False)
    succeed("review", "one.csv", "--annotators", "judge-a", "--random", "-o", "gold.csv")
    fill("gold.csv", TRUTH)
    page = Page("one.csv", "--gold", "gold.csv")
    check(page, 600, 100)
    assert "no agreement to measure" in page.text
    assert "one annotator" in page.section("annotators")


def test_the_history_informs_the_model_and_gets_no_rows():
    table = pd.read_csv(PANEL[0])
    table[:50].to_csv("batch.csv", index=False)
    table[50:].to_csv("earlier.csv", index=False)
    TRUTH[30:130].to_csv("gold.csv")
    flags = ["batch.csv", *PANEL[1:], "--history", "earlier.csv", "--gold", "gold.csv"]
    page = Page(*flags)
    check(page, 50, 20)
    expected = labels(*flags).set_index("item")["label"]
    assert page.table("Items").set_index("Item")["Label"].to_dict() == expected.to_dict()
    assert set(page.table("Annotators")["Votes"]) == {50}
    succeed("review", *flags, "--random", "-o", "check.csv")
    assert set(read_sheet("check.csv")["item"]) == set(TRUTH.index[:30])


def test_every_question_is_reviewed_and_reported(rng):
    scale, truth = np.array(["low", "mid", "high"]), rng.randint(3, size=60)
    sets = np.array(["", "a", "a|b"])
    rows = [
        (
            item,
            who,
            scale[np.clip(true + (rng.rand() < 0.2), 0, 2)],
            sets[true - (rng.rand() < 0.1)],
        )
        for item, true in enumerate(truth)
        for who in "xyz"
    ]
    pd.DataFrame(rows, columns=["item", "rater", "tone", "topics"]).to_csv("v.csv", index=False)
    flags = ["v.csv", "--label", "tone,topics", "--checkboxes", "topics"]
    flags += ["--order", "tone=low,mid,high"]
    succeed("review", *flags, "--random", "-n", 30, "-o", "check.xlsx")
    lists = openpyxl.load_workbook("check.xlsx")["answers"]
    assert list(lists.values) == [("low", "mid", "high"), ("a", "b", "none")]
    answers = pd.DataFrame({"tone": scale[truth], "topics": sets[truth]}).replace("", "none")
    fill("check.xlsx", answers["tone"].rename(str), column="tone.gold")
    fill("check.xlsx", answers["topics"].rename(str), 20, column="topics.gold")
    page = Page(*flags, "--gold", "check.xlsx")
    assert [title.get_text() for title in page.soup.select("#quality h3")] == ["tone", "topics"]
    assert "30 gold items drawn" in page.text
    assert "20 gold items drawn" in page.text
    options = page.tables("Shares")[1].set_index("Option")
    for option, share in {"a": np.mean(truth > 0), "b": np.mean(truth > 1)}.items():
        assert options["Share, low"][option] < share < options["Share, high"][option]
    succeed("report", *flags, "--gold", "check.xlsx", "-o", "report.xlsx")
    assert set(read_excel("report.xlsx", "Agreement")["Question"]) == {"tone", "topics"}


def test_a_page_on_100_000_items_stays_small_and_says_what_it_leaves_out(rng):
    truth = rng.randint(2, size=(100_000, 1))
    table = pd.DataFrame(truth ^ (rng.rand(100_000, 2) < 0.1), columns=["a", "b"])
    table["text"] = [f"\u6587\u672c <{number}> " * 8 for number in range(len(table))]
    table.to_parquet("v.parquet")
    page = Page("v.parquet", "--keep", "text", "--model", "shared")
    assert 3_000_000 < Path("report.html").stat().st_size < 5_000_000
    assert page.number("first # of 100,000 rows") == len(page.table("Items"))


def test_a_workbook_has_every_row_where_a_page_has_no_room(monkeypatch):
    monkeypatch.setattr(page_module, "_MOST_BYTES", 30_000)
    monkeypatch.setattr(workbook, "EXCEL_ROWS", 401)
    shown = Page(*PANEL).table("Items")
    succeed("report", *PANEL, "-o", "report.xlsx")
    items = pd.concat(read_excel("report.xlsx", ["Items", "Items 2"]).values())
    assert sorted(items["Item"]) == list(TRUTH.index)
    assert shown["Item"].tolist() == items["Item"][: len(shown)].tolist()
    assert 15 < len(shown) < 600
    noise = AnnotatorNoiseEstimator()
    proba = noise.fit_transform(read_annotations(PANEL[0], keep=PANEL[2])).posterior()
    assert_allclose(items["Confidence"], np.sort(proba.max(axis=1)))


@pytest.mark.parametrize(("by", "message"), [("team", "with --by"), ("text", "fewer values")])
def test_a_column_that_makes_no_groups_is_refused(by, message, monkeypatch):
    monkeypatch.setattr(_report, "_MOST_SHARES", 100)
    result = run("report", *PANEL, "--by", by)
    assert (result.exit_code, Path("report.html").exists()) == (1, False)
    assert message in result.stderr
