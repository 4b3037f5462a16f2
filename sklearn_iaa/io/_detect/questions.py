"""Which of a project's questions to read, and the scale of each."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd
from pandas import Categorical

from ..._annotations.labels import as_list
from ..._messages import Message, preview
from .. import _names
from .._cells import is_mark, number_in, word
from .._columns import cells, compact, passes, uses
from .._forms import Choice
from .._options import ALL, Options, split_list
from .answers import is_prose

# As an order, this word stands for True.
_NUMBERS = "numbers"
# How tools prefix a question's column.
_PREFIXES = ("Answer.", "OUTPUT:")


def _answers(cast: pd.DataFrame, question: str) -> Categorical:
    return cells(cast, "label")[passes(cells(cast, "question"), question.__eq__)]


def _named(offered: list[str], given: Any, option: str) -> list[str]:
    found = []
    for name in _names.listed(offered, given):
        forms = [name, *(name.removeprefix(prefix) for prefix in _PREFIXES)]
        if not (matches := [m for form in forms for m in _names.matching(offered, form)]):
            cause = f"The file has no question {name!r}; it has {preview(offered, 20)}. "
            raise ValueError(Message(cause, "Change or drop ", {option: ...}, "."))
        found.append(matches[0])
    return found


def choose_questions(
    cast: pd.DataFrame, options: Options, roles: Collection[str]
) -> tuple[list[str], list[str]]:
    """Return the questions to read, and those of them that are checkboxes.

    ``roles`` are those of a plain table's columns. An export has none, and there label= names
    questions.
    """
    offered = list(uses(compact(cells(cast, "question"))))
    if not offered:
        raise ValueError(
            "The file holds no votes: no answer chooses a class for a whole item. Check the "
            "export; spans, boxes and free text are not classification."
        )
    boxes = _named(offered, options.checkboxes, "checkboxes")
    every = options.question == ALL and ALL not in offered
    wanted = [] if every else _named(offered, options.question, "question")
    if not roles:
        wanted += _named(offered, options.label, "label")
    elif not wanted and options.label is not None:
        wanted = _names.present(offered, options.label) or offered * ("question" not in roles)
    if len(offered) > 1 and (every or not (wanted or boxes)):
        closed = [name for name in offered if not is_prose(name, _answers(cast, name))]
        if len(closed) != 1 and not (every and closed):
            ways = [{"question": name} for name in [ALL, *(closed or offered)]]
            raise Choice(
                f"The file holds several questions: {preview(closed or offered, 20)}.", ways
            )
        wanted = [name for name in offered if name in closed + wanted + boxes]
    return list(dict.fromkeys(wanted + boxes)) or offered, boxes


def _scale(order: Any) -> Any:
    if isinstance(order, str):
        return True if order == _NUMBERS else split_list(order)
    return order if order is True else as_list(order) if order is not False else None


def _fits(scale: Any, answers: Categorical) -> bool:
    labels = {word(text) for text in uses(answers) if not is_mark(text)} - {""}
    if scale is True:
        return all(number_in(label) is not None for label in labels)
    return 2 * len(labels & {word(str(label)) for label in scale}) > len(labels)


def orders_of(cast: pd.DataFrame, questions: list[str], order: Any) -> dict[str, Any]:
    """Return the scale of each question that has one: its classes, or True for numbers.

    In a mapping, the key None holds the scale of all questions whose labels fit it.
    """
    given = dict(order) if isinstance(order, Mapping) else {None: order}
    shared = given.pop(None, None)
    orders = {_named(questions, [name], "order")[0]: _scale(scale) for name, scale in given.items()}
    if shared is not None and (scale := _scale(shared)) is not None:
        rest = [name for name in questions if name not in orders]
        # If it fits none, the error comes from the first.
        fitting = [name for name in rest if _fits(scale, _answers(cast, name))] or rest
        orders |= dict.fromkeys(fitting, scale)
    return orders
