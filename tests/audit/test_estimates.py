import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.frozen import FrozenEstimator

from sklearn_iaa import Annotations, AnnotatorNoiseEstimator, KnownNoise, PosteriorLabeler, audit
from sklearn_iaa.audit._sample import claimed_sample, sign_of_picking
from sklearn_iaa.exceptions import InputWarning

pytestmark = pytest.mark.filterwarnings("error::sklearn_iaa.exceptions.InputWarning")
# Quick to fit, and wrong about this panel, which the intervals must survive.
QUICK = {"noise": KnownNoise(kappa=0.5)}


@pytest.fixture(scope="module")
def checked(panel):
    truth, votes = panel
    return votes.with_gold(truth.sample(120, random_state=0))


def holds(table, truth):
    return (table["low"] <= truth).all() and (truth <= table["high"]).all()


def test_gold_removes_a_bias_that_all_judges_share(panel, checked):
    truth, votes = panel
    shares = audit.class_shares(checked)
    true = truth.value_counts(normalize=True)[shares.index]
    assert shares.index.tolist() == ["low", "mid", "high"]
    assert holds(shares, true)
    assert shares["estimate"].sum() == pytest.approx(1)
    assert np.mean(np.asarray(votes) == "low") < shares.loc["low", "low"]
    mean = audit.mean_score(checked)
    assert holds(mean, true @ [1, 2, 3])
    assert mean.loc["all", "high"] - mean.loc["all", "low"] < 0.25


def test_one_judge_is_enough(panel, checked):
    truth, votes = panel
    alone = Annotations.from_wide(votes.to_wide()[["a"]], gold=checked.gold)
    assert holds(audit.class_shares(alone), truth.value_counts(normalize=True).sort_index())


def test_a_models_own_labels_are_scored_without_their_gold(panel, checked):
    labeler = PosteriorLabeler(AnnotatorNoiseEstimator()).fit(checked)
    labels = labeler.predict(checked)
    own = audit.accuracy(None, checked, noise=FrozenEstimator(labeler.noise_))
    assert holds(own, np.mean(labeler.predict(panel[1]) == panel[0]))
    assert own.loc["all", "high"] < 0.9
    with pytest.warns(InputWarning, match=r"accuracy\(None, votes\)"):
        audit.accuracy(labels, checked, **QUICK)


def test_predictions_and_groups_are_matched_by_item(panel, checked):
    truth, votes = panel
    judge, half = votes.to_wide()["a"], pd.Series(np.arange(len(votes)) % 2, votes.items)
    expected = audit.accuracy(judge.to_numpy(), checked, by=half.to_numpy(), **QUICK)
    assert holds(expected, (judge == truth).groupby(half).mean())
    found = audit.accuracy(judge[::-1], checked, by=half.sample(frac=1, random_state=0), **QUICK)
    assert_frame_equal(found, expected)
    with pytest.warns(InputWarning, match="no prediction for 750 items"):
        found = audit.accuracy(judge[half == 1].to_dict(), checked, by=half, **QUICK)
    assert_allclose(found, [[np.nan] * 3, expected.loc[1]])


def test_values_by_position_are_refused_where_the_order_of_the_items_is_a_guess(panel):
    truth, votes = panel[0][:60], panel[1][:60]
    long = votes.to_long().sample(frac=1, random_state=0)
    shuffled = Annotations.from_long(long, gold=truth)
    for call in (
        lambda: audit.class_shares(shuffled, by=truth.to_numpy(), **QUICK),
        lambda: audit.classification_report(truth.to_numpy(), shuffled, **QUICK),
    ):
        with pytest.raises(ValueError, match="align"):
            call()
    shares = audit.class_shares(shuffled, by=truth, **QUICK)
    assert [shares.loc[(grade, grade), "low"] for grade in votes.classes] == [1, 1, 1]


def test_groups_may_be_sampled_at_rates_of_their_own(panel):
    truth, votes = panel
    is_small = np.arange(len(truth)) % np.where(truth == "high", 2, 100) == 0
    even = votes.with_gold(truth.groupby(is_small).sample(50, random_state=0))
    means = audit.mean_score(even, by=is_small, **QUICK)
    assert holds(means, truth.map({"low": 1, "mid": 2, "high": 3}).groupby(is_small).mean())
    with pytest.warns(InputWarning, match="no random sample"):
        audit.mean_score(even, **QUICK)
    disputed = truth[votes.counts.max(axis=1) == 2][:60]
    with pytest.warns(InputWarning, match="disputed"):
        audit.mean_score(votes.with_gold(disputed), by=is_small, **QUICK)


def test_sample_takes_any_librarys_column_or_an_iterator(checked):
    pyarrow = pytest.importorskip("pyarrow")
    ids = checked.gold.dropna().index[:50].tolist()
    expected = checked.items.isin(ids)
    for sample in pyarrow.array(ids), pyarrow.array(expected), iter(ids), iter(expected):
        assert (claimed_sample(checked, sample).drawn == expected).all()


def test_a_prediction_outside_the_classes_is_wrong(panel):
    truth, votes = panel
    predicted = truth.where(truth != "mid", "unsure")
    with pytest.warns(InputWarning, match="count as wrong"):
        found = audit.accuracy(predicted, votes.with_gold(truth), **QUICK)
    assert_allclose(found, np.mean(truth != "mid"))


