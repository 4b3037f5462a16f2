"""The usual names of columns."""

import re
from collections.abc import Iterable

from .._messages import preview

_THINGS = (
    "task item example sample instance document doc image sentence subject unit record object "
    "tweet text"
)
_PEOPLE = (
    "worker annotator rater coder judge labeler labeller reviewer grader evaluator contributor"
)
# Each role's names, from the surest down.
_NAMES = {
    "item": [
        {f"{thing}id" for thing in _THINGS.split()} | {"hitid", "qid", "questionid"},
        set(_THINGS.split()) - {"text", "image", "sentence", "tweet", "document", "subject"},
        {"id", "uid", "uuid"},
        {"idx", "index", "no", "nr", "key", "case"},
        {"filename", "file", "image", "subject", "question"},
        {"text", "sentence", "tweet", "document", "url"},
    ],
    "annotator": [
        {person + end for person in _PEOPLE.split() for end in ("", "id", "name")},
        {"user", "userid", "username", "completedby", "participant", "expert", "model", "llm"},
    ],
    "label": [
        {"label", "vote", "answer", "annotation", "response", "judgment", "judgement", "choice"},
        {"labels", "class", "category", "rating", "grade", "decision", "value", "tag", "code"},
    ],
    "gold": [{"gold", "golden", "goldlabel", "goldstandard", "truth", "truelabel", "groundtruth"}],
    "question": [{"question", "questionname", "aspect", "criterion", "dimension", "attribute"}],
    "remark": [
        {"text", "sentence", "content", "title", "description", "url", "image", "file", "filename"}
        | {"comment", "comments", "note", "notes", "remarks", "date", "time", "timestamp"}
        | {"majority", "majorityvote", "consensus", "final", "finallabel", "agreement", "total"}
        | {"index", "idx", "batch", "remark", "confidence", "prediction", "predicted"}
        | {"majoritylabel", "adjudicated", "adjudication"}
    ],
}


def plain(name: str) -> str:
    """Drop a name's case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


def find(columns: Iterable[str], role: str) -> list[str]:
    """Return the columns with the surest names for a role."""
    columns = list(columns)
    matches = ([name for name in columns if plain(name) in tier] for tier in _NAMES[role])
    return next(filter(None, matches), [])


def require(columns: Iterable[str], name: str, option: str) -> str:
    """Return the column that the user named, whatever its case."""
    columns = list(columns)
    found = [c for c in columns if c == name] or [c for c in columns if plain(c) == plain(name)]
    if len(found) != 1:
        raise ValueError(
            f"Expected one column named {name!r}, but the columns are {preview(columns, 12)}. "
            f"Name one of them with {option}=."
        )
    return found[0]


def choose(columns: Iterable[str], role: str, given: str | None) -> str | None:
    """Return the named column, or the one that is recognised, or None."""
    if given is not None:
        return require(columns, given, role)
    found = find(columns, role)
    if len(found) > 1:
        raise ValueError(
            f"Each of the columns {preview(found)} could hold the {role}. Choose one with {role}=."
        )
    return found[0] if found else None
