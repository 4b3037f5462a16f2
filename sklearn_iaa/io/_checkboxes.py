"""From a question whose answers are sets to a False/True question for each option."""

from collections import Counter
from dataclasses import replace

from .._annotations import Annotations
from .._annotations.labels import as_list
from .._messages import preview, warn
from ..exceptions import InputWarning
from ._answers import SEPARATORS, labels_in, separator_of, word
from ._cells import text_of
from ._formats import limits
from ._options import Options
from ._question import Question, count_votes, with_gold, with_notes
from ._spellings import interpret

MAX_OPTIONS = 1000
_TICKED = {"x", "1", "true", "yes", "y", "on", "checked", "\u2713", "\u2714", "\u2611", "\u2705"}
_NOT_TICKED = {"", "0", "false", "no", "n", "off", "unchecked", "\u2717", "\u2610"}
# What a person writes in a sheet of gold labels, where an empty cell means "not checked yet".
_NOTHING = {"none", "-"}


def _parts(texts: list[str], listed: list[str]) -> dict[str, list[str]]:
    """Split each answer into its options."""
    joined = [text for text in texts if text not in listed]
    separator = separator_of(joined, SEPARATORS)
    # "#" also occurs in names such as "C#".
    if separator is None and any(
        "#" in t and set(t.split("#")) <= {*texts, *listed} for t in joined
    ):
        separator = "#"
    return {t: [t] if t in listed else list(filter(None, labels_in(t, separator))) for t in texts}


def _one_box(question: Question, ticked: dict[str, bool | None], options: Options) -> Annotations:
    votes = count_votes(replace(question, classes=[False, True], order=None), ticked, options)
    return with_gold(votes, question.gold, ticked)


def read_checkboxes(question: Question, options: Options) -> dict[str, Annotations]:
    """Return the votes on each option, named "question/option"; a lone box keeps the name."""
    cast = question.cast
    # A task that nobody has seen yet has a row without an annotator.
    cast = cast[cast.annotator.filled | cast.label.filled | question.is_anonymous]
    question = replace(question, cast=cast)
    listed = [text_of(label) for label in as_list(question.classes)]
    parts = _parts(["", *cast.label.uses], listed)
    uses: Counter[str] = Counter()
    for text, n in cast.label.uses.items():
        uses.update(dict.fromkeys(parts[text], n))
    voted = set(map(word, uses))
    known = listed or list(uses)
    for text in question.gold.label.uses:
        # Each answer is split by itself, since a person does not keep to one separator.
        found = _parts([text], known)[text]
        parts.setdefault(text, [] if word(text) in _NOTHING - voted else found)
        uses.update(parts[text])
    # An option such as "None" is one that people tick.
    options = replace(options, missing_values=as_list(options.missing_values))
    meanings = interpret(uses, question.name, options, list(listed) or None, is_split=True)
    sets = {text: {meanings.label_of[part] for part in found} for text, found in parts.items()}
    # A mark for no vote makes the whole answer none.
    answers = {text: found for text, found in sets.items() if None not in found}
    used = set().union(*answers.values())
    names = meanings.classes or sorted(used)
    if unknown := sorted(used - set(names)):
        raise ValueError(
            f"The options {preview(unknown)} are not among the classes {preview(names)}. List "
            "every option in classes=."
        )
    if len(names) > MAX_OPTIONS:
        raise ValueError(
            f"The answers to {question.name!r} tick {len(names):,} different options, and the "
            f"limit is {MAX_OPTIONS:,}. Name another question with checkboxes=."
        )
    limits.check_cells(len(cast), len(names))
    ticked = {meanings.label_of[part] for text in cast.label.uses for part in parts[text]}
    if not listed and (new := sorted(used - ticked)):
        warn(
            f"The gold for {question.name!r} ticks {preview(new)}, which no annotator did. They "
            "become options: check their spelling, and join several with |.",
            InputWarning,
        )
    says = {name: word(str(name)) for name in names}
    ticks = {name for name in names if says[name] in _TICKED}
    # A column of "x" and blanks, or of yes and no, is itself one box.
    is_one_box = len(ticks) < 2 and set(says.values()) <= _TICKED | _NOT_TICKED
    if is_one_box and not listed and max(map(len, answers.values())) < 2:
        boxes = {question.name: ticks}
    else:
        boxes = {f"{question.name}/{name}": {name} for name in names}
    entries = {}
    for name, ticks in boxes.items():
        votes = _one_box(question, {text: bool(ticks & s) for text, s in answers.items()}, options)
        entries[name] = with_notes(votes, merged=meanings.merged, marks=meanings.marks)
    return entries
