"""What was read from a user's files, in the form that the rest of the package uses."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from .._annotations import Annotations
from . import _ballots
from ._answers import is_free_text
from ._ballots import Ballots, Reading
from ._checkboxes import read_checkboxes
from ._formats import load, workbook
from ._layouts import LAYOUTS, PLAIN, label_studio, read_layout, roles
from ._options import Options
from ._project import _Pool, _refuse_lone_annotator, check_options
from ._question import read_choice, with_notes
from ._selection import choose_questions, orders_of
from ._sources import all_items, as_paths, kept_columns, read_files
from ._table import Column, Table, varies_within


def _frame(table: Table) -> pd.DataFrame:
    return pd.DataFrame({name: table[name].tolist() for name in table}, table.rows, dtype=object)


def item_ids(frame: pd.DataFrame, names: list[str]) -> pd.Series:
    """Return each row's item."""
    table = Table({name: Column.of(frame[name].tolist()) for name in names}, np.arange(len(frame)))
    return pd.Series(roles.item_ids(table, names).tolist(), frame.index, dtype=object)


class Account:
    """How one file, one member of a ZIP or one sheet was read."""

    def __init__(self, reading: Reading, account: _ballots.Account) -> None:
        vars(self).update(vars(account))
        self._reading = reading
        self.item_columns = list(reading.item_columns)
        self.has_row_numbers = (
            account.layout in ("wide", "counts", "lists") and not self.item_columns
        )
        self.items = pd.Index(all_items([(reading, account)])[0].texts, dtype=str, name="item")
        self.fields = list(reading.fields)
        is_own = getattr(LAYOUTS[account.layout], "is_own_field", lambda name: False)
        answers = reading.ballots.question.uses
        self.data_fields = [n for n in self.fields if not is_own(n) and n not in answers]

    @property
    def annotators(self) -> pd.Index:
        """The names of those who voted."""
        return pd.Index(list(self._reading.ballots.annotator.uses), dtype=object)

    def varies(self, name: str) -> bool:
        """Tell whether an item's rows differ in a column."""
        return varies_within(self._reading.items, self._reading.fields[name])

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)

    @property
    def text_columns(self) -> list[str]:
        """The ignored columns that hold the item's text."""
        fields, items = self._reading.fields, self._reading.items
        return [
            name
            for name in (self.fields if self.layout in PLAIN else self.data_fields)
            if name not in self.item_columns
            and is_free_text(fields[name][np.unique(items.codes, return_index=True)[1]])
            and not varies_within(items, fields[name])
        ]

    def texts(self, names: list[str]) -> pd.DataFrame:
        """Return each item's text in some columns."""
        ids = Column.of(self.items.tolist())
        options = Options(keep=[name for name in names if name in self.fields])
        kept = kept_columns([(self._reading, self)], ids, options)  # type: ignore[list-item]
        return pd.DataFrame({name: kept.get(name, "") for name in names}, self.items)


@dataclass(frozen=True, eq=False)
class Study:
    """What was read from a user's files."""

    options: Options
    accounts: list[Account]
    question_names: list[str]
    other_questions: list[str]
    n_batch: int
    kept: pd.DataFrame
    gold_sources: list[Any]
    _pool: _Pool = field(repr=False)
    _boxes: list[str]

    @property
    def items(self) -> pd.Index:
        """The ids of the batch, and then of the history."""
        return self.kept.index

    def with_gold(self, table: pd.DataFrame) -> "Study":
        """Return the study with these trusted labels."""
        texts = {name: Column.of(table[name].tolist()) for name in ("item", "question", "label")}
        gold = Ballots.of(np.arange(1, len(table) + 1), **texts)
        return replace(self, _pool=replace(self._pool, given_gold=gold))

    @cached_property
    def _entries(self) -> dict[str, dict[str, Annotations]]:
        pool, names, found = self._pool, self.question_names, {}
        options = pool.options
        orders = orders_of(pool.ballots, [n for n in names if n not in self._boxes], options.order)
        for name in names:
            question = pool.question(name, name in self._boxes, orders.get(name))
            if name in self._boxes:
                entries = read_checkboxes(question, options)
            else:
                entries = {name: read_choice(question, options)}
                _refuse_lone_annotator(entries[name], pool.sources, options)
            notes = pool.summary(name, names)
            notes |= {"history": len(self.items) - self.n_batch} if options.history else {}
            found[name] = {entry: with_notes(votes, **notes) for entry, votes in entries.items()}
        return found

    @property
    def questions(self) -> dict[str, Annotations]:
        """The votes on each question, and on each option of a checkbox question."""
        return {e: votes for entries in self._entries.values() for e, votes in entries.items()}

    @property
    def asked(self) -> dict[str, list[str]]:
        """Each question as the annotators saw it, with its entries in ``questions``."""
        return {name: list(entries) for name, entries in self._entries.items()}

    @property
    def checkboxes(self) -> dict[str, dict[str, str]]:
        """For each checkbox question, its options' names and their entries in ``questions``."""
        return {n: {e.removeprefix(f"{n}/"): e for e in self._entries[n]} for n in self._boxes}


