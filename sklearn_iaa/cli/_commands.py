"""The two commands."""

from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from .._label_table import label_table
from .._messages import count, preview
from . import _folder, _output
from ._console import account, cautions, plainly, say, working
from ._source import Source, with_source

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(version("sklearn-iaa"))
        raise typer.Exit


@app.callback()
def _main(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn several annotators' votes into labels, probabilities and a report."""


def _check_target(target: Path | None, source: Source) -> None:
    if target is not None:
        _output.check_target(target, source.file, *([Path(source.gold)] if source.gold else []))


def _tallied(chunks: Any, tally: Counter[str]) -> Iterator[pd.DataFrame]:
    for chunk in chunks:
        tally.update(
            items=len(chunk),
            ties=chunk["tie"].sum(),
            unsure=(chunk["confidence"] < 0.8).sum(),
            votes=chunk["n_votes"].sum(),
        )
        yield chunk


@app.command()
@with_source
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
) -> None:
    """Write each item's label, its confidence, and a probability per class."""
    tally: Counter[str] = Counter()
    with plainly():
        _check_target(output, source)
        write, noise = _output.table_writer(output, escape), source.noise()
        if source.file.is_dir():
            with _folder.aggregated(source, scheduler) as (noise, chunks):
                write(_tallied(chunks, tally))
            lines = [f"Read {count(tally['votes'], 'vote')} from Parquet."]
        elif scheduler is not None:
            raise ValueError(
                "--scheduler is for a folder of Parquet files. Leave it out for one file."
            )
        else:
            with working("Reading and weighing the votes"):
                votes = source.read()
                table = label_table(votes, noise.fit_transform(votes))
            write(_tallied([table], tally))
            lines = account(votes)
        kappa = "undefined" if pd.isna(noise.kappa_) else f"{noise.kappa_:.2f}"
        say_all = [
            *lines,
            f"The classes are {preview(noise.classes_, 10)}, and kappa is {kappa}.",
            f"Labelled {count(tally['items'], 'item')}: {tally['unsure']:,} below 80% "
            f"confidence, {tally['ties']:,} tied.",
        ]
        for line in say_all:
            say(line)


@app.command()
@with_source
def report(
    source: Source,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="The page to write.")
    ] = Path("report.html"),
) -> None:
    """Write one page on agreement, annotators, likely errors and what to relabel."""
    with plainly() as caught:
        from .._report.page import render

        _check_target(output, source)
        if output.suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"Cannot write {output.name}: a report's name ends in .html.")
        noise = source.noise()
        with working("Reading the votes and drawing the report"):
            votes = source.read()
            noise.fit(votes)
            page = render(source.file.name, votes, noise, account(votes), cautions(caught))
        with _output.replacing(output) as partial:
            partial.write_text(page, encoding="utf-8")
        for line in *account(votes), f"Wrote {output}.":
            say(line)
