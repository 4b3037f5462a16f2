import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sklearn_iaa import Annotations, AnnotatorNoiseEstimator, PosteriorLabeler, audit
from sklearn_iaa.audit._audit import Audit
from sklearn_iaa.audit._bound import acceptable, errors_allowed
from sklearn_iaa.audit._design import Sample
from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.exceptions import InputWarning

pytestmark = pytest.mark.filterwarnings("error::sklearn_iaa.exceptions.InputWarning")


@pytest.mark.parametrize(
    ("n_items", "n", "k"), [(2000, 300, 10), (100_000, 300, 8), (100_000, 59, 0), (100_000, 58, -1)]
)
def test_known_numbers_of_errors_allowed(n_items, n, k):
    assert errors_allowed(n_items, n, 0.05, 0.95) == k


@given(st.integers(1, 60), st.floats(0, 1), st.integers(1, 99))
def test_the_search_for_that_number_equals_trying_each(n_items, share, percent):
    n, too_many = int(share * n_items), percent * n_items // 100 + 1
    ks = np.arange(min(n, n_items - too_many) + 1)
    is_unlikely = stats.hypergeom.cdf(ks, n_items, too_many + ks, n) <= 1 - 0.9
    assert errors_allowed(n_items, n, percent / 100, 0.9) == max(ks[is_unlikely], default=-1)


@pytest.mark.parametrize("sizes", [[1000], [800, 200]])
def test_the_bound_holds_and_is_nearly_used_up_even_where_the_order_is_useless(sizes, rng):
    stratum = rng.permutation(np.repeat(range(len(sizes)), sizes))
    is_wrong, left = rng.uniform(size=1000) < np.where(stratum, 0.02, 0.2), []
    for _ in range(300):
        drawn = pd.Series(rng.uniform(size=1000)).groupby(stratum).rank().to_numpy() <= 150
        accepted, _ = acceptable(is_wrong & drawn, Sample(drawn, stratum).rate, 0.05, 0.95)
        left.append(np.mean(is_wrong & accepted & ~drawn))
    assert np.mean(np.array(left) > 0.05) <= 0.06
    assert np.mean(left) > 0.02


def test_checking_what_triage_lists_ends_the_work(panel):
    truth, votes = panel
    sample = truth.sample(200, random_state=0).index
    first = audit.triage(votes.with_gold(truth[sample]), 0.1)
    status = first["status"]
    assert set(status.index[status == "gold"]) == set(sample)
    assert 0.03 < np.mean((first["label"] != truth) & (status != "check")) <= 0.1
    by_status = first.groupby("status")["confidence"]
    assert by_status.max()["check"] <= by_status.min()["accept"]
    later = audit.triage(votes.with_gold(truth[status != "accept"]), 0.1, sample=sample)
    assert later["status"].tolist() == status.replace("check", "gold").tolist()
    pd.testing.assert_frame_equal(later[status == "accept"], first[status == "accept"])


def test_a_sample_that_is_too_small_accepts_nothing_and_says_how_many_to_draw(panel):
    truth, votes = panel
    order = truth.sample(frac=1, random_state=0)
    with pytest.warns(InputWarning, match="at least 27 more"):
        assert "accept" not in set(audit.triage(votes.with_gold(order[:30]), 0.05)["status"])
    assert [errors_allowed(len(truth), n, 0.05, 0.95) for n in (56, 57)] == [-1, 0]


def test_an_unanswered_item_of_the_sample_counts_as_an_error():
    truth = np.arange(1000) % 2
    votes = Annotations.from_wide(np.c_[truth, truth], gold=dict(enumerate(truth[:100])))
    assert "check" not in set(audit.triage(votes, 0.05)["status"])
    with pytest.warns(InputWarning, match="worst case"):
        status = audit.triage(votes, 0.05, sample=range(110))["status"]
    assert (status[100:110] == "check").all()
    assert np.mean(status == "check") > 0.3


def test_checked_items_among_a_lone_judges_least_confident_do_not_pass_for_random(rng):
    chance = rng.uniform(size=1000)
    truth = (rng.uniform(size=1000) < chance).astype(int)
    known = [*range(200), *np.argsort(np.abs(chance - 0.5))[:150]]
    votes = Annotations.from_proba({"judge": np.c_[1 - chance, chance]})
    with pytest.warns(InputWarning) as caught:
        status = audit.triage(votes.with_gold({i: truth[i] for i in known}), 0.1)["status"]
    assert "confident" in str(caught[0].message)
    assert "accept" not in set(status)


def widths_by_round(rng):
    truth = rng.randint(2, size=1000)
    votes = simulate_votes(truth, [[0.8, 0.2], [0.2, 0.8]], n_annotators=5, random_state=rng)
    drawn = rng.permutation(1000) < 100
    known, widths = drawn.copy(), []
    for n_checked in 300, 600, 0:
        checked = votes.with_gold(np.where(known, truth, np.nan))
        labeler = PosteriorLabeler(AnnotatorNoiseEstimator()).fit(checked)
        proba = labeler.transform(checked)
        found = Audit(labeler.noise_, checked, Sample(drawn, covers_all=True)).shipped_accuracy()
        assert found.low - 1e-9 <= np.mean(proba.argmax(axis=1) == truth) <= found.high
        widths.append(found.high - found.low)
        known[np.argsort(proba.max(axis=1) + known)[:n_checked]] = True
    return widths


def test_the_headline_follows_the_shipped_labels_and_tightens(rng):
    widths = np.mean([widths_by_round(rng) for _ in range(4)], axis=0)
    assert widths[0] > 1.5 * widths[1] > widths[2] == pytest.approx(0)
