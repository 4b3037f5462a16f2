"""Trusted labels from files and mappings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._messages import count, preview, warn
from ..exceptions import InputWarning
from . import _names
from ._ballots import Ballots
from ._formats import format_of, load
from ._layouts.roles import item_ids
from ._options import Options
from ._table import Column, Table, as_ids


@dataclass(frozen=True)
class GoldSheet:
    """A file of trusted labels."""

    path: Path
    table: Table  # every column, also those that are no gold
    items: Column  # each row's item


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


def _item_columns(table: Table, usual: Sequence[str]) -> list[str]:
    if "item" in table:
        return ["item"]
    if usual and all(name in table for name in usual):
        return list(usual)
    return _names.find(table, "item")


def _label_columns(rest: list[str], questions: list[str]) -> dict[str, list[str]]:
    """Return the candidates for each question's column."""
    found = {}
    # Beside a column that is called gold, any other holds something else, such as a suggestion.
    has_gold = _names.find(rest, "gold") or any(name.endswith(".gold") for name in rest)
    for question in questions:
        forms = [f"{question}.gold", f"gold.{question}"]
        forms += _names.find(rest, "gold") if len(questions) == 1 else []
        forms += [] if has_gold else [question, f"{question}.label"]
        found[question] = next(filter(None, (_names.matching(rest, form) for form in forms)), [])
    if len(questions) == 1 and not has_gold and not found[questions[0]]:
        found[questions[0]] = _names.find(rest, "label") or rest
    return {question: names for question, names in found.items() if names}


def read_sheet(
    path: Path, questions: list[str], item_columns: Sequence[str]
) -> tuple[GoldSheet, Ballots]:
    """Read a file with a column of items, and one of labels for each question."""
    try:
        table = load(path, Options())[0].table
    except ValueError as error:
        cause = str(error).partition(". ")[0]  # the options that it advises are for the votes
        raise ValueError(f"In the gold file {path.name}: {cause}. Save it as plain CSV.") from None
    ids = _item_columns(table, item_columns)
    rest = [name for name in table if name and name not in ids]
    asking = next(iter(_names.find(rest, "question")), None)
    if asking and not table[asking].uses.keys() & set(questions):
        asking = None
    labels = _label_columns([n for n in rest if n != asking], [""] if asking else questions)
    if not ids and len(table.columns) == 2 and len(labels) == 1:
        ids = [name for name in table if name not in next(iter(labels.values()))]
    is_clear = len(ids) == 1 or (ids and ids == list(item_columns))
    if not is_clear or not labels or any(len(names) > 1 for names in labels.values()):
        wanted = "'gold'" if len(questions) == 1 else f"'{questions[0]}.gold' and so on"
        raise ValueError(
            f"The gold file {path.name} has the columns {preview(list(table), 12)}. Name them "
            f"'item' and {wanted}."
        )
    item, parts = item_ids(table, ids), []
    for question, (name,) in labels.items():
        asked = table[asking] if asking else question
        part = Ballots.of(table.rows, item=item, label=table[name], question=asked)
        # In a column called gold, an empty cell is one that nobody has filled in yet.
        is_sheet = "gold" in _names.plain(name)
        parts.append(part[table[name].filled] if is_sheet else part)
    gold = Ballots.concat(parts)
    if not len(gold):
        warn(f"The gold file {path.name} holds no labels. Fill some in, and save it.", InputWarning)
    return GoldSheet(path, table, item), gold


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
    sources: list[Any], questions: list[str], item_columns: Sequence[str], items: pd.Index | None
) -> tuple[Ballots, list[GoldSheet]]:
    """Return the labels in all sources, and the files among them. ``items`` are those known."""
    parts, sheets = [], []
    for source in sources:
        is_file = isinstance(source, str | PathLike)
        if is_file:
            sheet, gold = read_sheet(Path(source), questions, item_columns)
        else:
            gold = _from_mapping(source, questions)
        if items is not None:
            gold = replace(gold, item=_unescaped(gold.item, items))
            _check_unknown(gold, items, is_file)
        if is_file:
            sheets.append(
                sheet if items is None else replace(sheet, items=_unescaped(sheet.items, items))
            )
        parts.append(gold)
    return Ballots.concat(parts), sheets
