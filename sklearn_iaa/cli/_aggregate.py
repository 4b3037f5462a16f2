"""The ``aggregate`` command."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from ._console import plainly, say
from ._flags import Force, MaxError, output_flag
from ._progress import progress
from ._source import Source

_UNSURE = 0.8
_KIND = "table of labels"

Step = Callable[[str], None]
Write = Callable[[Any], None]


def _tally(table: Any) -> Counter[str]:
    unsure, statuses = (table["confidence"] < _UNSURE).sum(), table.get("status", ())
    sums = {"ties": table["tie"].sum(), "votes": table["n_votes"].sum()}
    return Counter(statuses) + Counter(items=len(table), unsure=unsure, **sums)


def _classes(noise: Any) -> str:
    from .._messages import preview

    kappa = f"{noise.kappa_:.2f}".replace("nan", "undefined")
    return f"The classes are {preview(noise.classes_, 10)}, and kappa is {kappa}."


def _outcome(tally: Counter[str], max_error: float | None = None) -> str:
    from .._messages import count

    said = (
        f"Labelled {count(tally['items'], 'item')}: {tally['unsure']:,} below {_UNSURE:.0%} "
        f"confidence, {tally['ties']:,} tied."
    )
    if max_error is None:
        return said
    return f"{said} For at most {100 * max_error:g}% wrong, {tally['check']:,} must be checked."


def _in_memory(source: Source, max_error: float | None, step: Step, write: Write) -> list[str]:
    from .._project.account import account
    from .._project.project import batch_of

    project = source.project()
    step("fitting the model")
    labels, batch = project.labels(max_error=max_error), batch_of(project)
    step("writing the labels")
    write([labels])
    lines, tables = account(batch.study), batch.results(max_error)
    for name, table in tables.items():
        said = [_classes(batch.fits[name].noise)] if name in batch.fits else []
        said.append(_outcome(_tally(table), max_error))
        lines += said if len(tables) == 1 else [f"{name}: {' '.join(said)}"]
    return lines


def _on_dask(
    source: Source, plan: Any, scheduler: str | None, step: Step, write: Write
) -> list[str]:
    from .._messages import count
    from ._folder import aggregated

    tally: Counter[str] = Counter()

    def tallied(chunks: Iterator[Any]) -> Iterator[Any]:
        for chunk in chunks:
            tally.update(_tally(chunk))
            step(f"writing the labels, {tally['items']:,} so far")
            yield chunk

    step("fitting the model")
    with aggregated(source, plan, scheduler) as (noise, chunks, notes):
        write(tallied(chunks))
    read = f"Read {count(tally['votes'], 'vote')} from Parquet ({plan})."
    return [read, *notes, _classes(noise), _outcome(tally)]


def aggregate(
    source: Source,
    output: Annotated[
        Path | None,
        output_flag(
            "A .csv, .tsv, .xlsx, .parquet, .json or .jsonl file; by default CSV on standard "
            "output."
        ),
    ] = None,
    max_error: MaxError = None,
    force: Force = False,
    escape: Annotated[
        bool, typer.Option(help="In CSV and TSV, put ' before text that a spreadsheet would run.")
    ] = True,
    scheduler: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="For a Parquet folder, a Dask scheduler to use instead of this machine.",
        ),
    ] = None,
) -> None:
    """Write each item's label, its confidence, and a probability per class."""
    with plainly():
        # Rows that are printed on the terminal would run into the progress line.
        with progress(3, is_wanted=bool(output) or not sys.stdout.isatty()) as step:
            step("reading the votes")
            from .._project.output import check_target, spare
            from .._project.tables import table_writer

            check_target(output, *source.inputs)
            write, plan = table_writer(output, _KIND, escape=escape, force=force), None
            if source.files[0].is_dir() and max_error is None:
                from ._folder import plan_for_dask

                plan = plan_for_dask(source)
            if plan:
                if output and not force:  # so long a run should not end in a refusal
                    spare(output, _KIND)
                lines = _on_dask(source, plan, scheduler, step, write)
            elif scheduler is None:
                lines = _in_memory(source, max_error, step, write)
            else:
                raise ValueError(
                    "--scheduler is for one Parquet folder with a row per vote on one question, "
                    "without --keep, --history, --checkboxes, --anonymous or --max-error. "
                    "Leave it out."
                )
        for line in lines:
            say(line)
