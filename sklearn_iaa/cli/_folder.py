"""Aggregating a Parquet folder on a Dask cluster.

The Spec is found on a sample, and the labels are interpreted, by the code that reads a file.
Only the counting is Dask's.
"""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._extras import needs_extra
from .._messages import preview
from .._project.sheet.read import gold_table
from ..io import _names
from ..io._advice import advising
from ..io._columns import as_ids, cells, column_of, frame_of, passes, texts
from ..io._detect.files import within
from ..io._detect.questions import orders_of
from ..io._detect.survey import SAMPLE_ROWS
from ..io._formats.frames import from_arrow, open_folder, text_column
from ..io._forms import Spec, ballots
from ..io._layouts import answers_in
from ..io._options import Options
from ..io._question import Question, interpreted, stated
from ..io._sources import sort_gold
from ..io._study import count_all, read_study
from ._source import Source

_MOST_ROWS = 100_000


@dataclass(frozen=True)
class FolderPlan:
    """How a folder with a row per vote is read."""

    files: list[str]
    spec: Spec
    question: str
    ignored_columns: list[str]

    def __str__(self) -> str:
        return "; ".join(f"{role} in {preview(n)[1:-1]}" for role, n in self.spec.roles.items())


def _sample(folder: Any, options: Options) -> pd.DataFrame:
    """Return the rows of the first items, from wherever in the folder they are."""
    import pyarrow.compute as pc

    rows, names = folder.head(_MOST_ROWS), folder.schema.names
    usual = _names.find(names, "item") or list(filter(_names.is_id, names))
    item = [
        n for name in _names.listed(names, options.item) for n in _names.matching(names, name)
    ] or usual
    if len(rows) == _MOST_ROWS and item:
        rows = folder.head(
            _MOST_ROWS, filter=pc.field(item[0]).isin(rows[item[0]].unique()[:SAMPLE_ROWS])
        )
    return from_arrow(rows)


def plan_for_dask(source: Source) -> FolderPlan | None:
    """Return a plan if the source is a folder that Dask can aggregate; else it is read whole."""
    options = source.options
    needs_memory = options.keep or options.history or options.checkboxes or options.anonymous
    if len(source.files) > 1 or needs_memory or options.repeats == "last":
        return None
    folder = open_folder(source.files[0])
    sample = _sample(folder, options)
    with within(f"a sample of {len(sample):,} rows", len(sample) < folder.count_rows()):
        study = read_study(sample, options)
    spec, questions = study.accounts[0].spec, study.question_names
    if (
        spec.layout != "long"
        or len(spec.votes) > 1
        or len(questions) > 1
        or not (spec.item and spec.votes[0].who)
    ):
        return None
    return FolderPlan(folder.files, spec, questions[0], study.accounts[0].ignored_columns)


def _plain(part: pd.DataFrame, plan: FolderPlan) -> pd.DataFrame:
    """Return a partition's votes on the question, with ids as stored and labels as text."""
    spec, (voting,) = plan.spec, plan.spec.votes
    if spec.question:
        part = part[passes(text_column(part[spec.question]), {"", plan.question}.__contains__)]
    first, *others = (
        part[n] if len(spec.item) == 1 else part[n].astype("string").fillna("") for n in spec.item
    )
    names = [
        name for role in ("label", "gold", "confidence", "proba") for name in spec.columns(role)
    ]
    text = frame_of({name: text_column(part[name]) for name in names}, part.index)
    answers = answers_in(text, voting) | {"gold": cells(text, voting.gold)}
    for role in "label", "gold":
        answers[role] = pd.array(texts(answers[role]), "string")[answers[role].codes]
    ids = {
        "item": first.str.cat(others, sep="/") if others else first,
        "annotator": part[voting.who],
    }
    return pd.DataFrame({name: column.array for name, column in ids.items()} | answers, part.index)


def _relabel(part: pd.DataFrame, label_of: dict[str, Any]) -> pd.DataFrame:
    codes, spellings = pd.factorize(part["label"])
    labels = np.array([label_of.get(text) for text in spellings], dtype=object)
    return part.assign(label=pd.Series(labels[codes], part.index, dtype=object))


