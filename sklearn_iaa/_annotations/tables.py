"""Wide, long and count tables into coded votes."""

from collections.abc import Hashable, Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from .._arrays import Ints
from .._messages import preview, warn
from .._validation import check_choice
from .._votes.coded import NO_GOLD, CodedVotes
from .._votes.collect import collect
from ..exceptions import InputWarning
from . import guards
from .contents import Contents
from .labels import BLANK, as_list, check_classes, encode_labels, factorize


def as_cells(table: Any) -> NDArray[Any]:
    """Return any array-like's cells, with None where a mask hides one."""
    if sparse.issparse(table):
        raise TypeError(
            "A sparse matrix cannot tell the label 0 from no vote. Pass its entries to "
            "Annotations.from_long, or sparse counts to Annotations.from_counts."
        )
    if isinstance(table, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(table), None, table.data.astype(object))  # type: ignore[call-overload]
    if isinstance(table, list | tuple):
        # Left to itself, numpy would turn NaN beside strings into the class "nan".
        return np.array(table, dtype=object)
    return np.asarray(table)


def _as_frame(table: Any) -> Any:
    if hasattr(table, "get_column"):  # polars, whose to_pandas would need pyarrow
        table = {name: table.get_column(name).to_numpy() for name in table.columns}
    is_columns = isinstance(table, Mapping) and not sparse.issparse(table)
    return pd.DataFrame(table) if is_columns else table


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
    table: Any, classes: Any, missing_values: Any, *, negative_ok: bool = False
) -> Contents:
    """Read a row per item and a column per annotator."""
    named = isinstance(table, pd.DataFrame)
    table = _as_frame(table)
    cells = _wide_cells(table)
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
    if classes is None:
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
        if not any(isinstance(v, float) and v % 1 for v in unnamed[:100]):
            guards.refuse_id_column(row, column, codes, annotators, n_items)
    label, found = encode_labels(codes, distinct, classes, missing_values)
    votes = _collect(row, column, label, (n_items, n_annotators, len(found)), "share")
    if classes is None and n_annotators > 1:
        guards.refuse_free_text(votes, found)
    guards.warn_if_transposed(n_items, n_annotators, len(votes.label))
    notes = {"blanks": cells.size - len(votes.label)}
    return Contents(votes, items, annotators, found, named, notes)


def _refuse_negative(labels: pd.Index) -> None:
    negative = [v for v in labels.tolist() if isinstance(v, int | float) and v < 0]
    if negative:
        raise ValueError(
            f"Negative values in data passed as votes: {preview(negative)}. If they "
            "mean no vote, use Annotations.from_wide(table, missing_values="
            f"{negative[0]!r}). If they are labels, list all labels in classes=."
        )


def _collect(
    item: Ints, annotator: Ints, label: Ints, shape: tuple[int, int, int], repeats: str
) -> CodedVotes:
    if not shape[2]:
        raise ValueError(
            "The table holds no votes: every label is blank or NaN. Check the columns, "
            "or name the classes in classes= to keep items that have no votes yet."
        )
    guards.refuse_oversize(shape[0], shape[2])
    if (label == BLANK).any():
        voted = label != BLANK
        item, annotator, label = item[voted], annotator[voted], label[voted]
    return collect(item, annotator, label, shape, repeats)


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


def check_columns(columns: Any, roles: Mapping[str, Hashable]) -> None:
    """Refuse a long table that lacks one of the named columns."""
    for role, name in roles.items():
        if list(columns).count(name) != 1:
            raise ValueError(
                f"Expected one column named {name!r}, but the table has "
                f"{preview(list(columns), 12)}. Name the {role} column with {role}=."
            )
    if len(set(roles.values())) < len(roles):
        raise ValueError(f"Got {dict(roles)}, expected a different column for each.")


