"""The ``review`` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ._console import in_flags, plainly, say
from ._flags import By, Force, MaxError, output_flag
from ._progress import progress
from ._source import Source

if TYPE_CHECKING:
    from .._project.sheet.write import ReviewSheet


def _write(sheet: "ReviewSheet", output: Path | None, force: bool) -> str:
    """Write the sheet, and return what to do with it."""
    from .._project.output import standard_output
    from .._project.tables import table_writer

    if output is None:
        table_writer(None, "review sheet")([sheet.to_frame()])
    else:
        sheet.save(output, force=force)
    if output is not None and output.suffix.lower() == ".json":
        with standard_output() as file:
            file.write(sheet.label_studio_interface.encode())
        return (
            f"Import {output} into Label Studio, with the labelling interface that is on standard "
            "output. Export the answers as JSON or CSV, and give that file with --gold."
        )
    step = f"Fill in {', '.join(sheet.choices)} from the top, and give the file with --gold."
    if (sheet.to_frame()["drawn"] == "doubtful").any():
        step += " Answer where the suggestion is right too: an empty cell counts as not checked."
    if several := [found.answers for found in sheet.choices.values() if found.takes_several]:
        step += f" Join several options with |, and write {several[0][-1]} for none of them."
    return step if len(sheet) else ""


def review(
    source: Source,
    n_items: Annotated[
        int | None,
        typer.Option(
            "--number",
            "-n",
            metavar="N",
            min=1,
            help="How many items to list: by default 100, or as many as --max-error needs.",
        ),
    ] = None,
    random: Annotated[
        bool,
        typer.Option(
            "--random", help="Draw them at random, to measure; else list the likeliest errors."
        ),
    ] = False,
    output: Annotated[
        Path | None,
        output_flag(
            "A .xlsx, .csv or .tsv sheet, or .json tasks for Label Studio; by default CSV on "
            "standard output."
        ),
    ] = None,
    by: By = None,
    max_error: MaxError = None,
    seed: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, help="Start another random order than the earlier sheets'."
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Write items for a person to check. Filled in, the sheet goes back through --gold."""
    with plainly():
        with progress(2) as step:
            step("reading the votes")
            from .._project.account import account
            from .._project.output import check_target
            from .._project.project import USUAL_ROWS, batch_of
            from .._project.sheet.write import check_name

            check_target(output, *source.inputs)
            if output is not None:
                check_name(output)
            project = source.project(by)
            step("choosing the items")
            n = n_items or USUAL_ROWS
            sheet = project.review(n, random=random, by=by, max_error=max_error, seed=seed)
        next_step = _write(sheet, output, force)
        for line in *account(batch_of(project).study), *map(in_flags, sheet.notes), next_step:
            say(line)
