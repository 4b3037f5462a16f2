"""A row per item, with all its votes in one cell: a list, or joined text."""

from dataclasses import replace
from itertools import chain

import numpy as np

from ..._arrays import Ints
from ..._messages import preview
from .. import _names
from .._answers import SEPARATORS, labels_in, listed_labels, separator_of
from .._ballots import Ballots, Reading
from .._cells import number_in
from .._formats.document import Document
from .._options import IN_READ_QUESTIONS, Options, advice
from .._table import Column, Table, as_ids
from . import roles as _roles
from .counts import has_fixed_total
from .voters import id_column

_SAMPLE_ROWS = 200
_JOINERS = SEPARATORS + "# "
_LONGEST_CELL = 10_000
# Lists with more different entries than this are words or tokens, unless they are named labels.
_MOST_LABELS = 30


def _lists(column: Column) -> list[list[str]]:
    """Return the first cells as lists; none if some are other structures."""
    texts = [text[:_LONGEST_CELL] for text in column[:_SAMPLE_ROWS].tolist() if text]
    if any(listed_labels(text) is None for text in texts):
        return []
    separator = separator_of(texts, _JOINERS)
    return [labels_in(text, separator) for text in texts]


def _is_named_for_votes(name: str) -> bool:
    return _names.mentions(name, "votes")


def _holds_votes(table: Table, name: str) -> bool:
    """Tell votes from sentences and sets of options: only votes say the same thing twice."""
    if any(other.startswith(f"{name}.") for other in table):  # its objects' keys are columns
        return False
    lists = [labels for labels in _lists(table[name]) if len(labels) > 1]
    n_repeating = sum(len(set(labels)) < len(labels) for labels in lists)
    if not lists or n_repeating < 0.3 * len(lists):
        return False
    if _is_named_for_votes(name):
        return True
    texts = table[name][:_SAMPLE_ROWS].uses
    if separator_of(texts, _JOINERS) == " ":  # "very very good" is one label
        return False
    is_decimal = all(number_in(text) is not None for text in texts)
    is_small = len(set(chain.from_iterable(lists))) <= _MOST_LABELS
    return is_small and not is_decimal and not _names.is_aside(name)


def recognise(document: Document, options: Options) -> bool:
    """Tell a table with a column of several votes, and no column that says who gave them all."""
    table = document.table
    if len(table.columns) < 2 or options.checkboxes is not None:
        return False
    names = _names.require_all(table, options.label, "label") or list(table)
    if not (found := [name for name in names if _holds_votes(table, name)]):
        return False
    roles = _roles.find_roles(table, options)
    if roles.annotator is not None:
        lengths = [list(map(len, _lists(table[name]))) for name in (roles.annotator, found[0])]
        # With a row per item, a column such as "model" describes the item.
        is_long = bool(roles.item) and not _roles.item_ids(table, roles.item).is_unique
        return lengths[0] == lengths[1] or not (is_long or options.annotator)
    others = [name for name in roles.rest if name not in found and not _names.find([name], "label")]
    return any(map(_is_named_for_votes, found)) or not _roles.share_labels(table, others)


def _refuse_counts(table: Table, name: str) -> None:
    lists = _lists(table[name])
    is_grid = len(set(map(len, lists))) == 1 and all(map(str.isdecimal, chain(*lists)))
    if is_grid and len(lists) >= 5 and has_fixed_total(np.array(lists, dtype=float)):  # type: ignore[arg-type]
        raise ValueError(
            f"The lists in {name!r} have equal sums, so they may count the votes for each class. "
            f"If so, give {advice(layout='counts', label=name)}. If they hold labels, give "
            f"{advice(layout='lists', label=name)}."
        )


def _refuse_annotators_lists(table: Table, name: str) -> None:
    """Refuse a few long lists of one length, beside nothing but their names."""
    lengths = set(map(len, _lists(table[name])))
    if len(table.columns) == 2 and len(lengths) == 1 and min(lengths) > 2 * len(table):
        raise ValueError(
            f"There are only {len(table)} lists in {name!r}, of {min(lengths):,} labels each. If "
            f"each is an annotator's, give {advice(transpose=True)}. If each is an item's, give "
            f"{advice(layout='lists')}."
        )


