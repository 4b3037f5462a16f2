"""The choices that a user can make outright."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Options:
    """The arguments of ``read_annotations``; None leaves a choice to the reader."""

    format: str | None = None
    layout: str | None = None
    item: str | None = None
    annotator: str | None = None
    label: str | None = None
    annotators: list[str] | None = None
    question: str | None = None
    gold_column: str | None = None
    classes: Any = None
    missing_values: Any = None
    repeats: str = "share"
    merge_spellings: bool = True
    sheet: str | None = None
    header_row: int | None = None
    delimiter: str | None = None
    encoding: str | None = None