def read_study(source: Any, options: Options) -> Study:
    """Read one file or several, or a data frame, and the history that the options name."""
    if isinstance(source, pd.DataFrame):
        with TemporaryDirectory() as folder:
            source.to_csv(path := Path(folder, "frame.csv"), index=source.index.name is not None)
            return read_study(path, options)
    check_options(options)
    given = options
    golds = list(options.gold) if isinstance(options.gold, list | tuple) else [options.gold]
    columns = [g for g in golds if isinstance(g, str) and not Path(g).is_file() and "." not in g]
    others = [
        g for g in golds if g is not None and g is not False and not any(g is c for c in columns)
    ]
    unused = False if any(g is False for g in golds) else None
    options = replace(options, gold=next(iter(columns), unused), keep=options.keep or [])
    sources = read_files(as_paths(source), as_paths(options.history), options)
    in_time = sorted(sources, key=lambda source: not source[1].is_history)
    ballots = Ballots.concat([reading.ballots for reading, _ in in_time])
    has_label_columns = any(account.layout in (*PLAIN, "doccano") for _, account in sources)
    names, boxes = choose_questions(ballots, options, has_label_columns)
    ids, n_batch = all_items(sources)
    items = pd.Index(ids.texts, dtype=str, name="item")
    return Study(
        given,
        [Account(*source) for source in sources],
        names,
        [name for name in ballots.question.uses if name not in names],
        n_batch,
        pd.DataFrame(kept_columns(sources, ids, options), items),
        others,
        _Pool(sources, ballots, ids, items, Ballots.of([]), options),
        boxes,
    )


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table of a file, as text."""

    name: str
    frame: pd.DataFrame
    tool: str | None = None
    answers: pd.DataFrame | None = None


def read_sheets(path: Path) -> list[Sheet]:
    """Return every table of a file, with no guess about its columns."""
    options = Options()
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        import python_calamine as calamine

        with workbook.limits.damaged_as("a workbook", calamine.CalamineError):
            book = calamine.load_workbook(path)
            options = Options(
                sheet=[n for n in book.sheet_names if book.get_sheet_by_name(n).start]
            )
    sheets = []
    for document in load(path, options):
        name = document.sheet or document.name
        tools = (t for t in LAYOUTS if t not in (*PLAIN, "doccano"))
        tool = next((t for t in tools if LAYOUTS[t].recognise(document, Options())), None)
        if tool is None:
            sheets.append(Sheet(name, _frame(document.table)))
            continue
        reading = read_layout(tool, document, Options(keep=[], gold=False, question="all"))
        is_flat = tool == "label-studio" and not label_studio.is_nested(document)
        ballots = reading.ballots
        texts = ("item", "annotator", "question", "label", "reason")
        answers = pd.DataFrame(
            {"row": ballots.rows} | {n: vars(ballots)[n].tolist() for n in texts}
        )
        table = label_studio.flat_table(document) if is_flat else reading.fields
        sheets.append(Sheet(name, _frame(table), tool, answers))
    return sheets
