"""The one way through: from sources to documents, Specs, ballots, and Annotations."""

import gc
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas import Categorical

from .._annotations import Annotations
from .._messages import Message, advise, preview
from . import _names
from ._account import Account, each_once, texts_by_item
from ._advice import Entries, advising
from ._checkboxes import read_checkboxes
from ._columns import cells, column_of, constant, filled, from_codes, groups, stacked, texts, uses
from ._detect.documents import Source
from ._detect.files import detect, within
from ._detect.questions import choose_questions, orders_of
from ._detect.table import NAME_THE_COLUMNS, PLAIN
from ._exports import TOOLS, doccano, read_export
from ._forms import Choice, Poll, all_ballots, ballots, is_about, kept
from ._layouts import read_layout
from ._options import Options, split_list
from ._question import Question, read_choice, with_notes
from ._sources import as_sources, check_options, name_of, open_all, sort_gold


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


def _located(ids: Categorical, items: pd.Index) -> Categorical:
    """Recode ids by their position among the items. Any other id becomes empty."""
    if ids.categories is items:
        return ids
    if not len(ids):
        return from_codes(ids.codes, [])
    position = items.get_indexer(ids.categories)
    return from_codes(np.where(position < 0, len(items), position)[ids.codes], [*items, ""])


def _with_empty_answers(cast: pd.DataFrame, polls: list[Poll]) -> pd.DataFrame:
    """Add an empty answer for each annotator who saw an item, and ticked nothing."""
    seen = [p.ballots[~filled(cells(p.ballots, "reason"))] for p in polls if p.omits_empty_answers]
    both = all_ballots([cast, *seen])
    who = groups(cells(both, "item").codes, cells(both, "annotator").codes)
    first = np.unique(who, return_index=True)[1]
    silent = both.iloc[first[first >= len(cast)]]
    return all_ballots([cast, silent.assign(label=constant("", len(silent)))])


