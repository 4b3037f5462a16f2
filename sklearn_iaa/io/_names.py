"""The usual names of columns, and the columns that a user names or matches by a pattern."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import takewhile
from typing import Any

from .._annotations.labels import as_list
from .._messages import advise, preview
from ._options import split_list


def _set(words: str) -> set[str]:
    return set(words.split())


_THINGS = _set("task item example sample instance doc unit record object")
_CONTENTS = _set("document image sentence subject tweet text")
_PEOPLE = _set(
    "worker annotator rater coder judge labeler labeller reviewer grader evaluator contributor "
    "assessor"
)
_STATISTICS = _set("mean avg average median mode sum std stdev variance total")
_PERSON = {person + end for person in _PEOPLE for end in ("", "id", "name")}
# Each role's names, from the surest down. A name proposes a role, which the data must bear out.
_NAMES = {
    "item": [
        {f"{thing}id" for thing in _THINGS | _CONTENTS} | _set("hitid qid questionid"),
        _THINGS,
        _set("id uid uuid"),
        _set("idx index no nr key case"),
        _set("filename file image imagename subject question"),
        _set("text sentence tweet document url"),
    ],
    "person": [_PERSON],
    "annotator": [
        _PERSON,
        _set("user userid username completedby participant expert model llm"),
        _set("respondent respondentid participantid observer observerid voter voterid"),
    ],
    "respondent": [_set("name email emailaddress responseid")],
    "label": [
        _set("label vote answer annotation response judgment judgement choice"),
        _set("labels class category rating grade decision value tag code"),
    ],
    "gold": [_set("gold golden goldlabel labelgold goldstandard truth truelabel groundtruth")],
    "question": [_set("question questionname aspect criterion dimension attribute")],
    "tally": [_set("total count n sum votes nvotes numvotes")],
    "summary": [_STATISTICS | _set("sd totals kappa alpha agreement")],
}
_CONFIDENCE = _set("confidence conf certainty probability prob")
_MAJORITY = _set("majority maj consensus")
# Words that say what a column is from anywhere in its name.
_WORDS = {
    "confidence": _CONFIDENCE,
    "majority": _MAJORITY,
    "gold": _set("gold truth true expected correct reference key adjudicated final"),
    # Such a column says something about the votes, and is none.
    "aside": _CONFIDENCE
    | _STATISTICS
    | _set("comment comments note notes remark reason rationale explanation feedback")
    | _set("time timestamp date seconds duration agreement"),
    # Such a column may hold labels, and yet be no annotator.
    "other": _set("prediction predicted pred review flag difficulty group split batch fold index"),
    "person": _PEOPLE | _set("annotators users observer reader expert ann human voter label vote"),
    "thing": _THINGS | _CONTENTS | _set("q question case img clip stimulus jpg png"),
    "votes": _set("labels votes annotations answers ratings responses judgments judgements"),
}


@lru_cache(maxsize=2**14)
def plain(name: str) -> str:
    """Drop a name's case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