def _explode(column: Column) -> tuple[Column, Ints]:
    """Return the entries of all cells in turn, and the number of entries in each row."""
    column = column.compact()
    separator = separator_of(column.uses, _JOINERS)
    lists = [labels_in(text, separator) if text else [] for text in column.texts]
    sizes = np.array(list(map(len, lists)))
    lengths, starts = sizes[column.codes], (np.cumsum(sizes) - sizes)[column.codes]
    shift = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return Column.of(list(chain.from_iterable(lists)))[shift + np.arange(lengths.sum())], lengths


def _label_columns(table: Table, rest: list[str], options: Options) -> list[str]:
    if named := _names.require_all(table, options.label, "label"):
        return named
    found = [name for name in rest if _holds_votes(table, name)] or _names.find(rest, "label")
    if asked := _roles.asked_columns(rest, options):
        return asked
    if len(found) == 1 or (found and _roles.wants_all(rest, options)):
        return found
    if not found:
        raise ValueError(
            f"None of {preview(list(table), 12)} is known to hold lists of votes. "
            "Name it with label=."
        )
    raise ValueError(
        f"Each of the columns {preview(found, 20)} holds lists. Choose one, as with "
        f"{advice(label=max(found, key=_is_named_for_votes))}, or several, as with "
        f"{advice(label=found[:2])}{IN_READ_QUESTIONS}."
    )


def _annotator_column(table: Table, rest: list[str], label: str) -> str | None:
    """Return the column of names that has an entry for each vote."""
    lengths = list(map(len, _lists(table[label])))
    # Beside "votes.label", the names are in "votes.worker".
    prefix = label[: label.rfind(".") + 1]
    short = {name.removeprefix(prefix): name for name in rest}
    usual = [short[n] for role in ("annotators", "annotator") for n in _names.find(short, role)]
    return next((n for n in usual if list(map(len, _lists(table[n]))) == lengths), None)


def read(document: Document, options: Options) -> Reading:
    """Read a column of votes for each question, and perhaps one of the matching names."""
    table = document.table
    roles = _roles.find_roles(table, replace(options, layout="lists"))
    labels = _label_columns(table, roles.rest, options)
    rest = [name for name in roles.rest if name not in labels]
    who = roles.annotator or _annotator_column(table, rest, labels[0])
    table.refuse_repeated([who, *labels])
    item_names = roles.item or id_column(table, rest, [who or ""])
    item = _roles.pooled_ids(table, item_names, [*rest, *labels], options)
    names, n_names = _explode(table.get(who))
    parts = []
    for name in labels:
        if options.layout is None:
            _refuse_counts(table, name)
            _refuse_annotators_lists(table, name)
        votes, n_votes = _explode(table[name])
        if who and (unequal := (n_votes != n_names) & (n_votes > 0)).any():
            raise ValueError(
                f"The rows {preview(table.rows[unequal])} have unequally many entries in {name!r} "
                f"and {who!r}. Mend them, or leave out annotator=."
            )
        row = np.repeat(np.arange(len(table)), n_votes)
        annotator = as_ids(names[np.repeat(n_votes > 0, n_names)]) if who else ""
        parts.append(
            Ballots.of(
                table.rows[row], item=item[row], annotator=annotator, label=votes, question=name
            )
        )
    gold = roles.gold if len(labels) == 1 else None
    return Reading(
        Ballots.concat(parts),
        item,
        gold=_roles.gold_ballots(table, item, table.get(gold), labels[0]),
        is_anonymous=who is None,
        is_unnamed=len(labels) == 1
        and not _roles.asked_columns(labels, replace(options, label=None)),
        **_roles.described(table, [], item=item_names, annotator=who, label=labels, gold=gold),
    )
