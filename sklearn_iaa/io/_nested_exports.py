"""Exports that keep the votes inside records: Label Studio, Prodigy and Argilla."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ._cells import structure_in

Ballot = dict[str, Any]


def _listed(value: Any) -> list[Any]:
    value = structure_in(value) if isinstance(value, str) else value
    return list(value) if isinstance(value, list | np.ndarray) else []


def person(who: Any) -> Any:
    """Name a Label Studio user, who is a number or an object."""
    return who.get("email") or who.get("id") if isinstance(who, dict) else who


def label_studio(task: dict[str, Any]) -> Iterator[Ballot]:
    """Read a task of a Label Studio JSON export."""
    item = {"item": task["id"]}
    annotations = task.get("annotations") or task.get("completions") or []
    for reason in "drafts", "predictions":
        yield from [item | {"reason": reason}] * len(_listed(task.get(reason)))
    if not annotations:
        yield item
    for annotation in annotations:
        ballot = item | {"annotator": person(annotation.get("completed_by"))}
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            yield ballot | {"reason": "cancelled"}
            continue
        if not annotation.get("result"):
            yield ballot
        for result in annotation.get("result") or []:
            value = result.get("value") or {}
            answer = value.get("choices", value.get("rating"))
            asked = ballot | {"question": result.get("from_name")}
            if answer is None or {"start", "x", "points"} & value.keys():
                yield ballot | {"reason": "not a choice about the whole item"}
            elif annotation.get("ground_truth"):
                yield asked | {"gold": answer, "reason": "gold"}
            else:
                yield asked | {"label": answer}


def prodigy(line: dict[str, Any]) -> Iterator[Ballot]:
    """Read a line of a Prodigy export."""
    ballot = {"annotator": line.get("_annotator_id") or line.get("_session_id")}
    if "accept" in line or "options" in line:
        ballot |= {"item": line["_input_hash"], "label": line.get("accept")}
        reason = {"ignore": "ignored", "reject": "rejected"}.get(line["answer"])
    else:
        ballot |= {"item": line["_task_hash"], "label": line["answer"]}
        reason = {"ignore": "ignored"}.get(line["answer"])
    yield ballot | {"reason": reason}


def argilla(record: dict[str, Any]) -> Iterator[Ballot]:
    """Read an Argilla 2 record, nested or flattened."""
    answers = {
        question: _listed(given) for question, given in (record.get("responses") or {}).items()
    }
    suggestions = len(record.get("suggestions") or {})
    for key, cell in record.items():
        suggestions += key.endswith(".suggestion") and cell not in (None, "")
        if key.endswith(".responses"):
            values, users = _listed(cell), _listed(record.get(f"{key}.users"))
            statuses = _listed(record.get(f"{key}.status")) or [None] * len(values)
            if not len(values) == len(users) == len(statuses):
                raise ValueError(
                    f"Record {record['id']!r} has unequally many {key}, users and statuses. "
                    "Export it again."
                )
            rows = zip(values, users, statuses, strict=True)
            answers[key.removesuffix(".responses")] = [
                {"value": v, "user_id": u, "status": s} for v, u, s in rows
            ]
    item = {"item": record["id"]}
    yield from [item | {"reason": "suggestions"}] * suggestions
    if not any(answers.values()):
        yield item
    for question, responses in answers.items():
        for response in responses:
            reason = {"draft": "drafts", "discarded": "discarded"}.get(response.get("status"))
            yield item | {
                "question": question,
                "annotator": response["user_id"],
                "label": response.get("value"),
                "reason": reason,
            }
