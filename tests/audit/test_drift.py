import numpy as np
import pytest

from sklearn_iaa import Annotations
from sklearn_iaa.audit._drift import changed_annotators

IS_NEW = np.arange(1200) >= 600


def table_of(rng, skills, shares=(1 / 3,) * 3):
    """Simulate votes; a skill is a chance of being right, or one for each item."""
    truth = np.append(rng.choice(3, 600), rng.choice(3, 600, p=shares))
    wrong = (truth + rng.randint(1, 3, size=(len(skills), 1200))) % 3
    right = [rng.uniform(size=1200) < skill for skill in skills]
    return np.where(right, truth, wrong).T


def changed(table):
    return changed_annotators(Annotations.from_wide(table), IS_NEW)


@pytest.mark.parametrize("skills", [(0.92, 0.45), (0.45, 0.92)])
def test_a_swapped_judge_is_found_and_nobody_else(skills, rng):
    table = table_of(rng, [0.8, np.where(IS_NEW, *skills), 0.8, 0.8])
    found = changed(table)
    assert found.index.tolist() == [1]
    assert (found["now"] - found["before"]).item() == pytest.approx(
        0.8 * (skills[0] - skills[1]), abs=0.08
    )


def test_a_judge_who_has_turned_lenient_is_found(rng):
    table = table_of(rng, [0.8] * 3)
    table[IS_NEW & (rng.uniform(size=1200) < 0.35), 0] = 2
    assert changed(table).index.tolist() == [0]


def test_of_two_judges_both_are_listed_and_one_alone_never(rng):
    table = table_of(rng, [0.9, np.where(IS_NEW, 0.4, 0.9)])
    assert sorted(changed(table).index) == [0, 1]
    assert changed(table[:, 1:]).empty


def test_other_class_shares_or_harder_items_change_nobody(rng):
    for _ in range(5):
        assert changed(table_of(rng, [0.9, 0.8, 0.7, 0.7], shares=(0.8, 0.1, 0.1))).empty
        is_hard = rng.uniform(size=1200) < np.where(IS_NEW, 0.5, 0.15)
        assert changed(table_of(rng, [np.where(is_hard, 0.5, 0.92)] * 5)).empty


def test_a_newcomer_or_somebody_who_left_has_not_changed(rng):
    table = table_of(rng, [0.9, 0.9, 0.9, 0.3, 0.9]).astype(float)
    table[~IS_NEW, 3] = table[IS_NEW, 4] = np.nan
    assert changed(table).empty