@lru_cache(maxsize=2**14)
def words(name: str) -> tuple[str, ...]:
    """Return the words and the numbers in a name."""
    return tuple(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def mentions(name: str, *kinds: str) -> bool:
    """Tell whether a name holds a word of some kind, as "Anna_confidence" does."""
    return any(not _WORDS[kind].isdisjoint(words(name)) for kind in kinds)


def is_id(name: str) -> bool:
    """Tell names such as "case_id" and "pairIDs"."""
    return words(name)[-1:] in (("id",), ("ids",))


def find(columns: Iterable[str], role: str) -> list[str]:
    """Return the columns with the surest names for a role."""
    columns = list(columns)
    if "yes" in map(plain, columns):  # then "no" is its opposite, and not short for "number"
        columns = [name for name in columns if plain(name) != "no"]
    matches = ([name for name in columns if plain(name) in tier] for tier in _NAMES[role])
    return next(filter(None, matches), [])


def matching(known: Iterable[str], name: str) -> list[str]:
    """Return the known names that equal one: exactly, but for case and spacing, or after a dot."""
    known = list(known)
    if name in known:
        return [name]
    alike = [other for other in known if plain(other) == plain(name) and plain(name)]
    return alike or [other for other in known if other.endswith(f".{name}")]


def listed(known: Iterable[str], given: Any) -> list[str]:
    """Return the names in an option. Text is split at commas, unless it is a known name.

    A name with ``*`` or ``?`` stands for the known names that fit it, and one that starts with
    ``!`` takes names away again. A name that fits nothing is returned as it is.
    """
    known, names = list(known), list[str]()
    is_joined = isinstance(given, str) and given not in known
    for name in split_list(given) if is_joined else map(str, as_list(given)):
        pattern = name.removeprefix("!").casefold().replace("[", "[[]")
        is_pattern = re.search(r"^!|[*?]", name) and name not in known
        fitting = [n for n in known if fnmatchcase(n.casefold(), pattern)] if is_pattern else []
        if fitting and name.startswith("!"):
            names = [other for other in names if other not in fitting]
        else:
            names += fitting or [name]
    return names


def present(known: Iterable[str], *options: Any) -> list[str]:
    """Return those of the known names that some options name, and pass over any others."""
    known = list(known)
    names = (name for given in options for name in listed(known, given))
    return list(dict.fromkeys(found for name in names for found in matching(known, name)[:1]))


def require(columns: Iterable[str], name: str, option: str) -> str:
    """Return the column that the user named, whatever its case."""
    columns = list(columns)
    if len(found := matching(columns, name)) != 1:
        cause = f"Expected one column named {name!r}, but the columns are {preview(columns, 12)}."
        raise ValueError(advise(cause, f"Name one of them with {{{option}}}."))
    return found[0]


def require_all(columns: Iterable[str], given: Any, option: str) -> list[str]:
    """Return the columns that an option names, each once."""
    columns = list(columns)
    return list(dict.fromkeys(require(columns, name, option) for name in listed(columns, given)))


def common_ends(names: Sequence[str]) -> tuple[str, str]:
    """Return the start and the end that all names have, without cutting a word or a number."""
    parts = [re.findall(r"[^\W\d_]+|\d+|[\W_]", name) for name in names]

    def shared(lists: list[list[str]]) -> list[str]:
        alike = takewhile(lambda some: len(set(some)) == 1, zip(*lists, strict=False))
        return [some[0] for some in alike]

    start = shared(parts)
    return "".join(start), "".join(shared([own[len(start) :][::-1] for own in parts])[::-1])


def briefly(names: Sequence[str], known: Sequence[str]) -> str | list[str]:
    """Return the value of an option that names these columns, as a pattern if that is shorter."""

    def one_line(some: Iterable[str]) -> list[str]:
        return [name if name.isprintable() else " ".join(name.split()) for name in some]

    spelled = one_line(names)
    if len(names) < 3:
        return spelled[0] if len(names) == 1 and "," not in spelled[0] else spelled
    pattern, chosen = "*".join(common_ends(names)), set(names)
    extra = [name for name in listed(known, [pattern]) if name not in chosen]
    short = [pattern, *(f"!{name}" for name in one_line(extra))]
    # A short list says more than a pattern with exceptions.
    is_better = (not extra and pattern != "*") or 4 * len(short) < len(names)
    if not (is_better and pattern.isprintable() and listed(known, short) == list(names)):
        return spelled
    return short if extra or "," in pattern else pattern


def is_item(name: str) -> bool:
    """Tell any usual name for a column of items."""
    return bool(find([name], "item")) or is_id(name)


def is_content(name: str) -> bool:
    """Tell a name for an item's content, which serves as its id only if nothing else does."""
    return plain(name) in _NAMES["item"][-1]
