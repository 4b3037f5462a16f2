"""The usual names of columns, and finding those that the user names."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from .._annotations.labels import as_list
from .._messages import preview
from ._options import advice, split_list


def _set(words: str) -> set[str]:
    return set(words.split())


_THINGS = _set("task item example sample instance doc unit record object")
_CONTENTS = _set("document image sentence subject tweet text")
_PEOPLE = _set(
    "worker annotator rater coder judge labeler labeller reviewer grader evaluator contributor "
    "assessor"
)
_TEXTS = _set("text sentence tweet document url")
_STATISTICS = _set("mean avg average median mode sum std stdev variance majorityvoting")
# Each role's names, from the surest down.
_NAMES = {
    "item": [
        {f"{thing}id" for thing in _THINGS | _CONTENTS} | _set("hitid qid questionid"),
        _THINGS,
        _set("id uid uuid"),
        _set("idx index no nr key case"),
        _set("filename file image imagename subject question"),
        _TEXTS,
    ],
    "annotator": [
        {person + end for person in _PEOPLE for end in ("", "id", "name")},
        _set("user userid username completedby participant expert model llm"),
        _set("respondent respondentid participantid observer observerid voter voterid"),
    ],
    "annotators": [{person + end for person in _PEOPLE | {"user"} for end in ("s", "ids")}],
    "label": [
        _set("label vote answer annotation response judgment judgement choice"),
        _set("labels class category rating grade decision value tag code"),
    ],
    "gold": [_set("gold golden goldlabel goldstandard truth truelabel groundtruth")],
    "question": [_set("question questionname aspect criterion dimension attribute")],
    "total": [_set("total count n sum votes nvotes numvotes totalvotes nraters nannotators")],
    "statistic": [_STATISTICS],
    # As a column's name, some of these could be an annotator's, or their initials.
    "summary row": [_STATISTICS | _set("sd total totals kappa alpha agreement")],
    "remark": [
        _set("text sentence content title description url image file filename index idx key batch")
        | _set("comment comments note notes remark remarks date time timestamp confidence")
        | _set("majority majorityvote majoritylabel consensus final finallabel agreement total")
        | _set("prediction predicted adjudicated adjudication")
    ],
}
# Words that tell what a column is from anywhere in its name.
_PROSE = _set(
    "comment comments note notes remark remarks reason reasons rationale explanation "
    "justification feedback why"
)
_WORDS = {
    "prose": _PROSE,
    "about a vote": _PROSE
    | _set("confidence conf certainty time timestamp date seconds secs duration elapsed"),
    "flag": _set("review reviewed flag flagged check checked unsure sure difficulty difficult"),
    "about an item": _set("group split set source lang language domain usage batch fold genre"),
    "person": _PEOPLE | _set("observer reader expert ann human doctor voter label vote rating"),
    "thing": _THINGS | _CONTENTS | _set("q question case img clip stimulus patient essay"),
    "votes": _set("labels votes annotations answers ratings responses judgments judgements"),
    "respondent": _set("timestamp email respondent responseid startdate submitted"),
}


@lru_cache(maxsize=2**14)
def plain(name: str) -> str:
    """Drop a name's case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def mentions(name: str, kind: str) -> bool:
    """Tell whether a name holds a word of some kind, as "Anna_confidence" does."""
    return not _WORDS[kind].isdisjoint([*_words(name), plain(name)])


def is_id(name: str) -> bool:
    """Tell names such as "case_id" and "pairID"."""
    return _words(name)[-1:] == ["id"]


def is_text(name: str) -> bool:
    """Tell a name for an item's content, which serves as its id only if nothing else does."""
    return plain(name) in _TEXTS


def is_aside(name: str) -> bool:
    """Tell a name that is usual for something other than votes."""
    return not name or bool(find([name], "remark")) or mentions(name, "about a vote")


def find(columns: Iterable[str], role: str) -> list[str]:
    """Return the columns with the surest names for a role."""
    columns = list(columns)
    if "yes" in map(plain, columns):  # then "no" is its opposite, and not short for "number"
        columns = [name for name in columns if plain(name) != "no"]
    matches = ([name for name in columns if plain(name) in tier] for tier in _NAMES[role])
    return next(filter(None, matches), [])


def matching(known: Iterable[str], name: str) -> list[str]:
    """Return the known names that equal one exactly or, failing that, but for case and spacing."""
    known = list(known)
    if name in known:
        return [name]
    return [other for other in known if plain(other) == plain(name) and plain(name)]


def listed(known: Iterable[str], given: Any) -> list[str]:
    """Return the names in an option. Text is split at commas, unless it is a known name."""
    if isinstance(given, str) and given not in known:
        return split_list(given)
    return [str(name) for name in as_list(given)]


def require(columns: Iterable[str], name: str, option: str) -> str:
    """Return the column that the user named, whatever its case."""
    columns = list(columns)
    if len(found := matching(columns, name)) != 1:
        raise ValueError(
            f"Expected one column named {name!r}, but the columns are {preview(columns, 12)}. "
            f"Name one of them with {option}=."
        )
    return found[0]


def require_all(columns: Iterable[str], given: Any, option: str) -> list[str]:
    """Return the columns that an option names, each once."""
    columns = list(columns)
    return list(dict.fromkeys(require(columns, name, option) for name in listed(columns, given)))


def choose(columns: Iterable[str], role: str, given: Any) -> str | None:
    """Return the named column, or the one that is recognised, or None."""
    if given is not None:
        return require(columns, str(given), role)
    found = find(columns, role)
    if len(found) > 1:
        raise ValueError(
            f"Each of the columns {preview(found)} could hold the {role}. Choose one, as with "
            f"{advice(**{role: found[0]})}."
        )
    return found[0] if found else None
