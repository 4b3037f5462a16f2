"""Several questions, scales, kept columns, several files, history and gold sheets."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_iaa.datasets import simulate_votes

from ..conftest import DATA
from ..matrices import uniform
from .running import labels, run

T = [uniform(3, signal) for signal in (0.9, 0.8, 0.3)]
TONES = simulate_votes(["low", "mid", "high"] * 20, T, random_state=0).to_long()
QUICK = ["--model", "shared"]


@pytest.fixture
def survey():
    topics = np.array(["billing", "billing|login", "", "login"])[TONES["task"] % 4]
    stars = TONES["label"].map({"low": "1", "mid": "1.5", "high": "2"})
    table = TONES.rename(columns={"label": "tone"}).assign(stars=stars, topics=topics)
    table.assign(text="=text " + table["task"].astype(str)).to_csv("survey.csv", index=False)
    return "survey.csv"


def test_each_of_several_questions_is_as_it_is_alone(survey):
    flags = ["--checkboxes", "topics", "--order", "tone=low,mid,high", "--keep", "text", *QUICK]
    every = labels(survey, "--question", "all", *flags)
    own = ["label", "confidence", "n_votes", "tie", "score", "proba_high"]
    assert list(every)[:8] == ["item", "text", *(f"tone.{name}" for name in own)]
    assert every["text"][7] == "'=text 7"
    alone = labels(survey, "--label", "tone", "--order", "low,mid,high", *QUICK).drop(
        columns="item"
    )
    pd.testing.assert_frame_equal(every.filter(like="tone."), alone.add_prefix("tone."))
    assert_allclose(
        alone["score"], alone[["proba_low", "proba_mid", "proba_high"]] @ [1, 2, 3], atol=1e-7
    )
    halves = every[["stars.proba_1.0", "stars.proba_1.5", "stars.proba_2.0"]]
    assert_allclose(every["stars.score"], halves @ [1, 1.5, 2], atol=1e-7)
    assert every["topics.label"][:4].tolist() == ["billing", "billing|login", "", "login"]
    assert (every["topics.proba_login"][:4] > 0.5).tolist() == [False, True, False, True]


def test_a_batch_of_single_votes_uses_its_history():
    TONES[TONES["task"] < 50].to_csv("old.csv", index=False)
    new = TONES[(TONES["task"] >= 50) & (TONES["worker"] == TONES["task"] % 3)]
    new.rename(columns={"label": "answer"}).to_csv("new.csv", index=False)
    assert "--history" in run("aggregate", "new.csv").stderr
    Path("gold.csv").write_text("item,gold\n3,low\n900,low\n901,mid\n")
    batch = labels("new.csv", "--history", "old.csv", "--gold", "gold.csv")
    both = labels("old.csv", "new.csv", "--gold", "gold.csv")
    pd.testing.assert_frame_equal(batch, both[50:].reset_index(drop=True), atol=1e-6)
    said = run("aggregate", "new.csv", "--history", "old.csv", "--gold", "gold.csv", *QUICK).stderr
    assert "name 2 items that the votes lack" in said
    assert (
        "overwrite" in run("aggregate", "new.csv", "--history", "old.csv", "-o", "old.csv").stderr
    )


def test_partly_filled_sheets_of_gold(survey):
    sheet = {"item": [0, 1, 2], "note": "a", "label": "low", "tone.gold": ["HIGH", None, None]}
    pd.DataFrame(sheet | {"topics.gold": [None, "none", "login"]}).to_excel("a.xlsx", index=False)
    Path("b.csv").write_text("item,tone.gold,topics.label\n2,mid,\n3,,billing\n")
    gold = ["--gold", "a.xlsx", "--gold", "b.csv"]
    found = labels(survey, "--label", "tone", "--checkboxes", "topics", *gold, *QUICK)[:4]
    assert found["tone.label"][[0, 2]].tolist() == ["high", "mid"]
    assert (found["tone.confidence"] == 1).tolist() == [True, False, True, False]
    assert found["topics.label"].tolist() == ["billing", "", "login", "login"]


def test_one_judge_with_gold_is_read():
    judge = TONES[TONES["worker"] == 1][["task", "label"]].set_axis(["id", "judge"], axis=1)
    judge.to_csv("judge.csv", index=False)
    assert "--gold" in run("aggregate", "judge.csv").stderr
    pd.DataFrame({"item": range(30), "gold": ["low", "mid", "high"] * 10}).to_csv(
        "g.csv", index=False
    )
    found = labels("judge.csv", "--gold", "g.csv")
    assert found["label"][:3].tolist() == ["low", "mid", "high"]
    assert (found["label"][30:].to_numpy() == judge["judge"][30:].to_numpy()).mean() > 0.9


def test_real_checkboxes(real):
    gold = real("checkboxes/ecg_panel", "gold").fillna("").astype(str).set_index("task")["labels"]
    found = labels(DATA / "checkboxes/ecg_panel/labels.csv.gz", "--checkboxes", "labels", *QUICK)
    assert list(found)[5:] == [f"proba_{option}" for option in range(6)]
    assert (found["label"].to_numpy() == gold[found["item"]].to_numpy()).mean() > 0.93
