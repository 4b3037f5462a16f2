"""A project's files, each read in its layout, and what they have in common."""

from collections import Counter, defaultdict
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._messages import preview, warn
from ..exceptions import InputWarning
from . import _names
from ._ballots import Account, Reading
from ._formats import load, several_tables
from ._layouts import LAYOUTS, PLAIN, layout_of, read_layout
from ._options import IN_READ_QUESTIONS, ROW_NUMBER, Options, advice
from ._table import Column, groups

Source = tuple[Reading, Account]

# The layouts that take an annotator's name from a heading, or from the file's name.
_MAY_BE_ONE_PERSONS = ("wide", "long", "doccano")


def as_paths(paths: Any) -> list[Path]:
    """Take None, one path or several."""
    several = [paths] if isinstance(paths, str | PathLike) else [] if paths is None else paths
    return [Path(path) for path in several]


def _read_file(path: Path, options: Options, is_history: bool) -> list[Source]:
    documents = load(path, options)
    if documents[0].has_siblings and len({frozenset(document.keys) for document in documents}) > 1:
        is_doccano = (LAYOUTS["doccano"].recognise(document, options) for document in documents)
        if options.layout != "doccano" and not all(is_doccano):
            raise several_tables(documents)
    sources = []
    for document in documents:
        try:
            layout = layout_of(document, options)
            reading = read_layout(layout, document, options)
        except ValueError as error:
            if len(documents) == 1:
                raise
            raise ValueError(f"In {document.title}: {error}") from None
        account = Account(
            document.title,
            document.stem,
            document.format,
            layout,
            document.encoding,
            document.sheet,
            reading.columns,
            list(reading.ignored_columns),
            +document.skipped,
            is_history,
        )
        sources.append((reading, account))
    return sources


def read_files(paths: list[Path], history: list[Path], options: Options) -> list[Source]:
    """Read the files in the order given, the batch before the history."""
    if not paths:
        raise ValueError("Expected a file of votes, or a list of them, but got none.")
    every = paths + history
    if twice := [p for p, n in Counter(path.resolve() for path in every).items() if n > 1]:
        raise ValueError(f"The file {twice[0].name} is given twice. Give it once.")
    sources: list[Source] = []
    folders = []  # of each source
    for number, path in enumerate(every):
        try:
            found = _read_file(path, options, number >= len(paths))
        except ValueError as error:
            if len(every) == 1:
                raise
            raise ValueError(f"In {path.name}: {error}") from None
        sources += found
        folders += [(path.absolute().parent / account.name).parent.name for _, account in found]
    if options.gold and not any(
        "gold" in account.columns or account.layout == "transposed" for _, account in sources
    ):
        raise ValueError(
            f"There is no file {options.gold!r}. For a tool's export, gold= names a file of "
            "items and labels."
        )
    if len(sources) == 1:
        return sources
    sources = _reconciled(sources, options)
    _refuse_namesakes(sources)
    if options.annotators is None:
        _check_for_questions(sources)
    return _named_after_files(sources, folders)


def _refuse_namesakes(sources: list[Source]) -> None:
    """Refuse sheets of one name that label the same items, in workbooks that may be people's."""
    seen: defaultdict[str, set[str]] = defaultdict(set)
    for reading, account in sources:
        is_unsigned = (
            "annotator" not in account.columns and reading.ballots.annotator.n_distinct == 1
        )
        if not (account.stem == account.sheet and is_unsigned):
            continue
        if not seen[account.stem].isdisjoint(reading.items.uses):
            raise ValueError(
                f"Several workbooks label the same items in a sheet {account.sheet!r}, so either "
                "the sheets or the workbooks may stand for annotators. Add a column 'annotator' "
                "to each sheet."
            )
        seen[account.stem].update(reading.items.uses)


def _check_for_questions(sources: list[Source]) -> None:
    """Doubt wide tables that fill in the same cells, since their columns may be questions."""
    seen: defaultdict[frozenset[str], set[str]] = defaultdict(set)
    for reading, account in sources:
        if account.layout != "wide" or account.is_history:
            continue
        names = [name for name in reading.fields if name in reading.ballots.annotator.uses]
        if len(names) < 2:
            continue
        items, earlier = reading.ballots.item.uses.keys(), seen[frozenset(names)]
        # A later batch may redo a few items.
        if 2 * len(items & earlier) > len(items):
            kind = "sheet" if account.stem == account.sheet else "file"
            message = (
                f"Several {kind}s label the same items in the columns {preview(names, 12)}. If "
                f"those are questions, and each {kind} is an annotator's, give "
                f"{advice(label=names)}{IN_READ_QUESTIONS}. If they are annotators who voted "
                f"again, give {advice(annotators=names)}."
            )
            if kind == "sheet":
                raise ValueError(message)
            warn(f"{message} They were read as annotators.", InputWarning)
            return
        earlier.update(items)


