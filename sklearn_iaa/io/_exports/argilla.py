"""Argilla 2: a record per item, nested or flattened."""

import re
from collections.abc import Iterator
from typing import Any

from ..._messages import warn
from ...exceptions import InputWarning
from .._cells import structure_in, text_of
from .._forms import Document, Poll
from .._options import Options
from . import shared

_REASONS = {"draft": "drafts", "discarded": "discarded"}
_OWN_FIELD = re.compile(
    r"id|_server_id|status|fields|metadata|vectors|(inserted|updated)_at"
    r"|(.*\.)?(responses|suggestions?)(\..*)?"
)


def _part(record: dict[str, Any], key: str, kind: type) -> Any:
    """Return a list or an object, which a table holds as text; an empty one if it is absent."""
    value = record.get(key)
    value = structure_in(value) if isinstance(value, str) else value
    return value if isinstance(value, kind) else kind()


def _nested(record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for question, responses in _part(record, "responses", dict).items():
        for response in responses if isinstance(responses, list) else ():
            yield question, response


def recognise(document: Document, options: Options) -> bool:
    """Tell an export by its keys."""
    if any(key.endswith(".responses.users") for key in document.keys):
        return True
    return "responses" in document.keys and any(
        isinstance(response, dict) and "user_id" in response
        for record in document.records
        for _, response in _nested(record)
    )


def is_own_field(name: str) -> bool:
    """Tell a field that the tool writes from one that was imported with the task."""
    return bool(_OWN_FIELD.fullmatch(name))


def _answers(record: dict[str, Any]) -> Iterator[shared.Answer]:
    suggestions = list(_part(record, "suggestions", dict).values())
    suggestions += [cell for key, cell in record.items() if key.endswith(".suggestion")]
    yield from (("", "", "", "suggestions") for cell in suggestions if text_of(cell))
    for question, response in _nested(record):
        reason = _REASONS.get(response.get("status"), "")
        yield response["user_id"], response.get("value"), question, reason
    for key in (key for key in record if key.endswith(".responses")):
        values, users = _part(record, key, list), _part(record, f"{key}.users", list)
        statuses = _part(record, f"{key}.status", list) or [""] * len(values)
        if not len(values) == len(users) == len(statuses):
            raise ValueError(
                f"Record {record['id']!r} has unequally many {key}, users and statuses. "
                "Export it again."
            )
        for value, user, status in zip(values, users, statuses, strict=True):
            yield user, value, key.removesuffix(".responses"), _REASONS.get(status, "")


def _data(record: dict[str, Any]) -> dict[str, Any]:
    return _part(record, "metadata", dict) | _part(record, "fields", dict) | record


def read(document: Document, options: Options) -> Poll:
    """Read the responses that were submitted, as far as the export tells."""
    records = document.records
    if any("status" not in response for record in records for _, response in _nested(record)):
        warn(
            "Argilla's nested export does not say which responses are drafts or discarded, so "
            "all count as votes. To leave those out, export flat records: "
            "dataset.records.to_list(flatten=True).",
            InputWarning,
        )
    return shared.from_records(records, options, [r["id"] for r in records], _answers, _data)
