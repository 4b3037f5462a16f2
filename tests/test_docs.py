"""Every public name has an example, and every example in the docs runs."""

import doctest
import re
import shutil
from pathlib import Path

import pytest

from .public_api import public_modules, public_objects

ROOT = Path(__file__).resolve().parents[1]
# The command line and the warning classes have nothing to show in a docstring.
MODULES = sorted(set(public_modules()) - {"sklearn_iaa.cli", "sklearn_iaa.exceptions"})
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if name == "sklearn_iaa.nn":
        pytest.importorskip("skorch")
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for public in public_objects(name).values():
        assert ">>>" in public.__doc__, f"{public.__name__} has no example"
        for test in doctest.DocTestFinder().find(public, module=False, globs={}):
            runner.run(test)
    assert runner.failures == 0


PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```python" in p.read_text()], ids=lambda page: page.name
)
def test_a_pages_examples_run_from_the_top(page, tmp_path, monkeypatch, capsys):
    code = "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
    if "sklearn_iaa.nn" in code:
        pytest.importorskip("skorch")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    exec(compile(code, page.name, "exec"), {"__name__": "docs"})
    if page.name == "tutorial.md":
        # Its figures are whole percentages, which another machine may round the other way.
        shown = "".join(re.findall(r"```text\n(.*?)```", page.read_text(), re.DOTALL))
        printed = capsys.readouterr().out
        assert re.sub(r"\d+", "#", printed) == re.sub(r"\d+", "#", shown)
        figures = [[int(n) for n in re.findall(r"\d+", text)] for text in (printed, shown)]
        assert figures[0] == pytest.approx(figures[1], rel=0.025)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_to_files(page):
    for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link
