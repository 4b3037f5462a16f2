"""From the spellings of labels in a file to classes."""

import re
from collections import Counter
from typing import Any

import pandas as pd

from .._annotations.labels import as_list
from .._messages import preview, warn
from ..exceptions import InputWarning
from ._cells import LOST_VALUES, Texts, narrow, structure_in, text_of, whole_number
from ._options import Options

_BLANK_MARKS = LOST_VALUES | {"null"}
_DOUBTFUL_MARKS = {"na", "n/a", "none", "-", "\u2013", "\u2014", "?", "."}
_MOST_SCALE_POINTS = 25
MULTI_LABEL = "Several labels in one answer are multi-label data: make a table for each label."


def _answer(text: str) -> str:
    """Unwrap an answer that a tool wrote as a JSON list, or as {"choices": [...]}."""
    found = structure_in(text)
    if isinstance(found, dict) and len(found) == 1:
        (found,) = found.values()
    if isinstance(found, list) and len(found) == 1:
        (found,) = found
    if isinstance(found, dict) or (isinstance(found, list) and found):
        raise ValueError(f"The answer {preview([text])[1:-1]} is not one class. {MULTI_LABEL}")
    return text_of(found)


def _refuse_joined(labels: set[str]) -> None:
    for label in labels:
        parts = {part.strip() for part in re.split("[,;|#]", label)}
        if len(parts) > 1 and parts <= labels:
            raise ValueError(
                f"The answer {preview([label])[1:-1]} joins other labels. {MULTI_LABEL} If it "
                "is a class of its own, list all labels in classes=."
            )


def _blank_marks(labels: set[str], notes: dict[str, Any], gaps: bool) -> set[str]:
    """Decide which of the words that programs write for "no value" mean that here."""
    marks = {label for label in labels if label.casefold() in _BLANK_MARKS | _DOUBTFUL_MARKS}
    numeric = all(map(whole_number, labels - marks))
    # Such a table must mark its gaps somehow, if it has any.
    gapless = notes["layout"] == "wide" and not gaps
    negative = sorted(label for label in labels - marks if numeric and label.startswith("-"))
    if gapless and len(negative) == 1 and labels - marks != {"-1", "1"}:
        raise ValueError(
            f"The value {negative[0]} may be a label, or may mean no vote. Name it in "
            "missing_values=, or list all labels in classes=."
        )
    signs = "+" in labels
    blank = {
        mark
        for mark in marks
        if mark.casefold() in _BLANK_MARKS
        or numeric
        or (gapless and not signs and mark.casefold() not in ("none", "?"))
    }
    for mark in sorted(marks):
        notes["marks"][mark] = "no vote" if mark in blank else "a class"
        remedy = "list all labels in classes=" if mark in blank else "name it in missing_values="
        warn(
            f"{mark!r} was read as {notes['marks'][mark]}. If that is wrong, {remedy}.",
            InputWarning,
        )
    return blank


def interpret(
    spellings: Texts, options: Options, notes: dict[str, Any], gaps: bool
) -> tuple[dict[str, Any], Any]:
    """Map each spelling to its label, or to None, and return the user's classes alike."""

    def key(text: str) -> str:
        folded = " ".join(narrow(text).casefold().split())
        loose = re.sub(r"(?<=\w)\.$", "", folded)
        return whole_number(text) or (loose if options.merge_spellings else text)

    uses = pd.Series(spellings, dtype=object).value_counts().to_dict()
    answers = {text: _answer(text) for text in uses}
    weights: Counter[str] = Counter()
    for text, answer in answers.items():
        weights[answer] += uses[text]
    named = None if options.classes is None else [text_of(label) for label in options.classes]
    exact = set(named or [])
    # The user's spelling wins, and otherwise the commonest.
    ranked = [*sorted(weights, key=lambda text: (weights[text], text)), *(named or [])]
    winner = {key(text): whole_number(text) or text for text in ranked}
    label_of = {
        text: text if text in exact and not whole_number(text) else winner[key(text)]
        for text in ranked
    }
    notes["merged"] = {
        text: label_of[text] for text in weights if label_of[text] != (whole_number(text) or text)
    }
    notes["marks"], labels = {}, set(label_of.values()) - {""}

    if options.missing_values is not None or named is not None:
        marks = {key(text_of(mark)) for mark in as_list(options.missing_values)}
        blank = {label for label in labels if key(label) in marks}
        blank |= {label for label in labels - exact if label.casefold() in _BLANK_MARKS}
    else:
        blank = _blank_marks(labels, notes, gaps)
    notes["marks"] |= dict.fromkeys(sorted(blank), "no vote")
    labels -= blank
    if named is None:
        _refuse_joined(labels)
        _refuse_scores(labels)
    typed = _typed(labels)
    classes = (
        None
        if named is None
        else [typed[label_of[text]] for text in named if label_of[text] in typed]
    )
    return {text: typed.get(label_of[answer]) for text, answer in answers.items()}, classes


def doubtful_spellings(labels: Any) -> list[str]:
    """Return the labels that may be one another, or may mean no vote."""
    folded = {text: text.strip().casefold() for text in map(str, labels)}
    uses = Counter(folded.values())
    marks = _BLANK_MARKS | _DOUBTFUL_MARKS
    return [text for text, key in folded.items() if uses[key] > 1 or key in marks]


def _refuse_scores(labels: set[str]) -> None:
    fractions = sorted(label for label in labels if re.fullmatch(r"-?\d*[.,]\d+(e-?\d+)?", label))
    if len(fractions) > _MOST_SCALE_POINTS:
        raise ValueError(
            f"The labels are continuous values, such as {preview(fractions, 3)}. Bin them, choose "
            "another column with label=, or list the allowed values in classes=."
        )


def _typed(labels: set[str]) -> dict[str, Any]:
    if all(map(whole_number, labels)):
        return {label: int(label) for label in labels}
    truth = {label: label.casefold() == "true" for label in labels}
    if {label.casefold() for label in labels} <= {"true", "false"} and len(
        set(truth.values())
    ) == len(truth):
        return truth
    return {label: label for label in labels}
