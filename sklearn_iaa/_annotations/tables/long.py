"""Tables with a row per vote."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._arrays import Ints
from ..._messages import preview
from ..._validation import check_choice
from ..._votes.coded import Stated
from .. import guards
from ..contents import Contents
from ..frames import as_pandas
from ..labels import BLANK, factorize, locate, unknown_labels
from ..order import declared_order, ordered_categories
from ..rows import find_ids, order_is_open
from .coding import REPEATS, collect_votes, encode_on_scale
from .proba import from_confidence, from_vectors, likeliest, proba_columns


def read_long(
    table: Any,
    roles: Mapping[str, Any],
    items: Any,
    classes: Any,
    missing_values: Any,
    repeats: str,
    order: Any = None,
) -> Contents:
    """Read a row per vote; ``roles`` names the columns, and is as ``check_roles`` returns it."""
    check_choice("repeats", repeats, REPEATS)
    table = as_pandas(table, columns_of(roles))
    if not isinstance(table, pd.DataFrame):
        table = pd.DataFrame(table)
    roles = check_columns(table.columns, roles)
    if "proba" in roles and classes is None and not pd.api.types.is_list_like(order):
        classes = list(roles["proba"])
    labels = labels_in(table, roles)
    label, distinct = factorize(labels)
    categories = ordered_categories([labels.dtype], missing_values)
    scale = declared_order(order, categories, classes, distinct)
    categories = categories if order is None else None
    label, found, order = encode_on_scale(label, distinct, classes, missing_values, scale)
    label, stated = read_stated(table, roles, label, found)
    item, item_ids = _encode_items(table, _column_names(roles["item"]))
    annotator, annotators = None, pd.Index([])
    if "annotator" in roles:
        annotator, annotators = encode_ids(table[roles["annotator"]])
    for role, codes in (("item", item), ("annotator", annotator)):
        if codes is not None and len(codes) and codes.min() == BLANK:
            orphans = table.index[(codes == BLANK) & (label != BLANK)]
            if len(orphans):
                raise ValueError(
                    f"{len(orphans):,} votes have no {role} in column {roles[role]!r}, "
                    f"at rows {preview(orphans)}. Fill it in, or drop those rows."
                )
    if items is None:
        guessed = order_is_open(item_ids, as_met=_are_met_in_order(item))
    else:
        guessed, (item, item_ids) = False, _reorder(item, item_ids, items)
    votes = collect_votes(
        item, annotator, label, (len(item_ids), len(annotators), len(found)), repeats, stated
    )
    blanks = int(np.count_nonzero(label == BLANK))
    if classes is None and isinstance(scale, bool):
        guards.refuse_free_text(len(label) - blanks, found)
    superseded = 0 if annotator is None else len(label) - blanks - len(votes.label)
    notes = {"blanks": blanks, "repeats": superseded}
    return Contents(votes, item_ids, annotators, found, True, notes, order, categories, guessed)


def columns_of(roles: Mapping[str, Any]) -> list[Hashable]:
    """List every column that has a role."""
    return [name for names in roles.values() for name in _column_names(names)]


def labels_in(table: pd.DataFrame, roles: Mapping[str, Any]) -> pd.Series:
    """Return the column of labels, which is blank if probabilities stand in for it."""
    return table[roles["label"]] if "label" in roles else pd.Series(np.nan, table.index)


def _are_met_in_order(item: Ints) -> bool:
    """Tell whether the items first occur in the order of their codes."""
    # The first rows nearly always tell, and spare a pass over all.
    return all(
        np.diff(np.maximum.accumulate(codes), prepend=-1).max(initial=0) <= 1
        for codes in (item[:1000], item)
    )


def read_stated(
    table: pd.DataFrame, roles: Mapping[str, Any], label: Ints, classes: NDArray[Any]
) -> tuple[Ints, Stated | None]:
    """Return the label of each row, and any probabilities that the rows state."""
    if "confidence" in roles:
        stated = from_confidence(table[roles["confidence"]], label, len(classes))
    elif "proba" in roles:
        names, place = list(roles["proba"].values()), locate(roles["proba"], classes)
        if (place < 0).any():
            raise unknown_labels(np.array(list(roles["proba"]), object)[place < 0], classes)
        stated = from_vectors(table[names], place, len(classes), f"the columns {preview(names)}")
        label = likeliest(stated, label, table[[*_column_names(roles["item"]), roles["annotator"]]])
    else:
        return label, None
    return label, stated if len(stated.vote) else None


def check_roles(classes: Any, **given: Any) -> dict[str, Any]:
    """Return the column or columns of each role that is given; for "proba", those by class."""
    roles = {role: name for role, name in given.items() if name is not None}
    if "proba" in roles:
        roles["proba"] = proba_columns(roles["proba"], classes)
    for role in ("item", "annotator", "label", "confidence"):
        name = given.get(role)
        is_needed = role == "item" or (role == "label" and "proba" not in roles)
        if (name is None and is_needed) or (
            isinstance(name, list) and (role != "item" or not name)
        ):
            raise ValueError(f"Got {role}={name!r}, expected the name of a column.")
    if "confidence" in roles and "proba" in roles:
        raise ValueError("Got both confidence= and proba=. Give one: proba= says more.")
    if "annotator" not in roles and roles.keys() & {"confidence", "proba"}:
        raise ValueError(
            "Probabilities need named annotators, since each one's are believed to a different "
            "degree. Name the column with annotator=."
        )
    return roles


def check_columns(columns: Any, roles: Mapping[str, Any]) -> dict[str, Any]:
    """Refuse a long table that lacks one of the named columns, and return the roles to read."""
    roles = dict(roles)
    if "proba" in roles and roles.get("label") == "label" and "label" not in columns:
        del roles["label"]  # only the default, which probabilities can do without
    wanted = [(role, name) for role, names in roles.items() for name in _column_names(names)]
    for role, name in wanted:
        if list(columns).count(name) != 1:
            raise ValueError(
                f"Expected one column named {name!r}, but the table has "
                f"{preview(list(columns), 12)}. Name the {role} column with {role}=."
            )
    if len({name for _, name in wanted}) < len(wanted):
        raise ValueError(f"Got {dict(roles)}, expected a different column for each.")
    return roles


def _column_names(name: Any) -> list[Hashable]:
    if isinstance(name, dict):
        return list(name.values())
    # A tuple is the name of one column, in a frame with two rows of headers.
    return name if isinstance(name, list) and name else [name]


def encode_ids(column: pd.Series) -> tuple[Ints, pd.Index]:
    """Return positions among the sorted ids, or ``BLANK``, and those ids."""
    codes, ids = factorize(column)
    if not ids.is_monotonic_increasing:
        try:
            order = ids.argsort()
        except TypeError:
            order = np.argsort(pd.factorize(ids, sort=True)[0])
        # The extra last entry is where a code of -1 lands.
        rank = np.full(len(ids) + 1, BLANK, dtype=np.int32)
        rank[order] = np.arange(len(ids))
        codes, ids = rank[codes], ids[order]
    return codes, ids.rename(column.name)


def _encode_items(table: pd.DataFrame, names: list[Hashable]) -> tuple[Ints, pd.Index]:
    """Do as ``encode_ids`` for items that one column or several name."""
    if len(names) == 1:
        return encode_ids(table[names[0]])
    codes, levels = zip(*(encode_ids(table[name]) for name in names), strict=True)
    complete = np.flatnonzero(np.all([code != BLANK for code in codes], axis=0))
    joint = np.zeros(len(complete), np.int64)
    for code, level in zip(codes, levels, strict=True):
        # Numbered afresh after each column, so that the product cannot overflow.
        joint = encode_ids(pd.Series(joint * len(level) + code[complete]))[0].astype(np.int64)
    item = np.full(len(table), BLANK)
    item[complete] = joint
    example_row = np.empty(joint.max(initial=-1) + 1, np.intp)
    example_row[joint] = complete
    return item, pd.MultiIndex(levels, [code[example_row] for code in codes], names=names)


def _reorder(item: Ints, ids: pd.Index, items: Any) -> tuple[Ints, pd.Index]:
    wanted = _as_index(items, ids)
    if wanted.has_duplicates:
        raise ValueError(
            f"items= repeats {preview(wanted[wanted.duplicated()])}. List each item once."
        )
    position = find_ids(ids, wanted)
    if (position < 0).any():
        raise ValueError(
            f"The table has votes on {(position < 0).sum():,} items that items= lacks, "
            f"such as {preview(ids[position < 0])}. Add them to items=, or drop their "
            "rows from the table."
        )
    # A row without an item has the code -1, and so keeps the BLANK at the end.
    return np.append(position, BLANK)[item], wanted


def _as_index(items: Any, like: pd.Index) -> pd.Index:
    items = as_pandas(items) if not isinstance(items, Mapping) else items
    if isinstance(items, pd.Index):
        return items
    if isinstance(items, pd.DataFrame):
        check_columns(items.columns, {"item": list(like.names)})
        return items.set_index(list(like.names)).index
    if like.nlevels == 1:
        return pd.Index(list(items), name=like.name)
    if not all(pd.api.types.is_list_like(key) and len(key) == like.nlevels for key in items):
        raise ValueError(
            f"Expected items= to hold a tuple of {list(like.names)} for each item, or a frame "
            "with those columns."
        )
    return pd.MultiIndex.from_tuples([tuple(key) for key in items], names=like.names)
