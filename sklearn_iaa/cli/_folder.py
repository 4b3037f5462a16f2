"""Aggregating a Parquet folder on a Dask cluster.

The columns are found and checked on a sample, and the labels are interpreted, by the code
that reads a file. Only the counting is Dask's.
"""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._extras import needs_extra
from .._messages import preview
from ..io import _names
from ..io._ballots import Ballots, Reading
from ..io._cells import text_of
from ..io._formats.document import Document
from ..io._formats.parquet import from_arrow, open_folder
from ..io._gold import read_gold, sort_sources
from ..io._gold_files import Wanted
from ..io._layouts import layout_of, read_layout
from ..io._layouts.long import SAMPLE_ITEMS
from ..io._layouts.roles import find_roles
from ..io._options import Options
from ..io._project import check_options
from ..io._question import Question, interpreted
from ..io._selection import choose_questions, orders_of
from ..io._table import Column, as_ids
from ._source import Source

_SAMPLE_ROWS = 100_000


@dataclass(frozen=True)
class Plan:
    """How a folder with a row per vote is read."""

    options: Options  # its gold is a column's name, None or False
    sample: Reading
    question: str

    def __str__(self) -> str:
        return "; ".join(f"{role} in {name!r}" for role, name in self.sample.columns.items())


def _sample(source: Source, options: Options) -> Document:
    """Return the rows of the first items, from wherever in the folder they are."""
    import pyarrow.compute as pc

    folder = open_folder(source.files[0])
    rows = folder.head(_SAMPLE_ROWS)
    item = find_roles(from_arrow(rows), options).item
    if len(rows) == _SAMPLE_ROWS and item and item[0] in rows.column_names:
        first = rows[item[0]].unique()[:SAMPLE_ITEMS]
        rows = folder.head(_SAMPLE_ROWS, filter=pc.field(item[0]).isin(first))
    return Document(from_arrow(rows), name=source.files[0].name, format="parquet")


def plan_for_dask(source: Source) -> Plan | None:
    """Return a plan if the source is a folder that Dask can aggregate; else it is read whole."""
    options = source.options
    needs_memory = options.keep or options.history or options.checkboxes or options.anonymous
    if len(source.files) > 1 or not source.files[0].is_dir() or needs_memory:
        return None
    check_options(options)
    options = replace(options, gold=sort_sources(options.gold)[0])
    document = _sample(source, options)
    if layout_of(document, options) != "long" or options.repeats == "last":
        return None
    sample = read_layout("long", document, options)
    questions = choose_questions(sample.ballots, options, has_label_columns=True)[0]
    is_simple = "annotator" in sample.columns and isinstance(sample.columns["label"], str)
    return Plan(options, sample, questions[0]) if is_simple and len(questions) == 1 else None


def _ids(part: pd.DataFrame, names: list[str]) -> pd.Series:
    if len(names) == 1:
        return part[names[0]]
    first, *others = (part[name].astype("string").fillna("") for name in names)
    return first.str.cat(others, sep="/")


