"""Running the loop's commands, and reading their files as a user would."""

import json
import re
from functools import partial
from pathlib import Path

import pandas as pd
from bs4 import BeautifulSoup

from ..cli.running import run

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PANEL = [EXAMPLES / "simulated_panel.csv", "--keep", "text,system", "--order", "wrong,close,exact"]
TRUTH = pd.read_csv(EXAMPLES / "simulated_truth.csv", index_col="item")["label"]


read_excel = partial(pd.read_excel, engine="openpyxl")


def succeed(*args):
    result = run(*args)
    assert result.exit_code == 0, result.stderr
    return result


def read_sheet(path):
    read = read_excel if str(path).endswith("xlsx") else pd.read_csv
    return read(path, dtype=str, keep_default_na=False)


def fill(path, truth, n_rows=None, column="gold"):
    """Answer the first rows of a sheet, and return their items."""
    sheet = read_sheet(path)
    sheet[column] = sheet["item"][:n_rows].map(truth)
    (sheet.to_excel if str(path).endswith("xlsx") else sheet.to_csv)(path, index=False)
    return sheet["item"][:n_rows].tolist()


class Page:
    """A report's sentences, and the tables that it holds for its script."""

    def __init__(self, *args):
        succeed("report", *args, "-o", "report.html")
        self.soup = BeautifulSoup(Path("report.html").read_text("utf-8"), "html.parser")
        self._sections = {part["id"]: _sentences(part) for part in self.soup.select("section, #warnings")}
        self._data = [
            json.loads(part.string) for part in self.soup.find_all(type="application/json")
        ]
        self.text = _sentences(self.soup)

    def section(self, key):
        return self._sections.get(key, "")

    def number(self, pattern):
        """Return the number in the pattern's group, or None if no sentence matches."""
        found = re.search(pattern.replace("#", r"[<>]?(-?[\d,]*\.?\d+)"), self.text)
        return found and float(found[1].replace(",", ""))

    def tables(self, name):
        return [_frame(data) for data in self._data if data["name"] == name]

    def table(self, name):
        (found,) = self.tables(name)
        return found


def _sentences(part):
    return "\n".join(found.get_text() for found in part.find_all(["p", "pre"]))


def _frame(data):
    columns = [part for column in data["columns"] for part in (column, *column["limits"])]
    cells = [[c["values"][code] for code in c.get("codes", range(data["rows"]))] for c in columns]
    return pd.DataFrame(dict(enumerate(cells))).set_axis([c["title"] for c in columns], axis=1)
