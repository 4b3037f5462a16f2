"""No released name, parameter, default or flag goes or changes unless the changelog says so."""

import json
import re
from pathlib import Path
from typing import Annotated

import pytest
import typer
from typer.main import get_command

from .public_api import (
    VERSION,
    Break,
    breaks,
    declared_breaks,
    describe,
    describe_command,
    describe_object,
)

CHANGELOG = (Path(__file__).parents[1] / "CHANGELOG.md").read_text()
RELEASES = {
    path.stem: json.loads(path.read_text())
    for path in sorted(Path(__file__).with_name("released").glob("*.json"))
}


def test_every_release_is_in_the_changelog_and_guarded():
    newest, *earlier = re.findall(r"^## (.+)$", CHANGELOG, re.M)
    assert newest == VERSION
    assert set(earlier) == set(RELEASES) - {newest}
    assert "Annotations.from_long" in RELEASES["0.1.0"]["sklearn_iaa"]
    assert "--gold" in RELEASES["0.1.0"]["sklearn-iaa"]["sklearn-iaa aggregate"]


@pytest.mark.parametrize(
    ("version", "part"), [(version, part) for version in RELEASES for part in RELEASES[version]]
)
def test_nothing_released_is_gone_or_changed_in_silence(version, part):
    if part == "sklearn_iaa.nn":
        pytest.importorskip("skorch")
    entries, found = (
        declared_breaks(CHANGELOG, version),
        breaks(RELEASES[version][part], describe(part)),
    )
    assert [str(each) for each in found if not any(map(each.is_named_in, entries))] == []


@pytest.mark.parametrize(
    ("name", "parameter", "is_declared"),
    [
        ("Model.fit", "tol", True),
        ("sklearn-iaa report", "--by", True),
        ("Model.fit", "seed", False),  # not under that heading
        ("Model.fit", "--by", False),  # in two entries
        ("Model", "steps", False),  # not in backticks
        ("Old", None, False),  # in an earlier release
    ],
)
def test_only_a_later_breaking_change_that_names_it_lets_a_break_through(
    name, parameter, is_declared
):
    changelog = (
        "# Changelog\n## 2.0\n### Breaking changes\n- `Model.fit` has no steps and no\n  `tol=`.\n"
        "- `report --by` is gone.\n### New\n- `Model.fit(seed=)`\n"
        "## 1.0\n### Breaking changes\n- `Old` is gone.\n"
    )
    entries = declared_breaks(changelog, "1.0")
    assert any(map(Break(name, parameter, "gone").is_named_in, entries)) == is_declared


@pytest.mark.parametrize(
    ("changed", "fault"),
    [
        (lambda a, b=1, *, c=2, d=3: 0, None),
        (lambda a=0, b=1, c=2: 0, None),
        (lambda a, b=1: 0, "c: gone"),
        (lambda x, b=1, *, c=2: 0, "a: gone"),
        (lambda a, b=2, *, c=2: 0, "b: the default was 1, and is 2"),
        (lambda a, b, *, c=2: 0, "b: the default was 1, and is (required)"),
        (lambda a, new=0, b=1, *, c=2: 0, "b: moved"),
        (lambda a, *, b=1, c=2: 0, "b: was POSITIONAL_OR_KEYWORD, and is KEYWORD_ONLY"),
        (lambda a, b=1, *, c=2, d: 0, "d: new and required"),
    ],
)
def test_the_guard_sees_a_changed_signature(changed, fault):
    released = describe_object("f", lambda a, b=1, *, c=2: 0)
    found = list(map(str, breaks(released, describe_object("f", changed))))
    assert found[:1] == ([f"f: {fault}"] if fault else [])


def test_the_guard_sees_what_a_class_inherits_and_documents():
    class Base:
        def score(self): ...

    class Released(Base):
        """A model.

        Attributes
        ----------
        T_, M_ : ndarray
            Matrices.
        """

        size = property(len)

    class Changed:
        def size(self): ...

    found = breaks(describe_object("C", Released), describe_object("C", Changed))
    assert sorted(map(str, found)) == [
        "C.M_: gone",
        "C.T_: gone",
        "C.score: gone",
        "C.size: changed between a callable and a value",
    ]


def test_the_guard_sees_changed_flags():
    def released(out: Annotated[str, typer.Option("-o")] = "a", mode: str = "x"): ...

    def changed(file: str, out: str = "a", mode: str = "y"): ...

    def described(function):
        app = typer.Typer(add_completion=False)
        app.command()(function)
        return describe_command("run", get_command(app))

    assert list(map(str, breaks(described(released), described(changed)))) == [
        "run: -o: gone",
        "run: --mode: the default was x, and is y",
        "run: argument 1: new and required",
    ]
