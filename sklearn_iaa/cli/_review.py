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


def _is_given(context: typer.Context, name: str) -> bool:
    return getattr(context.get_parameter_source(name), "name", None) != "DEFAULT"


def review(
    source: Source,
    context: typer.Context,
    n_items: Annotated[
        int,
        typer.Option(
            "--number",
            "-n",
            metavar="N",
            min=1,
            help="How many items to list. With --max-error, by default as many as it needs.",
        ),
    ] = 100,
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
        int,
        typer.Option(metavar="N", min=0, help="Picks the random order, which later sheets keep."),
    ] = 0,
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
            sheet = project.review(
                n_items if _is_given(context, "n_items") else USUAL_ROWS,
                random=random,
                by=by,
                max_error=max_error,
                seed=seed if _is_given(context, "seed") else None,
            )
        next_step = _write(sheet, output, force)
        for line in *account(batch_of(project).study), *map(in_flags, sheet.notes), next_step:
            say(line)