def test_groups_get_what_their_gold_supports(panel):
    truth, votes = panel
    group = np.repeat(["all gold", "much", "one", "none"], [20, 1000, 240, 240])
    votes = votes.with_gold(pd.concat([truth[:20], truth[20:1020:10], truth[1020:1021]]))
    shares = audit.class_shares(votes, by=group, **QUICK)
    width = (shares["high"] - shares["low"]).groupby("group")
    assert_allclose(shares.loc["all gold", "estimate"]["low"], np.mean(truth[:20] == "low"))
    assert_allclose(width.max()["all gold"], 0, atol=1e-12)
    assert width.max()["much"] < 0.2 < 0.75 < width.min()["one"] < width.min()["none"] == 1
    assert_allclose(shares["estimate"].groupby("group").sum(), 1)
    assert audit.mean_score(votes, by=group, **QUICK).loc["none", "low":].tolist() == [1, 3]


def test_groups_by_an_item_column_and_items_without_a_group():
    long = pd.MultiIndex.from_product([range(9), ["new", "old"], list("ab")]).to_frame()
    long = long.set_axis(["doc", "system", "worker"], axis=1).assign(label=[4, 5, 1, 2] * 9)
    votes = Annotations.from_long(long, item=["doc", "system"], gold=[5, 1] * 9)
    assert audit.mean_score(votes, by="system", **QUICK)["low"].to_dict() == {"new": 5, "old": 1}
    with pytest.warns(InputWarning, match="no group"):
        assert audit.mean_score(votes, by=["x", None] * 9, **QUICK)["low"].tolist() == [5, 1]
    with pytest.raises(ValueError, match="a group for each item"):
        audit.mean_score(votes, by="model", **QUICK)


def test_picked_gold_is_noticed_and_sample_leaves_it_out(panel, checked):
    truth, votes = panel
    random = checked.gold.dropna()
    disputed = truth[votes.counts.max(axis=1) == 2][:100]
    mixed = votes.with_gold(random.combine_first(disputed))
    with pytest.warns(InputWarning, match="disputed.* sample="):
        audit.class_shares(mixed, **QUICK)
    with pytest.warns(InputWarning, match="majority for 'high'"):
        audit.class_shares(votes.with_gold(truth[truth == "high"][:50]), **QUICK)
    shares = audit.class_shares(mixed, sample=random.index, **QUICK)
    assert holds(shares, truth.value_counts(normalize=True)[shares.index])
    for mask in checked.gold.notna()[::-1], checked.gold.notna().tolist():
        assert_frame_equal(audit.class_shares(mixed, sample=mask, **QUICK), shares)


def test_gold_that_was_drawn_by_its_answer_gives_no_interval(panel):
    truth, votes = panel
    balanced = votes.with_gold(truth.groupby(truth).sample(100, random_state=0))
    for sample in None, balanced.gold.dropna().index:
        with pytest.warns(InputWarning, match="chosen by its answer"):
            shares = audit.class_shares(balanced, sample=sample, **QUICK)
        assert shares[["low", "high"]].isna().all(axis=None)


def test_a_class_that_a_small_sample_lacks_keeps_a_share(panel):
    truth, votes = panel
    first = np.arange(len(truth)) < 300
    gold = pd.concat([truth[first & (truth != "high")][:6], truth[~first][:100]])
    shares = audit.class_shares(votes.with_gold(gold), by=first, **QUICK)
    assert shares.loc[(True, "high"), "estimate"] > 0.05


def test_random_gold_is_seldom_called_picked(panel, rng):
    votes = panel[1][:400]
    draws = (rng.permutation(400) < size for size in [3, 30, 100, 399] * 15)
    assert not any(sign_of_picking(votes, sampled) for sampled in draws)


def test_without_gold_there_is_only_a_guess(panel):
    with pytest.warns(InputWarning, match="no gold"):
        shares = audit.class_shares(panel[1], **QUICK)
    guess = PosteriorLabeler(**QUICK).fit_transform(panel[1]).mean(axis=0)
    assert_allclose(shares["estimate"].sort_index(), guess)
    assert shares[["low", "high"]].isna().all(axis=None)


def test_bad_input(panel, checked):
    with pytest.raises(ValueError, match="unknown item"):
        audit.class_shares(checked, sample=[3, 4])
    for sample in 100, checked.gold.dropna(), checked.gold.notna().astype(int):
        with pytest.raises(ValueError, match="List the ids"):
            audit.class_shares(checked, sample=sample)
    with pytest.raises(TypeError, match="predictions come first"):
        audit.accuracy(checked, panel[0])
    with pytest.raises(ValueError, match="order="):
        audit.mean_score(panel[1].to_wide())
    with pytest.raises(ValueError, match="same labels"):
        audit.accuracy(panel[0].str.upper(), checked)
    with pytest.raises(ValueError, match="confidence=95"):
        audit.class_shares(checked, confidence=95)
    with pytest.warns(InputWarning, match="1,380 items without gold"):
        audit.class_shares(checked, sample=checked.items, **QUICK)
