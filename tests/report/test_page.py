"""The page in a real browser, and users' text wherever a report puts it."""

import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from sklearn_iaa.datasets import simulate_votes

from ..matrices import uniform
from .browser import chromium
from .reading import Page, succeed

AWKWARD = ["</script><script>document.title='run'</script>", "=1+1", '<!--"a", b', "\u4e2d\u7acb"]
FLAGS = ["v.csv", "--keep", "=text", "--by", "<b>kind", "--gold", "gold.csv"]


@pytest.fixture
def texts():
    """Write votes in which every name and text is awkward, and return each item's text."""
    T = [uniform(4, signal) for signal in (0.9, 0.8, 0.7, 0.3)]
    table = simulate_votes(AWKWARD * 60, T, random_state=0).to_wide().set_axis(AWKWARD, axis=1)
    table.index = [f"item {number}" for number in range(240)]
    table["=text"] = [f"{AWKWARD[number % 4]}\nline {number}" for number in range(240)]
    table["<b>kind"] = AWKWARD[:3] * 80
    table.to_csv("v.csv", index_label="id")
    pd.Series(AWKWARD * 60, table.index, name="gold")[:60].to_csv("gold.csv", index_label="item")
    return table["=text"]


def test_text_stays_text_in_the_page_its_data_and_the_workbook(texts):
    page = Page(*FLAGS)
    assert page.table("Items").set_index("Item")["=text"].to_dict() == texts.to_dict()
    assert len(page.soup.select("script:not([type])")) == 1
    assert not page.soup.select("td b, th b, p.quiet b")
    succeed("report", *FLAGS, "-o", "report.xlsx")
    cells = [
        cell for sheet in openpyxl.load_workbook("report.xlsx") for row in sheet for cell in row
    ]
    assert not [cell for cell in cells if cell.data_type == "f"]
    assert {*texts, *AWKWARD, "=text"} <= {cell.value for cell in cells}


def test_tables_sort_search_and_download_with_no_network(texts, tmp_path):
    page, address = Page(*FLAGS), (tmp_path / "report.html").as_uri()
    items = page.table("Items")
    with chromium(tmp_path) as browser:
        from selenium.webdriver.support.wait import WebDriverWait

        def cells(selector):
            read = "return [...document.querySelectorAll(arguments[0])].map(c => c.textContent)"
            return browser.execute_script(read, selector)

        def click(text):
            browser.find_element("xpath", f"//*[@id='next']//button[.='{text}']").click()
            return cells("#next td:first-child")

        browser.get_log("performance")  # of the browser's own first tab
        browser.get(address)
        assert browser.title == "Labels in v.csv"
        # The script draws the same cells that a reader without scripts gets.
        assert cells("td") == [cell.get_text() for cell in page.soup.find_all("td")]

        assert click("Item") == list(texts.index[:10])
        assert click("Item") == list(texts.index[::-1][:10])
        assert click("Item") == list(items["Item"][:10])
        click("Confidence")
        assert click("Confidence") == list(items["Item"][items["Confidence"] == 1][:10])
        assert len(cells("#next tr.gold")) == 10
        assert len(click("Show more")) == 210

        click("Item")
        browser.find_element("css selector", "#next input").send_keys("LINE 1")
        wanted = texts[texts.str.contains("line 1")]
        assert cells("#next td:nth-child(2)") == list(wanted)
        click("Download CSV")
        WebDriverWait(browser, 30, 0.05).until(lambda _: Path("items.csv").exists())
        saved = pd.read_csv("items.csv", index_col="Item")
        assert saved["'=text"].to_dict() == wanted.str.replace("=1+1", "'=1+1").to_dict()
        assert saved["Confidence"].equals(items.set_index("Item")["Confidence"][wanted.index])

        phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
        assert browser.get_log("browser") == []
        events = [json.loads(line["message"])["message"] for line in browser.get_log("performance")]
        asked = {
            e["params"]["request"]["url"] for e in events if e["method"].endswith("WillBeSent")
        }
        assert {url for url in asked if not url.startswith("data:")} == {address}
