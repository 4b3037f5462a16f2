"""The ``aggregate`` command."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from ._console import plainly, say, working
from ._flags import Force
from ._source import Source

_UNSURE = 0.8


def _tallied(chunks: Iterable[Any], tally: Counter[str]) -> Iterator[Any]:
    for chunk in chunks:
        unsure = (chunk["confidence"] < _UNSURE).sum()
        tally.update(
            items=len(chunk), ties=chunk["tie"].sum(), unsure=unsure, votes=chunk["n_votes"].sum()
        )
        yield chunk


def _classes(noise: Any) -> str:
    from .._messages import preview

    kappa = f"{noise.kappa_:.2f}".replace("nan", "undefined")
    return f"The classes are {preview(noise.classes_, 10)}, and kappa is {kappa}."


def _outcome(tally: Counter[str]) -> str:
    from .._messages import count

    return (
        f"Labelled {count(tally['items'], 'item')}: {tally['unsure']:,} below {_UNSURE:.0%} "
        f"confidence, {tally['ties']:,} tied."
    )


def _in_memory(source: Source, write: Callable[[Any], None]) -> list[str]:
    from ._account import account
    from ._labels import fit_questions, output_table, question_tables

    noise = source.noise()
    with working("Reading and weighing the votes"):
        project = source.read()
        fitted = fit_questions(project, noise)
    tables = question_tables(project, fitted)
    write([output_table(project, tables)])
    lines = account(project)
    for name, table in tables.items():
        tally: Counter[str] = Counter()
        next(_tallied([table], tally))
        said = [_classes(fitted[name].noise)] if name in fitted else []
        said.append(_outcome(tally))
        lines += said if len(tables) == 1 else [f"{name}: {' '.join(said)}"]
    return lines


def _on_dask(
    source: Source, plan: Any, scheduler: str | None, write: Callable[[Any], None]
) -> list[str]:
    from .._messages import count
    from ._folder import aggregated

    tally: Counter[str] = Counter()
    with aggregated(source, plan, scheduler) as (noise, chunks, notes):
        write(_tallied(chunks, tally))
    read = f"Read {count(tally['votes'], 'vote')} from Parquet ({plan})."
    return [read, *notes, _classes(noise), _outcome(tally)]


def aggregate(
    source: Source,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A .csv, .tsv, .xlsx, .parquet, .json or .jsonl file; "
            "by default CSV on standard output.",
        ),
    ] = None,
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
    force: Force = False,
) -> None:
    """Write each item's label, its confidence, and a probability per class."""
    with plainly():
        from .._project.output import check_target, spare

        check_target(output, *source.inputs)
        from .._project.tables import table_writer
        from ._folder import plan_for_dask

        write = table_writer(output, "table of labels", escape=escape, force=force)
        if plan := plan_for_dask(source):
            if output and not force:
                spare(output, "table of labels")
            lines = _on_dask(source, plan, scheduler, write)
        elif scheduler is None:
            lines = _in_memory(source, write)
        else:
            raise ValueError(
                "--scheduler is for one Parquet folder with a row per vote on one question, "
                "without --keep, --history, --checkboxes or --anonymous. Leave it out."
            )
        for line in lines:
            say(line)
