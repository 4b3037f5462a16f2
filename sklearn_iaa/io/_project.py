"""The one way through: files, then documents, then ballots, then Annotations for each question."""

import gc
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._annotations import Annotations
from .._annotations.tables import REPEATS
from .._messages import preview
from .._validation import check_choice
from ._ballots import Account, Ballots, Reading
from ._checkboxes import read_checkboxes
from ._formats import FORMATS
from ._gold import read_gold, sort_sources
from ._gold_files import GoldSheet, Wanted
from ._layouts import LAYOUTS, PLAIN
from ._options import Options
from ._question import Question, read_choice, with_notes
from ._selection import choose_questions, orders_of
from ._sources import Source, all_items, as_paths, kept_columns, located, read_files, summary_of
from ._table import Column, groups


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


def _with_empty_answers(cast: Ballots, readings: list[Reading]) -> Ballots:
    """Add an empty answer for each annotator who saw an item, and ticked nothing."""
    seen = [r.ballots[~r.ballots.reason.filled] for r in readings if r.omits_empty_answers]
    both = Ballots.concat([cast, *seen])
    first = np.unique(groups(both.item, both.annotator), return_index=True)[1]
    silent = both[first[first >= len(cast)]]
    return Ballots.concat([cast, replace(silent, label=Column.constant("", len(silent)))])


@dataclass(frozen=True, eq=False)
class _Pool:
    """The ballots and the gold of all files, from which each question takes its own."""

    sources: list[Source]
    ballots: Ballots
    ids: Column  # each item once
    items: pd.Index  # the same
    given_gold: Ballots  # from other files, or from a mapping
    options: Options

    def _gold(self, name: str) -> tuple[Ballots, str | None]:
        """Return a question's gold, and its column if no labels were given, which overrule it."""
        readings = [reading for reading, _ in self.sources if self.options.gold is not False]
        own, given = (
            replace(b, item=located(b.item, self.ids))[b.is_about(name)]
            for b in (Ballots.concat([reading.gold for reading in readings]), self.given_gold)
        )
        own, given = (b[b.item.codes < len(self.ids)] for b in (own, given))
        own = own[~np.isin(own.item.codes, given.item.codes[given.label.filled])]
        item = Column(np.concatenate([own.item.codes, given.item.codes]), self.ids.texts)
        columns = [r.columns["gold"] for r in readings if "gold" in r.columns and not len(given)]
        column = str(columns[0]) if columns else None
        return replace(Ballots.concat([own, given]), item=item), column

    def question(self, name: str, is_checkbox: bool, order: Any) -> Question:
        """Return all that concerns one question."""
        readings = [reading for reading, _ in self.sources]
        cast = self.ballots[self.ballots.is_about(name) & ~self.ballots.reason.filled]
        cast = _with_empty_answers(cast, readings) if is_checkbox else cast
        listed = list(dict.fromkeys(label for reading in readings for label in reading.classes))
        return Question(
            name,
            self.items,
            replace(cast, item=located(cast.item, self.ids)),
            *self._gold(name),
            n_blanks=sum(reading.n_blanks for reading in readings),
            is_anonymous=self.options.anonymous or any(r.is_anonymous for r in readings),
            layouts=frozenset(account.layout for _, account in self.sources),
            classes=listed
            or (None if self.options.classes is None else list(self.options.classes)),
            order=order,
        )

    def summary(self, name: str, all_read: list[str]) -> dict[str, Any]:
        """Return what a question's summary says of the files."""
        skipped = Counter(self.ballots.reason[self.ballots.is_about(name)].uses)
        skipped["other questions"] = int((~self.ballots.is_about(*all_read)).sum())
        is_named = not all(reading.is_unnamed for reading, _ in self.sources)
        return summary_of(self.sources, +skipped) | ({"question": name} if is_named else {})


def _refuse_lone_annotator(votes: Annotations, sources: list[Source], options: Options) -> None:
    (reading, account), *others = sources
    is_guessed = account.layout == "wide" and options.annotators is None and not others
    # An empty column that was not ignored is an annotator who has yet to vote.
    used = (name for name in reading.fields if name not in reading.ignored_columns)
    is_alone = len(votes.annotators) == 1 and all(reading.fields[name].n_distinct for name in used)
    if is_guessed and is_alone and not votes.summary["gold"]:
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
    if gold_sources and options.keep is None:
        options = replace(options, keep=[])  # which reads the tasks' data, to match gold by
    sources = read_files(as_paths(paths), as_paths(options.history), options)
    accounts = [account for _, account in sources]
    # The history comes first, so that with repeats="last" the batch has the last word.
    in_time = sorted(sources, key=lambda source: not source[1].is_history)
    ballots = Ballots.concat([reading.ballots for reading, _ in in_time])
    has_label_columns = any(account.layout in (*PLAIN, "doccano") for account in accounts)
    names, boxes = choose_questions(ballots, options, has_label_columns)
    orders = orders_of(ballots, [name for name in names if name not in boxes], options.order)
    ids, n_batch = all_items(sources)
    items = pd.Index(ids.texts, dtype=str, name="item")
    others = [name for name in ballots.question.uses if name not in names] if gold_sources else []
    wanted = Wanted(names, sources[0][0].item_columns, others, sources)
    given, sheets = read_gold(gold_sources, wanted, items)
    pool = _Pool(sources, ballots, ids, items, given, options)

    questions: dict[str, Annotations] = {}
    checkboxes = {}
    for name in names:
        question = pool.question(name, name in boxes, orders.get(name))
        if name in boxes:
            entries = read_checkboxes(question, options)
            checkboxes[name] = {entry.removeprefix(f"{name}/"): entry for entry in entries}
        else:
            entries = {name: read_choice(question, options)}
            _refuse_lone_annotator(entries[name], sources, options)
        notes = pool.summary(name, names)
        notes |= {"history": len(items) - n_batch} if options.history else {}
        questions |= {entry: with_notes(votes, **notes) for entry, votes in entries.items()}
    kept = pd.DataFrame(kept_columns(sources, ids, options), items)
    return Project(questions, checkboxes, n_batch, kept, accounts, sheets)
