"""From the spellings of labels in a file to classes."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._annotations.labels import MAX_CLASSES, as_list
from .._messages import Message, advise, preview, warn
from ..exceptions import InputWarning
from . import _names
from ._cells import (
    NO_VALUE,
    SEPARATORS,
    is_mark,
    labels_in,
    narrow,
    number_in,
    text_of,
    whole_number,
)
from ._detect.survey import MOST_SCALE_POINTS
from ._forms import Choice
from ._options import Options

_JOINED = re.compile(f"[{SEPARATORS}#]")
# Spellings can outnumber the classes, but not by this much.
_MOST_SPELLINGS = 20 * MAX_CLASSES


@dataclass(frozen=True)
class Meanings:
    """What each spelling stands for."""

    label_of: dict[str, Any]  # None for no vote
    classes: list[Any] | None  # as the user listed them, in the labels' own type
    is_fractional: bool  # the labels are numbers on a scale, such as 1.5
    merged: dict[str, str]
    marks: dict[str, str]  # how words such as NA were read


def spelling_key(text: str, merge: bool) -> str:
    """Return what is equal for all spellings of a label."""
    folded = " ".join(narrow(text).casefold().split())
    return whole_number(text) or (re.sub(r"(?<=\w)\.$", "", folded) if merge else text)


def as_checkboxes(question: str, options: Options) -> dict[str, Any]:
    """Return the option that makes one more question checkboxes."""
    others = _names.listed([], options.checkboxes)
    return {"checkboxes": [*others, question] if others else question}


def _multi_label(answer: str) -> str:
    return f"The answer {preview([answer])[1:-1]} holds several labels, as in multi-label data."


def _one_label(text: str, way: dict[str, Any]) -> str:
    if len(labels := labels_in(text)) > 1:
        raise Choice(_multi_label(text), [way])
    return "".join(labels)


def _refuse_joined(labels: set[str], way: dict[str, Any]) -> None:
    """Refuse an answer whose parts all occur in other answers, and some of them alone."""
    parts_of = {label: {part.strip() for part in _JOINED.split(label)} for label in sorted(labels)}
    uses = Counter(part for parts in parts_of.values() for part in parts)
    for label, parts in parts_of.items():
        is_sure = "|" in label or "\n" in label
        if len(parts) > 1 and parts & labels and (is_sure or all(uses[part] > 1 for part in parts)):
            otherwise = " If it is a class of its own, list all labels in "
            raise Choice(Message(_multi_label(label), otherwise, {"classes": ...}, "."), [way])


def _refuse_scores(labels: set[str]) -> None:
    fractions = sorted(t for t in labels if number_in(t) is not None and not whole_number(t))
    if len(fractions) > MOST_SCALE_POINTS:
        cause = f"The labels are continuous values, such as {preview(fractions, 3)}. Bin them, "
        remedy = "choose another column with ", {"label": ...}, ", or list the allowed values in "
        raise ValueError(Message(cause, *remedy, {"classes": ...}, "."))


def _guess_marks(labels: set[str], must_mark_gaps: bool) -> dict[str, str]:
    """Decide which of the words that programs write for "no value" mean that here."""
    marks = set(filter(is_mark, labels))
    others = labels - marks
    negative = sorted(text for text in others if text[0] == "-" and all(map(whole_number, others)))
    if must_mark_gaps and len(negative) == 1 and others != {"-1", "1"}:
        gap, classes = int(negative[0]), sorted(map(int, others))
        ways: list[dict[str, Any]] = [{"missing_values": gap}, {"classes": classes}]
        raise Choice(f"The value {negative[0]} may mean no vote, or may be a label.", ways)
    are_numbers = all(number_in(text) is not None for text in others)
    verdicts = {}
    for mark in sorted(marks):
        is_gap = must_mark_gaps and "+" not in labels and mark.casefold() not in ("none", "?")
        is_blank = mark.casefold() in NO_VALUE or are_numbers or is_gap
        verdicts[mark] = "no vote" if is_blank else "a class"
        remedy = "list all labels in {classes}." if is_blank else "name it in {missing_values}."
        warn(
            advise(f"{mark!r} was read as {verdicts[mark]}. If that is wrong,", remedy),
            InputWarning,
        )
    return verdicts


def _are_half_points(labels: set[str]) -> bool:
    """Tell scores such as 1.5 from codes such as 1.10, and from "1,5" for two options."""
    fractions = [text for text in labels if not whole_number(text)]
    if len(fractions) == 1 and {*fractions[0].split(",")} <= labels and "," in fractions[0]:
        return False
    return all(re.fullmatch(r"[-+]?\d*[.,](50?|25|75)", narrow(text)) for text in fractions)


def _typed(labels: set[str], is_scale: bool) -> dict[str, Any]:
    if all(map(whole_number, labels)):
        return {label: int(label) for label in labels}
    numbers = {label: number_in(label) for label in labels}
    if None not in numbers.values() and (is_scale or _are_half_points(labels)):
        return numbers
    truth = {label: {"true": True, "false": False}.get(label.casefold()) for label in labels}
    if None not in truth.values() and len(set(truth.values())) == len(truth):
        return truth
    return {label: label for label in labels}


def interpret(
    uses: Mapping[str, int],
    question: str,
    options: Options,
    named: Sequence[Any] | None,
    *,
    is_scale: bool = False,
    is_split: bool = False,
    must_mark_gaps: bool = False,
) -> Meanings:
    """Give each spelling its label, from the number of times that each is used.

    ``named`` are the classes, if they are known. ``is_split`` says that the spellings are the
    options of checkboxes, and not whole answers. ``must_mark_gaps`` says that the table has a
    cell for every vote that could be cast and no empty one, so a gap would need a mark.
    """
    if len(uses) > _MOST_SPELLINGS:
        cause = f"Got {len(uses):,} different labels, such as {preview(list(uses), 3)}, and the "
        remedy = f"limit is {MAX_CLASSES:,} classes. Name the column that holds the labels with "
        raise ValueError(Message(cause, remedy, {"label": ...}, "."))

    def key(text: str) -> str:
        return spelling_key(text, options.merge_spellings)

    way = as_checkboxes(question, options)
    answers = {text: _one_label(text, way) for text in uses}
    weights: Counter[str] = Counter()
    for text, answer in answers.items():
        weights[answer] += uses[text]
    listed = [text_of(label) for label in named or []]
    exact = set(listed)
    # The user's spelling wins, and otherwise the commonest.
    ranked = [*sorted(weights, key=lambda text: (weights[text], text)), *listed]
    winner = {key(text): whole_number(text) or text for text in ranked}
    spelled = {t: t if t in exact and not whole_number(t) else winner[key(t)] for t in ranked}
    merged = {t: spelled[t] for t in weights if spelled[t] != (whole_number(t) or t)}
    labels = set(spelled.values()) - {""}

    if options.missing_values is None and named is None:
        marks = _guess_marks(labels, must_mark_gaps)
    else:
        given = {key(text_of(mark)) for mark in as_list(options.missing_values)}
        blank = {label for label in labels if key(label) in given}
        blank |= {label for label in labels - exact if label.casefold() in NO_VALUE}
        marks = dict.fromkeys(sorted(blank), "no vote")
    labels -= {mark for mark, verdict in marks.items() if verdict == "no vote"}
    typed = _typed(labels, is_scale)
    is_fractional = any(isinstance(label, float) for label in typed.values())
    if named is None:
        _refuse_scores(labels)
        if not is_fractional and not is_split:
            _refuse_joined(labels, way)
    classes = [typed[spelled[text]] for text in listed if spelled[text] in typed]
    label_of = {text: typed.get(spelled[answer]) for text, answer in answers.items()}
    return Meanings(label_of, None if named is None else classes, is_fractional, merged, marks)
