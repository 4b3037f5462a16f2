"""Each answer of the report, as a real browser shows it."""

import json
import re

import pandas as pd
import pytest

from sklearn_iaa import Project
from sklearn_iaa._project.report.wording import percent

from .browser import chromium
from .projects import JUDGES, PANEL, SCALE, TRUTH, checked, confident, crowd, frame, panel, report

AWKWARD = ["</script><script>document.title='run'</script>", "=1+1", '<!--"a", b', "\u4e2d\u7acb"]
TEXTS = ["Le café d\u2019Éloïse est  “fermé”", "check box on the Straße", "box check, then go"]


class Tab:
    def __init__(self, browser, folder):
        self.browser, self.folder = browser, folder

    def open(self, page, width=1100):
        """Show a report or any page, and return self."""
        path = self.folder / "page.html"
        path.write_text(page, "utf-8") if isinstance(page, str) else page.save(path, force=True)
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.browser.get(path.as_uri())
        return self

    def each(self, selector, what="e.textContent"):
        script = f"return [...document.querySelectorAll(arguments[0])].map(e => {what})"
        return self.browser.execute_script(script, selector)

    def text(self, selector):
        return " ".join(self.each(selector, "e.innerText"))

    def click(self, path):
        self.browser.find_element("xpath", f"//*[@id='items']//{path}").click()
        return self.each("#items td:first-child")

    def search(self, words):
        box = self.browser.find_element("css selector", "#items input")
        box.clear()
        box.send_keys(words)
        return self.each("#items td:first-child")


@pytest.fixture(scope="module")
def _tab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    with chromium(folder) as browser:
        yield Tab(browser, folder)


@pytest.fixture
def tab(_tab):
    yield _tab
    assert _tab.browser.get_log("browser") == []


@pytest.fixture(scope="module")
def made():
    table = PANEL.assign(text=[*TEXTS, *PANEL["text"][len(TEXTS) :]])
    return report(checked(panel(table), TRUTH, 100, random=True), by="system", max_error=0.02)


@pytest.fixture(scope="module")
def found(made):
    (question,) = made.to_dict()["questions"].values()
    return question


def test_the_summary_has_the_accuracy_the_target_and_who_needs_attention(tab, made, found):
    quality, groups, _, annotators, *_ = tab.open(made).each("#findings dd")
    accuracy = found["quality"]["accuracy"]
    shown = [
        percent(accuracy["estimate"]),
        "95%",
        *map(percent, (accuracy["low"], accuracy["high"])),
    ]
    assert re.findall(r"[\d.]+%", quality) == [*shown, "2%"]
    assert "holds" not in quality
    assert "large" in groups
    assert "judge-f" in annotators
    assert tab.each("#steps pre") == [made.to_dict()["steps"][0]["command"]]
    tab.open(report(panel().with_gold(TRUTH), max_error=0.02))
    assert "target holds" in tab.text("#findings")


def test_groups_are_drawn_to_scale_with_their_intervals(tab, made, found):
    edges = "[e.getBoundingClientRect().left, e.getBoundingClientRect().right]"
    ticks, places = tab.open(made).each(".ticks span"), tab.each(".ticks span", edges)
    per_pixel = (float(ticks[-1]) - float(ticks[0])) / (places[-1][0] - places[0][0])
    read = float(ticks[0]) + (pd.DataFrame(tab.each(".track i", edges)) - places[0][0]) * per_pixel
    means = frame(found["groups"]["means"], "group")
    assert tab.each(".group > bdi") == list(means.index)
    assert read.to_numpy() == pytest.approx(means[["low", "high"]].to_numpy(), abs=0.02)
    assert len(tab.each("[data-path='groups.pairs'] tbody tr")) == 3


def test_confusion_is_drawn_for_the_labels_and_for_each_judge(tab, made, found):
    def drawn(path, place):
        cells = f"[data-path='{path}'] .matrix:nth-child({place}) th ~ td"
        return [int(text.partition("%")[0]) / 100 for text in tab.each(cells)[:9]]

    tab.open(made)
    ours = [cell["estimate"] for cell in found["quality"]["confusion"]]
    assert drawn("quality.confusion", 1) == pytest.approx(ours, abs=0.0051)
    assert tab.each("#confusion caption")[1] == "\u201cjudge-f\u201d"
    cells = frame(found["confusion"]["cells"], "annotator", "truth", "vote")["estimate"].to_dict()
    worst = [cells.get(("judge-f", truth, vote), 0) for truth in SCALE for vote in SCALE]
    assert drawn("confusion.cells", 2) == pytest.approx(worst, abs=0.0051)


def test_items_show_who_voted_what_and_are_found_by_annotator(tab, made, found):
    votes, labels = PANEL.set_index("item")[JUDGES], frame(found["items"], "item")["label"]
    assert tab.open(made).search("answer-007") == ["answer-007"]
    lines = re.findall(r"(\w+) \(\d\): (.*)", tab.each("#items td.votes")[0])
    shown = {who: vote for vote, names in lines for who in names.split(", ")}
    assert shown == dict(votes.loc["answer-007"])
    tab.open(made).click("option[.='judge-e']")
    tab.click("input[@type='checkbox']")
    differing = labels.index[labels != votes["judge-e"][labels.index]]
    assert tab.click("button[.='Show more']") == list(differing)


