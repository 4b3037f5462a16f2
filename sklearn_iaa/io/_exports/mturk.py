"""Amazon Mechanical Turk: a batch file, with a row per assignment."""

import re
from collections import defaultdict
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from pandas import Categorical

from .. import _names
from .._cells import structure_in, text_of
from .._columns import as_ids, cells, column_of, frame_of, joined, mapped, says, stacked, uses
from .._detect.survey import asked_columns
from .._forms import Document, Poll, all_ballots
from .._options import Options
from . import shared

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


def _form_fields(forms: Categorical) -> dict[str, Categorical]:
    parsed, used = [], uses(forms)
    for text in forms.categories:
        if not isinstance(form := structure_in(text * (text in used)) or [], list):
            raise ValueError("An Answer.taskAnswers is no JSON list. Export the batch again.")
        parsed.append({name: _form_answer(v) for part in form for name, v in part.items()})
    names = dict.fromkeys(name for form in parsed for name in form)
    return {name: column_of([form.get(name) for form in parsed])[forms.codes] for name in names}


def _ticked(flags: dict[str, Categorical]) -> Categorical:
    def answer(row: Any) -> str:
        ticks = {option: cell.casefold() == "true" for option, cell in zip(flags, row, strict=True)}
        return text_of(_form_answer(ticks)) if any(row) else ""

    return joined(list(flags.values()), answer)


def _answer_fields(frame: pd.DataFrame) -> dict[str, Categorical]:
    """Return the answers to each field of the HIT."""
    fields: dict[str, Categorical] = {}
    flags: defaultdict[str, dict[str, Categorical]] = defaultdict(dict)
    for column in (name for name in frame if name.startswith("Answer.")):
        name, given = column.removeprefix("Answer."), cells(frame, column)
        field, dot, option = name.rpartition(".")
        if name == "taskAnswers":
            fields |= _form_fields(given)
        elif dot and option != "label" and {text.casefold() for text in uses(given)} <= _FLAGS:
            flags[field][option] = given
        else:
            fields[name.removesuffix(".label")] = mapped(
                given, lambda text: text_of(text.split("|")) if "|" in text else text
            )
    return fields | {field: _ticked(options) for field, options in flags.items()}


def _series(names: Any) -> dict[str, dict[int, str]]:
    """Group numbered names, such as "text1" and "text2", by their stem."""
    series: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for match in filter(None, map(_NUMBERED.fullmatch, names)):
        series[match[1] or "answer"][int(match[2])] = match[0]
    return {stem: dict(sorted(numbered.items())) for stem, numbered in series.items()}


def _asked_of_each_input(
    fields: dict[str, Categorical], slots: set[int], options: Options
) -> dict[str, dict[int, str]]:
    """Return the numbered fields that ask one question about each of a HIT's several items."""
    series = {stem: found for stem, found in _series(fields).items() if found.keys() <= slots}
    if asked := asked_columns([*fields, *series], options):
        return {stem: series[stem] for stem in asked if stem in series and stem not in fields}
    if len(slots) > 2:
        return series
    # Two inputs may be the sides of one item, and "q1" and "q2" two questions about the pair.
    numbered = {name for found in series.values() for name in found.values()}
    if len(slots) < 2 or any(n not in numbered and not _names.mentions(n, "aside") for n in fields):
        return {}
    for stem, found in series.items():
        labels = [uses(fields[name]).keys() for name in found.values()]
        is_apart = len(fields[min(found.values())]) > 4 and not all(
            a & b for a, b in combinations(labels, 2)
        )
        if len(found) < 2 or is_apart or _names.plain(stem) in ("q", "question"):
            return {}
    return series


def _slot(frame: pd.DataFrame, inputs: dict[str, dict[int, str]], slot: int | None) -> pd.DataFrame:
    """Return the inputs of each HIT's item number ``slot``, under their names without it."""
    own = {stem: cells(frame, found[slot]) for stem, found in inputs.items() if slot in found}
    columns = {name: cells(frame, name) for name in frame} | own
    return frame_of(
        {n.removeprefix("Input."): c for n, c in columns.items()} | columns, frame.index
    )


def read(document: Document, options: Options) -> Poll:
    """Read a batch, in which a HIT is one item or holds several in numbered columns."""
    frame = document.frame
    fields = _answer_fields(frame)
    inputs = _series(name for name in frame if name.startswith("Input."))
    series = _asked_of_each_input(fields, set().union(*inputs.values()), options)
    by_slot: dict[Any, dict[str, str]] = {
        slot: {stem: found[slot] for stem, found in series.items() if slot in found}
        for slot in sorted(set().union(*series.values()))
    } or {None: {name: name for name in fields}}
    who = as_ids(frame["WorkerId"].array)
    reason = shared.reasons(rejected=says(cells(frame, "AssignmentStatus"), "rejected"))
    parts, items, tables = [], [], []
    for slot, questions in by_slot.items():
        tables.append(_slot(frame, inputs, slot))
        item, item_names = shared.items_in(tables[-1], options, ["HITId"])
        if slot is not None and not options.item:
            item = mapped(item, lambda hit: hit and f"{hit}/{slot}")  # noqa: B023
        items.append(item)
        answers = {question: fields[name] for question, name in questions.items()}
        parts.append(shared.by_column(frame, answers, item=item, annotator=who, reason=reason))
    # The items are listed HIT by HIT, each with its own inputs.
    order = np.arange(len(items) * len(frame)).reshape(len(items), -1).T.ravel()
    numbered = {name.removeprefix("Input.") for found in inputs.values() for name in found.values()}
    wanted = _names.present(tables[0], options.keep, options.item)
    names = [
        n for n in tables[0] if n in wanted or (f"Input.{n}" in tables[0] and n not in numbered)
    ]
    data = {name: stacked([cells(table, name) for table in tables])[order] for name in names}
    used = {name for questions in by_slot.values() for name in questions.values()}
    return Poll(
        all_ballots(parts),
        stacked(items)[order],
        frame_of(data, np.repeat(frame.index, len(items))) if series else tables[0],
        item_columns=item_names if options.item else [],
        ignored_columns=[f"Answer.{name}" for name in fields if name not in used],
    )


def is_own_field(name: str) -> bool:
    """Tell a field that the tool writes from one that was imported with the task."""
    return name[:1].isupper()
