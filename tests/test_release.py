"""Programs written for any release keep working: no name, parameter, default or flag changes."""

import json
from pathlib import Path
from typing import Annotated

import pytest
import typer
from typer.main import get_command

from .public_api import breaks, describe, describe_command, describe_object

RELEASES = {
    path.stem: json.loads(path.read_text())
    for path in sorted(Path(__file__).with_name("released").glob("*.json"))
}


def test_the_first_release_is_guarded():
    assert "Annotations.from_long" in RELEASES["0.1.0"]["sklearn_iaa"]
    assert "--gold" in RELEASES["0.1.0"]["sklearn-iaa"]["sklearn-iaa aggregate"]


@pytest.mark.parametrize(
    ("version", "part"), [(version, part) for version in RELEASES for part in RELEASES[version]]
)
def test_nothing_released_is_gone_or_changed(version, part):
    if part == "sklearn_iaa.nn":
        pytest.importorskip("skorch")
    assert list(breaks(RELEASES[version][part], describe(part))) == []


@pytest.mark.parametrize(
    ("changed", "fault"),
    [
        (lambda a, b=1, *, c=2, d=3: 0, None),
        (lambda a=0, b=1, c=2: 0, None),
        (lambda a, b=1: 0, "c is gone"),
        (lambda x, b=1, *, c=2: 0, "a is gone"),
        (lambda a, b=2, *, c=2: 0, "the default of b was 1, and is 2"),
        (lambda a, b, *, c=2: 0, "the default of b was 1, and is (required)"),
        (lambda a, new=0, b=1, *, c=2: 0, "b has moved"),
        (lambda a, *, b=1, c=2: 0, "b was POSITIONAL_OR_KEYWORD, and is KEYWORD_ONLY"),
        (lambda a, b=1, *, c=2, d: 0, "d is new and required"),
    ],
)
def test_the_guard_sees_a_changed_signature(changed, fault):
    released = describe_object("f", lambda a, b=1, *, c=2: 0)
    found = list(breaks(released, describe_object("f", changed)))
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

    assert sorted(breaks(describe_object("C", Released), describe_object("C", Changed))) == [
        "Changed between a callable and a value: C.size",
        "Gone: C.M_",
        "Gone: C.T_",
        "Gone: C.score",
    ]


def test_the_guard_sees_changed_flags():
    def released(out: Annotated[str, typer.Option("-o")] = "a", mode: str = "x"): ...

    def changed(file: str, out: str = "a", mode: str = "y"): ...

    def described(function):
        app = typer.Typer(add_completion=False)
        app.command()(function)
        return describe_command("run", get_command(app))

    assert list(breaks(described(released), described(changed))) == [
        "run: -o is gone",
        "run: the default of --mode was x, and is y",
        "run: argument 1 is new and required",
    ]
