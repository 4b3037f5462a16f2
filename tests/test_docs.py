"""Every public name has an example, and every example in the docs runs."""

import doctest
import importlib
import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
MODULES = [
    "",
    ".datasets",
    ".metrics",
    ".model_selection",
    ".crowdkit",
    ".io",
    ".inspection",
    ".dask",
    ".bounds",
    ".nn",
]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if name == ".nn":
        pytest.importorskip("skorch")
    module = importlib.import_module(f"sklearn_iaa{name}")
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for public in filter(callable, (getattr(module, name) for name in module.__all__)):
        assert ">>>" in public.__doc__, f"{public.__name__} has no example"
        for test in doctest.DocTestFinder().find(public, module=False, globs={}):
            runner.run(test)
    assert runner.failures == 0


PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```python" in page.read_text()
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_from_the_top(page, tmp_path, monkeypatch):
    code = "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
    if "sklearn_iaa.nn" in code:
        pytest.importorskip("skorch")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    exec(compile(code, page.name, "exec"), {"__name__": "docs"})
    for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link