def test_search_ignores_accents_quotation_marks_spacing_and_word_order(tab, made):
    tab.open(made)
    for words in ['"ferme" CAFE', "d'eloise   est", "cafédeloise"]:
        assert tab.search(words) == ["answer-000"]
    assert tab.search("strasse checkbox") == ["answer-001"]
    # The very phrase comes first.
    assert tab.search("check box") == ["answer-001", "answer-002"]
    assert tab.search("box check") == ["answer-002", "answer-001"]
    assert tab.search("cafe box") == []


def test_on_a_phone_the_deciding_column_needs_no_scrolling(tab, made):
    tab.open(made, width=360)
    assert tab.each("html", "e.scrollWidth") <= [360]
    deciding = ".listing td:nth-child(2), #items td, .matrix td, .track"
    assert max(tab.each(deciding, "e.getBoundingClientRect().right")) <= 360


def test_the_notes_on_a_scale_a_new_annotator_and_confidences_are_shown(tab, rng):
    votes, _ = crowd(rng, [0.8] * 3, 200, n_classes=2)
    votes["label"] += votes["task"] % 4
    assert "--order 0,1,2,3,4" in tab.open(report(Project(votes))).text("#agreement")

    crowd(rng, [0.9] * 4, 300)[0].to_csv("earlier.csv", index=False)
    votes = crowd(rng, [0.9, 0.9, 0.9, 0.4], 300)[0].eval("task = task + 300")
    tab.open(report(Project(votes, history="earlier.csv")))
    assert "\u201cw3\u201d is treated as new" in tab.text("#annotators")

    votes, truth = confident(rng, 400)
    tab.open(report(Project(votes, confidence="confidence").with_gold(truth)))
    assert "confidence of \u201cw0\u201d means something" in tab.text("#annotators")


def test_users_text_stays_text_and_tables_sort_and_download_with_no_network(tab, rng):
    from selenium.webdriver.support.wait import WebDriverWait

    votes, truth = crowd(rng, [0.9, 0.8, 0.7, 0.3], 120, n_classes=4)
    words = pd.Series(AWKWARD)
    texts = pd.Series({f"item {n}": f"{AWKWARD[n % 4]}\nline {n}" for n in range(120)})
    table = {"task": texts.index[votes["task"]], "=text": texts.iloc[votes["task"]].to_numpy()}
    table |= {"worker": words[votes["worker"].str[1].astype(int)].to_numpy()}
    table |= {"label": words[votes["label"]].to_numpy(), "<b>": words[votes["task"] % 3].to_numpy()}
    project = Project(pd.DataFrame(table), keep=["=text", "<b>"])
    made = report(checked(project, words[truth].set_axis(texts.index), 60, random=True), by="<b>")
    tab.browser.get_log("performance")
    assert tab.open(made).browser.title.startswith("Labels")
    assert len(tab.each("script:not([type]), td b, th b, .quiet b")) == 1
    # The script draws the same cells that a reader without scripts gets.
    parse = "[...new DOMParser().parseFromString(arguments[0], 'text/html').querySelectorAll('td')]"
    source = (tab.folder / "page.html").read_text("utf-8")
    assert tab.each("td") == tab.browser.execute_script(
        f"return {parse}.map(e => e.textContent)", source
    )

    first = tab.each("#items td:first-child")
    for expected in texts.index[:10], texts.index[::-1][:10], first:
        assert tab.click("button[.='Item']") == list(expected)
    tab.search("line11")
    tab.click("button[.='Download CSV']")
    WebDriverWait(tab.browser, 30, 0.05).until(lambda _: (tab.folder / "items.csv").exists())
    saved = pd.read_csv(tab.folder / "items.csv", index_col="Item")["'=text"]
    wanted = texts[texts.str.contains("line 11")]
    assert saved.to_dict() == wanted.str.replace("=1+1", "'=1+1").to_dict()
    events = [json.loads(line["message"])["message"] for line in tab.browser.get_log("performance")]
    asked = {e["params"]["request"]["url"] for e in events if e["method"].endswith("WillBeSent")}
    assert {url for url in asked if not url.startswith("data:")} == {tab.browser.current_url}


def test_in_a_notebook_it_works_and_leaves_the_notebook_alone(tab, made):
    style = "<style>h1 { color: red } td { display: none }</style>"
    tab.open(f"<meta charset='utf-8'>{style}<h1>Notes</h1>{made._repr_html_() * 2}")
    assert tab.each("h1", "getComputedStyle(e).fontSize") == ["32px"]
    assert tab.each("iframe", "e.contentDocument") == [None, None]
    tab.browser.switch_to.frame(1)
    assert tab.each("h1", "getComputedStyle(e).color") != ["rgb(255, 0, 0)"]
    tab.browser.find_element("css selector", "a[href='#steps']").click()
    assert tab.each("#steps", "Math.round(e.getBoundingClientRect().top)") == [0]
    assert tab.search("strasse") == ["answer-001"]
    tab.browser.switch_to.default_content()
