"""What a user gives to be read: files or data frames, and the gold beside them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from .._annotations.frames import as_pandas
from .._annotations.tables import REPEATS
from .._messages import advise
from .._validation import check_choice
from ._detect.documents import Piped, Source, load
from ._detect.files import Plan, check_siblings, within
from ._detect.table import PLAIN
from ._exports import TOOLS
from ._formats import SUFFIXES, format_of
from ._formats.packing import unpack
from ._options import Options


def as_sources(given: Any) -> list[Source]:
    """Take None, one path or data frame, or several."""
    is_one = isinstance(given, str | PathLike) or hasattr(given, "columns")
    sources: list[Source] = []
    for source in [given] if is_one else [] if given is None else given:
        if isinstance(source, str | PathLike):
            path = Path(source)
            sources.append(
                Piped(path, unpack(path)) if path.is_fifo() or path.is_char_device() else path
            )
        elif isinstance(
            frame := source if isinstance(source, Piped) else as_pandas(source),
            Piped | pd.DataFrame,
        ):
            sources.append(frame)
        else:
            raise TypeError(f"Got a {type(source).__name__}, expected a path or a data frame.")
    return sources


def name_of(source: Source) -> str:
    """Return what messages call a source."""
    if isinstance(source, pd.DataFrame):
        return "The data frame"
    return (source.path if isinstance(source, Piped) else source).name


def sort_gold(options: Options) -> tuple[Options, list[Any]]:
    """Return options whose gold is a column, None or False, and the other sources of gold."""
    several = list(options.gold) if isinstance(options.gold, list | tuple) else [options.gold]
    columns, others = [], []
    for gold in several:
        if isinstance(gold, str) and not Path(gold).is_file() and not format_of(gold):
            columns.append(gold)
        elif gold is not None and gold is not False:
            others.append(gold)
    kinds = str | PathLike | Mapping | pd.Series
    if len(columns) > 1 or not all(isinstance(g, kinds) or hasattr(g, "columns") for g in others):
        raise TypeError(
            f"Got gold as a {type(options.gold).__name__}, expected one column, files or labels "
            "keyed by item. For a label per row, call with_gold on the result."
        )
    is_unused = any(gold is False for gold in several)
    return replace(options, gold=False if is_unused else next(iter(columns), None)), others


def check_options(options: Options) -> None:
    """Refuse a choice that is not on offer."""
    check_choice("format", options.format, (None, *SUFFIXES))
    check_choice("layout", options.layout, (None, *TOOLS, *PLAIN))
    check_choice("repeats", options.repeats, REPEATS)
    if options.confidence is not None and options.proba is not None:
        raise ValueError(advise("A vote has", "{confidence} or {proba}, but not both. Give one."))


def open_all(batch: list[Source], options: Options) -> list[Plan]:
    """Return the tables of the batch and then of the history, with no Spec yet."""
    if not batch:
        raise ValueError("Expected a file of votes, or a list of them, but got none.")
    every = batch + as_sources(options.history)
    paths = Counter(source.resolve() for source in every if isinstance(source, Path))
    if twice := [path for path, n in paths.items() if n > 1]:
        raise ValueError(f"The file {twice[0].name} is given twice. Give it once.")
    plans = []
    for number, source in enumerate(every):
        with within(name_of(source), len(every) > 1):
            documents = load(source, options)
            check_siblings(documents, options)
        home = source.absolute().parent if isinstance(source, Path) else Path(str(number + 1))
        plans += [Plan(d, (home / d.name).parent.name, number >= len(batch)) for d in documents]
    return plans
