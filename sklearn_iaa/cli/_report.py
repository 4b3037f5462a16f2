"""The ``report`` command."""

from pathlib import Path
from typing import Annotated

import typer

from ._console import cautions, plainly, say, working
from ._output import check_target, replacing
from ._source import Source


def report(
    source: Source,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="The page to write.")
    ] = Path("report.html"),
) -> None:
    """Write one page on agreement, annotators, likely errors and what to relabel."""
    with plainly() as caught:
        check_target(output, *source.inputs)
        if output.suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"Cannot write {output.name}: a report's name ends in .html.")
        from .._report.page import render
        from ._account import account

        noise = source.noise()
        with working("Reading the votes and drawing the report"):
            project = source.read()
            votes, *others = project.questions.values()
            if others:
                raise ValueError(
                    "A report covers one question with one answer. Choose it with question=."
                )
            if not len(votes.annotators):
                raise ValueError("A report needs to know who voted. Use aggregate for these votes.")
            noise.fit(votes)
            page = render(source.files[0].name, votes, noise, account(project), cautions(caught))
        with replacing(output) as file:
            file.write(page.encode())
        for line in *account(project), f"Wrote {output}.":
            say(line)
