"""A row per item, and a column per class that holds its number of votes."""

from dataclasses import replace

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._messages import preview
from .. import _names
from .._answers import labels_in, separator_of
from .._ballots import Ballots, Reading
from .._cells import text_of, whole_number
from .._formats.document import Document
from .._options import Options, advice
from .._spellings import is_mark
from .._table import Column, Table
from . import roles as _roles
from .voters import id_column

_SAMPLE_ROWS = 2000
_FEWEST_ROWS = 5
_MOST_VOTES = 2**31


def _count(text: str) -> int:
    """Return a cell's number of votes: 0 if it is empty or says NA, and -1 if it is no count."""
    number = 0 if not text or is_mark(text) else int(whole_number(text) or -1)
    return number if 0 <= number < _MOST_VOTES else -1


def _numbers(table: Table, names: list[str]) -> Ints:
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
    varies = len(np.unique(counts, axis=0)) > 1 and is_even.mean() < 0.5
    return varies and np.median(totals) > 1 and _nearly_all(totals == np.median(totals))


def _class_columns(table: Table, names: list[str]) -> tuple[list[str], bool]:
    """Return the columns that may hold counts, and whether their totals prove it."""
    sample = table.take(slice(_SAMPLE_ROWS))
    numeric = [
        name for name in names if name and not _names.is_id(name) and _mostly_counts(sample[name])
    ]
    derived = ("remark", "total", "label", "item")
    usual = [name for name in numeric if not any(_names.find([name], role) for role in derived)]
    if len(numeric) < 2:
        return usual, False
    numbers = dict(zip(numeric, _numbers(sample, numeric).T, strict=True))
    # Perhaps one column is something else, such as a total, a year or an id.
    but_one = [[n for n in usual if n != name] for name in usual] if len(usual) <= 50 else []
    for chosen in usual, numeric, *but_one:
        if len(chosen) > 1:
            counts = np.column_stack([numbers[name] for name in chosen])
            others = (numbers[name] for name in numeric if name not in chosen)
            has_total = any(_nearly_all(other == counts.sum(axis=1)) for other in others)
            if has_fixed_total(counts) or (has_total and _repel(counts)):
                return chosen, True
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
    counts = _numbers(sample, names)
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


def recognise(document: Document, options: Options) -> bool:
    """Refuse a table that looks like counts, since its numbers could also be labels."""
    table = document.table
    rest = _roles.find_roles(table, options).rest
    names, is_proven = _class_columns(table, rest)
    if len(table) < _FEWEST_ROWS or len(names) < 2:
        return False
    if all(_names.mentions(name, "person") for name in names) and not is_proven:
        return False
    sample = table.take(slice(_SAMPLE_ROWS))
    if _looks_like_counts(sample, names, is_proven):
        raise ValueError(
            f"The columns {preview(names, 12)} may count the votes for each class. If so, give "
            f"{advice(layout='counts')}. If each holds an annotator's labels, give "
            f"{advice(layout='wide')}."
        )
    return False


def _spread(table: Table, name: str, classes: list[str]) -> tuple[Table, list[str]]:
    """Give a column to each position of a column of lists."""
    cells = table[name].compact()
    separator = separator_of(cells.uses, "|;, ")
    lists = [labels_in(text, separator) if text else [] for text in cells.texts]
    classes = classes or [str(position) for position in range(max(map(len, lists)))]
    if any(len(counts) not in (0, len(classes)) for counts in lists):
        raise ValueError(
            f"Expected {len(classes)} counts in each cell of {name!r}. Name a class for each "
            "position with classes=."
        )
    columns = {
        label: Column.of([counts[i] if counts else "" for counts in lists])[cells.codes]
        for i, label in enumerate(classes)
    }
    return Table(columns, table.rows), classes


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
            f"only {preview(names)} is one. Name the columns of counts with classes=."
        )
    table.refuse_repeated(used)
    item_names = roles.item or id_column(table, roles.rest, used)
    item = _roles.pooled_ids(table, item_names, [*roles.rest, *used], options)
    counts = _numbers(source, names)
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