def _refuse_unseen_questions(table: Any, plan: FolderPlan) -> None:
    """Refuse a column of questions of which the sample happened to hold one for each item."""
    ids = list(plan.spec.item)
    for name in _names.find(plan.ignored_columns, "question"):
        if table[[*ids, name]].drop_duplicates().groupby(ids).size().max().compute() > 1:
            raise ValueError(
                f"Column {name!r} holds several questions. Write a folder for each of them."
            )


def _question(source: Source, plan: FolderPlan, votes: Any) -> tuple[Question, dict[str, int]]:
    """Return the question with its gold and a ballot for each spelling, and their uses."""
    uses = votes["label"].value_counts().compute().drop("", errors="ignore").to_dict()
    numbers = dict.fromkeys(
        votes._meta.select_dtypes(float).columns.drop("item", errors="ignore"), np.nan
    )
    spellings = ballots(
        range(len(uses)), label=column_of(list(uses)), question=plan.question, **numbers
    )
    given = gold_table(sort_gold(source.options)[1], plan.question, plan.spec.item)
    gold, column = given[given["label"] != ""], plan.spec.votes[0].gold
    if column:
        rows = votes[votes["gold"] != ""][["item", "gold"]].drop_duplicates().compute()
        own = pd.DataFrame(
            {"item": as_ids(text_column(rows["item"])).tolist(), "label": rows["gold"].tolist()}
        )
        column, gold = (
            None if len(gold) else column,
            pd.concat([own[~own["item"].isin(gold["item"])], gold]),
        )
    item, label = (column_of(gold[name].tolist()) for name in ("item", "label"))
    order = orders_of(spellings, [plan.question], source.options.order).get(plan.question)
    trusted = ballots(range(len(gold)), item=item, label=label)
    question = Question(plan.question, item.categories, spellings, trusted, column)
    return replace(question, classes=source.options.classes, order=order), uses


@contextmanager
def aggregated(
    source: Source, plan: FolderPlan, scheduler: str | None
) -> Iterator[tuple[Any, Iterator[pd.DataFrame], list[str]]]:
    """Yield the fitted model, the table of labels a partition at a time, and remarks."""
    with needs_extra("dask", "Aggregating a Parquet folder"):
        import dask.dataframe as dd
        from distributed import Client, LocalCluster

    from ..dask import aggregate

    path, options, noise = source.files[0], source.options, source.noise()
    hive = {"partitioning": "hive", "partition_base_dir": str(path.resolve())}
    table = dd.read_parquet(plan.files, dataset=hive)
    if any(table._meta.index.names):
        table = table.reset_index()
    with ExitStack() as stack:
        local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
        stack.enter_context(Client(scheduler or stack.enter_context(LocalCluster(**local))))
        _refuse_unseen_questions(table, plan)
        table = table[list(dict.fromkeys(n for names in plan.spec.roles.values() for n in names))]
        votes = table.map_partitions(_plain, plan, meta=_plain(table._meta, plan))
        question, uses = _question(source, plan, votes)

        def read_sample(other: Options) -> Any:
            return count_all([_sample(open_folder(path), other)], other)

        with advising(path.name, options, read_sample):
            question, meanings = interpreted(question, options, uses)
        ids = question.gold["item"].tolist()
        if pd.api.types.is_numeric_dtype(votes.dtypes["item"]):
            ids = [int(text) if text.lstrip("-").isdecimal() else text for text in ids]
        trusted = list(map(meanings.label_of.get, question.gold["label"].tolist()))
        noise, labels = aggregate(
            votes.map_partitions(_relabel, meanings.label_of, meta=_relabel(votes._meta, {})),
            noise,
            item="item",
            annotator="annotator",
            classes=question.classes,
            gold=pd.Series(trusted, pd.Index(ids, dtype=object), dtype=object),
            repeats=options.repeats,
            order=question.order,
            **stated(question.cast, meanings.label_of),
        )
        merged = f"Merged the spellings {preview(list(meanings.merged), 8)}."
        yield (
            noise,
            (part.compute() for part in labels.to_delayed()),
            [merged] * bool(meanings.merged),
        )
