"""The one way through: files, then documents, then ballots, then Annotations for each question."""

import gc
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._annotations import Annotations, contents_of, with_contents
from .._annotations.tables import REPEATS
from .._messages import preview, warn
from .._validation import check_choice
from ..exceptions import InputWarning
from . import _names
from ._ballots import Account, Ballots, Reading
from ._checkboxes import read_checkboxes
from ._formats import FORMATS, load, several_tables
from ._gold import GoldSheet, read_gold, sort_sources
from ._layouts import LAYOUTS, PLAIN, layout_of, read_layout
from ._options import Options, advice
from ._question import Question, read_choice
from ._selection import choose_questions, orders_of
from ._table import Column, groups

Source = tuple[Reading, Account]


@dataclass(frozen=True, eq=False)
class Project:
    """What was read from a user's files.

    Every entry of ``questions`` has the same items: first the ``n_batch`` of the files
    themselves, in their order, and then those that only the history has.
    """

    # A checkbox question has a False/True entry for each option, named "topics/billing".
    questions: dict[str, Annotations]
    # For each checkbox question, its options' names and their entries in ``questions``.
    checkboxes: dict[str, dict[str, str]]
    n_batch: int
    # Text with a row per item: the columns that together name the item, then those of keep=.
    kept: pd.DataFrame
    accounts: list[Account]  # one for each file; each entry's summary counts its ballots
    gold_sheets: list[GoldSheet]

    @property
    def items(self) -> pd.Index:
        """The ids of the batch, and then of the history."""
        return self.kept.index

    @property
    def asked(self) -> dict[str, list[str]]:
        """Each question as the annotators saw it, with its entries in ``questions``."""
        group = {e: name for name, boxes in self.checkboxes.items() for e in boxes.values()}
        asked: dict[str, list[str]] = {}
        for entry in self.questions:
            asked.setdefault(group.get(entry, entry), []).append(entry)
        return asked


def as_paths(paths: Any) -> list[Path]:
    """Take None, one path or several."""
    several = [paths] if isinstance(paths, str | PathLike) else [] if paths is None else paths
    return [Path(path) for path in several]


@contextmanager
def _without_collecting_garbage() -> Iterator[None]:
    """Pause the collector, which would search millions of new records for cycles many times."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _read_file(path: Path, options: Options, is_history: bool) -> list[Source]:
    documents = load(path, options)
    if len(documents) > 1 and len({frozenset(document.keys) for document in documents}) > 1:
        is_doccano = (LAYOUTS["doccano"].recognise(document, options) for document in documents)
        if options.layout != "doccano" and not all(is_doccano):
            raise several_tables(documents)
    sources = []
    for document in documents:
        layout = layout_of(document, options)
        reading = read_layout(layout, document, options)
        account = Account(
            document.name,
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


def _read_files(paths: list[Path], history: list[Path], options: Options) -> list[Source]:
    """Read the files in the order given, the batch before the history."""
    if not paths:
        raise ValueError("Expected a file of votes, or a list of them, but got none.")
    every = paths + history
    if twice := [p for p, n in Counter(path.resolve() for path in every).items() if n > 1]:
        raise ValueError(f"The file {twice[0].name} is given twice. Give it once.")
    sources = []
    for number, path in enumerate(every):
        try:
            sources += _read_file(path, options, number >= len(paths))
        except ValueError as error:
            if len(every) == 1:
                raise
            raise ValueError(f"In {path.name}: {error}") from None
    if options.gold and not any(
        "gold" in account.columns or account.layout == "transposed" for _, account in sources
    ):
        raise ValueError(
            f"There is no file {options.gold!r}. For a tool's export, gold= names a file of "
            "items and labels."
        )
    return sources if len(sources) == 1 else _reconciled(sources, options)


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
                f"{advice(item='#')}.",
                InputWarning,
            )
        reconciled.append((replace(reading, **changes), account))
    return reconciled


def _all_items(sources: list[Source]) -> tuple[pd.Index, int]:
    """Return the ids in the order of the files, and how many belong to the batch."""
    ids = Column.concat([reading.items for reading, _ in sources])
    n_rows = sum(len(reading.items) for reading, account in sources if not account.is_history)
    named = ids[ids.filled].compact().texts
    return pd.Index(named, dtype=str, name="item"), ids[:n_rows].n_distinct


def _located(ids: Column, items: pd.Index, texts: Any) -> Column:
    """Recode ids by their position among the items, with the last for any other."""
    if len(ids.texts) == len(items) and (ids.texts == texts[:-1]).all():
        return ids
    position = items.get_indexer(pd.Index(ids.texts, dtype=str)).astype(np.int32)
    return Column(np.where(position < 0, len(items), position)[ids.codes], texts)


def _kept(sources: list[Source], items: pd.Index, texts: Any, options: Options) -> pd.DataFrame:
    """Return each item's text in the kept columns; where its rows differ, all their texts."""
    known = list(dict.fromkeys(name for reading, _ in sources for name in reading.fields))
    parts = list(sources[0][0].item_columns)
    names = [*parts * (len(parts) > 1), *_names.require_all(known, options.keep, "keep")]
    kept = {}
    ids = Column.concat([reading.items for reading, _ in sources]) if names else None
    for name in dict.fromkeys(names):
        item = _located(ids, items, texts)  # type: ignore[arg-type]
        cells = Column.concat([reading.fields.get(name) for reading, _ in sources])
        rows = np.flatnonzero(cells.filled & item.filled)
        rows = rows[np.unique(groups(item[rows], cells[rows]), return_index=True)[1]]
        found = pd.Series(cells[rows].tolist(), item.codes[rows], dtype=object)
        several = found.index.duplicated(keep=False)
        found = pd.concat([found[~several], found[several].groupby(level=0).agg(" | ".join)])
        kept[name] = found.reindex(range(len(items)), fill_value="").to_numpy()
    return pd.DataFrame(kept, items)


