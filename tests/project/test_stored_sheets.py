"""Sheets that a release wrote, filled in from a simulation's truth, give what they gave then."""

import json
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_iaa.io import read_annotations

from ..cli.running import run

STORED = Path(__file__).parents[1] / "stored" / "sheets-1"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.mark.parametrize("names", EXPECTED)
def test_a_stored_sheet_gives_its_gold_and_its_intervals(names, tmp_path):
    votes, sheets = STORED / "simulated_votes.csv", [STORED / name for name in names.split("+")]
    assert read_annotations(votes, gold=sheets).gold.dropna().to_dict() == EXPECTED[names]["gold"]
    if shares := EXPECTED[names]["shares"]:
        gold = [word for sheet in sheets for word in ("--gold", sheet)]
        run("report", votes, *gold, "--model", "shared", "-o", tmp_path / "report.xlsx")
        found = pd.read_excel(tmp_path / "report.xlsx", "Shares", engine="openpyxl")
        assert_allclose(found.iloc[:, 1:4], list(shares.values()), atol=0.02)
