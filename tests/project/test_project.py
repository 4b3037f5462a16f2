"""Project, and its likeness to the commands."""

import inspect
import io
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

from sklearn_iaa import Project
from sklearn_iaa.cli._commands import app
from sklearn_iaa.exceptions import InputWarning
from sklearn_iaa.io._options import Options

from ..cli.running import run
from .projects import filled, gold_of, panel

VOTES, TRUTH = panel(400, skills=(0.9, 0.8, 0.7))
VOTES["system"] = np.where(np.arange(400) % 4, "old", "new")


def printed(*words):
    result = run(*words)
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout), keep_default_na=False)


def flags(options):
    words = [(f"--{name.replace('_', '-')}", value) for name, value in options.items()]
    return [word for pair in words for word in pair if word is not True]


@pytest.fixture
def checked():
    VOTES.to_csv("votes.csv", index=False)
    project = Project("votes.csv", keep="system")
    filled(project.review(random=True), TRUTH).to_csv("check.csv", index=False)
    return project.with_gold("check.csv"), ["votes.csv", "--keep", "system", "--gold", "check.csv"]


def test_the_commands_give_the_same_tables(checked):
    project, words = checked
    for options in {}, {"max_error": 0.1}:
        found = printed("aggregate", *words, *flags(options))
        pd.testing.assert_frame_equal(
            found, project.labels(**options), check_dtype=False, atol=1e-8
        )
    for options in {}, {"random": True, "by": "system", "seed": 2}, {"max_error": 0.05}:
        found, sheet = printed("review", *words, *flags(options)), project.review(**options)
        pd.testing.assert_frame_equal(found, sheet.to_frame(), check_dtype=False)
    from_frames = Project(VOTES, keep="system", gold=pd.read_csv("check.csv"))
    pd.testing.assert_frame_equal(from_frames.labels(), project.labels())


@pytest.mark.parametrize(
    ("command", "method"),
    [("aggregate", Project.labels), ("review", Project.review), ("report", Project.report)],
)
def test_every_option_of_one_is_in_the_other(command, method):
    given = {p.name for p in typer.main.get_command(app).commands[command].params}
    # The rest say where and how a file is written, and where the work is done.
    given -= {"files", "no_gold", "output", "force", "escape", "scheduler"}
    ours = {*inspect.signature(method).parameters, "model", *(f.name for f in fields(Options))}
    assert {name.replace("n_items", "n") for name in given} == ours - {"self"}


def test_with_gold_leaves_the_project_as_it_was_and_rereads_a_file(checked):
    project, _ = checked
    sheet = pd.read_csv("check.csv")
    sheet.assign(gold="bug").to_csv("check.csv", index=False)
    assert set(gold_of(project.with_gold(Path("check.csv"))).values()) == {"bug"}
    assert gold_of(project) == TRUTH[sheet["item"]].to_dict()


def test_save_replaces_only_an_untouched_sheet():
    project = Project(VOTES, keep="system")
    for n in 10, 20:
        project.review(n, random=True).save("check.csv")
    Path("check.csv").write_text(edited := Path("check.csv").read_text().replace(",,", ",bug,", 1))
    with pytest.raises(ValueError, match="force=True"):
        project.review(random=True).save("check.csv")
    assert Path("check.csv").read_text() == edited
    project.review(random=True).save("check.csv", force=True)
    assert len(pd.read_csv("check.csv")) == 100


def test_a_sheet_shows_the_text_unless_told_otherwise_and_never_a_judges_reason():
    votes = VOTES.drop(columns="system").assign(judge_0_reason="I say so because " + VOTES["text"])
    assert list(Project(votes).review(random=True).to_frame())[:3] == ["item", "text", "gold"]
    assert "text" not in Project(VOTES, keep="system").review(random=True).to_frame()


def test_checking_what_is_listed_meets_the_bound_and_asks_for_no_more():
    votes, truth = panel(1000, skills=(0.8, 0.7, 0.6))
    project = Project(votes)
    with pytest.warns(InputWarning, match="Draw 56 more items"):
        assert set(project.labels(max_error=0.05)["status"]) == {"check"}
    first = filled(project.review(max_error=0.05), truth)
    # 56 is the smallest n at which n of 1,000 items miss all of 51 errors in 5% of the draws.
    assert (len(first), set(first["drawn"])) == (56, {"random"})
    project = project.with_gold(first)
    project = project.with_gold(filled(project.review(150, random=True), truth))
    before, listed = project.labels(max_error=0.05), project.review(max_error=0.05).to_frame()
    assert set(listed["item"]) == set(before["item"][before["status"] == "check"])
    for part in listed[:50], listed[50:]:
        project = project.with_gold(filled(part, truth))
    after, accepted = project.labels(max_error=0.05), before["status"] == "accept"
    assert after[accepted][["label", "status"]].equals(before[accepted][["label", "status"]])
    assert accepted.mean() > 0.4
    assert np.mean(after["label"].to_numpy() != truth.to_numpy()) <= 0.05
    assert len(project.review(max_error=0.05)) == 0


def test_a_column_of_groups_must_not_vary_within_an_item():
    long = VOTES.drop(columns="text").melt(
        ["item", "system"], var_name="worker", value_name="label"
    )
    long["shift"] = np.where(long["worker"] == "judge_0", "day", "night")
    project = Project(long, label="label", keep=["system", "shift"])
    assert len(project.review(10, random=True, by="system")) == 10
    with pytest.raises(ValueError, match="'shift' varies within an item"):
        project.review(random=True, by="shift")


def test_a_judge_who_was_swapped_loses_the_trust_of_the_old_gold():
    old, old_truth = panel(400, skills=(0.98, 0.6, 0.6, 0.6), seed=1)
    old.to_csv("old.csv", index=False)
    accuracy = {}
    for skill in 0.98, 0.1:
        new, truth = panel(400, skills=(skill, 0.6, 0.6, 0.6), seed=2)
        new.to_csv("new.csv", index=False)
        old_truth[:200].rename("gold").to_csv("gold.csv", index_label="item")
        result = run("aggregate", "new.csv", "--history", "old.csv", "--gold", "gold.csv")
        assert ("'judge_0' votes otherwise" in result.stderr) == (skill < 0.5)
        labels = pd.read_csv(io.StringIO(result.stdout))["label"].to_numpy()
        accuracy[skill] = np.mean(labels == truth.to_numpy())
    # The swapped judge alone is right 40% of the time, and the three others together 84%.
    assert (accuracy[0.98] > 0.95, accuracy[0.1] > 0.78) == (True, True)
