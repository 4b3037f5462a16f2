"""The review sheet goes out, is filled in, and comes back."""

import io
import json
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd

from sklearn_iaa import Project

from .running import labels, run

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PANEL = [EXAMPLES / "simulated_panel.csv", "--keep", "text,system", "--order", "wrong,close,exact"]
TRUTH = pd.read_csv(EXAMPLES / "simulated_truth.csv", index_col="item")["label"]


def succeed(*args):
    result = run(*args)
    assert result.exit_code == 0, result.stderr
    return result


def read_sheet(path):
    read = partial(pd.read_excel, engine="openpyxl") if str(path).endswith("xlsx") else pd.read_csv
    return read(path, dtype=str, keep_default_na=False)


def fill(path, truth, n_rows=None, column="gold"):
    """Answer the first rows of a sheet, and return their items."""
    sheet = read_sheet(path)
    sheet[column] = sheet["item"][:n_rows].map(truth)
    (sheet.to_excel if str(path).endswith("xlsx") else sheet.to_csv)(path, index=False)
    return sheet["item"][:n_rows].tolist()


def test_the_loop_improves_a_real_panels_other_labels(real):
    real("llm-panels/trec_dl22").to_csv("votes.csv", index=False)
    truth = real("llm-panels/trec_dl22", "gold").astype(str).set_index("task")["label"]
    flags = ["votes.csv", "--order", "numbers"]
    succeed("review", *flags, "-n", 100, "--random", "-o", "check.xlsx")
    checked = fill("check.xlsx", truth)
    before, after = (
        labels(*flags, *gold).set_index("item")["label"].eq(truth).drop(checked).mean()
        for gold in ([], ["--gold", "check.xlsx"])
    )
    assert after > before + 0.03
    report = Project("votes.csv", order=True, gold="check.xlsx").report().to_dict()
    (found,) = report["questions"].values()
    ours = found["quality"]["rivals"][0]
    assert ours["low"] < after < ours["high"]


def test_a_random_sheet_does_not_lead_and_follows_its_seed():
    first, again, other = (
        pd.read_csv(io.StringIO(succeed("review", *PANEL, "--random", *flags).stdout))
        for flags in ([], ["-n", 30], ["--seed", 1])
    )
    assert list(first) == ["item", "text", "system", "gold", "drawn", "fingerprint"]
    assert (first["item"].nunique(), first["gold"].count(), *set(first["drawn"])) == (
        100,
        0,
        "random",
    )
    assert again.equals(first[:30])
    assert len(set(first["item"]) & set(other["item"])) < 35
    position = TRUTH.index.get_indexer(first["item"])
    assert 240 < position.mean() < 360
    assert abs(np.corrcoef(position, range(100))[0, 1]) < 0.3


def test_the_likeliest_errors_come_first():
    succeed("review", *PANEL, "-n", 60, "-o", "check.csv")
    sheet, found = read_sheet("check.csv").set_index("item"), labels(*PANEL).set_index("item")
    assert list(sheet) == [
        "text",
        "system",
        "votes",
        "suggestion",
        "confidence",
        "gold",
        "drawn",
        "fingerprint",
    ]
    assert found["confidence"][sheet.index].max() <= found["confidence"].drop(sheet.index).min()
    assert sheet["suggestion"].tolist() == found["label"][sheet.index].tolist()
    cast = pd.read_csv(PANEL[0], index_col="item").filter(like="judge").loc[sheet.index[0]]
    assert set(sheet["votes"].iloc[0].split(", ")) == {
        f"{k} ({n})" for k, n in cast.value_counts().items()
    }
    assert "holds no labels" in run("aggregate", *PANEL, "--gold", "check.csv").stderr


def test_items_with_gold_are_left_out():
    TRUTH[5:].to_csv("most.csv")
    result = succeed("review", *PANEL, "--gold", "most.csv")
    assert set(pd.read_csv(io.StringIO(result.stdout))["item"]) == set(TRUTH.index[:5])
    assert "These are all" in result.stderr
    TRUTH.to_csv("all.csv")
    assert "none is left" in run("review", *PANEL, "--random", "--gold", "all.csv").stderr