@dataclass(frozen=True, eq=False)
class Study:
    """What was read from a user's files.

    Every entry of ``questions`` has the same items: first the ``n_batch`` of the files
    themselves, in their order, and then those that only the history has. The labels are
    interpreted when ``questions`` is first used, so that gold can be added before.
    """

    sources: list[Source] = field(repr=False)
    options: Options
    accounts: list[Account]  # one for each table
    question_names: list[str]
    other_questions: list[str]  # those that the files answer too, and that are not read
    n_batch: int
    # Text with a row per item: the columns that together name the item, then those of keep=.
    kept: pd.DataFrame
    _ballots: pd.DataFrame = field(repr=False)
    _ids: pd.Index = field(repr=False)  # the items, as the ballots hold them
    _boxes: list[str]
    _given_gold: pd.DataFrame = field(repr=False, default_factory=lambda: all_ballots([]))

    @property
    def items(self) -> pd.Index:
        """The ids of the batch, and then of the history."""
        return self.kept.index

    @property
    def gold_sources(self) -> list[Any]:
        """The files, tables and mappings that gold= names. They are for the caller to read."""
        return sort_gold(self.options)[1]

    def with_gold(self, table: pd.DataFrame) -> "Study":
        """Return the study with the trusted labels in the columns item, question and label."""
        given = {name: column_of(table[name].tolist()) for name in ("item", "question", "label")}
        return replace(self, _given_gold=ballots(np.arange(1, len(table) + 1), **given))

    @cached_property
    def entries(self) -> Entries:
        """Each question as the annotators saw it, with its votes or those on each checkbox."""
        with _advising(self.sources, self.options):
            return self._count()

    @property
    def questions(self) -> dict[str, Annotations]:
        """The votes on each question, and on each checkbox under a name like "topics/billing"."""
        return {key: votes for found in self.entries.values() for key, votes in found.items()}

    @property
    def asked(self) -> dict[str, list[str]]:
        """Each question as the annotators saw it, with its keys in ``questions``."""
        return {name: list(found) for name, found in self.entries.items()}

    @property
    def checkboxes(self) -> dict[str, dict[str, str]]:
        """For each checkbox question, its options' names and their keys in ``questions``."""
        return {n: {key.removeprefix(f"{n}/"): key for key in self.entries[n]} for n in self._boxes}

    def _gold(self, name: str, options: Options) -> tuple[pd.DataFrame, str | None]:
        """Return a question's gold, and its column if no labels were given, which overrule it."""
        accounts = self.accounts if options.gold is not False else []
        parts = []
        for gold in all_ballots([account.poll.gold for account in accounts]), self._given_gold:
            gold = gold[is_about(gold, name)]
            item = _located(cells(gold, "item"), self._ids)
            parts.append((item.codes[filled(item)], cells(gold, "label")[filled(item)]))
        (own, own_label), (given, label) = parts
        stays = ~np.isin(own, given[filled(label)])
        item = Categorical.from_codes(
            np.concatenate([own[stays], given]), self._ids, validate=False
        )
        columns = [a.columns["gold"] for a in accounts if "gold" in a.columns and not len(given)]
        gold = ballots(np.arange(len(item)), item=item, label=stacked([own_label[stays], label]))
        return gold, next((column for column in columns if isinstance(column, str)), None)

    def _question(self, name: str, options: Options, order: Any) -> Question:
        polls, cast = [account.poll for account in self.accounts], self._ballots
        cast = kept(cast, is_about(cast, name) & ~filled(cells(cast, "reason")))
        cast = _with_empty_answers(cast, polls) if name in self._boxes else cast
        listed = list(dict.fromkeys(label for poll in polls for label in poll.classes))
        given = options.classes
        given = split_list(given) if isinstance(given, str) else given
        return Question(
            name,
            self.items,
            cast.assign(item=_located(cells(cast, "item"), self._ids)),
            *self._gold(name, options),
            n_blanks=sum(poll.n_blanks for poll in polls),
            is_anonymous=options.anonymous or any(poll.is_anonymous for poll in polls),
            layouts=frozenset(account.layout for account in self.accounts),
            classes=listed or (None if given is None else list(given)),
            order=order,
        )

    def _summary(self, name: str) -> dict[str, Any]:
        """Return what a question's summary says of the files, in built-in types."""
        first, accounts, cast = self.accounts[0], self.accounts, self._ballots
        skipped = Counter(uses(cells(cast, "reason")[is_about(cast, name)]))
        skipped["other questions"] = int(np.count_nonzero(~is_about(cast, *self.question_names)))
        summary: dict[str, Any] = {"format": first.format, "layout": first.layout}
        summary |= {key: value for key in ("encoding", "sheet") if (value := getattr(first, key))}
        if first.layout in PLAIN or first.ignored_columns:
            ignored = dict.fromkeys(n for account in accounts for n in account.ignored_columns)
            summary |= {"columns": first.columns, "ignored_columns": list(ignored)}
        summary |= {"files": [account.name for account in accounts]} if len(accounts) > 1 else {}
        summary["skipped"] = dict(sum((account.skipped for account in accounts), +skipped))
        is_unnamed = all(a.poll.is_unnamed for a in accounts) and name != self.options.question
        summary |= {} if is_unnamed else {"question": name}
        has_history = any(account.is_history for account in accounts)
        return summary | ({"history": len(self.items) - self.n_batch} if has_history else {})

    def _check_lone_annotator(self, votes: Annotations) -> None:
        """Refuse one annotator where the user may have expected several."""
        first, options = self.accounts[0], self.options
        if len(votes.annotators) != 1 or votes.summary["gold"]:
            return
        is_repeated = 2 * votes.summary["repeats"] >= len(votes) > 1 and options.repeats == "share"
        if first.layout in TOOLS and is_repeated:
            cause = f"All votes are by {votes.annotators[0]!r}, several on each item."
            ways: list[dict[str, Any]] = [{"anonymous": True}, {"repeats": "last"}]
            raise Choice(f"{cause} People may have shared that account.", ways)
        is_given = options.annotators or options.proba or options.confidence
        if (
            first.layout == "wide"
            and not (is_given or self.accounts[1:])
            and all(filled(cells(first.poll.fields, n)).any() for n in first.fields)
        ):
            cause = f"Of the columns {preview(first.fields, 12)}, only one seems to hold votes."
            remedy = "One annotator needs {gold} or {history}. Otherwise " + NAME_THE_COLUMNS
            raise ValueError(advise(cause, remedy))

    def _count(self) -> Entries:
        options, found = sort_gold(self.options)[0], {}
        choices = [name for name in self.question_names if name not in self._boxes]
        orders = orders_of(self._ballots, choices, options.order)
        for name in self.question_names:
            question = self._question(name, options, orders.get(name))
            if name in self._boxes:
                entries = read_checkboxes(question, options)
            else:
                entries = {name: read_choice(question, options)}
                if not self.gold_sources:
                    self._check_lone_annotator(entries[name])
            notes = self._summary(name)
            found[name] = {key: with_notes(votes, **notes) for key, votes in entries.items()}
        return found


