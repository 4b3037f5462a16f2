"""Flags that several commands share."""

from typing import Annotated, Any

import typer

Force = Annotated[
    bool, typer.Option("--force", help="Replace the output, even if it may hold your own work.")
]
MaxError = Annotated[
    float | None,
    typer.Option(metavar="SHARE", help="The share of wrong labels that you accept, such as 0.05."),
]
By = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="A column of groups, such as the system.")
]


def output_flag(formats: str) -> Any:
    """Return the flag for the file to write."""
    return typer.Option("--output", "-o", metavar="OUT", help=formats)
