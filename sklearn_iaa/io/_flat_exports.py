"""Exports that are tables: Label Studio CSV, MTurk, Toloka and doccano."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from .._messages import preview
from . import _names
from ._ballots import ballots, from_rows
from ._cells import as_text, structure_in, text_of
from ._labels import MULTI_LABEL
from ._nested_exports import person
from ._options import Options

_LABEL_STUDIO_OWN = {
    "id",
    "annotator",
    "annotation_id",
    "created_at",
    "updated_at",
    "lead_time",
    "agreement",
    "was_cancelled",
    "ground_truth",
}
_NUMBERED = re.compile(r"(.*?)[_\-.]?(\d+)")


def _is(table: pd.DataFrame, column: str, word: str) -> Any:
    cells = as_text(table[column]) if column in table else [""] * len(table)
    return np.array([cell.casefold() == word for cell in cells])


def label_studio(table: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Read Label Studio's CSV or JSON-MIN, where questions and data columns look alike."""
    item = _names.require(table, options.item or "id", "item")
    who = (
        table["annotator"]
        if "annotator" in table
        else table.get("annotator.email", table.get("annotator.id"))
    )
    who = as_text(who.map(lambda cell: person(structure_in(text_of(cell)))))
    table = (
        table.rename(columns=lambda name: name.removesuffix(".choices"))
        if not table.columns.str.removesuffix(".choices").has_duplicates
        else table
    )
    if multiple := [
        name
        for name in table
        if name.endswith(".choices") and options.question in (None, name[:-8])
    ]:
        raise ValueError(f"Some answers in {multiple[0]!r} hold several choices. {MULTI_LABEL}")
    asked = [
        name for name in table if name and name.partition(".")[0] not in _LABEL_STUDIO_OWN | {item}
    ]
    if chosen := options.question or options.label:
        asked = [_names.require(asked, chosen, "question")]
    else:
        # A task's data is the same for all its annotators, and is there before the first.
        cells = pd.DataFrame({name: as_text(table[name]) for name in asked})
        varies = cells.groupby(as_text(table[item])).nunique().max() > 1
        empty_at_first = (cells[who == ""] == "").all() & (cells.nunique() < cells.nunique().max())
        asked = list(cells.columns[varies]) or list(cells.columns[empty_at_first]) or asked
    if len(asked) != 1:
        raise ValueError(
            f"The file holds several questions, or none: {preview(asked, 20)}. "
            "Choose one with question=."
        )
    answer, is_gold = as_text(table[asked[0]]), _is(table, "ground_truth", "true")
    reason = np.select([_is(table, "was_cancelled", "true"), is_gold], ["cancelled", "gold"], "")
    gold = np.where(reason == "gold", answer, "")
    return ballots(
        table.index,
        item=table[item],
        annotator=who,
        label=answer,
        question=asked[0],
        gold=gold,
        reason=reason,
    )


