import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import cohen_kappa_score

from sklearn_iaa import Annotations, metrics
from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.exceptions import InputWarning

from ..matrices import T3


def by_annotator(*rows):
    return np.array([[np.nan if c == "." else int(c) for c in row] for row in rows]).T


# Fleiss (1971), table 1: six psychiatrists put each of 30 patients in one of five classes.
DIAGNOSES = by_annotator(
    "422521311511212311215221121215",
    "423521311542242311235421421235",
    "423523334544244311435444421435",
    "453543334544344341455454421435",
    "453543534544344351455454425435",
    "455543544544345552455454545435",
)
# Krippendorff, "Computing Krippendorff's alpha-reliability", example C.
EXAMPLE_C = by_annotator("123321412...", "1233224125..", "12332441251.", ".33323422513")


def test_published_coefficients():
    assert metrics.fleiss_kappa(DIAGNOSES) == pytest.approx(0.430245, abs=1e-6)
    by_class = metrics.agreement_table(DIAGNOSES, by="class")["estimate"]
    # The paper gives kappa, which is alpha without its correction for 180 votes.
    assert_allclose(1 - (1 - by_class) * 180 / 179, [0.245, 0.245, 0.520, 0.471, 0.566], atol=1e-3)
    levels = {"nominal": 0.743421, "ordinal": 0.815388, "interval": 0.849107, "ratio": 0.797403}
    for level, alpha in levels.items():
        assert metrics.krippendorff_alpha(EXAMPLE_C, level=level) == pytest.approx(alpha, abs=1e-6)


def test_gwets_coefficients_and_intervals_equal_irrcac():
    """The figures are those of irrCAC 0.4.4, whose pins keep it out of our environment."""
    for weights, expected in {None: 0.77544, "linear": 0.85874, "quadratic": 0.914}.items():
        assert metrics.gwet_ac(EXAMPLE_C, weights=weights) == pytest.approx(expected, abs=1e-5)
    table = metrics.agreement_table(Annotations.from_wide(DIAGNOSES, order=True))
    intervals = {
        "fleiss_kappa": [0.43024, 0.3194, 0.54109],
        "alpha_nominal": [0.43341, 0.32256, 0.54426],
        "alpha_interval": [0.28805, 0.06066, 0.51544],
        "gwet_ac1": [0.44788, 0.33404, 0.56173],
        "gwet_ac2_linear": [0.38547, 0.22986, 0.54109],
        "gwet_ac2_quadratic": [0.38023, 0.16618, 0.59428],
    }
    for name, expected in intervals.items():
        assert_allclose(table.loc[name, ["estimate", "low", "high"]].tolist(), expected, atol=1e-5)
    pair = metrics.agreement_table(DIAGNOSES, by="pair").loc[0, 2]
    assert_allclose(
        pair[["estimate", "low", "high"]].tolist(), [0.38383, 0.19638, 0.57128], atol=1e-5
    )


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
@pytest.mark.parametrize("scale", [[0, 1, 2, 5, 9], np.arange(40) / 8], ids=["whole", "fractions"])
def test_alpha_equals_a_peer(level, scale, rng):
    table = np.where(rng.uniform(size=(60, 4)) < 0.3, np.nan, rng.choice(scale, size=(60, 4)))
    expected = krippendorff.alpha(table.T, level_of_measurement=level)
    assert metrics.krippendorff_alpha(table, level=level) == pytest.approx(expected)
    assert metrics.krippendorff_alpha(table.tolist(), level=level) == pytest.approx(expected)


@pytest.mark.parametrize("level", ["ordinal", "interval"])
def test_text_takes_its_order_from_the_argument_or_the_votes(level, rng):
    codes, names = rng.randint(3, size=(50, 3)), np.array(["low", "mid", "high"])
    with pytest.raises(ValueError, match="order="):
        metrics.krippendorff_alpha(names[codes], level=level)
    expected = pytest.approx(metrics.krippendorff_alpha(codes, level=level))
    misordered = Annotations.from_wide(names[codes], order=["mid", "low", "high"])
    for votes, order in [
        (names[codes], names),
        (misordered, names),
        (Annotations.from_wide(names[codes], order=names), None),
        (pd.DataFrame(names[codes]).astype(pd.CategoricalDtype(names, ordered=True)), None),
    ]:
        assert metrics.krippendorff_alpha(votes, level=level, order=order) == expected


