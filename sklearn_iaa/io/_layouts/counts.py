"""A row per item, and a column per class that holds its number of votes."""

from dataclasses import replace

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._messages import preview, warn
from ...exceptions import InputWarning
from .. import _names
from .._answers import by_position
from .._ballots import Ballots, Reading
from .._cells import number_in, text_of, whole_number
from .._formats.document import Document
from .._options import Options, advice
from .._spellings import is_mark
from .._table import Column, Table
from . import roles as _roles
from .voters import id_column

_SAMPLE_ROWS = 2000
_FEWEST_ROWS = 5
_MOST_VOTES = 2**31
# Among more columns than this, no subset is tried.
_MOST_SEARCHED = 50


def _count(text: str) -> int:
    """Return a cell's number of votes: 0 if it is empty or says NA, and -1 if it is no count."""
    number = 0 if not text or is_mark(text) else int(whole_number(text) or -1)
    return number if 0 <= number < _MOST_VOTES else -1


def numbers_in(table: Table, names: list[str]) -> Ints:
    """Return the counts, of shape (n_rows, n_names)."""
    columns = (table[name].compact() for name in names)
    return np.column_stack([np.array(list(map(_count, c.texts)))[c.codes] for c in columns])


def _mostly_counts(column: Column) -> bool:
    """Tell a column of counts, even with a few faulty cells: those are refused later."""
    n_faulty = sum(n for text, n in column.uses.items() if _count(text) < 0)
    return 5 * n_faulty < sum(column.uses.values())


def _nearly_all(holds: Bools) -> bool:
    return bool(holds.mean() >= 0.9)


def has_fixed_total(counts: Ints) -> bool:
    """Tell rows that differ but add up to the same number, as votes on an item do."""
    totals = counts.sum(axis=1)
    is_even = (counts == counts[:, :1]).all(axis=1)
    varies = bool((counts != counts[0]).any()) and is_even.mean() < 0.5
    return varies and np.median(totals) > 1 and _nearly_all(totals == np.median(totals))


def _run_with_fixed_total(numbers: dict[str, Ints]) -> list[str]:
    """Return the most neighbouring columns that add up to the same number in each row."""
    names = list(numbers) if len(numbers) <= _MOST_SEARCHED else []
    for size in range(len(names) - 2, 1, -1):
        for start in range(len(names) - size + 1):
            run = names[start : start + size]
            if has_fixed_total(np.column_stack([numbers[name] for name in run])):
                return run
    return []


def _class_columns(
    table: Table, names: list[str], *, is_suspected: bool = True
) -> tuple[list[str], bool]:
    """Return the columns that may hold counts, and whether their totals prove it.

    A few columns of labels may have a fixed total by chance, so those are only sought in a
    table that ``is_suspected`` of holding counts.
    """
    sample = table.take(slice(_SAMPLE_ROWS))
    numeric = [
        name for name in names if name and not _names.is_id(name) and _mostly_counts(sample[name])
    ]
    derived = ("remark", "total", "label", "item")
    usual = [name for name in numeric if not any(_names.find([name], role) for role in derived)]
    if len(numeric) < 2:
        return usual, False
    numbers = dict(zip(numeric, numbers_in(sample, numeric).T, strict=True))
    # Perhaps one column is something else, such as a total, a year or an id.
    but_one = (
        [[n for n in usual if n != name] for name in usual] if len(usual) <= _MOST_SEARCHED else []
    )
    for chosen in usual, numeric, *but_one:
        if len(chosen) > 1:
            counts = np.column_stack([numbers[name] for name in chosen])
            others = (numbers[name] for name in numeric if name not in chosen)
            has_total = any(_nearly_all(other == counts.sum(axis=1)) for other in others)
            if has_fixed_total(counts) or (has_total and _repel(counts)):
                return chosen, True
    if is_suspected and (run := _run_with_fixed_total({name: numbers[name] for name in usual})):
        return run, True
    first = next(iter(table))
    is_id = first in usual and table[first].is_unique and len(usual) > 2
    return [name for name in usual if not (is_id and name == first)], False


def _mean_correlation(counts: Ints) -> float:
    varying: Floats = counts[:, counts.std(axis=0) > 0].astype(float)
    n_columns = varying.shape[1]
    if n_columns < 2:
        return 1.0
    total = (varying / varying.std(axis=0)).sum(axis=1)
    return float((total.var() - n_columns) / (n_columns * (n_columns - 1)))


def _repel(counts: Ints) -> bool:
    """Tell columns of which one is large where the others are small; annotators do the reverse."""
    return counts.max() > 1 and _mean_correlation(counts) < 0


def _looks_like_counts(sample: Table, names: list[str], is_proven: bool) -> bool:
    counts = numbers_in(sample, names)
    if not _nearly_all(counts >= 0) or (counts.min() < 0 and not is_proven):
        return False
    filled = np.column_stack([sample[name].filled for name in names])
    if not _nearly_all(filled):
        # Gaps in a table of labels also make columns repel each other.
        return is_proven and len(set(filled.sum(axis=1))) > 1 and counts[filled].min() > 0
    if is_proven or len(counts) < 2 * _FEWEST_ROWS or counts.max() < 2 or counts.min() > 0:
        return is_proven
    # Three standard errors below what annotators who only guess would give.
    n_pairs = len(names) * (len(names) - 1) / 2
    below_chance = max(-3 / np.sqrt(len(counts) * n_pairs), -0.4 / (len(names) - 1))
    values, uses = np.unique(counts, return_counts=True)
    has_long_tail = len(values) >= 8 and uses[0] > 2 * uses[2:].max()
    return _mean_correlation(counts) < (0.1 if has_long_tail else below_chance)