def _mturk_answers(row: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield each field's answer; a form has {"label": ...}, or a flag for each option."""
    answers = {
        name.removeprefix("Answer."): cell
        for name, cell in row.items()
        if name.startswith("Answer.")
    }
    form = structure_in(text_of(answers.pop("taskAnswers", "")))
    if form and not isinstance(form, list):
        raise ValueError(
            f"HIT {row['HITId']} has an Answer.taskAnswers that is no JSON list. Export it again."
        )
    groups: dict[str, dict[str, Any]] = {}
    for name, cell in answers.items():
        field, dot, option = name.rpartition(".")
        flag = text_of(cell).casefold()
        if dot and flag in ("true", "false", ""):
            groups.setdefault(field, {})[option] = flag == "true"
        else:
            yield name.removesuffix(".label"), cell.split("|") if isinstance(cell, str) else cell
    for field, value in [*groups.items(), *(pair for part in form or [] for pair in part.items())]:
        if isinstance(value, dict):
            flags = all(isinstance(flag, bool) for flag in value.values())
            chosen = (
                [option for option, flag in value.items() if flag]
                if flags
                else value.get("label", value)
            )
            yield (
                field,
                any(value.values())
                if flags and len(value) == 1 and "label" not in value
                else chosen,
            )
        else:
            yield field, value


def mturk(table: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Read a batch file. Numbered fields are several items in one HIT."""
    rows = [
        (number, row, list(_mturk_answers(row)))
        for number, row in zip(table.index, table.to_dict("records"), strict=True)
    ]
    fields = {field: _NUMBERED.fullmatch(field) for _, _, answers in rows for field, _ in answers}
    inputs = [
        match
        for name in table
        if name.startswith("Input.") and (match := _NUMBERED.fullmatch(name))
    ]
    slots = {int(match[2]) for match in inputs}
    # Without numbered inputs, "q1" and "q2" are two questions on one item.
    slot_of = {
        field: int(match[2])
        for field, match in fields.items()
        if match and len(slots) > 1 and int(match[2]) in slots
    }
    found = []
    for number, row, answers in rows:
        ballot = {"row": number, "annotator": row["WorkerId"]}
        ballot["reason"] = (
            "rejected" if text_of(row.get("AssignmentStatus")).casefold() == "rejected" else ""
        )
        for field, answer in sorted(answers, key=lambda pair: slot_of.get(pair[0], 0)):
            slot = slot_of.get(field)
            question = field if slot is None else fields[field][1] or "answer"  # type: ignore[index]
            if (
                slot is None
                and (slot_of or _names.find([field], "remark"))
                and options.question != field
            ):
                found.append(ballot | {"reason": "other questions"})
                continue
            item = text_of(row["HITId"]) + ("" if slot is None else f"/{slot}")
            if options.item is not None:
                stem = options.item.removeprefix("Input.")
                own = [
                    match[0]
                    for match in inputs
                    if match[1] == f"Input.{stem}" and int(match[2]) == slot
                ]
                item = row[own[0] if own else _names.require(table, options.item, "item")]
            found.append(ballot | {"item": item, "question": question, "label": answer})
    return from_rows(found)


def toloka(table: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Read a pool's results. An item's id is its inputs, joined by " | "."""
    inputs = [name for name in table if name.startswith("INPUT:")]
    if options.item is not None:
        inputs = [_names.require(table, options.item, "item")]
    outputs = [name.removeprefix("OUTPUT:") for name in table if name.startswith("OUTPUT:")]
    if not inputs or not outputs:
        raise ValueError(
            "A Toloka file needs INPUT: and OUTPUT: columns. Export it again, with both."
        )
    cells = zip(*(as_text(table[name]) for name in inputs), strict=True)
    escaped = (row if len(row) == 1 else [cell.replace("|", "||") for cell in row] for row in cells)
    shared = {
        "item": [" | ".join(row) for row in escaped],
        "annotator": table["ASSIGNMENT:worker_id"],
    }
    shared["reason"] = np.where(_is(table, "ASSIGNMENT:status", "rejected"), "rejected", "")
    return pd.concat(
        ballots(
            table.index,
            **shared,
            question=name,
            label=table[f"OUTPUT:{name}"],
            gold=table.get(f"GOLDEN:{name}", ""),
        )
        for name in outputs
    )


def doccano(tables: dict[str, pd.DataFrame], options: Options) -> pd.DataFrame:
    """Read a file per annotator, named after them."""
    parts = []
    for name, table in tables.items():
        who = PurePosixPath(name).stem
        if who == "all" and len(tables) == 1:
            raise ValueError(
                f"{name} merges everyone's labels, so it has no annotators. Export from a doccano "
                "project that does not share annotations across users."
            )
        if _names.find(table, "annotator"):
            raise ValueError(
                f"The ZIP holds several tables of votes: {preview(list(tables))}. "
                "Unpack it, and join them or choose one."
            )
        item, label = (
            _names.require(table, getattr(options, role) or usual, role)
            for role, usual in (("item", "id"), ("label", "label"))
        )
        answers = table[label].map(
            lambda cell: (
                cell.split("#") if isinstance(cell, str) and not cell.endswith("#") else cell
            )
        )
        parts.append(ballots(table.index, item=table[item], annotator=who, label=answers))
    return pd.concat(parts)
