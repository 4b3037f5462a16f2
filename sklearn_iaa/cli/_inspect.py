"""The ``inspect`` command."""

import typer

from ._console import in_flags, plainly
from ._source import Source


def inspect(source: Source) -> None:
    """List a file's columns with a few values each, and the ways in which it can be read."""
    with plainly():
        from .._messages import printable
        from ..io._inspection import describe

        for part in describe(source.files, source.options):
            for line in in_flags(part).split("\n"):
                typer.echo(printable(line))