def _refuse_shares(sample: Table, names: list[str]) -> None:
    """Refuse fractions that add up to 1 in each row, from which the votes cannot be told."""
    shares = {}
    for name in names:
        column = sample[name]
        values = np.array([number_in(text or "0") for text in column.texts], dtype=float)
        if ((values >= 0) & (values <= 1)).all() and (values % 1).any():
            shares[name] = values[column.codes]
    # Shares are often rounded to two digits.
    if len(sample) >= _FEWEST_ROWS and _nearly_all(
        np.abs(sum(shares.values()) - np.ones(1)) < 0.03
    ):
        if _roles.share_labels(sample, [name for name in names if name not in shares]):
            return  # they stand beside the votes themselves
        raise ValueError(
            f"The columns {preview(list(shares), 12)} add up to 1, so they may be each class's "
            "share of the votes. If so, multiply them by the number of votes, and give "
            f"{advice(layout='counts')}. If each holds an annotator's labels, give "
            f"{advice(layout='wide')}."
        )


def recognise(document: Document, options: Options) -> bool:
    """Refuse a table that looks like counts, since its numbers could also be labels."""
    table = document.table
    rest = _roles.find_roles(table, options).rest
    sample = table.take(slice(_SAMPLE_ROWS))
    _refuse_shares(sample, rest)
    names, is_proven = _class_columns(table, rest, is_suspected=False)
    if len(table) < 3 or len(names) < 2:
        return False
    if all(_names.mentions(name, "person") for name in names) and not is_proven:
        return False
    if _looks_like_counts(sample, names, is_proven):
        doubt = (
            f"The columns {preview(_class_columns(table, rest)[0], 12)} may count the votes for "
            f"each class. If so, give {advice(layout='counts')}. If each holds an annotator's "
            f"labels, give {advice(layout='wide')}."
        )
        if len(table) >= _FEWEST_ROWS:
            raise ValueError(doubt)
        warn(doubt, InputWarning)
    return False


def _spread(table: Table, name: str, classes: list[str]) -> tuple[Table, list[str]]:
    """Give a column to each position of a column of lists."""
    columns = by_position(table[name], name, "|;, ")
    classes = classes or [str(position) for position in range(len(columns))]
    if len(classes) != len(columns):
        raise ValueError(
            f"Expected {len(classes)} counts in each cell of {name!r}. Name a class for each "
            "position with classes=."
        )
    return Table(dict(zip(classes, columns, strict=True)), table.rows), classes


def read(document: Document, options: Options) -> Reading:
    """Read the columns that classes= names or else those of numbers, or a column of lists."""
    table = document.table
    given = [text_of(name) for name in _names.listed(table, options.classes)]
    if options.label is None:
        names = _names.require_all(table, given, "classes")
        roles = _roles.find_roles(table, replace(options, annotators=names))
        used = names = names or _class_columns(table, roles.rest)[0]
        source = table
    else:
        roles = _roles.find_roles(table, options)
        used = _names.require_all(table, options.label, "label")[:1]
        source, names = _spread(table, used[0], given)
    if len(names) < 2:
        raise ValueError(
            f"Expected a column of whole numbers for each class, but of {preview(list(table), 12)} "
            f"only {preview(names)} is one. Name the columns of counts with classes= or, if each "
            "row counts one label, leave out layout=."
        )
    table.refuse_repeated(used)
    item_names = roles.item or id_column(table, roles.rest, used)
    item = _roles.pooled_ids(table, item_names, [*roles.rest, *used], options)
    counts = numbers_in(source, names)
    for row, column in np.argwhere(counts < 0)[:1]:
        raise ValueError(
            f"Row {table.rows[row]} holds {source[names[column]][[row]].tolist()[0]!r} under "
            f"{names[column]!r}, expected a whole number of votes. Mend it, multiply shares by "
            "the number of votes, or name the columns of counts with classes=."
        )
    row, column = np.nonzero(counts)
    # From JSON such as {"counts": {"cat": 2}}, the columns are "counts.cat" and so on.
    is_nested = not given and len({name.rpartition(".")[0] for name in names}) == 1
    if is_nested and document.format.startswith("json"):
        names = [name.rpartition(".")[2] for name in names]
    label = Column.of(names)[column]
    return Reading(
        Ballots.of(
            table.rows[row], counts[row, column], item=item[row], label=label, question="label"
        ),
        item,
        gold=_roles.gold_ballots(table, item, table.get(roles.gold), "label"),
        classes=names,
        is_anonymous=True,
        is_unnamed=True,
        **_roles.described(table, [], item=item_names, counts=used, gold=roles.gold),
    )