def _with_empty_answers(cast: Ballots, seen: Ballots) -> Ballots:
    """Add an empty answer for each annotator who saw an item, and ticked nothing."""
    both = Ballots.concat([cast, seen])
    first = np.unique(groups(both.item, both.annotator), return_index=True)[1]
    silent = both[first[first >= len(cast)]]
    return Ballots.concat([cast, replace(silent, label=Column.constant("", len(silent)))])


def _summary(sources: list[Source], skipped: Counter[str]) -> dict[str, Any]:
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


def _gold_of(name: str, own: Ballots, given: Ballots) -> tuple[Ballots, bool]:
    """Return a question's gold, in which given labels overrule the file's own, if there are any."""
    own, given = (b[b.question.test({"", name}.__contains__) & b.item.filled] for b in (own, given))
    overruled = np.isin(own.item.codes, given.item.codes[given.label.filled])
    own = own[~overruled]
    both = Ballots.concat([own, given])
    item = Column(np.concatenate([own.item.codes, given.item.codes]), own.item.texts)
    return replace(both, item=item), len(own) > 0 and not given.label.filled.any()


def _refuse_lone_annotator(votes: Annotations, sources: list[Source], options: Options) -> None:
    (reading, account), *others = sources
    is_guessed = account.layout == "wide" and options.annotators is None and not others
    if is_guessed and len(votes.annotators) == 1 and not votes.summary["gold"]:
        raise ValueError(
            f"Expected a column for each of two or more annotators, but of "
            f"{preview(list(reading.fields), 12)} only one holds votes. One annotator needs gold= "
            "or history=. Otherwise name the columns of votes with annotators= or, for a row per "
            "vote, name the columns with item=, annotator= and label=."
        )


def check_options(options: Options) -> None:
    """Refuse a choice that is not on offer."""
    check_choice("format", options.format, (None, *FORMATS))
    check_choice("layout", options.layout, (None, *LAYOUTS))
    check_choice("repeats", options.repeats, REPEATS)


@_without_collecting_garbage()
def read_project(paths: Any, options: Options) -> Project:
    """Read one file or several, and the history and gold that the options name."""
    check_options(options)
    # From here on, options.gold is only a column's name, None or False.
    gold_column, gold_sources = sort_sources(options.gold)
    options = replace(options, gold=gold_column)
    sources = _read_files(as_paths(paths), as_paths(options.history), options)
    readings = [reading for reading, _ in sources]
    # The history comes first, so that with repeats="last" the batch has the last word.
    in_time = [reading for reading, account in sorted(sources, key=lambda s: not s[1].is_history)]
    ballots = Ballots.concat([reading.ballots for reading in in_time])
    layouts = {account.layout for _, account in sources}
    names, boxes = choose_questions(ballots, options, bool(layouts & {*PLAIN, "doccano"}))
    orders = orders_of(ballots, [name for name in names if name not in boxes], options.order)

    items, n_batch = _all_items(sources)
    texts = np.append(items.to_numpy(dtype=object), "")
    given, sheets = read_gold(gold_sources, names, readings[0].item_columns, items)
    own = Ballots.concat([reading.gold for reading in readings if gold_column is not False])
    own, given = (replace(b, item=_located(b.item, items, texts)) for b in (own, given))
    seen = [
        r.ballots[~r.ballots.reason.filled] for r in readings if r.omits_empty_answers and boxes
    ]
    listed = list(dict.fromkeys(label for reading in readings for label in reading.classes))

    questions, checkboxes = {}, {}
    for name in names:
        is_own = ballots.question.test({"", name}.__contains__)
        cast = ballots[is_own & ~ballots.reason.filled]
        skipped = Counter(ballots.reason[is_own].uses)
        skipped["other questions"] = int((~ballots.question.test({"", *names}.__contains__)).sum())
        if name in boxes and seen:
            cast = _with_empty_answers(cast, Ballots.concat(seen))
        gold, is_from_column = _gold_of(name, own, given)
        columns = [reading.columns["gold"] for reading in readings if "gold" in reading.columns]
        question = Question(
            name,
            items,
            replace(cast, item=_located(cast.item, items, texts)),
            gold,
            str(columns[0]) if is_from_column and columns else None,
            sum(reading.n_blanks for reading in readings),
            options.anonymous or any(reading.is_anonymous for reading in readings),
            layouts <= {"wide", "transposed"},
            listed or (None if options.classes is None else list(options.classes)),
            orders.get(name),
        )
        if name in boxes:
            entries = read_checkboxes(question, options)
            checkboxes[name] = {entry.removeprefix(f"{name}/"): entry for entry in entries}
        else:
            entries = {name: read_choice(question, options)}
            _refuse_lone_annotator(entries[name], sources, options)
        notes = _summary(sources, +skipped)
        notes |= {} if all(reading.is_unnamed for reading in readings) else {"question": name}
        notes |= {"history": len(items) - n_batch} if options.history else {}
        for entry, votes in entries.items():
            questions[entry] = with_contents(votes, notes=contents_of(votes).notes | notes)
    kept = _kept(sources, items, texts, options)
    return Project(
        questions, checkboxes, n_batch, kept, [account for _, account in sources], sheets
    )
