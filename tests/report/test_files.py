"""The files that a report writes, from Python and from the command line."""

import json
import shlex
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from sklearn_iaa import Project
from sklearn_iaa._project.report import page, workbook

from ..cli.running import run
from .projects import PANEL, TRUTH, checked, crowd, frame, panel, report


def test_the_workbook_has_the_figures_and_every_row(monkeypatch):
    monkeypatch.setattr(workbook, "EXCEL_ROWS", 401)
    table = PANEL.assign(text="=1+" + PANEL["text"])
    made = report(checked(panel(table), TRUTH, 60, random=True), by="system")
    made.save("report.xlsx")
    book = pd.read_excel("report.xlsx", None, engine="openpyxl")
    (found,) = made.to_dict()["questions"].values()
    for sheet, title, rows in [
        ("Groups", "Mean", found["groups"]["means"]),
        ("Annotators", "Right on gold", found["annotators"]["everybody"]),
        ("Agreement", "Value", found["agreement"]["coefficients"]),
    ]:
        expected = pd.DataFrame(rows)[["estimate", "low", "high"]].to_numpy()
        assert book[sheet].filter(regex=f"^{title}").to_numpy() == pytest.approx(expected)
    items = pd.concat([book["Items"], book["Items 2"]]).set_index("Item")
    assert items["Label"].to_dict() == frame(found["items"], "item")["label"].to_dict()
    assert items["text"].to_dict() == table.set_index("item")["text"].to_dict()
    cells = (cell for row in openpyxl.load_workbook("report.xlsx")["Items"] for cell in row)
    assert "f" not in {cell.data_type for cell in cells}


def test_a_page_keeps_to_its_room_and_says_what_it_leaves_out(rng):
    votes, _ = crowd(rng, [0.9] * 3, 5000)
    text = [f"\u6587\u672c <{number}> " * 8 for number in votes["task"]]
    made = report(Project(votes.assign(text=text), keep="text", model="shared"))
    soup = BeautifulSoup(page.render(made._figures, 200_000), "html.parser")
    data = [part.string for part in soup.find_all(type="application/json")]
    assert 150_000 < len("".join(data).encode()) <= 200_000
    n_rows = json.loads(soup.select_one("#items script").string)["rows"]
    assert f"first {n_rows:,} of 5,000 rows" in soup.select_one("#items .cut").text


def test_only_a_report_is_written_and_only_a_report_is_replaced():
    made = report(panel(PANEL[:40]))
    with pytest.raises(ValueError, match=r"\.html or \.xlsx"):
        made.save("report.pdf")
    Path("mine.html").write_text("my notes")
    with pytest.raises((ValueError, OSError), match="force"):
        made.save("mine.html")
    assert Path("mine.html").read_text() == "my notes"
    made.save("mine.html", force=True)
    report(panel(PANEL[:30])).save("mine.html")
    assert "30 items" in Path("mine.html").read_text("utf-8")


def test_the_command_that_a_page_gives_works():
    votes = PANEL.rename(columns={"text": "the, text"}).replace("close", "so so")
    votes.to_csv("my votes.txt", sep="|", index=False)
    Path("random.xlsx").write_text("somebody's work")
    flags = ["my votes.txt", "--keep", '"the, text"', "--by", "system", "--delimiter", "|"]
    assert run("report", *flags, "--order", "wrong,so so,exact").exit_code == 0
    soup = BeautifulSoup(Path("report.html").read_text("utf-8"), "html.parser")
    assert run(*shlex.split(soup.select_one("#steps pre").text)[1:]).exit_code == 0
    sheet = pd.read_excel("random-2.xlsx", engine="openpyxl")
    assert (len(sheet), "the, text" in sheet) == (100, True)
