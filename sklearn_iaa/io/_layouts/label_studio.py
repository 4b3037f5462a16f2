"""Label Studio: full JSON with a record per task, or CSV and JSON-MIN with a row per annotation."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..._messages import warn
from ...exceptions import InputWarning
from .._ballots import Ballots, Reading
from .._cells import structure_in, text_of
from .._formats.document import Document
from .._options import Options
from .._table import Column, Table, as_ids
from . import exports
from . import roles as _roles

_OWN_COLUMNS = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
_OWN_COLUMNS |= {"agreement", "history", "was_cancelled", "ground_truth"}
# A result with one of these is about a region, and not the whole item.
_REGION_KEYS = {"start", "x", "points"}


def _annotations(task: dict[str, Any]) -> Any:
    return task.get("annotations") or task.get("completions") or []


def is_nested(document: Document) -> bool:
    """Tell the full JSON from the flat exports."""
    if isinstance(document.content, Table) or not document.keys & {"annotations", "completions"}:
        return False
    lists = (found for found in map(_annotations, document.content) if isinstance(found, list))
    return any(isinstance(part, dict) and "result" in part for parts in lists for part in parts)


def recognise(document: Document, options: Options) -> bool:
    """Tell an export by its keys."""
    return {"id", "annotator", "annotation_id"} <= document.keys or is_nested(document)


def is_own_field(name: str) -> bool:
    """Tell a field that the tool writes from one that was imported with the task."""
    return name in _OWN_COLUMNS


def _person(who: Any) -> Any:
    """Name a user, who is a number or an object."""
    return who.get("email") or who.get("id") if isinstance(who, dict) else who


def _answer(value: dict[str, Any]) -> Any:
    if not _REGION_KEYS.isdisjoint(value):
        return None
    if (choices := value.get("choices")) is not None:
        return choices[0] if len(choices) == 1 else choices
    if "taxonomy" in value:
        return {"taxonomy": value["taxonomy"]}
    return value.get("rating", value.get("number"))


def _answers(task: dict[str, Any]) -> Iterator[exports.Answer]:
    for reason in "drafts", "predictions":
        if others := task.get(reason):
            yield from [("", "", "", reason)] * len(others)
    for annotation in _annotations(task):
        who = _person(annotation.get("completed_by"))
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            yield who, "", "", "cancelled"
            continue
        reason = exports.GOLD if annotation.get("ground_truth") else ""
        if not annotation.get("result"):
            yield who, "", "", reason
        for result in annotation.get("result") or ():
            if (answer := _answer(result.get("value") or {})) is None:
                yield who, "", "", "not a choice about the whole item"
            else:
                yield who, answer, result.get("from_name"), reason


def flat_table(document: Document) -> Table:
    """Return a column per question, whose cells stay whole even if they are objects."""
    if isinstance(document.content, Table):
        return document.content
    return replace(
        document, content=[{k: text_of(v) for k, v in row.items()} for row in document.content]
    ).table


def flat_reasons(table: Table) -> Column:
    """Return why each row of a flat export is no vote, where its columns tell."""
    marked = {"cancelled": table.get("was_cancelled"), exports.GOLD: table.get("ground_truth")}
    return exports.reasons(**{name: column.says("true") for name, column in marked.items()})


def _read_flat(table: Table, options: Options) -> Reading:
    item_names = _roles.named_item(table, options) or ["id"]
    item = _roles.item_ids(table, item_names)
    who = as_ids(table["annotator"].map(lambda text: text_of(_person(structure_in(text)))))
    names = [name for name in table if name and name not in {*_OWN_COLUMNS, *item_names}]
    questions = exports.question_columns(table, names, item, who, options)
    reason = flat_reasons(table)
    if "ground_truth" not in table and options.gold is None:
        warn(
            "Label Studio's CSV and JSON-MIN do not mark ground truth, so any such annotation "
            "counts as a vote, and not as gold. To use it as gold, export the full JSON.",
            InputWarning,
        )
    shared: dict[str, Column] = {"item": item, "annotator": who, "reason": reason}
    ballots = Ballots.concat(
        [Ballots.of(table.rows, label=table[name], question=name, **shared) for name in questions]
    )
    return Reading(
        ballots,
        item,
        table,
        ballots[ballots.reason.says(exports.GOLD)],
        item_columns=item_names,
        ignored_columns=[name for name in names if name not in questions],
    )


def read(document: Document, options: Options) -> Reading:
    """Read choices, ratings and taxonomies. Only the full JSON marks ground truth."""
    if not is_nested(document):
        return _read_flat(flat_table(document), options)
    tasks = document.records
    ids = [task["id"] for task in tasks]
    return exports.from_records(tasks, options, ids, _answers, lambda task: task.get("data") or {})
