"""Which gold measures, whatever has happened to the sheets and the items."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sklearn_iaa import NoiseTransitionEstimator, Project, audit
from sklearn_iaa._project.sheet.sample import _missed_stretch
from sklearn_iaa.exceptions import InputWarning
from sklearn_iaa.io import read_annotations

from .projects import filled, panel, sample_of

VOTES, TRUTH = panel(400)
VOTES["system"] = np.random.default_rng(1).choice(list("abc"), 400, p=[0.7, 0.2, 0.1])


@pytest.fixture(scope="module")
def project():
    return Project(VOTES, keep="system", model="shared")


@pytest.fixture(scope="module")
def order(project):
    return project.review(400, random=True).to_frame()["item"].tolist()


def test_the_order_is_uniform_and_depends_on_the_ids_alone(project, order):
    firsts = [project.review(40, random=True, seed=s).to_frame()["item"] for s in range(60)]
    counts = pd.concat(firsts).value_counts().reindex(TRUTH.index, fill_value=0)
    assert stats.chisquare(counts).pvalue > 0.01
    some = VOTES.sample(200, random_state=0)
    again = Project(some, keep="system").review(200, random=True).to_frame()["item"]
    assert again.tolist() == [item for item in order if item in set(some["item"])]


def test_a_sheet_may_be_filled_in_part_and_the_next_goes_on(project, order):
    project = project.with_gold(filled(project.review(random=True), TRUTH, slice(30)))
    assert sample_of(project)[1] == set(order[:30])
    assert project.review(10, random=True).to_frame()["item"].tolist() == order[30:40]


def test_the_next_sheet_keeps_the_seed(project):
    order = project.review(60, random=True, seed=7).to_frame()["item"].tolist()
    project = project.with_gold(filled(project.review(30, random=True, seed=7), TRUTH))
    assert project.review(30, random=True).to_frame()["item"].tolist() == order[30:]


def test_doubtful_items_count_when_their_turn_comes(project, order):
    project = project.with_gold(doubtful := filled(project.review(), TRUTH))
    assert sample_of(project)[1] == set()
    project = project.with_gold(sheet := filled(project.review(50, random=True), TRUTH))
    items = sample_of(project)[1]
    assert items == set(order[: order.index(sheet["item"].iloc[-1]) + 1])
    assert 5 < len(items & set(doubtful["item"])) < 35


@pytest.mark.parametrize("dropped", [[], ["fingerprint"], ["fingerprint", "drawn"]])
def test_a_few_skipped_rows_are_gaps_that_the_next_sheet_lists(project, order, dropped):
    sheet = filled(project.review(60, random=True), TRUTH).drop(columns=dropped)
    sheet.loc[[3, 5], "gold"] = "", "?"
    project = project.with_gold(sheet)
    sample, items = sample_of(project)
    assert (len(items), set(TRUTH.index[sample.gaps])) == (58, {order[3], order[5]})
    listed = project.review(3, random=True).to_frame()["item"].tolist()
    assert listed == [order[3], order[5], order[60]]


def test_a_sorted_and_half_filled_sheet_measures_nothing_until_it_is_mended(project, order):
    sheet = project.review(random=True).to_frame().sort_values("system")
    project = project.with_gold(filled(sheet, TRUTH, slice(50)))
    sample, items = sample_of(project)
    assert not items
    assert "nothing is measured" in sample.doubts[0]
    project = project.with_gold(filled(project.review(50, random=True), TRUTH))
    sample, items = sample_of(project)
    assert (items, sample.doubts) == (set(order[:100]), [])


def test_a_spoilt_second_sheet_leaves_the_first_to_measure(project, order):
    project = project.with_gold(filled(project.review(60, random=True), TRUTH))
    sheet = project.review(60, random=True).to_frame().sort_values("item")
    assert sample_of(project.with_gold(filled(sheet, TRUTH, slice(20))))[1] == set(order[:60])


def test_items_that_come_later_are_gaps(project):
    more, truth = panel(400, seed=5)
    sheet = filled(project.review(random=True), TRUTH)
    grown = Project(pd.concat([VOTES, more], ignore_index=True), keep="system", gold=sheet)
    sample, items = sample_of(grown)
    assert not items
    listed = grown.review(sample.to_draw, random=True).to_frame()
    assert set(listed["item"]) <= set(more["item"])
    assert len(sample_of(grown.with_gold(filled(listed, truth)))[1]) == 100 + sample.to_draw


def test_the_same_number_is_drawn_from_each_group(project):
    sheet = filled(project.review(random=True, by="system"), TRUTH)
    assert sheet["system"].value_counts().tolist() == [33] * 3
    assert sheet["system"][:30].value_counts().tolist() == [10] * 3
    sample, items = sample_of(Project(VOTES, keep="system", gold=sheet))
    assert (items, sample.to_draw) == (set(sheet["item"]), 0)
    assert pd.crosstab(sample.strata, VOTES["system"]).gt(0).sum().tolist() == [1, 1, 1]
    with pytest.raises(ValueError, match="3 groups"):
        project.review(2, random=True, by="system")


def test_a_group_cannot_skip_its_last_rows_unseen(project):
    sheet = project.review(30, random=True, by="system").to_frame().sort_values("system")
    sample, items = sample_of(project.with_gold(filled(sheet, TRUTH, slice(20))))
    assert (items, sample.to_draw, "by='system'" in sample.doubts[0]) == (set(), 9, True)


def test_answers_that_were_copied_into_the_votes_are_still_checked(order):
    votes = pd.concat([VOTES, panel(400, seed=5)[0]], ignore_index=True)
    votes["gold"] = votes["item"].map(TRUTH[order[:100]])
    assert not sample_of(Project(votes, keep="system"))[1]
    assert len(sample_of(Project(votes[:400], keep="system"))[1]) == 100


def test_a_doubtful_sheet_that_has_lost_its_mark_measures_nothing(project):
    sheet = filled(project.review(5), TRUTH).drop(columns="drawn")
    assert not sample_of(project.with_gold(sheet))[1]


def old_sheet(items, n):
    """Draw as format 1 did."""
    rows = np.random.default_rng(0).permutation(len(items))[:n]
    return pd.DataFrame({"item": np.asarray(items)[rows], "gold": "", "drawn": "random"})


def test_an_old_sheet_is_checked_against_its_own_order(project):
    sheet = old_sheet(TRUTH.index, 100)
    shuffled = filled(sheet, TRUTH, slice(50)).sort_values("item")
    assert sample_of(project.with_gold(shuffled))[1] == set(sheet["item"][:50])
    assert not sample_of(project.with_gold(filled(sheet.sort_values("item"), TRUTH, slice(50))))[1]


def test_an_old_sheet_from_before_items_were_added_gives_way_to_a_new_one(project):
    project = project.with_gold(filled(old_sheet(TRUTH.index[::2], 60), TRUTH))
    sample, items = sample_of(project)
    assert (items, "items were added" in sample.doubts[0]) == (set(), True)
    sample, items = sample_of(project.with_gold(filled(project.review(50, random=True), TRUTH)))
    assert (len(items) >= 50, sample.doubts) == (True, [])


def test_other_gold_is_taken_as_random_unless_its_votes_show_otherwise(project):
    sample, items = sample_of(project.with_gold(TRUTH.sample(50, random_state=0)))
    assert (len(items), sample.is_assumed, sample.doubts) == (50, True, [])
    disputed = VOTES["item"][VOTES.filter(like="judge").nunique(axis=1) > 1]
    sample, items = sample_of(project.with_gold(TRUTH[disputed[:80]]))
    assert (items, "no random sample" in sample.doubts[0]) == (set(), True)


def test_random_samples_seldom_seem_to_miss_a_stretch(rng):
    items = pd.RangeIndex(500)
    samples = (rng.permutation(500) < rng.randint(1, 200) for _ in range(2000))
    # Further gold, picked afterwards, fills the first half.
    assert sum(len(_missed_stretch(items, s, s | (items < 250))) for s in samples) <= 4
    assert "470 items from 30 to 499" in _missed_stretch(items, items < 30, items < 30)[0]


def test_drawn_items_that_were_deleted_count_as_gaps(project):
    sheet = filled(project.review(random=True), TRUTH)

    def without(n):
        return Project(VOTES[~VOTES["item"].isin(sheet["item"][:n])], keep="system", gold=sheet)

    with pytest.warns(InputWarning, match="that the votes lack"):
        (few, items), (many, none) = sample_of(without(5)), sample_of(without(20))
    assert (len(items), few.gaps.sum(), few.to_draw) == (95, 5, 0)
    assert (none, "Put them back" in many.doubts[0]) == (set(), True)


def test_a_sample_whose_votes_were_corrected_measures_nothing(project):
    sheet, votes = filled(project.review(random=True), TRUTH), VOTES.copy()
    for judge in votes.filter(like="judge"):
        votes[judge] = votes["item"].map(sheet.set_index("item")["gold"]).fillna(votes[judge])
    sample, items = sample_of(Project(votes, keep="system", gold=sheet))
    assert (items, "as they were" in sample.doubts[0]) == (set(), True)


def test_the_audit_knows_what_the_sheets_drew(project):
    sheets = [filled(project.review(60, random=True, by="system"), TRUTH)]
    sheets.append(filled(project.with_gold(sheets).review(60), TRUTH))
    project = project.with_gold(sheets)
    (found,) = project.report().to_dict()["questions"].values()
    expected = [row["estimate"] for row in found["shares"]["classes"]]
    (votes,) = project.questions.values()
    read = read_annotations(VOTES, keep="system", gold=sheets)
    for same in votes, read, pickle.loads(pickle.dumps(votes))[::-1]:
        shares = audit.class_shares(same, noise=NoiseTransitionEstimator())
        assert sorted(shares["estimate"]) == pytest.approx(sorted(expected), abs=0.015)
        assert shares["low"].notna().all()
