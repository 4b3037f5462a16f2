"""Which columns of a plain table name the item, the annotator, the question and the gold."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from ..._annotations.labels import MAX_CLASSES
from ..._messages import preview
from .. import _names
from .._answers import word
from .._ballots import Ballots
from .._options import ROW_NUMBER, Options, advice
from .._table import Column, Table, as_ids, groups, joined, n_groups, varies_within

# Item ids may be made of up to this many columns without the user naming them.
_MOST_PARTS = 4
# Of this many columns, two hold the same labels if any do.
_MOST_COMPARED = 40


@dataclass(frozen=True)
class Roles:
    """The columns that are known from the options or by their names."""

    item: list[str]
    annotator: str | None
    gold: str | None
    rest: list[str]


def item_ids(table: Table, names: Sequence[str]) -> Column:
    """Return each row's item: a column, several joined by "/", or the row's number."""
    if not names or (names[0] == ROW_NUMBER and ROW_NUMBER not in table):
        return Column.of((table.rows - table.header_row).tolist())
    parts = [as_ids(table[name]) for name in names]
    if len(parts) == 1:
        return parts[0]
    ids = joined(parts, lambda row: "/".join(row) if any(row) else "")
    if n_groups(ids) == n_groups(*parts):
        return ids
    # Without escapes, ("a/b", "c") and ("a", "b/c") would be one item.
    escapes = {ord("\\"): "\\\\", ord("/"): "\\/"}
    return joined(parts, lambda row: "/".join(part.translate(escapes) for part in row))


def named_item(table: Table, options: Options) -> list[str]:
    """Return the columns that item= names."""
    if options.item == ROW_NUMBER:
        return [ROW_NUMBER]
    return _names.require_all(table, options.item, "item")


def vocabulary(column: Column) -> set[str]:
    """Return a column's labels, roughly spelled; none if they are too many to be classes."""
    return set() if column.n_distinct > MAX_CLASSES else set(map(word, column.uses)) - {""}


def share_labels(table: Table, names: Sequence[str]) -> bool:
    """Tell whether two of these columns hold much the same labels, as annotators do."""
    names = [name for name in names if not (_names.is_aside(name) or _names.is_id(name))]
    labels = [vocabulary(table[name]) for name in names[:_MOST_COMPARED]]
    return any(a & b and 2 * len(a & b) >= len(a | b) for a, b in combinations(labels, 2))


def _counts_rows(column: Column) -> bool:
    ends = column[[0, -1]].tolist()
    return ends in (["0", str(len(column) - 1)], ["1", str(len(column))])


def own_columns(table: Table) -> list[str]:
    """Return the columns, but for a saved index that only counts the rows."""
    return [name for name in table if name or not _counts_rows(table[name])]


def _find_item(table: Table, free: list[str], has_annotator: bool) -> list[str]:
    found = _names.find(free, "item")
    if len(found) > 1:
        finest = max(found, key=lambda name: table[name].n_distinct)
        together = n_groups(*(table[name] for name in found)) > n_groups(table[finest])
        raise ValueError(
            f"Each of the columns {preview(found)} could hold the item. Choose, as with "
            f"{advice(item=found if together else finest)}."
        )
    # A column of sentences gives way to one of ids that tells the same rows apart.
    if found and not (_names.is_text(found[0]) and table[found[0]].is_unique):
        return found
    ids = [name for name in free if _names.is_id(name) and not _names.find([name], "annotator")]
    # An index that a program saved holds ids, unless it only counts the rows.
    if "" in free and table[""].is_unique and "" in own_columns(table):
        ids.append("")
    unique = [name for name in ids if table[name].is_unique]
    if unique and not has_annotator:
        return unique[:1]
    repeated = [name for name in ids if name not in unique]
    return found or (repeated if len(repeated) == 1 else [])


def _is_wide_despite(table: Table, item: list[str], name: str, rest: list[str]) -> bool:
    """Tell a column that only has an annotator's name, as that of a voter called "llm" has."""
    if _names.find(table, "label") or (item and not item_ids(table, item).is_unique):
        return False
    if not item and table[name].is_unique:  # such as participants who are rated, or who rate
        return True
    others = [other for other in rest if other != name]
    own = vocabulary(table[name])
    return all(map(_names.is_aside, others)) or any(
        2 * len(own & vocabulary(table[other])) > len(own) for other in others
    )


def find_roles(table: Table, options: Options) -> Roles:
    """Return the columns with a known role, and the rest."""
    if not len(table) or (len(table.columns) < 2 and options.layout != "lists"):
        raise ValueError(
            f"Expected a header and rows of several columns, got {len(table)} rows under "
            f"{preview(list(table))}. Check the file, or give delimiter= or header_row=."
        )
    item = named_item(table, options)
    voting = _names.require_all(table, options.annotators, "annotators")
    voting += _names.require_all(table, options.label, "label")
    annotator = None
    if options.annotator is not None:
        annotator = _names.require(table, str(options.annotator), "annotator")
    free = [name for name in table if name not in {*item, *voting, annotator}]
    gold = None
    if options.gold is not False:
        # A name such as "_golden" is a tool's own flag.
        usual = [name for name in free if not name.startswith("_")]
        gold = _names.choose(table if options.gold else usual, "gold", options.gold)
    free = [name for name in free if name != gold]
    may_be_long = options.annotators is None and options.layout in (None, "long")
    if not item:
        has_annotator = annotator is not None or bool(_names.find(free, "annotator"))
        item = _find_item(table, free, may_be_long and has_annotator)
    rest = [name for name in free if name not in item]
    if annotator is None and may_be_long:
        usual = _names.find(rest, "annotator")
        if options.layout or not (usual and _is_wide_despite(table, item, usual[0], rest)):
            annotator = _names.choose(rest, "annotator", None)
    table.refuse_repeated([*item, *voting, annotator, gold])
    return Roles(item, annotator, gold, [name for name in rest if name != annotator])


