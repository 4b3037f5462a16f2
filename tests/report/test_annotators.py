"""What the report says of people is no surer than its evidence."""

import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from sklearn_iaa import Project

from .projects import TRUTH, checked, confident, crowd, figures, frame, panel


def verdicts(found):
    return {row["annotator"]: row["verdict"] for row in found["annotators"]["attention"]}


def test_retraining_takes_that_persons_own_gold(rng):
    votes, truth = crowd(rng, [0.85] * 5 + [0.3] * 2, 400)
    sheet = Project(votes).review(60, random=True).to_frame()
    is_seen = (votes["task"] < 40) & ~votes["task"].astype(str).isin(sheet["item"])
    unchecked = votes[(votes["worker"] != "w6") | is_seen]
    found = figures(checked(Project(unchecked), truth, 60, random=True))
    assert verdicts(found) == {"w5": "worse", "w6": "strays"}
    assert found["steps"]["retrain"]["annotators"] == ["w5"]
    assert found["steps"]["look"]["annotators"] == ["w6"]
    assert "retrain" not in figures(Project(votes))["steps"]


def test_the_biggest_problem_comes_first(rng):
    votes, _ = crowd(rng, [0.9] * 5 + [0.1, 0.6], 500)
    found = figures(Project(votes[(votes["worker"] != "w5") | (votes["task"] < 40)]))["annotators"]
    for table in found["attention"], found["everybody"][:2]:
        assert [row["annotator"] for row in table] == ["w6", "w5"]
        assert [row["extra_wrong"] for row in table] == pytest.approx([150, 32], rel=0.2)


@pytest.mark.parametrize(("n_annotators", "votes_per_item"), [(3, 3), (8, 2), (40, 3), (100, 5)])
def test_somebody_who_is_right_one_time_in_ten_is_listed(n_annotators, votes_per_item, rng):
    votes, _ = crowd(rng, [0.1] + [0.8] * (n_annotators - 1), 400, votes_per_item)
    found = verdicts(figures(Project(votes)))
    assert found.pop("w0")
    assert set(found.values()) <= {"unsure"}


def test_nobody_is_blamed_for_hard_items_or_for_luck(rng):
    easy, hard = (crowd(rng, [accuracy] * 30, 300, 4)[0] for accuracy in (0.95, 0.55))
    hard = hard.assign(task=hard["task"] + 300, worker=hard["worker"] + "h")
    assert set(verdicts(figures(Project(pd.concat([easy, hard])))).values()) <= {"unsure"}


@pytest.mark.parametrize("n_gold", [0, 300])
@pytest.mark.parametrize(("second", "blamed"), [(0.8, []), (0.55, ["w1"])])
def test_a_tie_breaker_does_not_make_the_first_two_look_bad(second, blamed, n_gold, rng):
    votes, truth = crowd(rng, [0.8, second, 0.98], 1500, n_classes=2)
    wide = votes.pivot(index="task", columns="worker", values="label")
    is_called = (wide["w0"] != wide["w1"])[votes["task"]].to_numpy()
    project = Project(votes[is_called | (votes["worker"] != "w2")])
    found = figures(checked(project, truth, n_gold, random=True) if n_gold else project)
    assert list(verdicts(found)) == blamed
    kappa = frame(found["agreement"]["coefficients"], "coefficient")["estimate"]["fleiss_kappa"]
    assert kappa == pytest.approx(cohen_kappa_score(wide["w0"], wide["w1"]), abs=0.02)


def test_gold_clears_a_good_annotator_who_opposes_a_mistaken_majority(rng):
    truth = pd.Series(rng.rand(300) < 0.5)
    views = dict.fromkeys("abcd", truth ^ (rng.rand(300) < 0.3)) | {"expert": truth}
    table = pd.DataFrame({who: view ^ (rng.rand(300) < 0.05) for who, view in views.items()})
    project = Project(table.reset_index(names="item"), annotators=list(views))
    assert verdicts(figures(project)) == {"expert": "strays"}
    found = figures(checked(project, truth, 100, random=True))
    assert "expert" not in verdicts(found)
    assert found["annotators"]["team"]["names"][0] == "expert"


def test_a_generous_judge_on_a_scale_is_said_to_lean(rng):
    votes, _ = crowd(rng, [0.85] * 6, 200, n_classes=5)
    votes["label"] = (votes["label"] + (votes["worker"] == "w5")).clip(upper=4)
    (row,) = figures(Project(votes, order="numbers"))["annotators"]["attention"]
    assert (row["annotator"], row["lean"]) == ("w5", pytest.approx(0.8, abs=0.15))


def test_fewer_judges_are_called_enough_only_on_enough_gold(rng):
    thin = figures(checked(panel(), TRUTH, 30, random=True))["annotators"]["team"]
    assert not thin["is_enough"]
    votes, truth = crowd(rng, [0.5, 0.5, 0.99, 0.5], 400)
    team = figures(checked(Project(votes), truth, 200, random=True))["annotators"]["team"]
    assert (team["names"], team["is_enough"]) == (["w2"], True)


def test_a_swapped_judge_is_named_as_new(rng):
    crowd(rng, [0.9] * 4, 300)[0].to_csv("earlier.csv", index=False)
    votes, _ = crowd(rng, [0.9, 0.9, 0.9, 0.4], 300)
    project = Project(votes.assign(task=votes["task"] + 300), history="earlier.csv")
    found = figures(project)["annotators"]
    assert (found["changed"], found["n_annotators"]) == (["w3"], 4)


def test_it_says_whose_confidence_means_something(rng):
    votes, truth = confident(rng, 2000)
    project = Project(votes, confidence="confidence")
    found = figures(project.with_gold(truth))["annotators"]["confidence"]
    voters = frame(found["voters"], "annotator")
    expected = ["means something", "is reversed", "means little", "always the same"]
    assert voters["verdict"].sort_index().tolist() == expected
    own = votes[votes["worker"] == "w0"]
    auc = roc_auc_score(own["label"] == truth.to_numpy(), own["confidence"])
    assert (found["against"], voters["auc"]["w0"]) == ("gold", pytest.approx(auc))

    few = figures(checked(project, truth, 8, random=True))["annotators"]["confidence"]
    assert {row["verdict"] for row in few["voters"]} == {"cannot tell yet", "always the same"}
    guess = figures(project)["annotators"]["confidence"]
    best = guess["voters"][0]
    assert (guess["against"], best["annotator"]) == ("other votes", "w0")
    assert best["verdict"] == "may mean something"
