"""From a question whose answers are sets to a False/True question for each option."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

from .._annotations import Annotations
from .._annotations.labels import as_list
from .._messages import Message, preview, warn
from ..exceptions import InputWarning
from ._cells import SEPARATORS, labels_in, separator_of, structure_in, text_of, word
from ._columns import cells, filled, uses
from ._formats import limits
from ._options import Options
from ._question import Question, count_votes, with_gold, with_notes
from ._spellings import interpret

MAX_OPTIONS = 1000
# Two options are not always ticked together this many times by chance.
_OFTEN = 5
_TICKED = {"x", "1", "true", "yes", "y", "on", "checked", "\u2713", "\u2714", "\u2611", "\u2705"}
_NOT_TICKED = {"", "0", "false", "no", "n", "off", "unchecked", "\u2717", "\u2610"}
# What a person writes in a sheet of gold labels, where an empty cell means "not checked yet".
_NOTHING = {"none", "-"}


def _rejoined(parts: dict[str, list[str]], n_uses: Mapping[str, int]) -> dict[str, list[str]]:
    """Undo the cuts at commas inside an option, whose pieces never come apart."""
    n_parts, n_pairs = Counter[str](), Counter[tuple[str, str]]()
    for text, found in parts.items():
        n_parts.update(dict.fromkeys(found, n_uses.get(text, 0)))
        n_pairs.update(dict.fromkeys(pairwise(found), n_uses.get(text, 0)))
    whole = {}
    for text, found in parts.items():
        whole[text] = found[:1]
        for first, second in pairwise(found):
            is_one = _OFTEN <= n_pairs[first, second] == n_parts[first] == n_parts[second]
            whole[text].append(f"{whole[text].pop()}, {second}" if is_one else second)
    return whole


def _parts(texts: Mapping[str, int], listed: list[str]) -> dict[str, list[str]]:
    """Split each answer into its options; ``texts`` counts the uses of each answer."""
    joined = [text for text in texts if text not in listed]
    separator = separator_of(joined, SEPARATORS)
    # "#" also occurs in names such as "C#".
    if separator is None and any(
        "#" in t and set(t.split("#")) <= {*texts, *listed} for t in joined
    ):
        separator = "#"
    parts = {t: [t] if t in listed else list(filter(None, labels_in(t, separator))) for t in texts}
    is_cut = separator == "," and all(isinstance(structure_in(text), str) for text in texts)
    return _rejoined(parts, texts) if is_cut else parts


def _one_box(question: Question, ticked: dict[str, bool | None], options: Options) -> Annotations:
    votes = count_votes(replace(question, classes=[False, True], order=None), ticked, options)
    return with_gold(votes, question.gold, ticked)


def read_checkboxes(question: Question, options: Options) -> dict[str, Annotations]:
    """Return the votes on each option, named "question/option"; a lone box keeps the name."""
    cast = question.cast
    # A task that nobody has seen yet has a row without an annotator.
    is_seen = filled(cells(cast, "annotator")) | filled(cells(cast, "label"))
    cast = cast[is_seen | question.is_anonymous]
    question = replace(question, cast=cast)
    listed = [text_of(label) for label in as_list(question.classes)]
    given = uses(cells(cast, "label"))
    parts = _parts({"": 0} | given, listed)
    n_ticks: Counter[str] = Counter()
    for text, n in given.items():
        n_ticks.update(dict.fromkeys(parts[text], n))
    voted, known = set(map(word, n_ticks)), listed or list(n_ticks)
    for text in uses(cells(question.gold, "label")):
        # Each answer is split by itself, since a person does not keep to one separator.
        found = _parts({text: 1}, known)[text]
        parts.setdefault(text, [] if word(text) in _NOTHING - voted else found)
        n_ticks.update(parts[text])
    # An option such as "None" is one that people tick.
    options = replace(options, missing_values=as_list(options.missing_values))
    meanings = interpret(n_ticks, question.name, options, list(listed) or None, is_split=True)
    sets = {text: {meanings.label_of[part] for part in found} for text, found in parts.items()}
    # A mark for no vote makes the whole answer none.
    answers = {text: found for text, found in sets.items() if None not in found}
    used = set().union(*answers.values())
    names = meanings.classes or sorted(used)
    if unknown := sorted(used - set(names)):
        cause = f"The options {preview(unknown)} are not among the classes {preview(names)}. "
        raise ValueError(Message(cause, "List every option in ", {"classes": ...}, "."))
    if len(names) > MAX_OPTIONS:
        cause = f"The answers to {question.name!r} tick {len(names):,} different options, and the "
        remedy = f"limit is {MAX_OPTIONS:,}. Name another question with "
        raise ValueError(Message(cause, remedy, {"checkboxes": ...}, "."))
    limits.check_cells(len(cast), len(names))
    ticked = {meanings.label_of[part] for text in given for part in parts[text]}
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
    has_gaps = not filled(cells(cast, "label")).all()
    if question.layouts <= {"wide", "transposed"} and len(given) > 1 and has_gaps:
        warn(
            "Each empty cell was read as an answer that ticks nothing. If some annotators did "
            "not see some items, write [] where nothing is ticked, and leave the rest empty.",
            InputWarning,
        )
    entries = {}
    for name, ticks in boxes.items():
        votes = _one_box(question, {text: bool(ticks & s) for text, s in answers.items()}, options)
        entries[name] = with_notes(votes, merged=meanings.merged, marks=meanings.marks)
    return entries
