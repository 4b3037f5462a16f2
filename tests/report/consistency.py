"""What must hold between a report's sentences, its tables and the data, whatever the votes."""

import re

import numpy as np

# Python's own words, a sign on zero, and numbers with the wrong noun.
SLIPS = (
    r"\bnan\b|\binf\b|np\.|\u2013|-0\.0+\b|-0%|(?<![\d.,])1 (?!to )(?:\w+ ){0,2}"
    r"(?:item|label|vote|annotator|pair|group|row|question)s\b"
    r"|(?<![\d.,])0 (?:item|label|wrong|more)"
)
SHARE = r"[<>]?(-?[\d.]+)%?"


def _check_wording(page):
    ours = "\n".join(page.section(key) for key in ("quality", "shares", "annotators", "next"))
    ours = re.sub("\u201c.*?\u201d|sklearn-iaa review.*|1 of \\d+", "X", ours)
    assert not re.findall(SLIPS, ours + page.section("agreement"))
    assert all(0 <= float(share) <= 100 for share in re.findall(r"(-?[\d.]+)%", ours))
    stated = rf"{SHARE}(?: [a-z ]+)? \(95% interval {SHARE} to {SHARE}\)"
    for estimate, low, high in re.findall(stated, page.text):
        assert float(low) <= float(estimate) <= float(high)
    for low, high in re.findall(rf"(?:runs from|between) {SHARE} for X (?:to|and) {SHARE}", ours):
        assert float(low) < float(high)
    for first, second in re.findall(rf"{SHARE} of the items.*The next.*?, with {SHARE}", ours):
        assert float(first) >= float(second)


def _check_counts(page, n_items, n_gold):
    items, n_open = page.table("Items"), n_items - n_gold
    assert (len(items), items["Note"].str.startswith("gold").sum()) == (n_items, n_gold)
    for mark, pattern in {
        "against the majority": "against the majority on # item",
        "tied vote": "vote is tied on # item",
    }.items():
        assert items["Note"].str.contains(mark).sum() == (page.number(pattern) or 0)
    n_wrong = page.number("about # wrong label") or 0
    assert n_wrong <= (page.number("as many as #") or n_open) <= n_open
    assert page.number("wrong labels? among the # item") == (n_open or None)
    if (share := page.number("#% of the labels are right")) is not None:
        n_mended = page.number("then mends # label") or 0
        slack = 0.005 * n_items + 0.05 * n_wrong + 0.5
        assert abs((1 - share / 100) * n_items - n_mended - n_wrong) <= slack
    if n_listed := page.number("Check the # least sure") or page.number("one more vote on # uns"):
        assert page.number("mend about # label") <= min(n_listed, n_wrong)
    assert (page.number("-n #") or 0) <= min(n_open, 100)
    shares = page.table("Shares")
    if "Class" in shares:
        assert abs(shares.iloc[:, 1].sum() - 1) < 2e-4 * len(shares)
        labelled = items["Label"].value_counts().reindex(shares["Class"], fill_value=0)
        assert labelled.tolist() == shares["Items labelled so"].tolist()


def _check_basis(page, n_items, n_gold):
    is_measured = bool(page.tables("Accuracy"))
    assert is_measured == ("Measured on gold" in page.text) != ("By the model's own" in page.text)
    assert is_measured or "95% interval" not in page.section("quality") + page.section("shares")
    assert n_gold or not is_measured
    n_sampled = page.number("rest on # gold") or 0
    assert n_sampled <= n_gold
    assert ("--random" in page.text) == (n_sampled < 50 and n_gold < n_items)
    assert not (is_measured and "turn the guesses" in page.text)


def _check_annotators(page):
    flagged = [name for table in page.tables("Attention") for name in table["Annotator"]]
    assert len(flagged) == (page.number(r"# of [\d,]+ annotators needs? attention") or 0)
    assert not (flagged and "No annotator is" in page.text)
    for table in page.tables("Attention"):
        for why in table["Why"]:
            gaps = re.findall(rf"on {SHARE} of [^.]*? against {SHARE}", why)
            assert gaps or "the others on average" in why
            assert all(float(own) < float(others) for own, others in gaps)
    kept, retrained = (
        set(re.findall("\u201c(.*?)\u201d", "".join(re.findall(rf"{start} (.*?)\. ", page.text))))
        for start in ("enough to keep", "Retrain or replace")
    )
    assert retrained <= set(flagged)
    assert not kept & retrained
    assert page.tables("Accuracy") or not retrained


def _check_verdict(page):
    if found := re.search(r"\) is (-?\d\.\d+)\. By Krip.*? then (\w+)", page.text):
        band = np.digitize(float(found[1]), [0.667, 0.8])
        assert found[2] == ["unreliable", "fit", "reliable"][band]
        assert f"level was {found[1]}" in page.section("agreement")


def check(page, n_items, n_gold):
    """Check a report on one question."""
    _check_wording(page)
    _check_counts(page, n_items, n_gold)
    _check_basis(page, n_items, n_gold)
    _check_annotators(page)
    _check_verdict(page)