def _plain(part: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """Return a partition's votes on the question, with the labels and the gold as text."""
    columns = plan.sample.columns
    if "question" in columns:
        part = part[
            Column.of(part[columns["question"]].tolist()).test({"", plan.question}.__contains__)
        ]
    plain = {
        "item": _ids(part, list(plan.sample.item_columns)),
        "annotator": part[columns["annotator"]],
    }
    for role in "label", "gold":
        codes, values = pd.factorize(part[columns[role]] if role in columns else np.zeros(0))
        texts = (
            np.array([*map(text_of, values), ""], dtype=object)[codes] if role in columns else ""
        )
        plain[role] = pd.Series(texts, part.index, dtype="string")
    return pd.DataFrame(plain)


def _relabel(part: pd.DataFrame, label_of: dict[str, Any]) -> pd.DataFrame:
    codes, texts = pd.factorize(part["label"])
    labels = np.array([label_of.get(text) for text in texts], dtype=object)
    return part.assign(label=pd.Series(labels[codes], part.index, dtype=object))


def _refuse_unseen_questions(table: Any, plan: Plan) -> None:
    """Refuse a column of questions of which the sample happened to hold one for each item."""
    ids = list(plan.sample.item_columns)
    for name in _names.find(plan.sample.ignored_columns, "question"):
        asked = table[[*ids, name]].drop_duplicates()
        if asked.groupby(ids).size().max().compute() > 1:
            raise ValueError(
                f"Column {name!r} holds several questions. Write a folder for each of them."
            )


def _question(source: Source, plan: Plan, votes: Any) -> tuple[Question, Counter[str]]:
    """Return the question with its gold and a ballot for each spelling, and their uses."""
    uses = Counter(votes["label"].value_counts().compute().to_dict())
    del uses[""]
    spellings = Ballots.of(range(len(uses)), label=Column.of(list(uses)), question=plan.question)
    sources = sort_sources(source.options.gold)[1]
    given = read_gold(sources, Wanted([plan.question], plan.sample.item_columns), None)[0]
    given = given[given.label.filled]
    column = plan.sample.columns.get("gold")
    own = Ballots.of([])
    if column:
        rows = votes[votes["gold"] != ""][["item", "gold"]].drop_duplicates().compute()
        item, label = as_ids(Column.of(rows["item"].tolist())), Column.of(rows["gold"].tolist())
        own = Ballots.of(range(len(rows)), item=item, label=label)
        own = own[~own.item.test(given.item.uses.__contains__)]
    gold = Ballots.concat([own, given])
    order = orders_of(spellings, [plan.question], plan.options.order).get(plan.question)
    question = Question(
        plan.question,
        pd.Index(gold.item.texts),
        spellings,
        gold,
        column if not len(given) else None,
        classes=plan.options.classes,
        order=order,
    )
    return question, uses


@contextmanager
def aggregated(
    source: Source, plan: Plan, scheduler: str | None
) -> Iterator[tuple[Any, Iterator[pd.DataFrame], list[str]]]:
    """Yield the fitted model, the table of labels a partition at a time, and remarks."""
    with needs_extra("dask", "Aggregating a Parquet folder"):
        import dask.dataframe as dd
        from distributed import Client, LocalCluster

    from ..dask import aggregate

    table, noise = dd.read_parquet(str(source.files[0].resolve())), source.noise()
    if stored := [name for name in table._meta.index.names if name in plan.sample.fields]:
        table = table.reset_index()[[*stored, *table.columns]]
    with ExitStack() as stack:
        local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
        stack.enter_context(Client(scheduler or stack.enter_context(LocalCluster(**local))))
        _refuse_unseen_questions(table, plan)
        used = [
            *plan.sample.item_columns,
            *(n for r, n in plan.sample.columns.items() if r != "item"),
        ]
        table = table[used]
        votes = table.map_partitions(_plain, plan, meta=_plain(table._meta, plan))
        question, uses = _question(source, plan, votes)
        question, meanings = interpreted(question, plan.options, uses)
        ids = pd.Index(question.gold.item.tolist())
        if pd.api.types.is_numeric_dtype(votes.dtypes["item"]):
            ids = pd.Index(
                [int(text) if text.lstrip("-").isdecimal() else text for text in ids], dtype=object
            )
        gold = pd.Series(
            list(map(meanings.label_of.get, question.gold.label.tolist())), ids, dtype=object
        )
        noise, labels = aggregate(
            votes.map_partitions(_relabel, meanings.label_of, meta=_relabel(votes._meta, {})),
            noise,
            item="item",
            annotator="annotator",
            classes=question.classes,
            gold=gold,
            repeats=plan.options.repeats,
            **({} if question.order is None else {"order": question.order}),
        )
        notes = [f"Merged the spellings {preview(list(meanings.merged), 8)}."] * bool(
            meanings.merged
        )
        yield noise, (part.compute() for part in labels.to_delayed()), notes
