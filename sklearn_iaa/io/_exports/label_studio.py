"""Label Studio: full JSON with a record per task, or CSV and JSON-MIN with a row per annotation."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..._messages import warn
from ...exceptions import InputWarning
from .._cells import structure_in, text_of
from .._columns import as_ids, cells, mapped, says
from .._detect.answers import answer_columns
from .._forms import GOLD, Document, Poll
from .._options import Options
from . import shared

_OWN_COLUMNS = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
_OWN_COLUMNS |= {"agreement", "history", "was_cancelled", "ground_truth"}
# A result with one of these is about a region, and not the whole item.
_REGION_KEYS = {"start", "x", "points"}


def _annotations(task: dict[str, Any]) -> Any:
    return task.get("annotations") or task.get("completions") or []


def _is_nested(document: Document) -> bool:
    """Tell the full JSON from the flat exports."""
    if not isinstance(document.content, list) or not document.keys & {"annotations", "completions"}:
        return False
    lists = (found for found in map(_annotations, document.content) if isinstance(found, list))
    return any(isinstance(part, dict) and "result" in part for parts in lists for part in parts)


def recognise(document: Document, options: Options) -> bool:
    """Tell an export by its keys."""
    return {"id", "annotator", "annotation_id"} <= document.keys or _is_nested(document)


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
    return next((value[key] for key in ("rating", "number", "selected") if key in value), None)


def _answers(task: dict[str, Any]) -> Iterator[shared.Answer]:
    for reason in "drafts", "predictions":
        if others := task.get(reason):
            yield from [("", "", "", reason)] * len(others)
    for annotation in _annotations(task):
        who = _person(annotation.get("completed_by"))
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            yield who, "", "", "cancelled"
            continue
        reason = GOLD if annotation.get("ground_truth") else ""
        if not annotation.get("result"):
            yield who, "", "", reason
        for result in annotation.get("result") or ():
            if (answer := _answer(result.get("value") or {})) is None:
                yield who, "", "", "not a choice about the whole item"
            else:
                yield who, answer, result.get("from_name"), reason


def _read_flat(frame: pd.DataFrame, options: Options) -> Poll:
    item, item_names = shared.items_in(frame, options, ["id"])
    who = as_ids(
        mapped(frame["annotator"].array, lambda text: text_of(_person(structure_in(text))))
    )
    names = [name for name in frame if name and name not in {*_OWN_COLUMNS, *item_names}]
    answers = {
        name: cells(frame, name) for name in answer_columns(frame, names, item, who, options)
    }
    flags = {"cancelled": "was_cancelled", GOLD: "ground_truth"}
    reason = shared.reasons(**{why: says(cells(frame, n), "true") for why, n in flags.items()})
    if "ground_truth" not in frame and options.gold is None:
        warn(
            "Label Studio's CSV and JSON-MIN do not mark ground truth, so any such annotation "
            "counts as a vote, and not as gold. To use it as gold, export the full JSON.",
            InputWarning,
        )
    cast = shared.by_column(frame, answers, item=item, annotator=who, reason=reason)
    gold, ignored = cast[says(cells(cast, "reason"), GOLD)], [n for n in names if n not in answers]
    return Poll(cast, item, frame, gold, item_names, ignored)


def read(document: Document, options: Options) -> Poll:
    """Read choices, ratings, taxonomies and comparisons. Only the full JSON marks ground truth."""
    if not isinstance(tasks := document.content, list):
        return _read_flat(document.frame, options)
    if not _is_nested(document):
        return _read_flat(shared.as_written(tasks), options)
    ids = [task["id"] for task in tasks]
    return shared.from_records(tasks, options, ids, _answers, lambda task: task.get("data") or {})
