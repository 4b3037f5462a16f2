"""The ``report`` command."""

import itertools
import shlex
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from ._console import as_flags, in_flags, plainly, say
from ._flags import By, Force, MaxError, output_flag
from ._progress import progress
from ._source import Source


def _review_command(source: Source, n: int | None = None, **options: Any) -> str:
    """Return a command line that reviews the same votes, into a file that does not exist yet."""
    stem = "random" if options.get("random") else "doubtful"
    names = (f"{stem}{f'-{number}' * (number > 1)}.xlsx" for number in itertools.count(1))
    output = next(name for name in names if not Path(name).exists())
    start = shlex.join(["sklearn-iaa", "review", *source.arguments(), *["-n", str(n)] * bool(n)])
    flags = as_flags({name: value for name, value in options.items() if value})
    return " ".join(filter(None, [start, flags, "-o", output]))


def report(
    source: Source,
    output: Annotated[Path, output_flag("A page (.html), or a workbook (.xlsx).")] = Path(
        "report.html"
    ),
    by: By = None,
    max_error: MaxError = None,
    force: Force = False,
) -> None:
    """Say how good the labels are, what share each class has, who needs attention, what to do."""
    with plainly():
        with progress(3) as step:
            step("reading the votes")
            from .._project.output import check_target
            from .._project.project import batch_of, report_on
            from .._project.report.report import check_name, verdicts

            check_target(output, *source.inputs)
            check_name(output)
            batch = batch_of(source.project(by))
            step("fitting the model and measuring")
            review = partial(_review_command, source.keeping(by))
            made = report_on(batch, by, max_error, review, in_flags)
            step("writing the report")
            made.save(output, force=force)
        for line in *made.account, *verdicts(made), f"Wrote {output}.":
            say(line)
