"""A row per item, and a column per annotator."""

from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np

from ..._messages import preview, warn
from ...exceptions import InputWarning
from .. import _names
from .._ballots import Ballots, Reading
from .._formats.document import Document
from .._options import ROW_NUMBER, Options, advice
from .._table import Column, Table, groups, n_groups
from . import roles as _roles
from . import voters as _voters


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


def _refuse_repeated_ids(
    table: Table, item_names: list[str], keys: list[Column], voters: list[str], spare: list[str]
) -> None:
    """Refuse several rows for an item, unless they are copies."""
    named = keys[0].filled
    some = table if named.all() else table.take(named)
    keys = [key[named] for key in keys]
    if (n_items := n_groups(*keys)) == len(some):
        return
    if n_groups(*keys, *(some[name] for name in voters)) == n_items:
        return
    again = np.ones(len(some), dtype=bool)
    again[np.unique(groups(*keys), return_index=True)[1]] = False
    added = _roles.further_item_columns(some, keys, [n for n in spare if not _names.is_aside(n)])
    remedy = (
        f"If {preview(added)} is part of the item, give {advice(item=item_names + added)}"
        if added
        else f"Name a column of unique ids with item=, number the rows with "
        f"{advice(item=ROW_NUMBER)}"
    )
    raise ValueError(
        f"The items {preview(list(keys[0][again].uses))} have several rows, such as row "
        f"{some.rows[again][0]}. {remedy} or, for a row per vote, name the columns with "
        "annotator= and label=."
    )


def read(document: Document, options: Options) -> Reading:
    """Read a column per annotator, or per annotator and question."""
    table = document.table
    roles = _roles.find_roles(table, options)
    item_names, rest = roles.item, roles.rest
    kept = {n for name in _names.listed(table, options.keep) for n in _names.matching(table, name)}
    asking = None
    if item_names:
        asking = _roles.question_column(table, _roles.item_ids(table, item_names), rest)
    voters = _names.require_all(table, options.annotators, "annotators")
    is_guessed = not voters
    if is_guessed:
        free = [name for name in rest if name not in kept and name != asking]
        voters = _voters.find_voters(table, free, bool(item_names), options)
    table.refuse_repeated(voters)
    pairs = _voters.split_by_question(table, voters, _names.listed([], options.question))
    if is_guessed and not pairs:
        voters = _voters.check_voters(table, voters, free)
    if not voters:
        raise ValueError(
            f"None of the columns {preview(list(table), 12)} seems to hold votes. Name them with "
            "annotators= or, for a row per vote, name the columns with item=, annotator= and "
            "label=."
        )
    item_names = item_names or _voters.id_column(table, rest, voters)
    item = _roles.item_ids(table, item_names)
    spare = [name for name in rest if name not in voters and name != asking]
    _refuse_repeated_ids(table, item_names, [item, table.get(asking)], voters, spare)

    question = table[asking] if asking else question_name(options)
    names = voters
    if len(voters) == 1 and _names.find(voters, "label"):  # the file is named after its annotator
        names = [PurePosixPath(document.name).stem]
    meant: Sequence[tuple[str, Column | str]] = pairs or [(name, question) for name in names]
    with_blanks, parts = blanks_are_answers(table, voters, options), []
    for column, (who, asked) in zip(voters, meant, strict=True):
        cells = table[column]
        part = Ballots.of(table.rows, item=item, annotator=who, label=cells, question=asked)
        parts.append(part if with_blanks else part[cells.filled])
    ballots = Ballots.concat(parts)
    twins = {_roles.gold_twin(table, asked): asked for _, asked in pairs if options.gold is None}
    gold = {
        name: asked for name, asked in (twins if pairs else {roles.gold: question}).items() if name
    }
    trusted = [_roles.gold_ballots(table, item, table[name], asked) for name, asked in gold.items()]
    return Reading(
        ballots,
        item,
        gold=Ballots.concat(trusted),
        n_blanks=(len(table) * len(voters) - len(ballots)) // len({q for _, q in pairs} or {0}),
        is_unnamed=not pairs and not asking,
        **_roles.described(table, voters, item=item_names, gold=list(gold), question=asking),
    )
