"""Appen, once Figure Eight and CrowdFlower: the full report, with a row per judgment."""

from pandas import Categorical

from .._cells import text_of
from .._columns import as_ids, cells, filled, mapped, says
from .._detect.answers import answer_columns
from .._detect.survey import asked_columns
from .._forms import Document, Poll
from .._options import Options
from . import shared

_UNIT, _WORKER = "_unit_id", "_worker_id"


def recognise(document: Document, options: Options) -> bool:
    """Tell an export by its keys."""
    return {_UNIT, _WORKER} <= document.keys and options.annotator in (None, _WORKER)


def _as_lists(column: Categorical, is_set: bool) -> Categorical:
    """Cut answers at their line breaks, which alone join the ticked options."""
    return mapped(column, lambda t: text_of(t.splitlines()) if "\n" in t or (t and is_set) else t)


def read(document: Document, options: Options) -> Poll:
    """Read a column per question, with its gold in ``<question>_gold``."""
    frame = document.frame
    (item, item_names), who = shared.items_in(frame, options, [_UNIT]), as_ids(frame[_WORKER].array)
    names = [n for n in frame if n[:1] not in "_" and not n.endswith(("_gold", "_gold_reason"))]
    names = [name for name in names if name not in (*item_names, options.gold)]
    questions = answer_columns(frame, names, item, who, options)
    # A job with test questions has a gold column for each of its questions.
    if tested := [
        name for name in names if f"{name}_gold" in frame and filled(cells(frame, name)).any()
    ]:
        questions = [name for name in names if name in tested + asked_columns(names, options)]
    sets = asked_columns(names, Options(checkboxes=options.checkboxes))
    answers = {name: _as_lists(cells(frame, name), name in sets) for name in questions}
    gold = {}
    for name in questions:
        trusted = cells(frame, options.gold or f"{name}_gold")
        # A test question with one answer to give may accept several. Those are no gold.
        trusted = (
            trusted if name in sets else mapped(trusted, lambda text: text * ("\n" not in text))
        )
        gold[name] = _as_lists(trusted, name in sets)
    reason = shared.reasons(tainted=says(cells(frame, "_tainted"), "true"))
    cast = shared.by_column(frame, answers, item=item, annotator=who, reason=reason)
    ignored = [name for name in names if name not in questions]
    return Poll(cast, item, frame, shared.gold_by_column(frame, gold, item), item_names, ignored)
