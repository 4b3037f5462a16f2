"""Finding the items and the trusted labels in a table, or in a tool's export."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .._arrays import Bools, Ints
from .._messages import preview, warn
from ..exceptions import InputWarning
from . import _names
from ._answers import is_free_text, word
from ._ballots import Ballots, Reading
from ._formats import load
from ._formats.document import Document
from ._layouts import LAYOUTS, label_studio, read_layout
from ._layouts.exports import GOLD
from ._layouts.roles import item_ids
from ._options import Options, advice
from ._selection import answers_to
from ._sources import Source
from ._table import Column, Table, varies_within

# The tools whose exports hold the answers inside their records, and not in a column.
_NESTED = ("label-studio", "prodigy", "argilla")
_VERDICTS = {"accept", "reject"}


@dataclass(frozen=True)
class GoldSheet:
    """A file of trusted labels."""

    path: Path
    table: Table  # every column, also those that are no gold
    items: Column  # each row's item
    labels: Ballots


@dataclass(frozen=True)
class Wanted:
    """What gold is sought for, and how the votes name their items."""

    questions: list[str]
    item_columns: Sequence[str]
    other_questions: Sequence[str] = ()  # which the votes answer too
    sources: Sequence[Source] = ()

    def readings(self, layout: str) -> list[Reading]:
        """Return the votes that a tool exported, and that keep its own ids."""
        # In a flat export "id" is the task's number, and in a nested one a field of its data.
        return [
            reading
            for reading, its in self.sources
            if its.layout == layout
            and list(reading.item_columns) == ["id"] * ("annotation_id" in reading.fields)
        ]

    @property
    def gold_names(self) -> str:
        """What to call the columns of gold, for a message."""
        return "'gold'" if len(self.questions) == 1 else f"'{self.questions[0]}.gold' and so on"

    @property
    def proviso(self) -> str:
        """What keeps a message from having another question's answers renamed."""
        return f", if they answer {preview(self.questions)}" if self.other_questions else ""


def _item_columns(table: Table, usual: Sequence[str]) -> list[str]:
    if "item" in table:
        return ["item"]
    if usual and all(name in table for name in usual):
        return list(usual)
    return _names.find(table, "item")


def _has_gold(names: Collection[str]) -> bool:
    return bool(_names.find(names, "gold")) or any(name.endswith(".gold") for name in names)


def _label_columns(
    rest: list[str], questions: list[str], others: Sequence[str]
) -> dict[str, list[str]]:
    """Return the candidates for each question's column; ``others`` are questions not wanted."""
    found = {}
    # Beside a column that is called gold, any other holds something else, such as a suggestion.
    has_gold = _has_gold(rest)
    for question in questions:
        forms = [f"{question}.gold", f"gold.{question}"]
        forms += _names.find(rest, "gold") if len(questions) == 1 else []
        forms += [] if has_gold else [question, f"{question}.label"]
        found[question] = next(filter(None, (_names.matching(rest, form) for form in forms)), [])
    if len(questions) == 1 and not has_gold and not found[questions[0]]:
        free = [name for name in rest if not _names.matching(others, name.removesuffix(".label"))]
        found[questions[0]] = _names.find(free, "label") or free
    return {question: names for question, names in found.items() if names}


def _warn_of_task_numbers(path: Path) -> None:
    warn(
        f"The gold file {path.name} was matched by its 'id', which may be Label Studio's own "
        "number for a task. If so, import the tasks with a field 'item' that holds your ids.",
        InputWarning,
    )


def _from_table(path: Path, table: Table, wanted: Wanted) -> GoldSheet:
    """Read a column of items, and one of labels for each question."""
    questions, item_columns = wanted.questions, wanted.item_columns
    ids = _item_columns(table, item_columns)
    rest = [name for name in table if name and name not in ids]
    asking = next(iter(_names.find(rest, "question")), None)
    if asking and not table[asking].uses.keys() & set(questions):
        asking = None
    rest = [name for name in rest if name != asking]
    labels = _label_columns(rest, [""] if asking else questions, wanted.other_questions)
    if not ids and len(table.columns) == 2 and len(labels) == 1:
        ids = [name for name in table if name not in next(iter(labels.values()))]
    is_clear = len(ids) == 1 or (ids and ids == list(item_columns))
    if not is_clear or not labels or any(len(names) > 1 for names in labels.values()):
        raise ValueError(
            f"The gold file {path.name} has the columns {preview(list(table), 12)}. Name them "
            f"'item' and {wanted.gold_names}{wanted.proviso}."
        )
    item, parts = item_ids(table, ids), []
    for question, (name,) in labels.items():
        asked = table[asking] if asking else question
        part = Ballots.of(table.rows, item=item, label=table[name], question=asked)
        # In a column called gold, an empty cell is one that nobody has filled in yet.
        is_sheet = "gold" in _names.plain(name)
        parts.append(part[table[name].filled] if is_sheet else part)
    return GoldSheet(path, table, item, Ballots.concat(parts))


