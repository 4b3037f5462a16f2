"""Sheets that a release wrote, filled in from a simulation's truth, give what they gave then.

Each folder holds one format: the votes, the sheets, and in expected.json what the release that
wrote them made of them. Never change these files.
"""

import json
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_iaa import Project
from sklearn_iaa.io import read_annotations

from .projects import sample_of

CASES = [
    pytest.param(path.parent, names.split("+"), expected, id=f"{path.parent.name}/{names}")
    for path in sorted(Path(__file__).parents[1].glob("stored/sheets-*/expected.json"))
    for names, expected in json.loads(path.read_text()).items()
]


@pytest.mark.parametrize(("folder", "names", "expected"), CASES)
def test_a_stored_sheet_gives_its_gold_and_its_intervals(folder, names, expected):
    votes = folder / expected.get("votes", "simulated_votes.csv")
    options = {"gold": [folder / name for name in names], "keep": expected.get("keep")}
    assert read_annotations(votes, **options).gold.dropna().to_dict() == expected["gold"]
    project = Project(votes, model="shared", **options)
    sample, items = sample_of(project)
    assert (sorted(items), sample.is_assumed, sample.to_draw) == (expected["sample"], False, 0)
    if expected["shares"]:
        (found,) = project.report().to_dict()["questions"].values()
        shares = pd.DataFrame(found["shares"]["classes"])[["estimate", "low", "high"]]
        assert_allclose(shares, list(expected["shares"].values()), atol=0.02)
