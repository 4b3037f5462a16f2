"""The report's figures are the library's, and they hold against the truth."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_iaa import Annotations, Project, audit, metrics
from sklearn_iaa._project.report.agreement import _likely_scale, verdict

from .projects import JUDGES, PANEL, SCALE, TRUTH, checked, crowd, figures, frame, panel, report

LIMITS = ["estimate", "low", "high"]


@pytest.fixture(scope="module")
def sampled():
    return checked(panel(), TRUTH, 100, random=True)


def accuracy_of(project, **options):
    return (project.labels(**options).set_index("item")["label"] == TRUTH).mean()


def test_with_random_gold_it_gives_the_librarys_figures(sampled):
    found, (votes,) = figures(sampled, by="system"), sampled.questions.values()
    system, rivals = PANEL.set_index("item")["system"], frame(found["quality"]["rivals"], "labels")
    for ours, expected in [
        (rivals[-1:], audit.accuracy(votes.majority, votes)),
        (frame(found["shares"]["classes"], "class"), audit.class_shares(votes)),
        (frame(found["groups"]["shares"], "group", "class"), audit.class_shares(votes, by=system)),
        (pd.DataFrame([found["shares"]["mean"]]), audit.mean_score(votes)),
        (frame(found["agreement"]["coefficients"], "coefficient"), metrics.agreement_table(votes)),
    ]:
        # The project knows its sample to be random, which can only narrow an interval.
        assert_allclose(ours[LIMITS], expected[LIMITS], atol=0.01)
    assert (found["basis"], found["n_sampled"], found["classes"]) == ("sample", 100, SCALE)
    pairs = frame(found["groups"]["pairs"], "first", "second")
    assert set(pairs.index) == {("large", "medium"), ("large", "small"), ("medium", "small")}
    true = TRUTH.map(SCALE.index).groupby(system).mean()
    for (first, second), pair in pairs.iterrows():
        assert pair["low"] < true[first] - true[second] < pair["high"]
    assert pairs["differs"]["large", "small"]


def test_the_headline_is_the_shipped_file_and_tightens_with_each_round(sampled):
    project, lows = sampled, []
    for _ in range(4):
        found = figures(project)["quality"]
        assert found["accuracy"]["low"] <= accuracy_of(project) <= found["accuracy"]["high"]
        assert found["n_wrong"] == pytest.approx(600 * (1 - found["accuracy"]["estimate"]))
        lows.append(found["accuracy"]["low"])
        project = checked(project, TRUTH, 100)
    assert lows[-1] > lows[0] + 0.05


def test_following_the_steps_meets_the_target():
    project, actions = panel(), []
    for _ in range(5):
        found = figures(project, max_error=0.03)
        if found["quality"]["target"]["holds"]:
            break
        step = next(iter(found["steps"].values()))
        assert f"n={step['n_items']}" in step["command"]
        options = {"random": True} if step["action"] == "draw" else {"max_error": 0.03}
        project = checked(project, TRUTH, step["n_items"], **options)
        actions.append(step["action"])
    assert (actions[0], actions[-1], found["quality"]["target"]["holds"]) == ("draw", "check", True)
    assert accuracy_of(project, max_error=0.03) >= 0.97
    assert {item["status"] for item in found["items"]} == {"gold", "accept"}


def test_a_judges_confusion_is_counted_against_the_gold(sampled):
    found, gold = (
        figures(sampled)["confusion"],
        next(iter(sampled.questions.values())).gold.dropna(),
    )
    cells = frame(found["cells"], "annotator", "truth", "vote")["estimate"].sort_index()
    for judge in JUDGES:
        counted = PANEL.set_index("item")[judge][gold.index].groupby(gold).value_counts(True)
        assert cells[judge].to_dict() == pytest.approx(counted.to_dict())
    assert (found["against"], figures(panel())["confusion"]["against"]) == ("random gold", "labels")


def test_without_random_gold_nothing_has_an_interval_or_a_verdict():
    found = figures(checked(panel(), TRUTH, 40), by="system")
    assert (found["basis"], found["groups"]["pairs"]) == ("guess", None)
    rows = found["shares"]["classes"] + found["groups"]["means"] + found["confusion"]["cells"]
    assert {row["low"] for row in [*rows, found["quality"]["accuracy"]]} == {None}
    assert "retrain" not in found["steps"]


def test_equal_groups_are_not_told_apart_and_no_class_in_a_group_is_given_nothing(rng):
    votes, truth = crowd(rng, [0.7] * 3, 400, n_classes=4)
    project = Project(votes.assign(team=votes["task"] % 8), keep="team")
    groups = figures(checked(project, truth, 40, random=True), by="team")["groups"]
    assert (groups["n_pairs"], groups["n_differ"], len(groups["pairs"])) == (28, 0, 4 * 28)
    assert all(len(group["alike"]) == 7 for group in groups["means"])
    assert all(row["estimate"] > 0.01 for row in groups["shares"] if row["n_labelled"] > 5)


def test_the_items_say_who_voted_what_and_the_history_gets_no_rows():
    PANEL[50:].to_csv("earlier.csv", index=False)
    project = panel(PANEL[:50], history="earlier.csv").with_gold(TRUTH[30:130])
    everything, found = report(project).to_dict(), figures(project)
    items = frame(found["items"], "item")
    cast = pd.DataFrame({i: {who: v for who, v, _ in votes} for i, votes in items["votes"].items()})
    assert cast.to_dict("index") == PANEL[:50].set_index("item")[JUDGES].to_dict()
    assert items["label"].to_dict() == project.labels().set_index("item")["label"].to_dict()
    assert everything["kept"]["text"] == PANEL.set_index("item")["text"][items.index].tolist()
    assert items["confidence"].is_monotonic_increasing
    assert (items["is_gold"].sum(), found["n_gold"]) == (20, 20)
    assert {row["n_votes"] for row in found["annotators"]["everybody"]} == {50}


def test_every_question_is_reported_and_checkboxes_by_option(rng):
    votes, truth = crowd(rng, [0.9] * 3, 60)
    scale, sets = np.array(["low", "mid", "high"]), np.array(["", "a", "a|b"])
    votes = votes.assign(tone=scale[votes["label"]], topics=sets[votes.pop("label")])
    project = Project(votes, label="tone,topics", checkboxes="topics", order={"tone": list(scale)})
    sheet = project.review(30, random=True).to_frame()
    true = truth[sheet["item"].astype(int)].to_numpy()
    answers = {"tone.gold": scale[true], "topics.gold": np.where(true, sets[true], "none")}
    made = report(project.with_gold(sheet.assign(**answers)))
    tone, topics = made.to_dict()["questions"].values()
    assert (tone["kind"], topics["kind"], topics["classes"]) == ("scale", "checkboxes", ["a", "b"])
    for row, share in zip(topics["shares"]["classes"], [truth > 0, truth > 1], strict=True):
        assert row["low"] < share.mean() < row["high"]
    ticked = {
        (int(item["item"]), who): "|".join(v[1] for v in item["votes"] if v[0] == who)
        for item in topics["items"]
        for who, _, _ in item["votes"]
    }
    assert ticked == votes.set_index(["task", "worker"])["topics"].to_dict()
    made.save("report.xlsx")
    assert set(pd.read_excel("report.xlsx", "Agreement", engine="openpyxl")["Question"]) == {
        "tone",
        "topics",
    }


@pytest.mark.parametrize(
    "names", [[1, 2, 3, 4, 5], ["never", "rarely", "at times", "often", "ever"]]
)
def test_classes_look_like_a_scale_only_if_the_slips_are_near_misses(names, rng):
    truth = rng.randint(5, size=(400, 1))
    near = (truth + rng.normal(0, 0.8, (400, 3))).round().clip(0, 4).astype(int)
    anywhere = np.where(rng.rand(400, 3) < 0.6, truth, rng.randint(5, size=(400, 3)))

    def hint(codes, **options):
        table = pd.DataFrame(np.array(names)[codes], columns=[*"abc"])
        return figures(Project(table, annotators="a,b,c", **options))["agreement"]["likely_scale"]

    assert hint(near) in (names, names[::-1])
    assert hint(anywhere) is hint(near, order=names) is None


def test_a_few_random_slips_among_three_words_seldom_look_like_a_scale(rng):
    def looks_so():
        truth, words = rng.randint(3, size=(200, 1)), np.array(["cat", "dog", "emu"])
        codes = np.where(rng.rand(200, 2) < 0.85, truth, rng.randint(3, size=(200, 2)))
        return _likely_scale(Annotations.from_wide(words[codes])) is not None

    assert np.mean([looks_so() for _ in range(50)]) < 0.1


def test_the_data_is_plain_and_a_copy(sampled):
    made = report(sampled, by="system", max_error=0.05)
    data = made.to_dict()
    assert json.loads(json.dumps(data, allow_nan=False)) == data
    data["warnings"].append("changed")
    assert "changed" not in made.to_dict()["warnings"]


@pytest.mark.parametrize(
    ("rows", "word"),
    [(["xxx"] * 19 + ["xxy"], "skewed"), (["x  "] * 40 + ["xx ", "yy "] * 15, "Overlap is thin")],
)
def test_it_warns_where_the_figures_rest_on_little(rows, word):
    project = Project(pd.DataFrame(map(list, rows), columns=[*"abc"]), annotators="a,b,c")
    assert any(word in warning for warning in figures(project)["warnings"])


def test_a_verdict_follows_the_printed_value():
    alphas = {0.79996: "reliable", 0.6664: "unreliable", np.nan: "undefined"}
    assert {value: verdict("alpha_ordinal", value) for value in alphas} == alphas
    kappas = {-0.1: "poor", 0.2: "slight", 0.4: "fair", 0.41: "moderate", 0.81: "almost perfect"}
    assert {value: verdict("fleiss_kappa", value) for value in kappas} == kappas