def question_column(table: Table, item: Column, rest: Sequence[str]) -> str | None:
    """Return the column that names each row's question, if there is one."""
    # A question that is the same throughout an item is only the item's text.
    found = _names.find(rest, "question")[:1]
    return next((name for name in found if varies_within(item, table[name])), None)


def further_item_columns(table: Table, keys: list[Column], spare: Sequence[str]) -> list[str]:
    """Return the fewest spare columns that, with ``keys``, tell nearly all rows apart."""
    added: list[str] = []
    n_repeats = at_first = len(table) - n_groups(*keys)
    while spare and len(added) < _MOST_PARTS and n_repeats:
        known = [*keys, *(table[name] for name in added)]
        left = {name: len(table) - n_groups(*known, table[name]) for name in spare}
        best = min(left, key=left.__getitem__)
        if left[best] == n_repeats:
            break
        added, n_repeats = [*added, best], left[best]
    # The labels may have been the best first step, and be needless beside the later ones.
    for name in added[:-1]:
        others = [other for other in added if other != name]
        if len(table) - n_groups(*keys, *(table[other] for other in others)) <= n_repeats:
            added = others
    # Real files have a few true repeats as well.
    return [name for name in table if name in added] if n_repeats <= 0.1 * at_first else []


def refuse_repeated_ids(
    table: Table,
    item_names: list[str],
    keys: list[Column],
    names: list[str],
    otherwise: str,
) -> None:
    """Refuse several rows for an item, unless they are copies in the columns ``names``."""
    if keys[0].is_unique:
        return
    table, keys = table.take(keys[0].filled), [key[keys[0].filled] for key in keys]
    if n_groups(*keys, *(table[name] for name in names)) == n_groups(*keys):
        return
    again = np.ones(len(table), dtype=bool)
    again[np.unique(groups(*keys), return_index=True)[1]] = False
    # Votes and sentences tell rows apart too, but are not what names an item.
    labels = {name: vocabulary(table[name]) for name in names if not table[name].is_unique}
    spare = [name for name, own in labels.items() if list(labels.values()).count(own) == 1]
    spare.sort(key=lambda name: table[name].n_distinct)
    if added := further_item_columns(table, keys, spare):
        remedy = f"If {preview(added)} is part of the item, give {advice(item=item_names + added)}"
    else:
        remedy = f"If each row is an item of its own, give {advice(item=ROW_NUMBER)}"
    raise ValueError(
        f"The items {preview(list(keys[0][again].uses))} have several rows, such as row "
        f"{table.rows[again][0]}. {remedy}. {otherwise}"
    )


def pooled_ids(table: Table, item_names: list[str], names: list[str], options: Options) -> Column:
    """Return the ids of rows that each hold several votes. Only item= pools an item's rows."""
    item = item_ids(table, item_names)
    if options.item is None:
        pool = f"To pool the votes in those rows, give {advice(item=item_names)}."
        refuse_repeated_ids(table, item_names, [item], names, pool)
    return item


def gold_ballots(table: Table, item: Column, column: Column, question: Column | str) -> Ballots:
    """Return the filled cells of a column of gold labels."""
    return Ballots.of(table.rows, item=item, label=column, question=question)[column.filled]


def described(table: Table, used: Sequence[str], **roles: Any) -> dict[str, Any]:
    """Return the fields of a ``Reading`` that say which columns had which role, or none."""
    named = {
        role: [name] if isinstance(name, str) else name for role, name in roles.items() if name
    }
    taken = {*used, *(name for names in named.values() for name in names)}
    return {
        "fields": table,
        "item_columns": [name for name in named.get("item", []) if name in table],
        "columns": {role: names[0] if len(names) == 1 else names for role, names in named.items()},
        "ignored_columns": [name for name in table if name and name not in taken],
    }


def asked_columns(names: Sequence[str], options: Options) -> list[str]:
    """Return those of a table's columns that label=, question= or checkboxes= names."""
    wanted = [
        name
        for given in (options.label, options.question, options.checkboxes)
        for name in _names.listed(names, given)
    ]
    return list(dict.fromkeys(c for name in wanted for c in _names.matching(names, name)[:1]))


def wants_all(names: Sequence[str], options: Options) -> bool:
    """Tell whether the user asked for every question."""
    return isinstance(options.question, str) and options.question == "all" and "all" not in names


def gold_twin(table: Table, question: str) -> str | None:
    """Return the column that is named as a question's gold, as "topic_gold" is."""
    twins = {_names.plain(f"{question}gold"), _names.plain(f"gold{question}")}
    return next((name for name in table if _names.plain(name) in twins), None)
