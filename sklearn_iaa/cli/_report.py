"""The ``report`` command."""

import itertools
import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..io._options import split_list
from ._console import cautions, plainly, say, working
from ._flags import Force
from ._source import Source

if TYPE_CHECKING:
    from ..io._project import Project

# Groups x classes. Past this, the column is an id or a text, and the table is of no use.
_MOST_SHARES = 100_000
_NO_GROUP = "(empty)"


def review_command(source: Source, n_items: int, is_random: bool) -> str:
    """Return a command line that reviews the same votes, into a file that does not exist yet."""
    stem = "random" if is_random else "doubtful"
    names = (f"{stem}{f'-{number}' * (number > 1)}.xlsx" for number in itertools.count(1))
    output = next(name for name in names if not Path(name).exists())
    own = ["-n", str(n_items), *["--random"] * is_random, "-o", output]
    return shlex.join(["sklearn-iaa", "review", *source.arguments(), *own])


def _keeping(source: Source, by: str | None) -> Source:
    """Keep the column of groups too, so that it is not taken for an annotator's."""
    if by is None:
        return source
    keep = [*split_list(source.options.keep or ""), by]
    return replace(source, options=replace(source.options, keep=list(dict.fromkeys(keep))))


def _read(source: Source, by: str | None) -> "Project":
    try:
        return source.read()
    except ValueError as error:
        if f"column named {by!r}" not in str(error):
            raise
        raise ValueError(str(error).replace("keep=", "--by")) from None


def _groups(project: "Project", by: str) -> Any:
    from ..io._names import require

    groups = project.kept[require(project.kept, by, "keep")].iloc[: project.n_batch]
    n_classes = sum(len(votes.classes) for votes in project.questions.values())
    if groups.nunique() * n_classes > _MOST_SHARES:
        raise ValueError(
            f"The column {by!r} makes {groups.nunique():,} groups, and the limit is "
            f"{_MOST_SHARES // n_classes:,} for these classes. Give --by one with fewer values."
        )
    return groups.replace("", _NO_GROUP)


def report(
    source: Source,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="OUT", help="A page (.html), or a workbook (.xlsx)."
        ),
    ] = Path("report.html"),
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Give shares and means for each group of items."),
    ] = None,
    force: Force = False,
) -> None:
    """Say how good the labels are, what share each class has, who needs attention, what to do."""
    with plainly() as caught:
        from .._project.output import check_target, replacing

        check_target(output, *source.inputs)
        if output.suffix.lower() not in (".html", ".htm", ".xlsx"):
            raise ValueError(f"Cannot write {output.name}: a report's name ends in .html or .xlsx.")
        from .._messages import warn
        from .._project.account import account
        from .._project.report.compose import compose
        from .._project.report.page import render
        from .._project.report.question import questions_of
        from .._project.report.workbook import sheets
        from .._project.workbook import write_report
        from ..exceptions import InputWarning
        from ._labels import fit_questions, question_tables

        source, noise = _keeping(source, by), source.noise()
        with working("Reading the votes and drawing the report"):
            project = _read(source, by)
            groups = None if by is None else _groups(project, by)
            fitted = fit_questions(project, noise)
            questions = questions_of(project, fitted, question_tables(project, fitted))
            made = compose(project, questions, groups, partial(review_command, source))
            for doubt in made.warnings:
                warn(doubt, InputWarning)
            made = replace(made, warnings=cautions(caught), account=account(project))
            with replacing(output, "report", force=force) as file:
                if output.suffix.lower() == ".xlsx":
                    write_report(sheets(made), file)
                else:
                    file.write(render(made).encode())
        for line in *made.account, f"Wrote {output}.":
            say(line)
