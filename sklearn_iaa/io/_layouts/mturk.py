"""Amazon Mechanical Turk: a batch file, with a row per assignment."""

import re
from collections import defaultdict
from itertools import combinations
from typing import Any

import numpy as np

from .. import _names
from .._ballots import Ballots, Reading
from .._cells import structure_in, text_of
from .._formats.document import Document
from .._options import Options
from .._table import Column, Table, as_ids, joined
from . import exports
from . import roles as _roles

_NUMBERED = re.compile(r"(.*?)[_\-.]?(\d+)")
_FLAGS = {"true", "false"}


def recognise(document: Document, options: Options) -> bool:
    """Tell an export by its keys."""
    return {"HITId", "WorkerId"} <= document.keys


def _form_answer(value: Any) -> Any:
    """Unwrap a form's field, which is a value, {"label": ...}, or a flag for each option."""
    if not isinstance(value, dict):
        return value
    if not all(isinstance(flag, bool) for flag in value.values()):
        return value.get("label", value.get("labels", value))
    if len(value) == 1:
        return any(value.values())
    return [option for option, flag in value.items() if flag]


def _form_fields(forms: Column) -> dict[str, Column]:
    forms, parsed = forms.compact(), []
    for text in forms.texts:
        if not isinstance(form := structure_in(text) or [], list):
            raise ValueError("An Answer.taskAnswers is no JSON list. Export the batch again.")
        parsed.append({name: _form_answer(v) for part in form for name, v in part.items()})
    names = dict.fromkeys(name for form in parsed for name in form)
    return {name: Column.of([form.get(name) for form in parsed])[forms.codes] for name in names}


def _ticked(flags: dict[str, Column]) -> Column:
    def answer(row: Any) -> str:
        ticks = {option: cell.casefold() == "true" for option, cell in zip(flags, row, strict=True)}
        return text_of(_form_answer(ticks)) if any(row) else ""

    return joined(list(flags.values()), answer)


def _answer_fields(table: Table) -> dict[str, Column]:
    """Return the answers to each field of the HIT."""
    fields: dict[str, Column] = {}
    flags: defaultdict[str, dict[str, Column]] = defaultdict(dict)
    for column in (name for name in table if name.startswith("Answer.")):
        name, cells = column.removeprefix("Answer."), table[column]
        field, dot, option = name.rpartition(".")
        if name == "taskAnswers":
            fields |= _form_fields(cells)
        elif dot and option != "label" and {text.casefold() for text in cells.uses} <= _FLAGS:
            flags[field][option] = cells
        else:
            fields[name.removesuffix(".label")] = cells.map(
                lambda text: text_of(text.split("|")) if "|" in text else text
            )
    return fields | {field: _ticked(options) for field, options in flags.items()}


def _series(names: Any) -> dict[str, dict[int, str]]:
    """Group numbered names, such as "text1" and "text2", by their stem."""
    series: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for match in filter(None, map(_NUMBERED.fullmatch, names)):
        series[match[1] or "answer"][int(match[2])] = match[0]
    return {stem: dict(sorted(numbered.items())) for stem, numbered in series.items()}


def _asked_of_each_input(
    fields: dict[str, Column], slots: set[int], options: Options
) -> dict[str, dict[int, str]]:
    """Return the numbered fields that ask one question about each of a HIT's several items."""
    series = {stem: found for stem, found in _series(fields).items() if found.keys() <= slots}
    if asked := _roles.asked_columns([*fields, *series], options):
        return {stem: series[stem] for stem in asked if stem in series and stem not in fields}
    if len(slots) > 2:
        return series
    # Two inputs may be the sides of one item, and "q1" and "q2" two questions about the pair.
    numbered = {name for found in series.values() for name in found.values()}
    if len(slots) < 2 or any(n not in numbered and not _names.is_aside(n) for n in fields):
        return {}
    for stem, found in series.items():
        labels = [_roles.vocabulary(fields[name]) for name in found.values()]
        is_apart = len(fields[min(found.values())]) > 4 and not all(
            a & b for a, b in combinations(labels, 2)
        )
        if len(found) < 2 or is_apart or _names.plain(stem) in ("q", "question"):
            return {}
    return series


def _slot(table: Table, inputs: dict[str, dict[int, str]], slot: int | None) -> Table:
    """Return the fields of each HIT's item number ``slot``, under their names without it."""
    own = {stem: table[found[slot]] for stem, found in inputs.items() if slot in found}
    columns = table.columns | own
    return Table(
        {name.removeprefix("Input."): c for name, c in columns.items()} | columns, table.rows
    )


def read(document: Document, options: Options) -> Reading:
    """Read a batch, in which a HIT is one item or holds several in numbered columns."""
    table = document.table
    fields = _answer_fields(table)
    inputs = _series(name for name in table if name.startswith("Input."))
    series = _asked_of_each_input(fields, set().union(*inputs.values()), options)
    by_slot: defaultdict[int | None, dict[str, str]] = defaultdict(dict)
    for stem, found in series.items():
        for slot, name in found.items():
            by_slot[slot][stem] = name
    by_slot = by_slot or defaultdict(dict, {None: {name: name for name in fields}})
    who = as_ids(table["WorkerId"])
    reason = exports.reasons(rejected=table.get("AssignmentStatus").says("rejected"))
    parts, items, tables = [], [], []
    for slot in sorted(by_slot, key=lambda slot: slot or 0):  # type: ignore[assignment]
        tables.append(data := _slot(table, inputs, slot))
        item_names = _roles.named_item(data, options)
        item = _roles.item_ids(data, item_names or ["HITId"])
        if slot is not None and not item_names:
            item = item.map(lambda hit: hit and f"{hit}/{slot}")  # noqa: B023
        items.append(item)
        shared = {"item": item, "annotator": who, "reason": reason}
        parts += [
            Ballots.of(table.rows, label=fields[name], question=question, **shared)
            for question, name in by_slot[slot].items()
        ]
    # The items are listed HIT by HIT.
    order = np.arange(len(items) * len(table)).reshape(len(items), -1).T.ravel()
    kept = {
        n
        for data in tables
        for k in _names.listed(data, options.keep)
        for n in _names.matching(data, k)
    }
    columns = {
        n: Column.concat([data.get(n) for data in tables])[order] for n in [*kept, *item_names]
    }
    used = {name for questions in by_slot.values() for name in questions.values()}
    return Reading(
        Ballots.concat(parts),
        Column.concat(items)[order],
        Table(columns, np.repeat(table.rows, len(items))),
        item_columns=item_names,
        ignored_columns=[f"Answer.{name}" for name in fields if name not in used],
    )
