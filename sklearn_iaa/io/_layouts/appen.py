"""Appen, once Figure Eight and CrowdFlower: the full report, with a row per judgment."""

from .._ballots import Ballots, Reading
from .._cells import text_of
from .._formats.document import Document
from .._options import Options
from .._table import Column, as_ids
from . import exports
from . import roles as _roles

_UNIT, _WORKER = "_unit_id", "_worker_id"


def recognise(document: Document, options: Options) -> bool:
    """Tell an export by its keys."""
    return {_UNIT, _WORKER} <= document.keys and options.annotator in (None, _WORKER)


def _as_lists(column: Column) -> Column:
    return column.map(lambda text: text_of(text.splitlines()) if "\n" in text else text)


def read(document: Document, options: Options) -> Reading:
    """Read a column per question, with its gold in ``<question>_gold``."""
    table = document.table
    item_names = _roles.named_item(table, options) or [_UNIT]
    item, who = _roles.item_ids(table, item_names), as_ids(table[_WORKER])
    gold_ends = ("_gold", "_gold_reason")
    names = [n for n in table if n and n[0] != "_" and not n.endswith(gold_ends)]
    names = [name for name in names if name not in item_names]
    questions = exports.question_columns(table, names, item, who, options)
    # A job with test questions has a gold column for each of its questions.
    if tested := [name for name in names if f"{name}_gold" in table and table[name].n_distinct]:
        asked = _roles.asked_columns(names, options)
        questions = [name for name in names if name in tested + asked]
    reason = exports.reasons(tainted=table.get("_tainted").says("true"))
    shared = {"item": item, "annotator": who, "reason": reason}
    ballots, gold = [], []
    for name in questions:
        answers, trusted = _as_lists(table[name]), table.get(options.gold or f"{name}_gold")
        ballots.append(Ballots.of(table.rows, label=answers, question=name, **shared))
        # A test question with one answer to give may accept several. Those are no gold.
        is_set = name in _roles.asked_columns(names, Options(checkboxes=options.checkboxes))
        trusted = _as_lists(trusted) if is_set else trusted.only(~trusted.test(lambda t: "\n" in t))
        gold.append(_roles.gold_ballots(table, item, trusted, name))
    return Reading(
        Ballots.concat(ballots),
        item,
        table,
        Ballots.concat(gold),
        item_names,
        columns={"gold": options.gold} if options.gold in table else {},
        ignored_columns=[name for name in names if name not in questions],
    )
