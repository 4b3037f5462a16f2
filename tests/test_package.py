"""The package installs, and imports no more than it needs."""

import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_loads_nothing_optional():
    loaded = python("-c", "import sys, sklearn_iaa; print(*sys.modules)").split()
    assert "sklearn_iaa.inspection" in loaded
    assert not {"torch", "skorch", "cvxpy", "dask", "matplotlib", "typer"} & set(loaded)


@pytest.mark.parametrize(("module", "extra"), [("nn", "torch"), ("dask", "dask")])
def test_a_missing_extra_is_named(module, extra, monkeypatch):
    for name in list(sys.modules):
        if name.startswith((f"sklearn_iaa.{module}", f"{extra}.")):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, extra, None)
    with pytest.raises(ImportError, match=rf"sklearn-iaa\[{extra}\]"):
        importlib.import_module(f"sklearn_iaa.{module}")


def test_the_demo_and_the_report_run_from_a_wheel(tmp_path):
    pytest.importorskip("build")
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "sklearn_iaa", source / "sklearn_iaa")
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, source)
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site, "zip")
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}

    assert (site / "sklearn_iaa" / "py.typed").exists()
    assert str(site) in python("-c", "import sklearn_iaa; print(sklearn_iaa.__file__)", **outside)
    rows = python(ROOT / "examples" / "demo.py", **outside).splitlines()
    majority, refined = (float(rows[row].split()[-3]) for row in (-4, -1))
    assert refined > majority + 0.05
    python("-m", "sklearn_iaa", "report", ROOT / "examples" / "simulated_votes.csv", **outside)
    assert "simulated-0" in (tmp_path / "report.html").read_text(encoding="utf-8")
