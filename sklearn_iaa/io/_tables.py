"""Long and wide tables into ballots."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from .._messages import preview
from . import _names
from ._ballots import ballots
from ._cells import Texts, as_ids, as_text, each_distinct, whole_number
from ._options import Options

# With fewer values than this, a column's vocabulary proves nothing.
_ENOUGH = 5


def read_table(table: pd.DataFrame, options: Options, notes: dict[str, Any]) -> pd.DataFrame:
    """Find the layout and the columns, and return the ballots."""
    if table.empty or table.shape[1] < 2:
        raise ValueError(
            f"Expected a header and rows of several columns, got {len(table)} rows under "
            f"{preview(list(table))}. Check the file, or give delimiter= or header_row=."
        )
    table = table.set_axis(
        [name if name or not i else f"unnamed {i + 1}" for i, name in enumerate(table)], axis=1
    )
    if table.columns.has_duplicates:
        raise ValueError(
            f"The header repeats {preview(table.columns[table.columns.duplicated()])}. Rename "
            "those columns or, if the file has no header, give header_row=0."
        )
    given = {
        "item": options.item,
        "annotator": options.annotator,
        "label": options.label,
        "gold": options.gold_column,
    }
    is_wide = options.layout == "wide" or options.annotators is not None
    roles: dict[str, Any] = {
        role: _names.require(table, name, role) for role, name in given.items() if name is not None
    }
    voters = [_names.require(table, name, "annotators") for name in options.annotators or []]
    for role in [role for role in given if role not in roles]:
        free = [name for name in table if name not in (*roles.values(), *voters)]
        wanted = role in ("item", "gold") or (
            not is_wide and (role == "annotator" or _is_long(table, roles, options))
        )
        roles[role] = _names.choose(free, role, None) if wanted else None
        if role == "annotator" and options.layout is None and _is_a_voter(table, roles):
            roles[role] = None
    rest = [name for name in table if name not in roles.values()]
    if not is_wide and _is_long(table, roles, options):
        if options.item is None:
            _refuse_row_numbers(table, roles["item"], rest)
        return _long(table, roles, rest, notes)
    return _wide(table, roles, voters or rest, options, notes)


def _is_a_voter(table: pd.DataFrame, roles: dict[str, Any]) -> bool:
    """Tell an annotator called "llm" or "expert" from a column of annotators' names."""
    item, name = roles["item"], roles["annotator"]
    if item is None or name is None or _names.find(table, "label"):
        return False
    if not table[item].astype(str).is_unique:
        return False
    own = set(as_text(table[name])) - {""}
    others = (set(as_text(table[other])) for other in table if other not in (item, name))
    return any(2 * len(own & seen) > len(own) for seen in others)


def _refuse_row_numbers(table: pd.DataFrame, item: str | None, rest: list[str]) -> None:
    ids = [name for name in rest if _names.plain(name).endswith("id")]
    ids = [name for name in ids if not table[name].astype(str).is_unique]
    if item is not None and ids and table[item].astype(str).is_unique:
        raise ValueError(
            f"Column {item!r} differs in every row, so it may number the votes, and the items "
            f"may be in {preview(ids)}. Choose with item=."
        )


def _is_long(table: pd.DataFrame, roles: dict[str, Any], options: Options) -> bool:
    if options.layout == "long" or options.label is not None or options.annotator is not None:
        return True
    if roles["annotator"] is not None and (
        roles["item"] is not None or _names.find(table, "label") or table.shape[1] == 3
    ):
        return True
    return roles["item"] is not None and len(set(as_text(table[roles["item"]]))) <= 0.6 * len(table)


def _long(
    table: pd.DataFrame, roles: dict[str, Any], rest: list[str], notes: dict[str, Any]
) -> pd.DataFrame:
    missing = [role for role in ("item", "annotator", "label") if roles[role] is None]
    spare = [name for name in rest if name and not _names.find([name], "remark")]
    if len(missing) == len(spare) == 1:
        roles[missing.pop()] = spare[0]
    if missing:
        raise ValueError(
            f"The table seems to have a row per vote, but none of {preview(list(table), 12)} is "
            f"known to hold the {' or the '.join(missing)}. Name the columns with "
            f"{' and '.join(role + '=' for role in missing)}, or give layout=wide."
        )
    found = {role: table[name] for role, name in roles.items() if name is not None}
    for name in _names.find(rest, "question")[:1]:
        # A question that is the same throughout an item is only the item's text.
        if pd.Series(as_text(table[name])).groupby(as_text(found["item"])).nunique().max() > 1:
            found["question"], roles["question"] = table[name], name
    notes["layout"], notes["columns"] = (
        "long",
        {role: name for role, name in roles.items() if name is not None},
    )
    notes["ignored_columns"] = [name for name in table if name and name not in roles.values()]
    return ballots(table.index, **found)


