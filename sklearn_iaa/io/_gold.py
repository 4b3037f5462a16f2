"""Trusted labels from files and mappings."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._messages import count, preview, warn
from ..exceptions import InputWarning
from ._ballots import Ballots
from ._formats import format_of
from ._gold_files import GoldSheet, Wanted, read_gold_file
from ._table import Column, as_ids


def _names_a_column(gold: Any) -> bool:
    return isinstance(gold, str) and not Path(gold).is_file() and not format_of(gold)


def sort_sources(gold: Any) -> tuple[Any, list[Any]]:
    """Split gold= into a column's name (None for any, False for none), and the other sources."""
    several = list(gold) if isinstance(gold, list | tuple) else [gold]
    sources = [source for source in several if source is not None and source is not False]
    columns = [source for source in sources if _names_a_column(source)]
    if len(columns) > 1 or not all(
        isinstance(s, str | PathLike | Mapping | pd.Series) for s in sources
    ):
        raise TypeError(
            f"Got gold as a {type(gold).__name__}, expected one column, files or labels keyed by "
            "item. For a label per row, call with_gold on the result."
        )
    unused = False if any(source is False for source in several) else None
    return next(iter(columns), unused), [s for s in sources if not _names_a_column(s)]


def _unescaped(column: Column, known: Any) -> Column:
    """Drop the apostrophe that our own CSV puts before text such as "=1+1"."""
    return column.map(lambda t: t[1:] if t[:1] == "'" and t not in known and t[1:] in known else t)


def _from_mapping(gold: Any, questions: list[str]) -> Ballots:
    if len(questions) > 1:
        raise ValueError(
            "Labels keyed by item cannot be the gold of several questions. Give a file with a "
            "column for each, or call with_gold on each result."
        )
    keys, labels = list(gold.keys()), [label for _, label in gold.items()]
    keys = ["/".join(map(str, key)) if isinstance(key, tuple) else key for key in keys]
    label = Column.of([sorted(v, key=str) if isinstance(v, set) else v for v in labels])
    rows = np.arange(1, len(keys) + 1)
    return Ballots.of(rows, item=as_ids(Column.of(keys)), label=label)[label.filled]


def _check_unknown(gold: Ballots, items: pd.Index, is_file: bool) -> None:
    """Say how many items the votes lack, and refuse ids that are written in another way."""
    named = pd.Index(list(gold.item[gold.label.filled].uses))
    if not len(unknown := named[~named.isin(items)]):
        return
    cause = (
        f"The gold labels name {count(len(unknown), 'item')} that the votes lack, such as "
        f"{preview(unknown)}"
    )
    if len(unknown) == len(named):
        loose = [ids.str.casefold().str.lstrip("0") for ids in (unknown, items)]
        if not is_file or loose[0].isin(loose[1]).any():
            raise ValueError(f"{cause}. Use the ids of the votes, such as {preview(items)}.")
        cause += f", and none that they have, such as {preview(items)}"
    warn(f"{cause}. They are not used.", InputWarning)


def read_gold(
    sources: list[Any], wanted: Wanted, items: pd.Index | None
) -> tuple[Ballots, list[GoldSheet]]:
    """Return the labels in all sources, and the files among them. ``items`` are those known."""

    def known(gold: Ballots, is_file: bool) -> Ballots:
        if items is not None:
            gold = replace(gold, item=_unescaped(gold.item, items))
            _check_unknown(gold, items, is_file)
        return gold

    parts, sheets = [], []
    for source in sources:
        if not isinstance(source, str | PathLike):
            parts.append(known(_from_mapping(source, wanted.questions), is_file=False))
            continue
        for sheet in read_gold_file(Path(source), wanted):
            parts.append(known(sheet.labels, is_file=True))
            ids = sheet.items if items is None else _unescaped(sheet.items, items)
            sheets.append(replace(sheet, items=ids, labels=parts[-1]))
    return Ballots.concat(parts), sheets
