"""The options that say which votes to read, and how. Both commands take them."""

import csv
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from .._annotations import Annotations, coded_votes
from .._noise.annotator import AnnotatorNoiseEstimator
from .._noise.shared import NoiseTransitionEstimator
from .._validation import check_choice
from ..io import read_annotations
from ..io._files import FORMATS
from ..io._read import LAYOUTS

_MODELS = {"annotator": AnnotatorNoiseEstimator, "shared": NoiseTransitionEstimator}
_LISTS = ("annotators", "classes", "missing_values")


def _option(text: str, metavar: str) -> Any:
    return typer.Option(help=text, metavar=metavar, show_default=False)


@dataclass(frozen=True)
class Source:
    """A file, the arguments of ``read_annotations``, and the model to fit."""

    file: Annotated[
        Path, typer.Argument(help="A table of votes, or a tool's export.", metavar="FILE")
    ]
    model: Annotated[
        str, _option("annotator (a matrix for each; the default) or shared.", "NAME")
    ] = "annotator"
    gold: Annotated[
        str | None,
        _option("Trusted labels: a column, or a file of items and labels.", "COLUMN|FILE"),
    ] = None
    item: Annotated[str | None, _option("The column of item ids.", "COLUMN")] = None
    annotator: Annotated[str | None, _option("With a row per vote, who voted.", "COLUMN")] = None
    label: Annotated[str | None, _option("With a row per vote, the vote.", "COLUMN")] = None
    annotators: Annotated[
        str | None, _option("With a row per item, the columns of votes.", "A,B,...")
    ] = None
    question: Annotated[str | None, _option("The question, if there are several.", "NAME")] = None
    classes: Annotated[str | None, _option("All allowed labels.", "A,B,...")] = None
    missing_values: Annotated[str | None, _option("Marks for no vote; '' for none.", "A,B,...")] = (
        None
    )
    repeats: Annotated[
        str,
        _option(
            "An annotator's several votes on an item: share (the default), last or count.", "RULE"
        ),
    ] = "share"
    merge_spellings: Annotated[
        bool, typer.Option(help="Merge labels that differ only in case or spacing.")
    ] = True
    layout: Annotated[str | None, _option(", ".join(LAYOUTS) + ".", "NAME")] = None
    format: Annotated[str | None, _option(", ".join(FORMATS) + ".", "NAME")] = None
    sheet: Annotated[str | None, _option("The sheet of a workbook.", "NAME")] = None
    header_row: Annotated[
        int | None, _option("The header's row, from 1; 0 if there is none.", "N")
    ] = None
    delimiter: Annotated[str | None, _option("The character between cells.", "CHAR")] = None
    encoding: Annotated[str | None, _option("If not UTF-8, UTF-16 or Windows-1252.", "NAME")] = None

    def given(self) -> dict[str, Any]:
        """Return the arguments of ``read_annotations`` that the user set."""
        given = {
            f.name: vars(self)[f.name] for f in fields(self)[2:] if vars(self)[f.name] != f.default
        }
        return given | {
            name: next(csv.reader([given[name]], skipinitialspace=True), [])
            for name in _LISTS
            if name in given
        }

    def noise(self) -> Any:
        """Return the unfitted model."""
        check_choice("model", self.model, tuple(_MODELS))
        return _MODELS[self.model]()

    def read(self) -> Annotations:
        """Read the file."""
        votes = read_annotations(self.file, **self.given())
        columns = votes.summary.get("columns")
        if columns and len(votes.annotators) > 1 and coded_votes(votes).n_votes.max() < 2:
            raise ValueError(
                f"No item has two votes, reading the table as {votes.summary['layout']} with "
                f"{columns}. If that is wrong, give item=, annotator= or layout=. Otherwise, "
                "have some items labelled by a second annotator."
            )
        return votes


def with_source(command: Callable[..., None]) -> Callable[..., None]:
    """Spell a command's first parameter out as the fields of ``Source``."""
    file, *shared = inspect.signature(Source).parameters.values()
    parameters = [file, *list(inspect.signature(command).parameters.values())[1:], *shared]

    @wraps(command)
    def spelled_out(**given: Any) -> None:
        command(Source(**{f.name: given.pop(f.name) for f in fields(Source)}), **given)

    vars(spelled_out)["__signature__"] = inspect.Signature(parameters)
    spelled_out.__annotations__ = {p.name: p.annotation for p in parameters}
    return spelled_out
