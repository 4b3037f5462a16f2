"""The package installs, and imports no more than it needs."""

import importlib
import inspect
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sklearn_iaa import Annotations, KnownNoise

from .public_api import public_modules, public_objects

ROOT = Path(__file__).resolve().parents[1]


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_loads_nothing_optional():
    show = "print(*sys.modules)"
    code = f"import sys, sklearn_iaa; {show}; from sklearn_iaa import *; {show}"
    at_first, loaded = (line.split() for line in python("-c", code).splitlines())
    assert "numpy" not in at_first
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


@pytest.mark.parametrize("module", public_modules())
def test_public_names_show_their_source(module):
    if module == "sklearn_iaa.nn":
        pytest.importorskip("skorch")
    for name, value in public_objects(module).items():
        assert f"{'class' if inspect.isclass(value) else 'def'} {name}" in inspect.getsource(value)


class UsersNoise(KnownNoise):
    pass


class UsersVotes(Annotations):
    pass


def test_a_users_subclass_pickles_as_itself():
    noise = UsersNoise(kappa=0.5).fit([0, 1])
    noise.remark = "mine"
    opened = pickle.loads(pickle.dumps(noise))
    assert (type(opened), opened.remark) == (UsersNoise, "mine")
    assert (opened.T_ == noise.T_).all()
    votes = UsersVotes.from_wide([[0, 1], [1, 1]], gold={0: 1})
    for made in votes, votes[:1], votes.with_gold(None), UsersVotes.concat([votes]):
        assert type(pickle.loads(pickle.dumps(made))) is UsersVotes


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
    majority, refined = (float(rows[row].split()[-3]) for row in (-3, -1))
    assert refined > majority + 0.05
    rows = python(ROOT / "examples" / "review_loop.py", **outside).splitlines()
    majority, ours = (float(row.split()[-1].rstrip("%")) for row in rows[-4:-2])
    assert ours > majority + 5
    assert "Measured on gold" in (tmp_path / "demo-output" / "report.html").read_text("utf-8")
