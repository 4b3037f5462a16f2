import numpy as np
import pandas as pd
import pytest

from sklearn_iaa import Annotations, audit
from sklearn_iaa.exceptions import InputWarning


@pytest.fixture(scope="module")
def judges():
    """Three independent judges at 80%, a copy of the first, and one who guesses."""
    rng = np.random.RandomState(0)
    truth = rng.randint(2, size=600)
    skills = {"a": 0.8, "b": 0.8, "c": 0.8, "coin": 0.5}
    table = pd.DataFrame({k: truth ^ (rng.uniform(size=600) > p) for k, p in skills.items()})
    return truth, table.assign(copy=table["a"])


def test_the_most_accurate_come_first_and_are_scored_together(judges):
    truth, table = judges[0], judges[1].drop(columns="copy")
    chosen = audit.select_annotators(Annotations.from_wide(table, gold=truth), n=3)
    assert chosen.index.tolist() == table.eq(truth, axis=0).sum().nlargest(3).index.tolist()
    assert chosen["total_cost"].tolist() == [1, 2, 3]
    majority = table[["a", "b", "c"]].sum(axis=1) > 1
    assert chosen["accuracy"].iloc[-1] == pytest.approx(np.mean(majority == truth))
    assert chosen["low"].iloc[0] < 0.8 < chosen["high"].iloc[0]
    # One judge is clearly worse than everybody, and the three leave out only a coin.
    assert chosen["loss_low"].iloc[0] > 0.03 > chosen["loss_high"].iloc[-1]
    assert chosen["chosen"].iloc[0] < chosen["chosen"].iloc[-1] == 1


def test_the_choice_shows_its_doubt_and_ignores_the_order_of_rows_and_columns(judges):
    truth, table = judges[0], judges[1].drop(columns="copy")
    gold = dict(enumerate(truth[300:400], 300))
    chosen = audit.select_annotators(Annotations.from_wide(table, gold=gold), n=1)
    assert 0.25 < chosen["chosen"].item() < 0.95
    turned = Annotations.from_wide(table.iloc[::-1, ::-1], gold=gold)
    pd.testing.assert_frame_equal(audit.select_annotators(turned, n=1), chosen)


def test_a_budget_is_kept_and_not_wasted(judges):
    truth, table = judges
    votes = Annotations.from_wide(table, gold=truth)
    cost = {"a": 5, "b": 0.1, "c": 0.1, "copy": 0.1, "coin": 0.01}
    assert sorted(audit.select_annotators(votes, cost=cost, budget=0.3).index) == ["b", "c", "copy"]
    votes = Annotations.from_wide(table[["a"]].assign(oracle=truth), gold=truth)
    assert audit.select_annotators(votes, cost=[1, 10], budget=10).index.tolist() == ["oracle"]


def test_luck_on_the_gold_does_not_pass_for_skill(rng):
    truth, table = rng.randint(2, size=60), rng.randint(2, size=(60, 40))
    assert (table == truth[:, None]).mean(axis=0).max() > 0.6
    chosen = audit.select_annotators(Annotations.from_wide(table, gold=truth), n=8)
    assert chosen["accuracy"].mean() < 0.6
    assert (chosen["low"] < 0.55).all()


def test_without_gold_the_order_is_the_models_and_nothing_is_measured(judges):
    with pytest.warns(InputWarning, match="no gold"):
        chosen = audit.select_annotators(judges[1].drop(columns="copy"))
    assert chosen.index[-1] == "coin"
    assert chosen[["accuracy", "low", "high"]].isna().all(axis=None)


def test_repeats_one_gold_item_and_judges_without_a_record():
    long = {"task": [1, 1, 1, 2, 2], "worker": list("aabac"), "label": list("xyxyy")}
    with pytest.warns(InputWarning, match="only 2 annotators"):
        chosen = audit.select_annotators(Annotations.from_long(long, gold={1: "x"}), n=3)
    assert sorted(chosen.index) == ["a", "b"]
    assert (chosen["high"] - chosen["low"] > 0.75).all()


def test_bad_input(judges):
    votes = Annotations.from_wide(judges[1], gold=judges[0])
    for options, message in [
        ({"cost": {"a": 1}}, "lacks the annotators"),
        ({"cost": [1, 2]}, "each of the 5"),
        ({"budget": 0.5}, "fits budget=0.5"),
        ({"n": 0}, "n=0"),
    ]:
        with pytest.raises(ValueError, match=message):
            audit.select_annotators(votes, **options)
