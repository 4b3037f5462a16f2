"""Whatever the votes, no figure contradicts another, and every sentence can be written."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from real_data import DATA, ORDERED

from sklearn_iaa import Project
from sklearn_iaa._project.report import wording
from sklearn_iaa._project.report.sections import sections

from .projects import checked, crowd, quietly, report

REAL_SETS = sorted(p.parent.relative_to(DATA).as_posix() for p in DATA.glob("**/labels.csv.gz"))
# Python's own words, a sign on zero, a stray space, and numbers with the wrong noun.
SLIPS = (
    r"\b(?:nan|inf|None)\b|np\.|\u2013|-0\.0+\b|-0%| [,.]|(?<![\d.,])1 (?!to |of )(?:\w+ ){0,2}"
    r"(?:item|label|vote|annotator|pair|group|case)s\b|(?<![\d.,])0 (?:item|label|wrong|more)"
)


def estimates(data):
    if isinstance(data, dict) and data.get("low") is not None:
        yield data
    for part in data.values() if isinstance(data, dict) else data if type(data) is list else ():
        yield from estimates(part)


def check(project, **options):
    made = report(project, **options)
    data = made.to_dict()
    (found,) = data["questions"].values()
    for row in estimates(found):
        assert row["low"] - 1e-9 <= (row["estimate"] or row["low"]) <= row["high"] + 1e-9
    items, quality, n_open = pd.DataFrame(found["items"]), found["quality"], data["n_items"]
    n_open -= found["n_gold"]
    assert (len(items), (~items["is_gold"]).sum()) == (data["n_items"], n_open)
    assert 0 <= quality["n_wrong"] <= (quality["most_wrong"] or n_open) <= n_open
    assert (found["basis"] == "guess") == (quality["accuracy"]["low"] is None)
    if found["kind"] != "checkboxes":
        shares = pd.DataFrame(found["shares"]["classes"]).set_index("class")
        assert shares["estimate"].sum() == pytest.approx(1)
        assert shares["n_labelled"][lambda n: n > 0].to_dict() == dict(
            items["label"].value_counts()
        )
    for row in (found["annotators"] or {}).get("attention", []):
        assert row["own"] < row["others"] or row["verdict"] == "leans"
        assert (row["verdict"] != "worse") or (row["against"] == "gold" and found["n_sampled"])
    for step in data["steps"]:
        assert 0 < step.get("n_items", 1) <= (n_open if "n_items" in step else 1)
        assert step.get("n_mended", 0) <= quality["n_wrong"] + 1e-6
    parts = [part for parts in sections(made._figures).values() for part in parts]
    said = "\n".join(text for part in parts for finding in part.findings for text in finding[:2])
    assert not re.findall(SLIPS, re.sub("\u201c.*?\u201d", "X", said))
    made.save("report.html")
    return made


def check_real_set(name, n_items, n_gold):
    votes = pd.read_csv(DATA / name / "labels.csv.gz", dtype=str, keep_default_na=False)
    items = votes["task"].drop_duplicates().sample(frac=1, random_state=0)[:n_items]
    options = {"label": "labels", "checkboxes": "labels"} if "labels" in votes else {}
    options |= {"order": "numbers"} if name in ORDERED else {}
    with quietly(action="ignore", category=UserWarning):
        project = Project(votes[votes["task"].isin(items)], **options)
        if n_gold and (path := DATA / name / "gold.csv.gz").exists():
            gold = pd.read_csv(path, dtype=str, index_col=0).iloc[:, 0].fillna("none")
            project = checked(project, gold, n_gold, random=True)
    return check(project)


@pytest.mark.parametrize(
    "name", REAL_SETS[::3] or [pytest.param("", marks=pytest.mark.skip("no data"))]
)
def test_on_part_of_a_real_set(name):
    check_real_set(name, 80, n_gold=50 * (REAL_SETS.index(name) % 2))


def check_random_project(seed):
    rng = np.random.RandomState(seed)
    n, accuracies = rng.choice([2, 3, 8, 30, 90]), rng.choice([0, 0.7, 0.9, 1], rng.randint(2, 7))
    votes, truth = crowd(rng, accuracies, n, n_classes=rng.randint(2, 6))
    if rng.rand() < 0.1:
        votes["label"] = truth[:] = 0
    votes = votes[(rng.rand(len(votes)) < rng.choice([0.4, 1])) | (votes["task"] == 0)]
    options = {"model": rng.choice(["annotator", "shared"]), "anonymous": rng.rand() < 0.15}
    options |= {"order": "numbers"} if rng.rand() < 0.5 else {}
    with quietly(action="ignore", category=UserWarning):
        project = Project(
            votes.assign(kind=votes["task"] % rng.randint(1, 4)), keep="kind", **options
        )
        if n_gold := rng.choice([0, 0, 1, 5, 30, 60, 90]):
            project = checked(project, truth, n_gold, random=rng.rand() < 0.7)
    return check(project, by="kind", max_error=[None, 0.2][rng.randint(2)])


@pytest.mark.parametrize("seed", range(15))
def test_on_random_small_projects(seed):
    check_random_project(seed)


@given(st.floats(0, 1), st.floats(0, 1))
def test_a_share_is_written_in_order_and_is_whole_only_if_it_is(first, second):
    low, high = sorted([first, second])
    read = [float(wording.percent(share).strip("<>%")) for share in (low, high)]
    assert read[0] <= read[1]
    assert abs(read[0] - 100 * low) <= 0.51
    assert (wording.percent(low) in ("0%", "100%")) == (round(low, 12) in (0, 1))