def _wide(
    table: pd.DataFrame,
    roles: dict[str, Any],
    voters: list[str],
    options: Options,
    notes: dict[str, Any],
) -> pd.DataFrame:
    cells, item = {name: as_text(table[name]) for name in voters}, roles["item"]
    if options.annotators is None:
        voters, item = _voters(cells, item, options)
    if len(voters) < 2:
        raise ValueError(
            f"Expected a column for each of two or more annotators, but of "
            f"{preview(list(table), 12)} only {preview(voters)} holds votes. "
            "Name them with annotators= or, for a row per "
            "vote, name the columns with item=, annotator= and label=."
        )
    ids = (
        np.arange(1, len(table) + 1).astype(str).astype(object)
        if item is None
        else as_ids(table[item])
    )
    grid = np.column_stack([cells[name] for name in voters])
    _refuse_repeated_ids(ids, grid, table.index)
    notes["layout"], notes["columns"] = (
        "wide",
        {
            role: name
            for role, name in (("item", item), ("gold", roles["gold"]))
            if name is not None
        },
    )
    notes["ignored_columns"] = [
        name for name in table if name and name not in (*voters, item, roles["gold"])
    ]
    # A row without votes keeps one empty cell, so that its item is not lost.
    kept = grid != ""
    kept[~kept.any(axis=1), 0] = True
    notes["blanks"] = int(grid.size - kept.sum())
    row, column = np.nonzero(kept)
    gold = {} if roles["gold"] is None else {"gold": table[roles["gold"]].to_numpy()[row]}
    return ballots(
        table.index[row],
        item=ids[row],
        annotator=np.array(voters, dtype=object)[column],
        label=grid[kept],
        **gold,
    )


def _voters(
    cells: dict[str, Texts], item: str | None, options: Options
) -> tuple[list[str], str | None]:
    """Tell columns of votes from ids and remarks, by whether other columns use their values."""

    def word(text: str) -> str:
        return whole_number(text) or text.casefold()

    columns = {
        name: each_distinct(word, values[values != ""])
        for name, values in cells.items()
        if not _names.find([name], "remark")
    }
    users = Counter(value for values in columns.values() for value in set(values))
    if (
        item is None
        and options.header_row is None
        and sum(word(name) in users for name in columns) >= max(len(columns) - 1, 2)
    ):
        raise ValueError(
            f"The first row, {preview(list(cells))}, looks like votes. Give header_row=0 if the "
            "file has no header, or the header's number if these are annotators' names."
        )
    voters = []
    for position, (name, values) in enumerate(columns.items()):
        distinct = set(values)
        shared = sum(users[value] > 1 for value in distinct)
        is_first, unique = (
            not position and name == next(iter(cells)),
            len(distinct) == len(cells[name]),
        )
        if is_first and (not name or (item is None and unique and 2 * shared < len(distinct))):
            item = name if item is None else item
        elif (shared and not (unique and len(values) > 4 * shared)) or (
            len(values) < _ENOUGH and not name.startswith("unnamed ")
        ):
            voters.append(name)
        elif len(distinct) < len(values) / 2 or name.startswith("unnamed "):
            raise ValueError(
                f"Column {name!r} holds values such as {preview(sorted(distinct), 3)}, which no "
                "other column uses. Name the columns of votes with annotators= or, for a row "
                "per vote, name the columns with item=, annotator= and label=."
            )
    _refuse_strangers({name: columns[name] for name in voters})
    return voters, item


def _refuse_strangers(columns: dict[str, Texts]) -> None:
    """Refuse groups of columns with no label in common, such as names beside votes."""
    left = {name: set(values) for name, values in columns.items() if len(values) >= 2 * _ENOUGH}
    known = next(iter(left.values()), set())
    while joined := [name for name, labels in left.items() if labels & known]:
        known = known.union(*map(left.pop, joined))
    if left:
        raise ValueError(
            f"The columns {preview(list(left))} have no label in common with the others. "
            "Name the columns of votes with annotators=."
        )


def _refuse_repeated_ids(ids: Texts, grid: Texts, rows: pd.Index) -> None:
    again = np.flatnonzero(pd.Index(ids).duplicated(keep=False) & (ids != ""))
    distinct = pd.DataFrame(grid[again], ids[again]).reset_index().drop_duplicates()
    if (clash := distinct["index"].duplicated()).any():
        raise ValueError(
            f"The items {preview(distinct['index'][clash].unique())} have several rows, such as "
            f"row {rows[again[clash.idxmax()]]}. Name a column of unique ids with item= or, for a "
            "row per vote, name the columns with annotator= and label=."
        )