def _reconciled(polls: list[Poll], names: list[str], options: Options) -> list[Poll]:
    """Make several files agree on the name of their one question."""
    if len({poll.is_anonymous for poll in polls}) > 1 and not options.anonymous:
        nameless = [name for name, poll in zip(names, polls, strict=True) if poll.is_anonymous]
        cause = f"The files {preview(nameless)} do not say who voted, and the others do."
        raise Choice(cause, [{"anonymous": True}])
    asked = [list(uses(cells(poll.ballots, "question"))) for poll in polls]
    named = {q for poll, own in zip(polls, asked, strict=True) if not poll.is_unnamed for q in own}
    if len(polls) == 1 or len(named) > 1:
        return polls
    name = next(iter(named or asked[0]), "")

    def renamed(poll: Poll) -> Poll:
        cast, gold = (b.assign(question=constant(name, len(b))) for b in (poll.ballots, poll.gold))
        return replace(poll, ballots=cast, gold=gold)

    return [renamed(poll) if poll.is_unnamed else poll for poll in polls]


def _kept(accounts: list[Account], ids: pd.Index, options: Options) -> dict[str, Any]:
    """Return each item's text in the parts of its id, and in the kept columns."""
    known = list(dict.fromkeys(name for account in accounts for name in account.fields))
    parts = accounts[0].item_columns
    names = [*parts * (len(parts) > 1), *_names.require_all(known, options.keep, "keep")]
    item = _located(stacked([account.poll.items for account in accounts]), ids) if names else None
    columns = {n: stacked([cells(account.poll.fields, n) for account in accounts]) for n in names}
    return {name: texts_by_item(item, column, len(ids)) for name, column in columns.items()}


@_without_collecting_garbage()
def _gather(sources: list[Source], given: Options) -> Study:
    options = sort_gold(given)[0]
    plans, polls = detect(open_all(sources, options), options), []
    for document, spec in ((plan.document, plan.spec) for plan in plans):
        with within(document.title, len(plans) > 1):
            if spec.layout in TOOLS:
                polls.append(read_export(spec.layout, document, options))
            else:
                polls.append(read_layout(document, spec))
    layouts = {plan.spec.layout for plan in plans}
    if options.gold and not any(len(p.gold) for p in polls) and layouts.isdisjoint(PLAIN):
        cause = f"There is no file {options.gold!r}. For a tool's export, "
        raise ValueError(Message(cause, {"gold": ...}, " names a file of items and labels."))
    if layouts == {"doccano"} and options.checkboxes is not None:
        doccano.check_empty_answers(polls)
    polls = _reconciled(polls, [plan.document.title for plan in plans], options)
    accounts = list(map(Account, plans, polls))
    roles = {role for plan in plans for role in plan.spec.roles} | (layouts & {"doccano"})
    # The history comes first, so that with repeats="last" the batch has the last word.
    cast = all_ballots([a.poll.ballots for a in sorted(accounts, key=lambda a: not a.is_history)])
    names, boxes = choose_questions(cast, options, roles)
    ids = each_once(stacked([poll.items for poll in polls]))
    batch = [account.poll.items for account in accounts if not account.is_history]
    n_batch = len(ids.categories if len(batch) == len(polls) else uses(stacked(batch)))
    items = pd.Index(texts(ids), dtype=str, name="item")
    others = [name for name in uses(cells(cast, "question")) if name not in names]
    columns = pd.DataFrame(_kept(accounts, ids.categories, options), items, dtype=object)
    return Study(
        sources, given, accounts, names, others, n_batch, columns, cast, ids.categories, boxes
    )


def count_all(sources: list[Source], options: Options) -> Entries:
    """Read and count the votes, and leave any ``Choice`` to the caller."""
    return _gather(sources, options)._count()


def _advising(sources: list[Source], options: Options) -> AbstractContextManager[None]:
    name = name_of(sources[0]) if len(sources) == 1 else "These files"
    return advising(name, options, lambda other: count_all(sources, other))


def read_study(source: Any, options: Options) -> Study:
    """Read files or data frames, and the history that the options name."""
    check_options(options)
    sources = as_sources(source)
    with _advising(sources, options):
        return _gather(sources, options)