def test_fine_scores_are_not_taken_for_ids_nor_ids_for_scores(rng):
    table = rng.normal(size=(40, 1)) + rng.normal(size=(40, 3)) / 2
    expected = krippendorff.alpha(table.T, level_of_measurement="interval")
    assert metrics.krippendorff_alpha(table, level="interval") == pytest.approx(expected)
    with_ids = np.column_stack([np.arange(40) + 100, (2 * table).round() / 2])
    with pytest.raises(ValueError, match="looks like ids"):
        metrics.krippendorff_alpha(with_ids, level="interval")
    with pytest.raises(ValueError, match="continuous"):
        metrics.fleiss_kappa(np.abs(table))


def test_scales_that_cannot_be_measured(rng):
    with pytest.raises(ValueError, match="from zero up"):
        metrics.krippendorff_alpha([[-0.5, 1], [1, 2]], level="ratio")
    with pytest.raises(ValueError, match="Round them"):
        metrics.krippendorff_alpha(rng.uniform(size=(3000, 2)), level="interval")
    with pytest.raises(ValueError, match="missing_values"):
        metrics.krippendorff_alpha([[1, -1], [1, 2]], level="interval")


@pytest.mark.parametrize("weights", [None, "linear", "quadratic"])
def test_cohen_equals_sklearn_on_the_items_that_both_saw(weights, rng):
    a = rng.randint(-1, 3, size=200)
    b = np.where(rng.uniform(size=200) < 0.5, a, rng.randint(-1, 3, size=200))
    expected = pytest.approx(cohen_kappa_score(a[20:], b[20:], weights=weights))
    assert metrics.cohen_kappa(a, [None] * 20 + list(b[20:]), weights=weights) == expected
    scale = pd.CategoricalDtype(["poor", "fair", "good", "best"], ordered=True)
    first, second = (pd.Series(pd.Categorical.from_codes(v[20:] + 1, dtype=scale)) for v in (a, b))
    assert metrics.cohen_kappa(first, second, weights=weights) == expected


def test_cohen_takes_two_annotators_and_notices_an_unused_step():
    with pytest.raises(ValueError, match="fleiss_kappa"):
        metrics.cohen_kappa([[0, 1, 1]])
    a, b = [1, 2, 4, 4, 1], [1, 4, 4, 2, 2]
    with pytest.warns(InputWarning, match="order="):
        found = metrics.cohen_kappa(a, b, weights="linear")
    assert found == pytest.approx(cohen_kappa_score(a, b, weights="linear"))
    assert metrics.cohen_kappa(a, b, weights="linear", order=[1, 2, 3, 4]) == pytest.approx(
        cohen_kappa_score(a, b, weights="linear", labels=[1, 2, 3, 4])
    )


def test_two_series_are_matched_by_their_index(rng):
    for index in None, [f"item-{i}" for i in range(40)]:
        first = pd.Series(rng.randint(3, size=40), index)
        shuffled = first.sample(frac=1, random_state=0)
        assert metrics.cohen_kappa(first, shuffled) == 1
        assert metrics.cohen_kappa(first[5:], shuffled[:30]) == 1
    # Two annotators' rows of one long table share no index, and line up by position.
    with pytest.warns(InputWarning, match="nothing in common"):
        assert metrics.cohen_kappa(first, first.set_axis(range(40, 80))) == 1
    with pytest.raises(ValueError, match="only in part"):
        metrics.cohen_kappa(first.set_axis(range(0, 80, 2)), pd.Series(first.to_numpy()))


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3), st.integers(0, 2))),
    st.sampled_from(["share", "count"]),
)
def test_coefficients_follow_from_the_agreement_matrix(records, repeats):
    records = [(0, 0, 0), (0, 1, 2), (1, 0, 1), (1, 1, 1), *records]
    long = pd.DataFrame(records, columns=["task", "worker", "label"])
    votes = Annotations.from_long(long, repeats=repeats)
    M = metrics.agreement_matrix(votes, weights="items")
    chance = M.sum(axis=0) @ M.sum(axis=0)
    assert metrics.fleiss_kappa(votes) == pytest.approx((np.trace(M) - chance) / (1 - chance))

    by_class, M = metrics.agreement_table(votes, by="class"), metrics.agreement_matrix(votes)
    assert_allclose(by_class["agreement"], M.diagonal() / M.sum(axis=0), atol=1e-12)
    one_against_rest = Annotations.from_long(long.assign(label=long.label == 1), repeats=repeats)
    expected = metrics.agreement_table(one_against_rest).loc["alpha_nominal"]
    assert_allclose(by_class.iloc[1, :3].tolist(), expected[:3].tolist(), atol=1e-9)