def _task_data(reading: Reading, layout: str) -> list[str]:
    """Return the fields that were imported with the tasks, and not written by the tool."""
    is_own, answers = LAYOUTS[layout].is_own_field, reading.ballots.question.uses
    return [name for name in reading.fields if not is_own(name) and name not in answers]


def _are_same_tasks(item: Column, fields: Table, votes: Reading, names: list[str]) -> bool | None:
    """Tell whether tasks hold the data of the items that they are taken for; None if in doubt."""
    row_of = {item: row for row, item in enumerate(votes.items.tolist())}
    rows = np.array([row_of.get(name, -1) for name in item.tolist()])
    # A field that many items share, such as a batch, may well differ in a second round.
    telling = [
        name
        for name in names
        if name in fields
        and 2 * votes.fields[name].n_distinct > votes.items.n_distinct
        and not varies_within(votes.items, votes.fields[name])
    ]
    if not telling or (rows < 0).all():
        return None
    return all(
        fields[name][rows >= 0].tolist() == votes.fields[name][rows[rows >= 0]].tolist()
        for name in telling
    )


def _unmatched(path: Path, fields: Table) -> ValueError:
    return ValueError(
        f"The tasks in the gold file {path.name} cannot be matched to the votes by their "
        f"fields {preview(list(fields), 12)}. Give them a field 'item' with the votes' ids."
    )


def _by_item_field(path: Path, fields: Table, own: list[Reading], layout: str) -> Column:
    """Match a field "item", which holds the tool's ids or repeats a field of the votes' tasks."""
    given = item_ids(fields, ["item"])
    id_of: dict[str, str] = {}
    for votes in own:
        if "item" in votes.fields and not varies_within(votes.fields["item"], votes.items):
            its = item_ids(votes.fields, ["item"])
            id_of |= dict(zip(its.tolist(), votes.items.tolist(), strict=True))
    if id_of.keys().isdisjoint(given.uses):
        return given
    # Any other task keeps a name for the warning, but none that could be the tool's id.
    through_field = given.map(lambda item: id_of.get(item, item and f"item {item}"))
    if all(votes.items.uses.keys().isdisjoint(given.uses) for votes in own):
        return through_field
    for item in through_field, given:
        verdicts = {
            _are_same_tasks(item, fields, v, [n for n in _task_data(v, layout) if n != "item"])
            for v in own
        }
        if verdicts - {None} == {True} or through_field.tolist() == given.tolist():
            return item
    raise ValueError(
        f"The field 'item' in the gold file {path.name} may hold the tool's ids for the votes' "
        f"tasks, or their own field 'item'. For the field, give {advice(item='item')}. For the "
        "tool's ids, save the answers in a table with a column 'item'."
    )


def _own_ids(path: Path, ids: Column, fields: Table, own: list[Reading], layout: str) -> Column:
    """Return the ids that a tool gave the votes' tasks. Another project may use them again."""
    verdicts = set()
    for votes in own:
        if votes.items.uses.keys().isdisjoint(ids.uses):
            continue
        data = _task_data(votes, layout)
        if layout == "prodigy":  # whose ids are hashes of the data
            verdicts.add(True)
        elif layout == "label-studio" and data and not any(name in fields for name in data):
            verdicts.add(False)
        elif (verdict := _are_same_tasks(ids, fields, votes, data)) is not None:
            verdicts.add(verdict)
    if verdicts == {True} or not (verdicts or "item" in fields):
        return ids
    if "item" not in fields:
        raise _unmatched(path, fields)
    return _by_item_field(path, fields, own, layout)


def _task_items(path: Path, export: Reading, layout: str, wanted: Wanted) -> Column:
    """Return each task's item: the tool's own id within one project, or else a data field."""
    fields, ids = export.fields, _item_columns(export.fields, wanted.item_columns)
    if own := wanted.readings(layout):
        return _own_ids(path, export.items, fields, own, layout)
    known = set().union(*(votes.items.uses for votes, _ in wanted.sources))
    is_clear = len(ids) == 1 or (ids and ids == list(wanted.item_columns))
    if not is_clear or known.isdisjoint(item_ids(fields, ids).uses):
        # Under any other name, numbers could be equal to the votes' ids by chance.
        held = {name: known.intersection(fields[name].uses) for name in fields}
        found = [name for name, its in held.items() if not all(map(str.isdecimal, its))]
        if len(found) == 1 and not varies_within(fields[found[0]], export.items):
            return item_ids(fields, found)
    if not is_clear:
        raise _unmatched(path, fields)
    return item_ids(fields, ids)


