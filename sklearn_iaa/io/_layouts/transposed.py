"""A row per annotator and a column per item, as a form or a survey gives."""

import re
from collections import Counter

import numpy as np

from ..._arrays import Ints
from ..._messages import preview, warn
from ...exceptions import InputWarning
from .. import _names
from .._answers import SEPARATORS, by_position, word
from .._ballots import Ballots, Reading
from .._formats.document import Document
from .._options import Options, advice
from .._table import Column, Table
from . import roles as _roles
from .voters import sampled_codes
from .wide import blanks_are_answers, question_name

# A question, a sentence or a file's name.
_CONTENT = re.compile(
    r".*\?.*|(\S+\s+){4}.*|.*\.(jpe?g|png|gif|tiff?|wav|mp[34]|txt|pdf)", re.DOTALL
)
_RESPONDENT_IDS = ("name", "email", "emailaddress", "responseid")
# These may as well number a form's respondents as items.
_VAGUE_IDS = ("id", "key", "no", "index", "responseid")
_FEWEST_ITEMS = 3
_MANY_COLUMNS = 8
_CLEARLY_MORE_ALIKE = 0.15  # as a difference between shares of agreeing pairs


def _is_about_respondent(name: str) -> bool:
    usual = any(_names.find([name], role) for role in ("remark", "annotator"))
    return not name or usual or _names.plain(name) == "name" or _names.mentions(name, "respondent")


def _most(names: list[str], kind: str) -> bool:
    fits = [_names.mentions(n, kind) or (kind == "thing" and _CONTENT.fullmatch(n)) for n in names]
    return 2 * sum(map(bool, fits)) > len(names)


def _agreement_in_rows(codes: Ints) -> float:
    """Return the share of equal pairs among the answers in a row; -1 is no answer."""
    row, column = np.nonzero(codes >= 0)
    per_row = np.bincount(row)
    per_label = np.unique(row * (codes.max() + 1) + codes[row, column], return_counts=True)[1]
    n_pairs = per_row @ (per_row - 1)
    return float(per_label @ (per_label - 1) / n_pairs) if n_pairs else np.nan


def _rows_are_items(table: Table, names: list[str]) -> bool:
    """Tell that answers are much more alike along a row than down a column, as an item's are."""
    codes = sampled_codes(table, names)
    return _agreement_in_rows(codes) > _agreement_in_rows(codes.T) + _CLEARLY_MORE_ALIKE


def recognise(document: Document, options: Options) -> bool:
    """Tell rows that are annotators from the names of the columns and the table's shape."""
    table = document.table
    if options.label is not None or len(table.columns) <= _FEWEST_ITEMS:
        return False
    roles = _roles.find_roles(table, options)
    names = [name for name in roles.rest if not _is_about_respondent(name)]
    usual = [name for name in _names.find(roles.rest, "annotator") if table[name].is_unique]
    who = roles.annotator or (None if roles.item else next(iter(usual), None))
    if len(names) < _FEWEST_ITEMS or _names.find(names, "label") or _most(names, "person"):
        return False
    if (who and (roles.item or not table[who].is_unique)) or options.item is not None:
        return False
    if not _roles.share_labels(table, names):
        return False
    are_things = _most(names, "thing")
    is_flat = len(names) >= _MANY_COLUMNS and len(names) > len(table)
    is_very_flat = is_flat and len(names) >= 2 * _MANY_COLUMNS
    if who and (are_things or is_flat):
        return True
    is_form = not roles.item and any(_names.mentions(name, "respondent") for name in table)
    first = table[_roles.own_columns(table)[0]]
    are_people = _most(list(first[:100].uses), "person")
    # The shape and the columns' names are only hints, which the answers can overrule.
    is_hinted = (are_things or is_flat) and not (who or are_people or is_form)
    if is_hinted and _rows_are_items(table, names):
        return False
    has_vague_ids = not roles.item or _names.plain(roles.item[0]) in _VAGUE_IDS
    if who or are_people or (has_vague_ids and (are_things or is_form or is_very_flat)):
        raise ValueError(
            f"The table has {len(table):,} rows under the columns {preview(names)}. If each row "
            f"is an annotator, give {advice(transpose=True)}. If each row is an item, give "
            f"{advice(layout='wide')}."
        )
    has_no_named_ids = has_vague_ids or roles.item == [""]
    if are_things or (is_flat and (has_no_named_ids or len(names) > 10 * len(table))):
        warn(
            f"The table has {len(table):,} rows and {len(names):,} columns, such as "
            f"{preview(names, 3)}, so it looks transposed. If each row is an annotator, give "
            f"{advice(transpose=True)}.",
            InputWarning,
        )
    return False


def _annotator_column(table: Table, options: Options) -> str | None:
    if options.annotator is not None or _names.find(table, "annotator"):
        return _names.choose(table, "annotator", options.annotator)
    first, *others = _roles.own_columns(table)
    for name in table:
        if _names.plain(name) in _RESPONDENT_IDS and table[name].filled.all():
            return name
    labels = set().union(*(_roles.vocabulary(table[name]) for name in others))
    is_id = _is_about_respondent(first) or _names.is_id(first) or _names.find([first], "item")
    is_own = not _roles.vocabulary(table[first]) & labels
    return first if table[first].is_unique and (is_id or is_own) else None


def _item_columns(table: Table, names: list[str]) -> list[str]:
    """Return the columns whose answers other columns have too."""
    users = Counter(label for name in names for label in _roles.vocabulary(table[name]))

    def is_apart(name: str) -> bool:
        uses = table[name].uses
        return 2 * sum(n for text, n in uses.items() if users[word(text)] < 2) > sum(uses.values())

    apart = [name for name in names if is_apart(name)]
    # With many classes, each item may well have answers of its own.
    if not apart or 2 * len(apart) > len(names):
        return names
    warn(
        f"The columns {preview(apart)} hold answers that the others lack, so they were ignored. "
        "If they are items, name every column of votes with annotators=.",
        InputWarning,
    )
    return [name for name in names if name not in apart]


def read(document: Document, options: Options) -> Reading:
    """Read a column per item. A row named like a gold column is gold."""
    table = document.table
    who = _annotator_column(table, options)
    names = _names.require_all(table, options.annotators, "annotators") or _item_columns(
        table, [name for name in table if name != who and not _is_about_respondent(name)]
    )
    table.refuse_repeated([who, *names])
    described = _roles.described(table, names, annotator=who)
    annotator = _roles.item_ids(table, [who] if who else [])
    key = _names.choose(annotator.uses, "gold", options.gold or None)
    is_key, question = annotator.test(lambda name: name == key), question_name(options)
    # A lone column may hold all of an annotator's labels, in the order of the items.
    is_lone = len(names) == 1 and options.checkboxes is None
    if is_lone and len(columns := by_position(table[names[0]], names[0], SEPARATORS)) > 1:
        names = [str(number) for number in range(1, len(columns) + 1)]
        table = Table(dict(zip(names, columns, strict=True)), table.rows)
    ballots = Ballots.concat(
        [
            Ballots.of(
                table.rows, item=name, annotator=annotator, label=table[name], question=question
            )
            for name in names
        ]
    )
    is_key = np.tile(is_key, len(names))
    is_answer = ballots.label.filled | blanks_are_answers(table, names, options)
    return Reading(
        ballots[is_answer & ~is_key],
        Column.of(names),
        Table({}, np.arange(len(names))),
        ballots[is_answer & is_key],
        columns=described["columns"],
        ignored_columns=described["ignored_columns"],
        n_blanks=int((~is_answer & ~is_key).sum()),
        is_unnamed=True,
    )