def test_any_class_can_be_chosen_from_the_drop_down_list():
    classes = ["007", "=1+1", "a, b", "\u4e2d\u7acb", "x" * 300]
    ids = [f"={number}+1" for number in range(10)]
    table = pd.DataFrame({"a": classes * 2, "b": classes * 2, "truth": "=2+2"}, ids)
    table.to_csv("v.csv", index_label="id")
    flags = ["v.csv", "--keep", "truth", "--no-gold"]
    succeed("review", *flags, "--random", "-o", "check.xlsx")
    book = openpyxl.load_workbook("check.xlsx")
    sheet = book["review"]
    (rule,) = sheet.data_validations.dataValidation
    source, cells = rule.formula1.split("!")
    offered = [cell.value for cell in book[source][cells][0]]
    assert (sorted(offered), str(rule.sqref), sheet["C1"].value) == (
        sorted(classes),
        "C2:C11",
        "gold",
    )
    assert not [cell for part in book for row in part for cell in row if cell.data_type == "f"]
    assert sheet.column_dimensions["C"].number_format == "@"
    for row, answer in enumerate(offered, 2):
        sheet.cell(row, 3, answer).data_type = "s"
    book.save("check.xlsx")
    found = labels(*flags, "--gold", "check.xlsx", "--no-escape").set_index("item")["label"]
    assert found[[sheet.cell(row, 1).value for row in range(2, 7)]].tolist() == offered


def test_a_lone_checkbox_is_answered_from_its_list():
    rows = [(item, who, "x" * (item % 2)) for item in range(12) for who in "ab"]
    pd.DataFrame(rows, columns=["item", "rater", "spam"]).to_csv("v.csv", index=False)
    flags = ["v.csv", "--label", "spam", "--checkboxes", "spam"]
    succeed("review", *flags, "--random", "-o", "check.xlsx")
    ((no, yes),) = openpyxl.load_workbook("check.xlsx")["answers"].values
    fill("check.xlsx", {"0": yes, "1": no})
    assert labels(*flags, "--gold", "check.xlsx")["label"][:2].tolist() == ["True", "False"]


def test_the_models_own_labels_are_questioned_as_gold():
    succeed("aggregate", *PANEL, "-o", "labels.csv")
    flags = [*PANEL, "--gold", "labels.csv"]
    assert "measured against itself" in succeed("aggregate", *flags).stderr
    fill("labels.csv", TRUTH, 30)
    said = succeed("aggregate", *flags).stderr
    assert "gold labels 30" in said
    assert "against itself" not in said


def test_a_lone_judge_is_led_to_a_random_sheet():
    flags = [PANEL[0], "--annotators", pd.read_csv(PANEL[0]).filter(like="judge").columns[0]]
    assert "Give --random" in run("review", *flags).stderr
    assert "drawn at random" in succeed("review", *flags, "--max-error", 0.1).stderr
    assert "with --keep" in succeed("review", *flags, "--random", "-o", "check.csv").stderr
    fill("check.csv", TRUTH)
    assert "suggestion is right too" in succeed("review", *flags, "--gold", "check.csv").stderr


def test_checkbox_answers_may_mix_separators_and_a_new_option_gets_a_warning():
    rows = [(item, who, ["a|b", "c", "a"][item % 3]) for item in range(30) for who in "xy"]
    pd.DataFrame(rows, columns=["item", "rater", "tags"]).to_csv("v.csv", index=False)
    flags = ["v.csv", "--label", "tags", "--checkboxes", "tags"]
    succeed("review", *flags, "--random", "-o", "check.csv")
    fill("check.csv", {"0": "a|c", "1": "B, a", "2": "b; c"})
    assert labels(*flags, "--gold", "check.csv")["label"][:3].tolist() == ["a|c", "a|b", "b|c"]
    fill("check.csv", {"0": "a b"})
    assert (
        "['a b'], which no annotator" in succeed("aggregate", *flags, "--gold", "check.csv").stderr
    )


def test_gaps_are_named_with_the_flags_that_mend_them():
    succeed("review", *PANEL, "--random", "-o", "check.csv")
    fill("check.csv", TRUTH, 60)
    sheet = read_sheet("check.csv").rename(columns=str.upper)
    sheet.loc[[3, 5], "GOLD"] = "", "?"
    sheet.to_csv("check.csv", sep=";", index=False, encoding="utf-8-sig")
    said = succeed("report", *PANEL, "--gold", "check.csv").stderr
    assert "lacks the gold of 2 items" in said
    assert "next sheet with --random" in said
    assert "Measured on gold" in said


def test_tasks_for_label_studio_come_with_their_interface():
    view = ElementTree.fromstring(succeed("review", *PANEL, "--random", "-o", "tasks.json").stdout)
    assert {choice.get("value") for choice in view.iter("Choice")} == set(TRUTH)
    assert len(json.loads(Path("tasks.json").read_text())) == 100
