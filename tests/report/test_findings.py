"""No finding contradicts another, or the data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from real_data import DATA, ORDERED

from sklearn_iaa._project.report import wording
from sklearn_iaa._project.report.agreement import verdict
from sklearn_iaa.datasets import simulate_votes

from ..matrices import uniform
from .consistency import check
from .reading import Page

REAL_SETS = sorted(p.parent.relative_to(DATA).as_posix() for p in DATA.glob("**/labels.csv.gz"))


def check_real_set(name, n_items, n_gold):
    votes = pd.read_csv(DATA / name / "labels.csv.gz", dtype=str)
    items = votes["task"].drop_duplicates().sample(frac=1, random_state=0)[:n_items]
    votes[votes["task"].isin(items)].to_csv("votes.csv", index=False)
    flags = ["--order", "numbers"] * (name in ORDERED)
    flags += ["--label", "labels", "--checkboxes", "labels"] * name.startswith("checkboxes")
    gold = []
    if n_gold and (path := DATA / name / "gold.csv.gz").exists():
        gold = pd.read_csv(path, dtype=str).fillna("none").set_axis(["item", "gold"], axis=1)
        gold = gold[gold["item"].isin(items)].sample(frac=1, random_state=0)[:n_gold]
        gold.to_csv("gold.csv", index=False)
        flags += ["--gold", "gold.csv"] * bool(len(gold))
    page = Page("votes.csv", *flags)
    check(page, len(items), len(gold))
    return page


@pytest.mark.parametrize("name", REAL_SETS or [pytest.param("", marks=pytest.mark.skip("no data"))])
def test_on_part_of_each_real_set(name):
    check_real_set(name, 80, n_gold=50 * (REAL_SETS.index(name) % 4 == 0))


def check_random_project(seed):
    rng = np.random.default_rng(seed)
    n, n_annotators = rng.choice([2, 3, 8, 30, 90]), rng.integers(2, 7)
    n_classes = rng.integers(1, 6)
    truth = rng.choice(n_classes, n, p=rng.dirichlet(np.full(n_classes, rng.choice([0.3, 5]))))
    is_right = rng.random((n, n_annotators)) < rng.choice([0, 0.7, 0.9, 1], n_annotators)
    table = pd.DataFrame(np.where(is_right, truth[:, None], rng.choice(n_classes, is_right.shape)))
    is_cast = rng.random(table.shape) < rng.choice([0.4, 1])
    is_cast[0] = is_cast[:, 0] = True
    votes = table.where(is_cast).stack().dropna().astype(int).rename_axis(["task", "worker"])
    votes = votes.rename("label").reset_index()
    votes.assign(kind=votes["task"] % rng.integers(1, 4)).to_csv("votes.csv", index=False)
    flags = ["--by", "kind", "--model", rng.choice(["annotator", "shared"])]
    flags += ["--order", "numbers"] * rng.integers(2) + ["--anonymous"] * (rng.random() < 0.15)
    if n_gold := min(rng.choice([0, 0, 1, 5, 30, 60, 90]), n):
        gold = pd.DataFrame({"item": range(n), "gold": truth}).sample(n_gold, random_state=rng)
        gold.assign(drawn=rng.choice(["random", "doubtful", ""])).to_csv("gold.csv", index=False)
        flags += ["--gold", "gold.csv"]
    page = Page("votes.csv", *flags)
    check(page, n, n_gold)
    return page


@pytest.mark.parametrize("seed", range(15))
def test_on_random_small_projects(seed):
    check_random_project(seed)


@pytest.mark.parametrize(
    ("table", "phrases"),
    [
        (
            [list("xxx")] * 19 + [list("xxy")],
            ["same vote 97% of", "is 0.000", "because 98.3% of those votes", "skewed"],
        ),
        ([["ok", "ok"]] * 4, ["Only one class occurs", "undefined"]),
        ([["x", None]] * 40 + [list("xx"), list("yy")] * 15, ["Overlap is thin", "say little"]),
        (
            np.random.RandomState(0).randint(2, size=(200, 4))[:, [0, 0, 1, 2, 3]],
            ["\u201cr0\u201d and \u201cr1\u201d tend to make the same mistakes"],
        ),
    ],
)
def test_it_says_where_the_figures_rest_on_little(table, phrases):
    pd.DataFrame(table).add_prefix("r").to_csv("v.csv")
    text = Page("v.csv").text
    assert [phrase for phrase in phrases if phrase not in text] == []


def test_it_names_who_needs_attention_and_why(rng):
    careful, generous = uniform(5, 0.85), np.eye(5)[[1, 2, 3, 4, 4]]
    T = [careful] * 5 + [generous, np.eye(5)[[2] * 5]]
    votes = simulate_votes(rng.randint(5, size=200), T, random_state=0).to_wide()
    votes.set_axis([*"abcde", "generous", "idle"], axis=1).to_csv("v.csv")
    page = Page("v.csv", "--order", "numbers", "--annotators", "a,b,c,d,e,generous,idle")
    why = page.table("Attention").set_index("Annotator")["Why"]
    assert set(why.index) == {"generous", "idle"}
    assert "0.8 steps above" in why["generous"]
    assert "Gives \u201c2\u201d in 100% of" in why["idle"]
    assert "replace nobody before gold" in page.section("next")


def test_gold_clears_a_good_annotator_who_opposes_a_mistaken_majority(rng):
    truth = pd.Series(rng.rand(300) < 0.5, name="gold").rename_axis("item")
    shared = truth ^ (rng.rand(300) < 0.3)
    views = dict.fromkeys("abcd", shared) | {"expert": truth}
    pd.DataFrame({who: view ^ (rng.rand(300) < 0.05) for who, view in views.items()}).to_csv(
        "v.csv"
    )
    flags = ["v.csv", "--annotators", ",".join(views)]
    assert "guess, 1 of 5 annotators needs attention: \u201cexpert\u201d" in Page(*flags).text
    truth[:100].to_csv("gold.csv")
    text = Page(*flags, "--gold", "gold.csv").text
    assert "enough to keep \u201cexpert\u201d." in text
    assert "No annotator is clearly worse" in text


def test_it_blames_nobody_for_hard_items_or_for_luck(rng):
    def batch(prefix, signal):
        T, truth = [uniform(3, signal)] * 30, rng.randint(3, size=300)
        table = simulate_votes(truth, T, votes_per_item=5, random_state=0).to_long()
        return table.assign(**{key: prefix + table[key].astype(str) for key in ("task", "worker")})

    pd.concat([batch("easy", 0.95), batch("hard", 0.5)]).to_csv("v.csv", index=False)
    assert "No annotator is clearly worse" in Page("v.csv").text


@given(st.floats(0, 1), st.floats(0, 1))
def test_a_share_is_written_in_order_and_is_whole_only_if_it_is(first, second):
    low, high = sorted([first, second])
    read = [float(wording.percent(share).strip("<>%")) for share in (low, high)]
    assert read[0] <= read[1]
    assert abs(read[0] - 100 * low) <= 0.51
    assert (wording.percent(low) in ("0%", "100%")) == (round(low, 12) in (0, 1))


def test_a_verdict_follows_the_printed_value():
    alphas = {0.79996: "reliable", 0.6664: "unreliable", np.nan: "undefined"}
    assert {value: verdict("alpha_ordinal", value) for value in alphas} == alphas
    kappas = {-0.1: "poor", 0.2: "slight", 0.4: "fair", 0.41: "moderate", 0.81: "almost perfect"}
    assert {value: verdict("fleiss_kappa", value) for value in kappas} == kappas
