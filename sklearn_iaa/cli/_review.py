"""The ``review`` command."""

import itertools
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ._console import plainly, say, working
from ._flags import Force
from ._source import Source

if TYPE_CHECKING:
    from .._annotations import Annotations


def review_command(source: Source, n_items: int, is_random: bool) -> str:
    """Return a command line that reviews the same votes, into a file that does not exist yet."""
    stem = "random" if is_random else "doubtful"
    names = (f"{stem}{f'-{number}' * (number > 1)}.xlsx" for number in itertools.count(1))
    output = next(name for name in names if not Path(name).exists())
    own = ["-n", str(n_items), *["--random"] * is_random, "-o", output]
    return shlex.join(["sklearn-iaa", "review", *source.arguments(), *own])


def _is_lone_without_gold(votes: "Annotations") -> bool:
    return bool(len(votes.annotators) == 1 and votes.gold.isna().all())


def review(
    source: Source,
    n_items: Annotated[
        int, typer.Option("--number", "-n", metavar="N", min=1, help="How many items to list.")
    ] = 100,
    random: Annotated[
        bool,
        typer.Option(
            "--random", help="Draw them at random, to measure; else list the likeliest errors."
        ),
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A .xlsx, .csv or .tsv sheet, or .json tasks for Label Studio; "
            "by default CSV on standard output.",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The seed of --random.")] = 0,
    force: Force = False,
) -> None:
    """Write items for a person to check. Filled in, the sheet goes back through --gold."""
    with plainly():
        from .._project.output import check_target

        check_target(output, *source.inputs)
        from .._messages import count
        from .._project.sample import at_random, lacks_gold, least_sure
        from ..io._project import read_project
        from ._account import account
        from ._labels import fit_questions, question_tables
        from ._review_sheet import sheet_writer

        write, noise = sheet_writer(output, force), source.noise()
        with working("Reading the votes and choosing the items"):
            # A random sample needs no model, so it can be the first gold for a lone annotator.
            project = read_project(source.files, source.options) if random else source.read()
            if not (n_open := int(lacks_gold(project).sum())):
                raise ValueError(
                    "Every item has gold, so none is left to check. Leave out --gold or, if the "
                    "gold is in the votes' own file, give --no-gold."
                )
            if not random and any(map(_is_lone_without_gold, project.questions.values())):
                raise ValueError(
                    "With a single annotator and no gold, nothing shows which labels are in doubt. "
                    "Give --random for the first sheet."
                )
            results = None if random else question_tables(project, fit_questions(project, noise))
            rows = at_random(project, seed) if results is None else least_sure(project, results)
        rows = rows[: min(n_items, n_open)]
        next_step = write(project, rows, results)
        how = "drawn at random" if random else "the likeliest errors first"
        of_all = " These are all that have no gold." * (n_open < n_items)
        for line in *account(project), f"Listed {count(len(rows), 'item')}, {how}.{of_all}":
            say(line)
        if project.kept.columns.empty:
            say("To see each item's text in the sheet, name its column with --keep.")
        say(next_step)