@pytest.mark.parametrize("order", [None, True])
def test_every_pair_equals_sklearn(order, rng, monkeypatch):
    monkeypatch.setattr("sklearn_iaa.metrics._theory.pairs._CHUNK_CELLS", 6)
    truth = rng.randint(3, size=120)
    wide = simulate_votes(truth, T3, n_annotators=4, votes_per_item=3, random_state=0).to_wide()
    wide = wide.set_axis(list("dcba"), axis=1).assign(idle=None)
    table = metrics.agreement_table(Annotations.from_wide(wide, order=order), by="pair")
    assert len(table) == 6
    for pair, row in table.iterrows():
        a, b = wide[list(pair)].dropna().to_numpy(int).T
        kappa = cohen_kappa_score(a, b, weights="quadratic" if order else None)
        assert_allclose(row[["estimate", "agreement"]].tolist(), [kappa, np.mean(a == b)])
        assert row["n_items"] == len(a)


def test_the_table_gives_what_suits_the_scale(rng):
    names = np.array(["low", "mid", "high"])
    votes = Annotations.from_wide(names[rng.randint(3, size=(60, 2))], order=names)
    found = metrics.agreement_table(votes)["estimate"]
    assert "alpha_interval" not in found
    assert found["alpha_ordinal"] == metrics.krippendorff_alpha(votes, level="ordinal")
    assert found["cohen_kappa_linear"] == metrics.cohen_kappa(votes, weights="linear")
    assert metrics.agreement_table(votes, by="class").index.tolist() == list(names)
    counts = metrics.agreement_table(Annotations.from_counts(votes.counts))
    assert counts.index.tolist() == ["raw_agreement", "fleiss_kappa", "alpha_nominal", "gwet_ac1"]


def test_intervals_hold_the_populations_value(rng):
    truth = rng.randint(3, size=9000)
    size = rng.randint(1, 5, size=len(truth))
    wide = simulate_votes(truth, T3, n_annotators=4, votes_per_item=size, random_state=0).to_wide()
    votes = Annotations.from_wide(wide, order=True)
    true = metrics.agreement_table(votes)["estimate"]
    tables = (metrics.agreement_table(votes[part::60], confidence=0.7) for part in range(60))
    coverage = np.mean([true.between(t["low"], t["high"]) for t in tables], axis=0)
    assert_allclose(coverage, 0.7, atol=0.15)


def test_no_interval_claims_certainty():
    perfect = metrics.agreement_table([[0, 0], [1, 1]] * 10)
    assert (perfect["estimate"] == 1).all()
    assert (perfect["low"] < 0.9).all()
    never_confirmed = metrics.agreement_table([[0, 0]] * 200 + [[0, 1]] * 3, by="class")
    assert (never_confirmed["high"] > 0.5).all()


def test_one_class_is_undefined_and_one_item_has_no_interval():
    with pytest.warns(UndefinedMetricWarning):
        table = metrics.agreement_table([["x", "x", "x"]] * 7)
    assert table["estimate"].isna().tolist() == [False, True, True, True]
    for function in metrics.gwet_ac, metrics.cohen_kappa, metrics.krippendorff_alpha:
        with pytest.warns(UndefinedMetricWarning):
            assert np.isnan(function([["x", "x"]] * 7))
    assert metrics.agreement_table([["x", "y"]])["low"].isna().all()