def read_long(
    table: Any,
    roles: Mapping[str, Hashable],
    items: Any,
    classes: Any,
    missing_values: Any,
    repeats: str,
) -> Contents:
    """Read a row per vote; ``roles`` names the item, annotator and label columns."""
    check_choice("repeats", repeats, ("share", "last", "count"))
    table = _as_frame(table)
    if isinstance(table, str | PathLike) or hasattr(table, "collect_schema"):
        raise TypeError(
            f"Got a {type(table).__name__}, expected a table in memory. Read a file with "
            "sklearn_iaa.io.read_annotations, and collect a lazy frame."
        )
    if not isinstance(table, pd.DataFrame):
        table = pd.DataFrame(table)
    check_columns(table.columns, roles)
    label, found = encode_labels(*factorize(table[roles["label"]]), classes, missing_values)
    item, item_ids = encode_ids(table[roles["item"]])
    annotator, annotators = encode_ids(table[roles["annotator"]])
    for role, codes in (("item", item), ("annotator", annotator)):
        if len(codes) and codes.min() == BLANK:
            orphans = table.index[(codes == BLANK) & (label != BLANK)]
            if len(orphans):
                raise ValueError(
                    f"{len(orphans):,} votes have no {role} in column {roles[role]!r}, "
                    f"at rows {preview(orphans)}. Fill it in, or drop those rows."
                )
    if items is not None:
        item, item_ids = _reorder(item, item_ids, items)
    votes = _collect(item, annotator, label, (len(item_ids), len(annotators), len(found)), repeats)
    if classes is None:
        guards.refuse_free_text(votes, found)
    blanks = int(np.count_nonzero(label == BLANK))
    notes = {"blanks": blanks, "repeats": len(label) - blanks - len(votes.label)}
    return Contents(votes, item_ids, annotators, found, True, notes)


def _reorder(item: Ints, ids: pd.Index, items: Any) -> tuple[Ints, pd.Index]:
    wanted = items if isinstance(items, pd.Index) else pd.Index(list(items), name=ids.name)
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


def read_counts(table: Any, classes: Any) -> Contents:
    """Read a row per item and a column per class."""
    named = isinstance(table, pd.DataFrame)
    table = _as_frame(table)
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
    if classes is None:
        classes = table.columns if is_frame else range(n_classes)
    elif is_frame and set(table.columns) == set(classes):
        classes = table.columns
    found = check_classes(classes)
    if len(found) != n_classes:
        raise ValueError(
            f"classes= has {len(found)} labels for {n_classes} columns of counts. Name "
            "each column once."
        )
    guards.refuse_oversize(n_items, n_classes)
    counts = counts[:, np.argsort(found)].astype(float)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    gold = np.full(n_items, NO_GOLD, np.int32)
    votes = CodedVotes(counts.indptr, counts.indices, None, counts.data, gold, n_classes, 0)
    items = table.index if is_frame else pd.RangeIndex(n_items)
    return Contents(votes, items, pd.Index([]), np.sort(found), named, {})


def read_gold(gold: Any, items: pd.Index) -> NDArray[Any]:
    """Return a gold label or None for each item."""
    if isinstance(gold, Mapping):
        keys = pd.Index(list(gold.keys()))
        gold = pd.Series(list(gold.values()), index=keys, dtype=object)
    if not isinstance(gold, pd.Series):
        cells = as_cells(gold)
        if cells.ndim != 1:
            raise ValueError(
                f"Got gold as a {type(gold).__name__}, expected a label or None per item, or "
                "labels keyed by item, such as table.set_index('task')['gold']."
            )
        if cells.shape != (len(items),):
            raise ValueError(
                f"gold has shape {cells.shape} for {len(items):,} items, so the lengths "
                "differ. Give a label or None per item, or a mapping from item to label."
            )
        return cells
    if gold.index.equals(items):
        return gold.to_numpy(dtype=object)
    gold = gold.dropna()
    gold = gold[~pd.MultiIndex.from_arrays([gold.index.to_flat_index(), gold]).duplicated()]
    if gold.index.has_duplicates:
        raise ValueError(
            f"gold gives the items {preview(gold.index[gold.index.duplicated()])} two "
            "different labels. Keep one."
        )
    unknown = gold.index[~gold.index.isin(items)]
    if len(unknown):
        cause = f"gold names {len(unknown):,} unknown items, such as {preview(unknown)}"
        if len(unknown) == len(gold):
            raise ValueError(f"{cause}. Key it by the items, such as {preview(items)}.")
        warn(f"{cause}. Their labels are not used.", InputWarning)
    return np.append(gold.to_numpy(dtype=object), [None])[gold.index.get_indexer(items)]  # type: ignore[arg-type]
