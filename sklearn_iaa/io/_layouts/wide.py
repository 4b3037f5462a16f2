"""A row per item, and a column per annotator."""

from collections.abc import Sequence

from ..._messages import preview, warn
from ...exceptions import InputWarning
from .. import _names
from .._ballots import Ballots, Reading
from .._formats.document import Document
from .._options import Options
from .._table import Column, Table, as_ids
from . import roles as _roles
from . import voters as _voters
from .roles import Roles


def recognise(document: Document, options: Options) -> bool:
    """Take any table that no other layout took."""
    return True


def question_name(options: Options) -> str:
    """Name the question of a table that has no name for it."""
    return next(iter(_names.listed([], options.checkboxes)), "label")


def blanks_are_answers(table: Table, names: list[str], options: Options) -> bool:
    """Tell whether an empty cell is an answer that ticks nothing, or no answer."""
    if options.checkboxes is None or any("[]" in table[name].uses for name in names):
        return False
    if len(set().union(*(table[name].uses for name in names))) > 1 and not all(
        table[name].filled.all() for name in names
    ):
        warn(
            "Each empty cell was read as an answer that ticks nothing. If some annotators did "
            "not see some items, write [] where nothing is ticked, and leave the rest empty.",
            InputWarning,
        )
    return True


def _columns(
    table: Table, roles: Roles, options: Options
) -> tuple[list[str], str | None, list[str]]:
    """Return the columns of the item, of the question and of the votes."""
    voters = _names.require_all(table, options.annotators, "annotators")
    kept = {n for name in _names.listed(table, options.keep) for n in _names.matching(table, name)}
    asking = None
    if roles.item:
        item = _roles.item_ids(table, roles.item)
        asking = _roles.question_column(table, item, roles.rest)
        others = [name for name in roles.rest if not _names.is_aside(name)]
        long = "For a row per vote, name the columns with item=, annotator= and label=."
        _roles.refuse_repeated_ids(
            table, roles.item, [item, table.get(asking)], voters + others, long
        )
    free = [name for name in roles.rest if name not in kept and name != asking]
    voters = voters or _voters.find_voters(table, free, bool(roles.item), options)
    if not voters:
        raise ValueError(
            f"None of the columns {preview(list(table), 12)} seems to hold votes. Name them with "
            "annotators= or, for a row per vote, name the columns with item=, annotator= and "
            "label=."
        )
    table.refuse_repeated(voters)
    return roles.item or _voters.id_column(table, roles.rest, voters), asking, voters


def read(document: Document, options: Options) -> Reading:
    """Read a column per annotator, or per annotator and question."""
    table = document.table
    roles = _roles.find_roles(table, options)
    item_names, asking, voters = _columns(table, roles, options)
    pairs = _voters.split_by_question(table, voters, _names.listed([], options.question))
    if options.annotators is None and not pairs:
        voters = _voters.check_voters(table, voters, roles.rest)
    item = _roles.item_ids(table, item_names)
    question = table[asking] if asking else question_name(options)
    names = voters
    if len(voters) == 1 and _names.find(voters, "label"):  # the file is named after its annotator
        names = [document.stem]
    meant: Sequence[tuple[Column | str, Column | str]] = pairs or [(n, question) for n in names]
    # Beside "label1" and "label2", the columns "worker1" and "worker2" say who gave each.
    who_of = {
        slot: name
        for name, (slot, asked) in zip(voters, pairs, strict=False)
        if _names.find([asked], "annotator")
    }
    answering = [name for name in voters if name not in who_of.values()]
    if who_of:
        pairs = [pair for name, pair in zip(voters, pairs, strict=True) if name in answering]
        meant = [(as_ids(table[who_of[slot]]), asked) for slot, asked in pairs]
    with_blanks, parts = blanks_are_answers(table, voters, options), []
    for column, (who, asked) in zip(answering, meant, strict=True):
        cells = table[column]
        part = Ballots.of(table.rows, item=item, annotator=who, label=cells, question=asked)
        parts.append(part if with_blanks else part[cells.filled])
    ballots = Ballots.concat(parts)
    twins = {_roles.gold_twin(table, asked): asked for _, asked in pairs if options.gold is None}
    candidates = twins if pairs else {roles.gold: question}
    gold = {name: asked for name, asked in candidates.items() if name}
    trusted = [_roles.gold_ballots(table, item, table[name], asked) for name, asked in gold.items()]
    n_questions = max(len({asked for _, asked in pairs}), 1)
    return Reading(
        ballots,
        item,
        gold=Ballots.concat(trusted),
        n_blanks=(len(table) * len(answering) - len(ballots)) // n_questions,
        is_unnamed=not pairs and not asking,
        **_roles.described(table, voters, item=item_names, gold=list(gold), question=asking),
    )