def _is_trusted(task: Ints, reason: Column) -> Bools:
    """Mark the submitted answers; what is marked as ground truth overrules its task's others."""
    is_truth = reason.says(GOLD)
    return is_truth | ~(reason.filled | np.isin(task, task[is_truth]))


def _from_flat_export(path: Path, table: Table, wanted: Wanted) -> GoldSheet:
    """Read Label Studio's CSV or JSON-MIN, in which the answers are columns like any other."""
    table = table.take(_is_trusted(table["id"].codes, label_studio.flat_reasons(table)))
    if set(map(word, table.get("ground_truth").uses)) <= {"true", "false"}:  # a flag, and no label
        table = replace(table, columns={n: table[n] for n in table if n != "ground_truth"})
    if own := wanted.readings("label-studio"):
        item = _own_ids(path, item_ids(table, ["id"]), table, own, "label-studio")
        table = replace(table, columns=table.columns | {"item": item})
    elif _item_columns(table, wanted.item_columns) == ["id"]:
        _warn_of_task_numbers(path)
    return _from_table(path, table, wanted)


def _refuse_verdicts(path: Path, answers: Column, wanted: Wanted) -> None:
    """Refuse a binary task's "accept" and "reject" as the gold of votes for other classes."""
    voted = (word(text) for votes, _ in wanted.sources for text in votes.ballots.label.uses)
    if answers.uses and answers.uses.keys() <= _VERDICTS and _VERDICTS.isdisjoint(voted):
        raise ValueError(
            f"The gold file {path.name} only accepts or rejects suggestions. Export a choice task, "
            f"or save the right labels in a table with the columns 'item' and {wanted.gold_names}."
        )


def _from_export(path: Path, document: Document, layout: str, wanted: Wanted) -> GoldSheet:
    """Read the answers in a tool's nested records."""
    export = read_layout(layout, document, Options(keep=[]))
    item = _task_items(path, export, layout, wanted)
    cast = replace(export.ballots, item=item[export.ballots.rows - 1])
    cast = cast[_is_trusted(cast.rows, cast.reason)]
    if layout == "prodigy":
        _refuse_verdicts(path, cast.label, wanted)
    offered = list(cast.question.uses)
    closed = [
        name
        for name in offered
        if _names.matching(wanted.questions, name) or not is_free_text(answers_to(cast, name))
    ]
    asked = _label_columns(closed or offered, wanted.questions, wanted.other_questions)
    if offered and (not asked or any(len(names) > 1 for names in asked.values())):
        raise ValueError(
            f"The gold file {path.name} answers the questions {preview(offered, 12)}. Save the "
            f"answers in a table with the columns 'item' and {wanted.gold_names}{wanted.proviso}."
        )
    parts = []
    for question, (name,) in asked.items():
        is_answer = cast.is_about(name) & cast.label.filled
        # As in a table, a task that was submitted without an answer ticks nothing.
        is_empty = ~np.isin(cast.rows, cast.rows[is_answer]) & ("gold" not in _names.plain(name))
        part = replace(cast, label=cast.label.only(is_answer))[is_answer | is_empty]
        parts.append(Ballots.of(part.rows, item=part.item, label=part.label, question=question))
    return GoldSheet(path, export.fields, item, Ballots.concat(parts))


def read_gold_file(path: Path, wanted: Wanted) -> list[GoldSheet]:
    """Return the gold in a file; a ZIP may hold several tables."""
    try:
        documents = load(path, Options())
    except ValueError as error:
        cause = str(error).partition(". ")[0]  # the options that it advises are for the votes
        raise ValueError(f"In the gold file {path.name}: {cause}. Save it as plain CSV.") from None
    sheets = []
    for document in documents:
        tool = next((t for t in _NESTED if LAYOUTS[t].recognise(document, Options())), None)
        if tool == "label-studio" and not label_studio.is_nested(document):
            sheets.append(_from_flat_export(path, label_studio.flat_table(document), wanted))
        # A column of gold that somebody added to an export overrules the answers beside it.
        elif tool and not _has_gold(document.keys):
            sheets.append(_from_export(path, document, tool, wanted))
        else:
            sheets.append(_from_table(path, document.table, wanted))
    if not any(len(sheet.labels) for sheet in sheets):
        warn(f"The gold file {path.name} holds no labels. Fill some in, and save it.", InputWarning)
    return sheets
