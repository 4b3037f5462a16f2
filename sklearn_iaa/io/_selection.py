"""Which of a project's questions to read, and the scale of each."""

from collections.abc import Mapping
from typing import Any

from .._annotations.labels import as_list
from .._messages import preview
from . import _names
from ._answers import is_free_text, word
from ._ballots import Ballots
from ._cells import number_in
from ._layouts.roles import wants_all
from ._options import IN_READ_QUESTIONS, Options, advice, split_list
from ._spellings import is_mark
from ._table import Column

# As an order, this word stands for True.
_NUMBERS = "numbers"
# How tools prefix a question's column.
_PREFIXES = ("Answer.", "OUTPUT:")


def answers_to(ballots: Ballots, question: str) -> Column:
    """Return the cells that answer a question."""
    return ballots.label[ballots.question.test(question.__eq__)]


def _is_prose(name: str, answers: Column) -> bool:
    is_varied = 3 * answers.n_distinct > answers.filled.sum() or answers.filled.mean() < 0.5
    return is_free_text(answers) or (is_varied and _names.mentions(name, "prose"))


def _named(offered: list[str], given: Any, option: str) -> list[str]:
    found = []
    for name in _names.listed(offered, given):
        bare = [name.removeprefix(prefix) for prefix in _PREFIXES]
        matches = [m for form in (name, *bare) for m in _names.matching(offered, form)]
        if not matches:
            raise ValueError(
                f"The file has no question {name!r}; it has {preview(offered, 20)}. Change or "
                f"drop {option}=."
            )
        found.append(matches[0])
    return found


def choose_questions(
    ballots: Ballots, options: Options, has_label_columns: bool
) -> tuple[list[str], list[str]]:
    """Return the questions to read, and those of them that are checkboxes.

    ``has_label_columns`` says that label= has been used up in naming a table's columns.
    """
    offered = list(ballots.question.compact().uses)
    if not offered:
        raise ValueError(
            "The file holds no votes: no answer chooses a class for a whole item. Check the "
            "export; spans, boxes and free text are not classification."
        )
    boxes = _named(offered, options.checkboxes, "checkboxes")
    every = wants_all(offered, options)
    wanted = [] if every else _named(offered, options.question, "question")
    if not has_label_columns:
        wanted += _named(offered, options.label, "label")
    elif not wanted:
        wanted = [
            n
            for name in _names.listed(offered, options.label)
            for n in _names.matching(offered, name)
        ]
    if len(offered) > 1 and (every or not (wanted or boxes)):
        closed = [name for name in offered if not _is_prose(name, answers_to(ballots, name))]
        if len(closed) != 1 and not (every and closed):
            raise ValueError(
                f"The file holds several questions: {preview(closed or offered, 20)}. Choose one, "
                f"as with {advice(question=(closed or offered)[0])}, or give "
                f"{advice(question='all')}{IN_READ_QUESTIONS}."
            )
        wanted = [name for name in offered if name in closed + wanted + boxes]
    return list(dict.fromkeys(wanted + boxes)) or offered, boxes


def _scale(order: Any) -> Any:
    if isinstance(order, str):
        return True if order == _NUMBERS else split_list(order)
    return order if order is True else as_list(order) if order is not False else None


def _fits(scale: Any, answers: Column) -> bool:
    labels = {word(text) for text in answers.uses if not is_mark(text)} - {""}
    if scale is True:
        return all(number_in(label) is not None for label in labels)
    return 2 * len(labels & {word(str(label)) for label in scale}) > len(labels)


def orders_of(ballots: Ballots, questions: list[str], order: Any) -> dict[str, Any]:
    """Return the scale of each question that has one: its classes, or True for numbers.

    In a mapping, the key None holds the scale of all questions whose labels fit it.
    """
    given = dict(order) if isinstance(order, Mapping) else {None: order}
    shared = given.pop(None, None)
    orders = {_named(questions, [name], "order")[0]: _scale(scale) for name, scale in given.items()}
    if shared is not None and (scale := _scale(shared)) is not None:
        rest = [name for name in questions if name not in orders]
        # If it fits none, the error comes from the first.
        fitting = [name for name in rest if _fits(scale, answers_to(ballots, name))] or rest
        orders |= dict.fromkeys(fitting, scale)
    return orders
