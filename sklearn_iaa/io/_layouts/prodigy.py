"""Prodigy: a line per answer."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .._ballots import Reading
from .._cells import structure_in, text_of
from .._formats.document import Document
from .._formats.nesting import Records
from .._options import Options
from .._table import Column, varies_within
from . import exports

# In these interfaces the annotator draws or types, and "accept" only submits the work.
_MANUAL_VIEWS = ("_manual", "relations", "text_input")
_DRAWN = ("spans", "relations", "audio_spans")


def recognise(document: Document, options: Options) -> bool:
    """Tell an export by its keys."""
    return {"_input_hash", "answer"} <= document.keys


def is_own_field(name: str) -> bool:
    """Tell a field that the tool writes from one that was imported with the task."""
    return name.startswith("_") or name in ("answer", "accept", "options")


def _is_choice(line: dict[str, Any]) -> bool:
    return "accept" in line or "options" in line


def _refuse_drawing(lines: Records) -> None:
    tasks = Column.of([line["_task_hash"] for line in lines])
    views = {str(line.get("_view_id")) for line in lines}
    # A span that is the same for all annotators was shown to them, to accept or reject.
    drawn = Column.of([[line.get(key) or None for key in _DRAWN] for line in lines])
    if any(view.endswith(_MANUAL_VIEWS) for view in views) or varies_within(tasks, drawn):
        raise ValueError(
            "This Prodigy task has its annotators mark spans, draw or type, which is not "
            "classification: 'accept' only submits their work. Export a choice or binary task."
        )


def _answers(line: dict[str, Any]) -> Iterator[exports.Answer]:
    who, answer = line.get("_annotator_id") or line.get("_session_id"), line["answer"]
    if _is_choice(line):
        reason = {"ignore": "ignored", "reject": "rejected"}.get(answer, "")
        yield who, line.get("accept"), "label", reason
    else:
        yield who, answer, "label", "ignored" if answer == "ignore" else ""


def _data(line: dict[str, Any]) -> dict[str, Any]:
    meta = structure_in(text_of(line.get("meta")))
    return (meta if isinstance(meta, dict) else {}) | line


def read(document: Document, options: Options) -> Reading:
    """Read choice tasks, and binary tasks, in which "reject" is the vote no."""
    lines = document.records
    _refuse_drawing([line for line in lines if not _is_choice(line)])
    ids = [line["_input_hash" if _is_choice(line) else "_task_hash"] for line in lines]
    return replace(exports.from_records(lines, options, ids, _answers, _data), is_unnamed=True)
