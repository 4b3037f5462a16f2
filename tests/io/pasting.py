"""Reading files as the command line does, and pasting the readings that a refusal lists."""

import re
import shlex
import warnings

import typer

from sklearn_iaa.cli._console import in_flags
from sklearn_iaa.cli._source import with_source
from sklearn_iaa.io._study import read_study

_app, _sources = typer.Typer(), []
_app.command()(with_source(lambda source: _sources.append(source)))
_command = typer.main.get_command(_app)


def read(*arguments):
    """Return the study that a command line gives, with its votes counted."""
    _command.main(list(map(str, arguments)), standalone_mode=False)
    source = _sources.pop()
    study = read_study(source.files, source.options)
    assert study.questions
    return study


def counts(study):
    """Return the first question's votes, items, annotators, and classes or checkboxes."""
    name, keys = next(iter(study.asked.items()))
    summary = study.questions[keys[0]].summary
    n_classes = summary["classes"] if keys == [name] else len(keys)
    return summary["votes"], summary["items"], summary["annotators"], n_classes


def promised(line):
    numbers = {w[:3]: int(n.replace(",", "")) for n, w in re.findall(r"([\d,]*\d) (\w+)", line)}
    return (
        numbers["vot"],
        numbers["ite"],
        numbers.get("ann", 0),
        numbers.get("cla") or numbers["box"],
    )


def readings(*arguments):
    """Return {"": study} or, after a refusal, each line's study, checked against its promise."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return {"": read(*arguments)}
        except ValueError as error:
            _, *lines = in_flags(error).split("\n")
        found = {}
        for line in lines:
            flags, _, promise = line.strip().rpartition("    # ")
            found[flags] = read(*arguments, *shlex.split(line, comments=True))
            assert counts(found[flags]) == promised(promise), line
    return found
