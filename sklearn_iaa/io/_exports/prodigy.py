"""Prodigy: a line per answer."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .._cells import structure_in, text_of
from .._columns import column_of, varies_within
from .._formats.records import Records
from .._forms import Document, Poll
from .._options import Options
from . import shared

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
    tasks = column_of([line["_task_hash"] for line in lines])
    views = {str(line.get("_view_id")) for line in lines}
    # A span that is the same for all annotators was shown to them, to accept or reject.
    drawn = column_of([[line.get(key) or None for key in _DRAWN] for line in lines])
    if any(view.endswith(_MANUAL_VIEWS) for view in views) or varies_within(
        tasks.codes, drawn.codes
    ):
        raise ValueError(
            "This Prodigy task has its annotators mark spans, draw or type, which is not "
            "classification: 'accept' only submits their work. Export a choice or binary task."
        )


def _options(line: dict[str, Any]) -> list[dict[str, Any]]:
    found = line.get("options") or []
    found = structure_in(found) if isinstance(found, str) else found
    return sorted(found, key=lambda option: str(option["id"])) if isinstance(found, list) else []


def _question(line: dict[str, Any]) -> str:
    """Name a choice task's question by its options."""
    return "-".join(str(option["id"]) for option in _options(line)) or "label"


def _content(line: dict[str, Any]) -> Any:
    """Return what tells a task from the others about its text."""
    shown = [_options(line), line.get("label"), line.get("spans")]
    return text_of(shown) if _is_choice(line) else line["_task_hash"]


def _data(line: dict[str, Any]) -> dict[str, Any]:
    meta = structure_in(text_of(line.get("meta")))
    return (meta if isinstance(meta, dict) else {}) | line


def read(document: Document, options: Options) -> Poll:
    """Read choice tasks, and binary tasks, in which "reject" is the vote no.

    Tasks about one text that offer other options are other questions. Those that differ in
    anything else, such as the answers that they compare, are other items.
    """
    lines = document.records
    _refuse_drawing([line for line in lines if not _is_choice(line)])
    asked = defaultdict(set)
    for line in filter(_is_choice, lines):
        asked[line["_input_hash"]].add(_question(line))
    # Options that each text has of its own, such as candidates for a link, are no questions.
    is_shared = len(set().union(*asked.values())) <= max(len(asked), 2)
    has_questions = is_shared and any(len(questions) > 1 for questions in asked.values())

    def question(line: dict[str, Any]) -> str:
        return _question(line) if has_questions else "label"

    def answers(line: dict[str, Any]) -> Iterator[shared.Answer]:
        who, answer = line.get("_annotator_id") or line.get("_session_id"), line["answer"]
        skipped = {"ignore": "ignored"} | ({"reject": "rejected"} if _is_choice(line) else {})
        label = line.get("accept") if _is_choice(line) else answer
        yield who, label, question(line), skipped.get(answer, "")

    # The tool hashes the options in the order shown, which may be shuffled for each annotator.
    tasks = [(line["_input_hash"], question(line), _content(line)) for line in lines]
    hashes = {
        task: line.get("_task_hash") for task, line in zip(tasks[::-1], lines[::-1], strict=True)
    }
    is_one_per_text = len({task[:2] for task in hashes}) == len(hashes) and all(
        map(_is_choice, lines)
    )
    ids = [task[0] if is_one_per_text else hashes[task] for task in tasks]
    poll = shared.from_records(lines, options, ids, answers, _data)
    return replace(poll, is_unnamed=not has_questions, omits_empty_answers=not has_questions)
