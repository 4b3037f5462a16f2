import io
import os
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_iaa import AnnotatorNoiseEstimator, NoiseTransitionEstimator, PosteriorLabeler
from sklearn_iaa._project import tables
from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.io import read_annotations

from ..matrices import uniform
from .running import run

SAMPLE = Path(__file__).resolve().parents[2] / "examples" / "simulated_votes.csv"
AWKWARD = ["<script>document.title='run'</script>", "=1+1", "$x$", "[bold]\x1b[31m"]


@pytest.fixture
def awkward():
    T = [uniform(4, signal) for signal in (0.9, 0.8, 0.6, 0.1)]
    table = simulate_votes(AWKWARD * 30, T, random_state=0).to_wide().set_axis(AWKWARD, axis=1)
    table.set_axis([f"{AWKWARD[i % 4]}{i}" for i in range(120)]).to_csv(
        "awkward.csv", index_label="id"
    )
    return "awkward.csv"


@pytest.mark.parametrize(
    ("flags", "noise"),
    [([], AnnotatorNoiseEstimator()), (["--model", "shared"], NoiseTransitionEstimator())],
)
def test_aggregate_gives_the_labelers_result(flags, noise):
    result, votes = run("aggregate", SAMPLE, *flags), read_annotations(SAMPLE)
    table, labeler = pd.read_csv(io.StringIO(result.stdout)), PosteriorLabeler(noise).fit(votes)
    assert list(table) == [
        "item",
        "label",
        "confidence",
        "n_votes",
        "tie",
        *labeler.get_feature_names_out(),
    ]
    assert_allclose(table.iloc[:, 5:], labeler.transform(votes), atol=1e-8)
    assert table["label"].tolist() == labeler.predict(votes).tolist()
    assert "600 votes on 150 items" in result.stderr


@pytest.mark.parametrize(
    ("name", "reader"),
    [
        ("a.csv", pd.read_csv),
        ("a.tsv", pd.read_table),
        ("a.xlsx", lambda path: pd.read_excel(path, engine="openpyxl")),
        ("a.parquet", pd.read_parquet),
        ("a.json", pd.read_json),
        ("a.jsonl", lambda path: pd.read_json(path, lines=True)),
    ],
)
def test_every_output_format(name, reader):
    expected = pd.read_csv(io.StringIO(run("aggregate", SAMPLE).stdout))
    assert run("aggregate", SAMPLE, "-o", name).stdout == ""
    pd.testing.assert_frame_equal(reader(name), expected, atol=1e-7)


def test_gold_ties_and_column_options():
    Path("v.csv").write_text("p,q,r\n007,a,x\n007,b,y\n008,a,x\n008,b,skip\n009,b,y\n")
    Path("g.csv").write_text("item,label\n008,y\n")
    flags = [
        "aggregate",
        "v.csv",
        "--item",
        "p",
        "--annotator",
        "q",
        "--label",
        "r",
        "--missing-values",
        "skip",
    ]
    assert run(*flags, "--gold", "g.csv").stdout.split()[2] == "008,y,1.0,1,False,0.0,1.0"
    assert run(*flags).stdout.split()[1] == "007,x,0.5,2,True,0.5,0.5"


def test_text_stays_text_in_spreadsheets_and_the_terminal(awkward):
    result = run("aggregate", awkward, "-o", "out.xlsx")
    cells = [cell for row in openpyxl.load_workbook("out.xlsx").active for cell in row]
    assert "=1+1" in [cell.value for cell in cells if cell.data_type == "s"]
    assert not [cell for cell in cells if cell.data_type == "f"]
    assert r"[bold]\x1b[31m" in result.stderr
    assert "\n'=1+11,'=1+1," in run("aggregate", awkward).stdout
    assert "\n=1+11,=1+1," in run("aggregate", awkward, "--no-escape").stdout


@pytest.mark.parametrize("command", ["aggregate", "review", "report"])
@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (None, [], "No such file"),
        ("x,x,y\ny,y,y\n", [], "--header-row 0"),
        ("task,worker,label\n1,a,x\n2,a,y\n", [], "single annotator"),
        ("a,b\nx,x\n", ["--model", "best"], "--model"),
        ("a,b\nx,x\n", ["--encoding", "nonsense"], "--encoding"),
        ("a,b\nx,x\n", ["-o", "./v.csv"], "overwrite the input"),
        ("a,b\nx,x\n", ["-o", "link.html"], "overwrite the input"),
        ("a,b\nx,x\n", ["-o", "no/where.csv"], "folder that exists"),
        ("a,b\nx,x\n", ["-o", "a.doc"], "Cannot write"),
    ],
)
def test_a_failure_is_one_line(command, text, flags, message):
    if text:
        Path("v.csv").write_text(text)
        Path("link.html").symlink_to("v.csv")
    result = run(command, "v.csv", *flags)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert message in result.stderr
    assert not text or Path("v.csv").read_text() == text


def test_an_interrupted_run_leaves_the_earlier_output_whole(monkeypatch):
    def interrupt(chunks, file, **options):
        file.write(b"item,la")
        raise KeyboardInterrupt

    Path("out.csv").write_text("earlier")
    monkeypatch.setattr(tables, "write_delimited", interrupt)
    assert run("aggregate", SAMPLE, "-o", "out.csv", "--force").exit_code != 0
    assert (os.listdir(), Path("out.csv").read_text()) == (["out.csv"], "earlier")


def test_messages_name_flags_and_the_columns_used():
    assert "Got --model em" in run("aggregate", SAMPLE, "--model", "em").stderr
    Path("wide.csv").write_text("id,human,llm\n1,x,x\n2,y,x\n3,y,y\n")
    assert "votes in ['human', 'llm']" in run("aggregate", "wide.csv").stderr
    Path("once.csv").write_text("task,worker,label\n1,a,x\n2,b,y\n")
    assert "give --item, --annotator or --layout" in run("aggregate", "once.csv").stderr
