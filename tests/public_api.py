"""Describe the public API, and compare it with that of a release.

At each release, with every extra installed, store its description for test_release.py:

    python tests/public_api.py > tests/released/VERSION.json
"""

import importlib
import inspect
import json
import pkgutil
import re
import tomllib
from pathlib import Path
from typing import NamedTuple

import sklearn_iaa

_PROTOCOLS = {"__array__", "__getitem__", "__iter__", "__len__"}
_POSITIONAL = {"POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD"}
_VARIADIC = {"VAR_POSITIONAL", "VAR_KEYWORD"}
REQUIRED = "(required)"
VERSION = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"][
    "version"
]

# The command line is described by its options, under this name.
COMMAND = "sklearn-iaa"


def public_modules():
    """Return the names of the package and of its modules that have no leading underscore."""
    found = [module.name for module in pkgutil.iter_modules(sklearn_iaa.__path__)]
    return ["sklearn_iaa", *(f"sklearn_iaa.{name}" for name in found if not name.startswith("_"))]


def public_objects(module_name):
    """Return a module's public classes and functions by name."""
    module = importlib.import_module(module_name)
    objects = {name: getattr(module, name) for name in module.__all__}
    return {name: value for name, value in objects.items() if callable(value)}


def describe(name):
    """Map each public name of a module, or each command, to its parameters or to None."""
    if name == COMMAND:
        from typer.main import get_command

        from sklearn_iaa.cli._commands import app

        return describe_command(COMMAND, get_command(app))
    described = dict.fromkeys(importlib.import_module(name).__all__)
    for public, value in public_objects(name).items():
        described |= describe_object(public, value)
    return described


def describe_object(name, value):
    if not inspect.isclass(value):
        return {name: _parameters(value)}
    described = {name: None if issubclass(value, Warning) else _parameters(value)}
    for base in value.__mro__[:-1]:
        if not _is_ours(base):
            # What other libraries hand down varies with their versions, so only the base is kept.
            if "._" not in f"{base.__module__}.{base.__name__}":
                described[f"{name} is a {base.__name__}"] = None
            continue
        for member in vars(base):
            is_generated = re.fullmatch(r"set_\w+_request", member)
            if (not member.startswith("_") or member in _PROTOCOLS) and not is_generated:
                method = getattr(value, member)
                has_parameters = inspect.isroutine(method) and not hasattr(method, "attrname")
                described[f"{name}.{member}"] = _parameters(method) if has_parameters else None
    return dict.fromkeys(f"{name}.{a}" for a in _documented_attributes(value)) | described


def _is_ours(cls):
    return cls.__module__.partition(".")[0] in ("sklearn_iaa", "tests")


def _documented_attributes(cls):
    # Fitted attributes exist only after a fit, so the docstring stands in for them.
    section = re.search(r"^Attributes\n-+\n(.*?)(\n\n|\Z)", inspect.getdoc(cls) or "", re.S | re.M)
    lines = re.findall(r"^(\w[\w, ]*?)(?: :.*)?$", section[1], re.M) if section else []
    return [name for line in lines for name in line.split(", ")]


def _parameters(function):
    return {
        p.name: [p.kind.name, REQUIRED if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(function).parameters.values()
    }


def describe_command(name, command):
    described = {name: {}}
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    for position, argument in enumerate(arguments):
        default = REQUIRED if argument.required else repr(argument.default)
        described[name][f"argument {position + 1}"] = ["POSITIONAL_ONLY", default]
    for option in (p for p in command.params if p.param_type_name == "option"):
        default = REQUIRED if option.required else option.default
        for flag in option.opts + option.secondary_opts:
            described[name][flag] = ["FLAG" if option.is_flag else "OPTION", str(default)]
    for word, subcommand in getattr(command, "commands", {}).items():
        described |= describe_command(f"{name} {word}", subcommand)
    return described


class Break(NamedTuple):
    """A way in which code written for a release could fail."""

    name: str
    parameter: str | None
    fault: str

    def __str__(self):
        return ": ".join(part for part in self if part)

    def is_named_in(self, entry):
        """Tell whether an entry of the changelog has the name and the parameter in backticks."""
        words = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", entry))))
        needed = re.findall(r"[\w-]+", self.name.replace(" is a ", " "))
        # A command's arguments have no names, only numbers, as in "argument 1".
        return {
            w for w in [*needed, self.parameter] if w and w != COMMAND and " " not in w
        } <= words


def breaks(released, current):
    """Yield each ``Break`` between two descriptions."""
    for name, old in released.items():
        if name not in current:
            yield Break(name, None, "gone")
        elif (old is None) != (current[name] is None):
            yield Break(name, None, "changed between a callable and a value")
        elif old is not None:
            yield from (Break(name, *fault) for fault in _parameter_breaks(old, current[name]))


def _parameter_breaks(old, new):
    for position, (name, (kind, default)) in enumerate(old.items()):
        if kind in _VARIADIC:
            if kind not in [new_kind for new_kind, _ in new.values()]:
                yield name, "gone"
            continue
        if name not in new:
            yield name, "gone"
            continue
        new_kind, new_default = new[name]
        if new_kind != kind and new_kind != "POSITIONAL_OR_KEYWORD":
            yield name, f"was {kind}, and is {new_kind}"
        elif kind in _POSITIONAL and list(new).index(name) != position:
            yield name, "moved"
        if default not in (REQUIRED, new_default):
            yield name, f"the default was {default}, and is {new_default}"
    for name, (kind, default) in new.items():
        if name not in old and default == REQUIRED and kind not in _VARIADIC:
            yield name, "new and required"


def declared_breaks(changelog, version):
    """Return the entries under "Breaking changes" in the releases that came after ``version``."""
    later = changelog[: changelog.index(f"\n## {version}\n")]
    sections = re.findall(r"^### Breaking changes\n(.*?)(?=^###? |\Z)", later, re.S | re.M)
    return [entry for section in sections for entry in re.split(r"^- ", section, flags=re.M)[1:]]


if __name__ == "__main__":
    # A line for each name keeps the file easy to read and to search.
    blocks = []
    for part in [*public_modules(), COMMAND]:
        lines = [f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in sorted(describe(part).items())]
        blocks.append(f' "{part}": {{\n' + ",\n".join(lines) + "\n }")
    print("{\n" + ",\n".join(blocks) + "\n}")
