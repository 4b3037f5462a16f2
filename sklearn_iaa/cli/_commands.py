"""The list of commands."""

from typing import Annotated

import typer

from ._aggregate import aggregate
from ._inspect import inspect
from ._report import report
from ._review import review
from ._source import with_source

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(version("sklearn-iaa"))
        raise typer.Exit


@app.callback()
def _main(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn several annotators' votes into labels, a sheet to check, and a report."""


for command in inspect, aggregate, review, report:
    app.command()(with_source(command))
