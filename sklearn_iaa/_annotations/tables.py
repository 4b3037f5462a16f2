"""Wide, long and count tables into coded votes."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from .._arrays import Floats, Ints
from .._messages import preview, warn
from .._validation import check_choice
from .._votes.coded import NO_GOLD, CodedVotes
from .._votes.collect import collect
from ..exceptions import InputWarning
from . import guards
from .contents import Contents
from .frames import as_cells, as_pandas
from .labels import BLANK, as_list, check_classes, encode_labels, factorize, is_mark, locate
from .order import check_order, declared_order, off_the_scale

REPEATS = "share", "last", "count"


def _encode_on_scale(
    codes: Ints, distinct: pd.Index, classes: Any, missing_values: Any, scale: Any
) -> tuple[Ints, NDArray[Any], NDArray[Any] | None]:
    """Return the class codes, the classes and their order, for a ``declared_order``."""
    if classes is None and isinstance(scale, np.ndarray):
        marks = set(as_list(missing_values))
        unplaced = distinct[locate(distinct.tolist(), scale) < 0].tolist()
        if unplaced := [label for label in unplaced if not is_mark(label, marks)]:
            raise off_the_scale(unplaced, scale)
        classes = scale
    label, found = encode_labels(
        codes, distinct, classes, missing_values, fractions_ok=scale is True
    )
    return label, found, check_order(scale, found) if len(found) else None


def _wide_cells(table: Any) -> NDArray[Any]:
    cells = as_cells(table)
    if cells.ndim == 1 and len(cells) and pd.api.types.is_list_like(cells[0]):
        raise ValueError(
            "The rows of votes differ in length. Give each annotator a column, with "
            "None for no vote, or use Annotations.from_long."
        )
    if cells.ndim != 2:
        raise ValueError(
            f"Expected a 2D table of items x annotators, got {cells.ndim} dimension(s)."
            " Reshape your data: [votes] is one item. Noise cannot be estimated from a "
            "single annotator; for one label per item, see KnownNoise."
        )
    for size, unit in zip(cells.shape, ("sample", "feature"), strict=True):
        if not size:
            raise ValueError(
                f"The table of votes is empty: 0 {unit}(s) (shape={cells.shape}) while "
                "a minimum of 1 is required."
            )
    return cells


def read_wide(
    table: Any, classes: Any, missing_values: Any, order: Any = None, *, negative_ok: bool = False
) -> Contents:
    """Read a row per item and a column per annotator."""
    named = isinstance(table, pd.DataFrame)
    table = as_pandas(table)
    cells = _wide_cells(table)
    dtypes = table.dtypes.tolist() if isinstance(table, pd.DataFrame) else []
    scale = declared_order(order, dtypes, classes, missing_values)
    classes_unknown = classes is None and isinstance(scale, bool)
    n_items, n_annotators = cells.shape
    items, annotators = pd.RangeIndex(n_items), pd.RangeIndex(n_annotators)
    if isinstance(table, pd.DataFrame):
        items, annotators = table.index, table.columns
        guards.refuse_long_names(annotators)
        if annotators.has_duplicates:
            raise ValueError(
                f"The columns {preview(annotators[annotators.duplicated()])} occur "
                "twice. Rename them, or pass repeated votes to Annotations.from_long."
            )
    filled = ~pd.isna(cells)
    row, column = np.nonzero(filled)
    codes, distinct = factorize(cells[filled])
    if classes_unknown:
        unnamed = distinct[~distinct.isin(as_list(missing_values))]
        if not negative_ok:
            _refuse_negative(unnamed)
        if cells.dtype.kind == "U" and "nan" in unnamed:
            warn(
                "The text 'nan' is read as a class; numpy writes NaN so among strings. "
                "If it means no vote, use Annotations.from_wide(table, "
                "missing_values='nan').",
                InputWarning,
            )
        if scale or not any(isinstance(v, float) and v % 1 for v in unnamed[:100]):
            guards.refuse_id_column(row, column, codes, annotators, n_items)
    label, found, order = _encode_on_scale(codes, distinct, classes, missing_values, scale)
    votes = _collect(row, column, label, (n_items, n_annotators, len(found)), "share")
    if classes_unknown and n_annotators > 1:
        guards.refuse_free_text(len(votes.label), found)
    guards.warn_if_transposed(n_items, n_annotators, len(votes.label))
    notes = {"blanks": cells.size - len(votes.label)}
    return Contents(votes, items, annotators, found, named, notes, order)


def _refuse_negative(labels: pd.Index) -> None:
    negative = [v for v in labels.tolist() if isinstance(v, int | float) and v < 0]
    if negative:
        raise ValueError(
            f"Negative values in data passed as votes: {preview(negative)}. If they "
            "mean no vote, use Annotations.from_wide(table, missing_values="
            f"{negative[0]!r}). If they are labels, list all labels in classes=."
        )


def _collect(
    item: Ints, annotator: Ints | None, label: Ints, shape: tuple[int, int, int], repeats: str
) -> CodedVotes:
    if not shape[2]:
        raise ValueError(
            "The table holds no votes: every label is blank or NaN. Check the columns, "
            "or name the classes in classes= to keep items that have no votes yet."
        )
    guards.refuse_oversize(shape[0], shape[2])
    if (label == BLANK).any():
        voted = label != BLANK
        item, label = item[voted], label[voted]
        annotator = None if annotator is None else annotator[voted]
    if annotator is None:
        gold = np.full(shape[0], NO_GOLD, np.int32)
        return tally(item, label, np.ones(len(label)), gold, shape[2])
    return collect(item, annotator, label, shape, repeats)


def tally(item: Ints, label: Ints, weight: Floats, gold: Ints, n_classes: int) -> CodedVotes:
    """Add up anonymous votes by item and class; ``gold`` has an entry per item."""
    counts = sparse.csr_array((weight, (item, label)), shape=(len(gold), n_classes))
    counts.sum_duplicates()
    return CodedVotes(counts.indptr, counts.indices, None, counts.data, gold, n_classes, 0)


def encode_ids(column: pd.Series) -> tuple[Ints, pd.Index]:
    """Return positions among the sorted ids, or ``BLANK``, and those ids."""
    codes, ids = factorize(column)
    if not ids.is_monotonic_increasing:
        try:
            order = ids.argsort()
        except TypeError:
            order = np.argsort(pd.factorize(ids, sort=True)[0])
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


def _column_names(name: Any) -> list[Hashable]:
    # A tuple is the name of one column, in a frame with two rows of headers.
    return name if isinstance(name, list) and name else [name]


def check_columns(columns: Any, roles: Mapping[str, Any]) -> None:
    """Refuse a long table that lacks one of the named columns."""
    wanted = [(role, name) for role, names in roles.items() for name in _column_names(names)]
    for role, name in wanted:
        if list(columns).count(name) != 1:
            raise ValueError(
                f"Expected one column named {name!r}, but the table has "
                f"{preview(list(columns), 12)}. Name the {role} column with {role}=."
            )
    if len({name for _, name in wanted}) < len(wanted):
        raise ValueError(f"Got {dict(roles)}, expected a different column for each.")


def read_long(
    table: Any,
    roles: Mapping[str, Any],
    items: Any,
    classes: Any,
    missing_values: Any,
    repeats: str,
    order: Any = None,
) -> Contents:
    """Read a row per vote; ``roles`` names the item, label and any annotator columns."""
    check_choice("repeats", repeats, REPEATS)
    for role, name in roles.items():
        if isinstance(name, list) and (role != "item" or not name):
            raise ValueError(f"Got {role}={name!r}, expected the name of a column.")
    table = as_pandas(table, [name for names in roles.values() for name in _column_names(names)])
    if not isinstance(table, pd.DataFrame):
        table = pd.DataFrame(table)
    check_columns(table.columns, roles)
    labels = table[roles["label"]]
    scale = declared_order(order, [labels.dtype], classes, missing_values)
    label, found, order = _encode_on_scale(*factorize(labels), classes, missing_values, scale)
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
    if items is not None:
        item, item_ids = _reorder(item, item_ids, items)
    votes = _collect(item, annotator, label, (len(item_ids), len(annotators), len(found)), repeats)
    blanks = int(np.count_nonzero(label == BLANK))
    if classes is None and isinstance(scale, bool):
        guards.refuse_free_text(len(label) - blanks, found)
    superseded = 0 if annotator is None else len(label) - blanks - len(votes.label)
    notes = {"blanks": blanks, "repeats": superseded}
    return Contents(votes, item_ids, annotators, found, True, notes, order)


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


def _reorder(item: Ints, ids: pd.Index, items: Any) -> tuple[Ints, pd.Index]:
    wanted = _as_index(items, ids)
    if wanted.has_duplicates:
        raise ValueError(
            f"items= repeats {preview(wanted[wanted.duplicated()])}. List each item once."
        )
    position = wanted.get_indexer(ids)
    if (position < 0).any():
        raise ValueError(
            f"The table has votes on {(position < 0).sum():,} items that items= lacks, "
            f"such as {preview(ids[position < 0])}. Add them to items=, or drop their "
            "rows from the table."
        )
    return np.append(position, BLANK)[item], wanted


def read_counts(table: Any, classes: Any, order: Any = None) -> Contents:
    """Read a row per item and a column per class."""
    named = isinstance(table, pd.DataFrame)
    table = as_pandas(table)
    expected = "Expected a 2D table of items x classes, holding whole numbers of votes"
    try:
        counts = sparse.csr_array(
            table if sparse.issparse(table) else as_cells(table).astype(float), copy=True
        )
        n_items, n_classes = counts.shape
    except (TypeError, ValueError):
        raise ValueError(f"{expected}. For labels, use Annotations.from_wide.") from None
    data = counts.data
    if (bad := ~np.isfinite(data) | (data < 0) | (data != data.round())).any():
        raise ValueError(
            f"{expected}, got {preview(data[bad])}. Write 0 for no votes, and multiply "
            "shares by the number of votes."
        )
    is_frame = isinstance(table, pd.DataFrame)
    scale = declared_order(order, [table.columns.dtype] if is_frame else [], classes)
    if classes is None and is_frame:
        classes = table.columns
    elif classes is None:
        # Columns without names are taken to run along the scale.
        classes = range(n_classes) if isinstance(scale, bool) else scale
    elif is_frame and set(table.columns) == set(classes):
        classes = table.columns
    found = check_classes(classes)
    if len(found) != n_classes:
        raise ValueError(
            f"classes= has {len(found)} labels for {n_classes} columns of counts. Name "
            "each column once."
        )
    all_classes = np.sort(found if isinstance(scale, bool) else scale)
    code = locate(found.tolist(), all_classes)
    if (code < 0).any():
        raise off_the_scale(found[code < 0], np.asarray(scale))
    guards.refuse_oversize(n_items, len(all_classes))
    cells = counts.tocoo()
    cells.eliminate_zeros()
    gold = np.full(n_items, NO_GOLD, np.int32)
    votes = tally(cells.row, code[cells.col], cells.data.astype(float), gold, len(all_classes))
    items = table.index if is_frame else pd.RangeIndex(n_items)
    order = check_order(scale, all_classes)
    return Contents(votes, items, pd.Index([]), all_classes, named, {}, order)
