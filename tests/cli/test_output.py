"""What is written, and what is left when writing fails."""

import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_iaa._project import tables
from sklearn_iaa.cli import _progress
from sklearn_iaa.io import _sources

from ..conftest import ROOT
from .running import run

SAMPLE = ROOT / "examples" / "simulated_votes.csv"
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"}


@given(st.lists(st.tuples(st.text('ab,"\n\t é', max_size=4), st.floats(0, 1)), min_size=1))
def test_csv_reads_back(rows):
    table, file = pd.DataFrame(rows, columns=["a,b", "p"]).assign(n=7, tie=True), io.BytesIO()
    tables.write_delimited([table[:1], table[1:]], file, ",", escape=False)
    back = pd.read_csv(io.BytesIO(file.getvalue()), dtype={"a,b": str}, na_filter=False)
    pd.testing.assert_frame_equal(back, table, atol=1e-8)


def test_a_workbook_holds_the_same_text():
    texts = ["a\xa0b", "a\u200cb", "a\nb", "=1+1", "<r><t>x</t></r>", "http://a", "007", "{=1}"]
    table = pd.DataFrame({"=item": texts, "id": np.arange(8) + 10**18})
    tables.table_writer(Path("a.xlsx"), "table")([table])
    cells = [cell for row in openpyxl.load_workbook("a.xlsx").active for cell in row]
    assert [cell.value for cell in cells] == [*table, *table.astype(str).to_numpy().ravel()]
    assert {cell.data_type for cell in cells} == {"s"}


def test_a_read_only_output_is_kept():
    Path("out.csv").write_text("earlier")
    Path("out.csv").chmod(0o444)
    assert "read-only" in run("aggregate", SAMPLE, "-o", "out.csv").stderr
    assert Path("out.csv").read_text() == "earlier"


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet", "a.json"])
def test_a_failed_write_is_one_line_and_leaves_nothing(name):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
    try:
        result = run("aggregate", SAMPLE, "--model", "shared", "-o", name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert result.stderr == f"Error: Cannot write {name}: File too large. Nothing was changed.\n"
    assert (result.exit_code, os.listdir()) == (1, [])


def test_running_out_of_memory_gives_advice(monkeypatch):
    monkeypatch.setattr(_sources, "load", lambda *_: np.empty(2**60, np.uint8))
    result = run("aggregate", SAMPLE)
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert result.stderr.startswith("Error: Out of memory. Keep only")


# Signals itself at a chosen moment: as a module starts to load, or as the output is renamed.
SIGNALLED = """
import os, sys
from sklearn_iaa.cli import main
event, name, number = sys.argv[1:4]
del sys.argv[1:4]
kill = lambda: os.kill(os.getpid(), int(number))
sys.addaudithook(lambda seen, about: seen == event and name in str(about[0]) and kill())
main()
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("event", "name", "number"),
    [
        ("import", "typer", signal.SIGINT),
        ("os.rename", ".sklearn-iaa-", getattr(signal, "SIGHUP", 1)),
    ],
)
def test_a_signal_ends_the_command_quietly(event, name, number):
    arguments = [event, name, str(int(number)), "aggregate", SAMPLE, "-o", "a.csv"]
    done = subprocess.run(
        [sys.executable, "-c", SIGNALLED, *arguments],
        capture_output=True,
        env=ENVIRONMENT,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (done.returncode, os.listdir()) == (128 + number, [])
    assert len(done.stderr.splitlines()) == (number == signal.SIGHUP)


def test_a_terminal_shows_progress_and_is_left_clean(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(_progress, "_PATIENCE", 0)
    with _progress.progress(2) as step:
        step("reading")
        step("fitting")
        deadline = time.monotonic() + 30
        while not terminal.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)
    assert terminal.getvalue().startswith("\r\x1b[KStep 2 of 2: fitting (")
    assert terminal.getvalue().endswith(" s)\r\x1b[K")


def test_the_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "sklearn_iaa", "aggregate", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, check=True)
    assert "--checkboxes" in done.stdout
    assert "typer" in done.stderr
    assert "numpy" not in done.stderr


def _add_a_tab(path):
    book = openpyxl.load_workbook(path)
    book.create_sheet("mine")["A1"] = "a note"
    book.save(path)


def _change_a_digit(path):
    content = path.read_bytes()
    place = content.rindex(b"1")
    path.write_bytes(content[:place] + b"2" + content[place + 1 :])


@pytest.mark.parametrize(
    ("command", "name", "edit"),
    [
        ("aggregate", "a.csv", _change_a_digit),
        ("aggregate", "a.csv", lambda p: pd.read_csv(p).assign(mine=1).to_csv(p, index=False)),
        ("aggregate", "a.xlsx", _add_a_tab),
        ("review", "a.xlsx", _add_a_tab),
        ("review", "a.csv", lambda p: p.write_text(p.read_text().replace("gold", "mine"))),
        ("review", "a.json", lambda p: p.write_text('[{"id": 1, "annotations": []}]')),
        ("report", "a.html", _change_a_digit),
    ],
)
def test_only_an_untouched_output_is_replaced(command, name, edit):
    words, path = [command, SAMPLE, "-o", name], Path(name)
    assert run(*words).exit_code == run(*words, "--model", "shared").exit_code == 0
    edit(path)
    edited, result = path.read_bytes(), run(*words)
    assert (result.exit_code, path.read_bytes(), os.listdir()) == (1, edited, [name])
    assert "--force" in result.stderr
    assert run(*words, "--force").exit_code == 0
    assert path.read_bytes() != edited


def test_another_commands_output_is_kept_and_an_input_even_from_force():
    run("review", SAMPLE, "-o", "a.csv")
    assert "--force" in run("aggregate", SAMPLE, "-o", "a.csv").stderr
    assert (
        "overwrite" in run("aggregate", SAMPLE, "--gold", "a.csv", "-o", "a.csv", "--force").stderr
    )


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_an_identical_copy_and_an_empty_file_are_replaced(suffix):
    first, copy = Path(f"a.{suffix}"), Path(f"b.{suffix}")
    first.touch()
    assert run("aggregate", SAMPLE, "-o", first).exit_code == 0
    copy.write_bytes(first.read_bytes())
    assert run("aggregate", SAMPLE, "-o", copy).exit_code == 0


@pytest.mark.parametrize(
    "words", [["loop.csv"], [SAMPLE, "-o", "loop.csv"], ["loop.csv", "-o", "a.csv"]]
)
def test_a_loop_of_links_is_one_line(words):
    Path("loop.csv").symlink_to("loop.csv")
    result = run("aggregate", *words)
    assert (result.exit_code, result.stderr.count("\n"), os.listdir()) == (1, 1, ["loop.csv"])