def _named_after_files(sources: list[Source], folders: list[str]) -> list[Source]:
    """Tell apart files that label the same items under one heading, such as "sentiment"."""
    places: defaultdict[str, list[int]] = defaultdict(list)
    for place, (reading, account) in enumerate(sources):
        is_unsigned = "annotator" not in account.columns and account.layout in _MAY_BE_ONE_PERSONS
        if is_unsigned and len(names := reading.ballots.annotator.uses) == 1:
            places[next(iter(names)).casefold()].append(place)
    stems = [account.stem for _, account in sources]
    are_sheets = all(account.stem == account.sheet for _, account in sources)
    if len(set(stems)) < len(stems) and not are_sheets:
        stems = [f"{folder}/{stem}" for folder, stem in zip(folders, stems, strict=True)]
    named = list(sources)
    for group in places.values():
        (heading,) = sources[group[0]][0].ballots.annotator.uses
        ids = [sources[place][0].items.uses.keys() for place in group]
        n_rows, most = sum(map(len, ids)), max(map(len, ids))
        n_shared = n_rows - len(set().union(*ids))
        # One judge's batches have different items, though a later file may redo a few.
        if not n_shared or (2 * n_shared < n_rows - most and not are_sheets):
            continue
        warn(
            f"The {'sheets' if are_sheets else 'files'} label the same items as {heading!r}, so "
            f"each was read as one annotator's: {preview([stems[place] for place in group])}. If "
            "they are one annotator's repeats, add a column 'annotator'.",
            InputWarning,
        )
        for place in group:
            reading, account = sources[place]
            who = Column.constant(stems[place], len(reading.ballots))
            named[place] = (
                replace(reading, ballots=replace(reading.ballots, annotator=who)),
                account,
            )
    return named


def _reconciled(sources: list[Source], options: Options) -> list[Source]:
    """Make several files agree on the name of their one question, and keep row numbers apart."""
    if len({reading.is_anonymous for reading, _ in sources}) > 1 and not options.anonymous:
        nameless = [account.name for reading, account in sources if reading.is_anonymous]
        raise ValueError(
            f"The files {preview(nameless)} do not say who voted, and the others do. Give "
            f"{advice(anonymous=True)} to read them all without names."
        )
    named = {q for r, _ in sources if not r.is_unnamed for q in r.ballots.question.uses}
    name = named.pop() if len(named) == 1 else next(iter(sources[0][0].ballots.question.uses), "")
    reconciled = []
    for number, (reading, account) in enumerate(sources, 1):
        changes: dict[str, Any] = {"ballots": reading.ballots, "gold": reading.gold}
        if reading.is_unnamed and not named:
            changes = {
                k: replace(b, question=Column.constant(name, len(b))) for k, b in changes.items()
            }
        if account.layout in ("wide", "counts", "lists") and "item" not in account.columns:
            is_unique = sum(other.name == account.name for _, other in sources) == 1
            prefix = f"{account.name if is_unique else number}/".__add__
            changes = {k: replace(b, item=b.item.map(prefix)) for k, b in changes.items()}
            changes["items"] = reading.items.map(prefix)
            warn(
                f"{account.name} has no ids, so its rows are items of their own, such as "
                f"{prefix('1')!r}. If all files hold the same items in the same rows, give "
                f"{advice(item=ROW_NUMBER)}.",
                InputWarning,
            )
        reconciled.append((replace(reading, **changes), account))
    return reconciled


def all_items(sources: list[Source]) -> tuple[Column, int]:
    """Return each id once, in the order of the files, and how many belong to the batch."""
    ids = Column.concat([reading.items for reading, _ in sources])
    n_rows = sum(len(reading.items) for reading, account in sources if not account.is_history)
    # Mostly these are the very texts that the ballots hold, which then need no recoding.
    named = (ids if ids.filled.all() else ids[ids.filled]).compact().texts
    n_batch = len(named) if n_rows == len(ids) else ids[:n_rows].n_distinct
    return Column(np.arange(len(named)), named), n_batch


def located(ids: Column, items: Column) -> Column:
    """Recode ids by their position among the items. Any other id becomes empty."""
    if ids.texts is items.texts or not len(ids):
        return Column(ids.codes, items.texts)
    position = pd.Index(items.texts, dtype=object).get_indexer(pd.Index(ids.texts, dtype=object))
    codes = np.where(position < 0, len(items), position).astype(np.int32)[ids.codes]
    return Column(codes, np.append(items.texts, ""))


def kept_columns(sources: list[Source], items: Column, options: Options) -> dict[str, Any]:
    """Return each item's text in the kept columns; where its rows differ, all their texts."""
    known = list(dict.fromkeys(name for reading, _ in sources for name in reading.fields))
    parts = list(sources[0][0].item_columns)
    names = [*parts * (len(parts) > 1), *_names.require_all(known, options.keep, "keep")]
    if not names:
        return {}
    kept, item = {}, located(Column.concat([reading.items for reading, _ in sources]), items)
    for name in dict.fromkeys(names):
        cells = Column.concat([reading.fields.get(name) for reading, _ in sources])
        rows = np.flatnonzero(cells.filled & item.filled)
        rows = rows[np.unique(groups(item[rows], cells[rows]), return_index=True)[1]]
        found = pd.Series(cells[rows].tolist(), item.codes[rows], dtype=object)
        several = found.index.duplicated(keep=False)
        found = pd.concat([found[~several], found[several].groupby(level=0).agg(" | ".join)])
        kept[name] = found.reindex(range(len(items)), fill_value="").to_numpy()
    return kept


def summary_of(sources: list[Source], skipped: Counter[str]) -> dict[str, Any]:
    """Return what a summary says of the files, in built-in types."""
    first = sources[0][1]
    summary: dict[str, Any] = {"format": first.format, "layout": first.layout}
    optional = {"encoding": first.encoding, "sheet": first.sheet}
    summary |= {key: value for key, value in optional.items() if value}
    if first.layout in PLAIN or first.ignored_columns:
        ignored = dict.fromkeys(n for _, account in sources for n in account.ignored_columns)
        summary |= {"columns": first.columns, "ignored_columns": list(ignored)}
    if len(sources) > 1:
        summary["files"] = [account.name for _, account in sources]
    return summary | {"skipped": dict(sum((account.skipped for _, account in sources), skipped))}
