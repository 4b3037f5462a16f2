"""Joining several batches of votes into one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arrays import Floats, Ints
from .._messages import count, preview, warn
from .._validation import check_choice
from .._votes.coded import NO_GOLD, CodedVotes
from .._votes.collect import concatenate_stated
from ..exceptions import InputWarning
from . import guards
from .contents import Contents
from .labels import merged_classes
from .order import agrees, order_among
from .recode import recoded
from .rows import order_is_open
from .tables.coding import REPEATS, tally


def concat(parts: Sequence[Contents], repeats: str, match_items: bool | None) -> Contents:
    """Join batches, as :meth:`Annotations.concat` describes."""
    check_choice("repeats", repeats, REPEATS)
    anonymous = {part.coded.annotator is None for part in parts}
    if len(anonymous) > 1:
        raise ValueError(
            "Some batches name their annotators and others do not. Read them all without "
            "names: from_long(votes.to_long(), annotator=None)."
        )
    classes = merged_classes([part.classes for part in parts])
    order, categories = _joint_order(parts, classes)
    parts = [recoded(part._replace(order=None), classes) for part in parts]
    rows, items, has_item_ids = _joint_items(parts, match_items)
    guards.refuse_oversize(len(items), len(classes))

    coded = [part.coded for part in parts]
    item = np.concatenate([row[votes.item] for row, votes in zip(rows, coded, strict=True)])
    label = np.concatenate([votes.label for votes in coded])
    weight = np.concatenate([votes.weight for votes in coded])
    gold = _joint_gold(coded, rows, items)
    n_cast = len(label)
    if anonymous == {True}:
        annotators = parts[0].annotators
        votes = tally(item, label, weight, gold, len(classes))
    else:
        columns, annotators = _union([part.annotators for part in parts], "annotators")
        who = np.concatenate(
            [c[v.require_annotator()] for c, v in zip(columns, coded, strict=True)]
        ).astype(np.int32)
        batch = np.repeat(np.arange(len(coded)), [len(votes.label) for votes in coded])
        pair = item.astype(np.int64) * len(annotators) + who
        weight = _settled(pair, batch, weight, repeats)
        kept = np.lexsort((label, pair))
        kept = kept[weight[kept] > 0]
        indptr = np.searchsorted(item[kept], np.arange(len(items) + 1))
        uneven = None if (weight[kept] == 1).all() else weight[kept]
        n_stated = sum(len(votes.stated.vote) for votes in coded if votes.stated)
        guards.refuse_too_many_probabilities(n_stated, len(classes))
        stated = concatenate_stated(coded)
        stated = stated and stated.among(kept)
        votes = CodedVotes(
            indptr, label[kept], who[kept], uneven, gold, len(classes), len(annotators), stated
        )
    notes = {key: sum(part.notes.get(key, 0) for part in parts) for key in ("blanks", "repeats")}
    if votes.annotator is not None:
        notes["repeats"] += n_cast - len(votes.label)
    guessed = any(part.row_order_guessed for part in parts)
    if len(items) == len(parts[0].items):
        guessed = parts[0].row_order_guessed
    elif has_item_ids and match_items is not False:
        guessed = order_is_open(items, as_met=not guessed)
    return Contents(
        votes, items, annotators, classes, has_item_ids, notes, order, categories, guessed
    )


def _joint_order(
    parts: Sequence[Contents], classes: NDArray[Any]
) -> tuple[NDArray[Any] | None, NDArray[Any] | None]:
    """Return the ``order`` and the ``categories`` of the joined contents."""
    orders = [part.order for part in parts if part.order is not None]
    if not orders:
        return None, None
    longest = max((part.scale for part in parts if part.scale is not None), key=len)
    joint = order_among(longest, classes)
    if joint is None or not all(agrees(order.tolist(), joint.tolist()) for order in orders):
        raise ValueError(
            f"The batches do not fit on one scale: one has the order {preview(longest)}, and "
            "another has other classes or another order. Read them all with the same order=."
        )
    asked_for = any(part.order is not None and part.categories is None for part in parts)
    return joint, None if asked_for else longest


def _joint_items(
    parts: Sequence[Contents], match_items: bool | None
) -> tuple[list[Ints], pd.Index, bool]:
    """Return the new row of each batch's items, all the items, and whether they are ids."""
    indexes, have_ids = [part.items for part in parts], {part.has_item_ids for part in parts}
    if match_items is None and len(have_ids) > 1:
        raise ValueError(
            "Some batches name their items, and others only have row numbers. Pass "
            "match_items=False if all are different items, or match_items=True if the "
            "numbers are the names."
        )
    if not (all(have_ids) if match_items is None else match_items):
        stacked = indexes[0].append(indexes[1:])
        rows = _split(np.arange(len(stacked)), indexes)
        if stacked.has_duplicates:
            return rows, pd.RangeIndex(len(stacked)), False
        return rows, stacked, all(have_ids)
    for index in indexes:
        if index.has_duplicates:
            raise ValueError(
                f"One batch has several rows for the items {preview(index[index.duplicated()])}"
                ", so they cannot be matched. Pass match_items=False to keep every row."
            )
    rows, items = _union(indexes, "items")
    numbered = sum(
        index.name is None and index.equals(pd.RangeIndex(len(index))) for index in indexes
    )
    if match_items is None and numbered > 1 and len(items) < sum(map(len, indexes)):
        warn(
            "The items of several batches are called 0, 1, 2 and so on, and were matched by "
            "those numbers. Pass match_items=False if they are different items, or "
            "match_items=True if they are the same.",
            InputWarning,
        )
    return rows, items, any(have_ids)


def _union(indexes: list[pd.Index], what: str) -> tuple[list[Ints], pd.Index]:
    """Return each index's positions among all names, and those names as first met."""
    if len({index.nlevels for index in indexes}) > 1:
        raise ValueError(
            f"The batches name their {what} by different numbers of columns. Read them alike."
        )
    stacked = indexes[0].append(indexes[1:])
    names = stacked.unique()
    if len({str(index.dtypes if index.nlevels > 1 else index.dtype) for index in indexes}) > 1:
        texts = names.map(lambda name: str(tuple(map(str, name)) if names.nlevels > 1 else name))
        if (twice := texts.duplicated(keep=False)).any():
            warn(
                f"Numbers in one batch are text in another, so {count(int(twice.sum()), 'name')} "
                f"of {what} were not matched, such as {preview(names[twice])}. Give them one type.",
                InputWarning,
            )
    return _split(names.get_indexer(stacked), indexes), names


def _split(positions: Ints, indexes: list[pd.Index]) -> list[Ints]:
    return np.split(positions, np.cumsum([len(index) for index in indexes])[:-1])


def _joint_gold(coded: list[CodedVotes], rows: list[Ints], items: pd.Index) -> Ints:
    gold = np.full(len(items), NO_GOLD, np.int32)
    for votes, row in zip(coded, rows, strict=True):
        at, label = row[votes.has_gold], votes.gold[votes.has_gold]
        if (differs := (gold[at] != NO_GOLD) & (gold[at] != label)).any():
            raise ValueError(
                f"The batches give the items {preview(items[at[differs]])} different gold "
                "labels. Correct them, or drop one batch's gold by with_gold(None)."
            )
        gold[at] = label
    return gold


def _settled(pair: Ints, batch: Ints, weight: Floats, repeats: str) -> Floats:
    """Reweigh the votes whose pair of item and annotator occurs in several batches.

    All arrays have the shape (n_votes,). A vote that is superseded gets the weight 0.
    """
    if repeats == "count":
        return weight
    batches = pd.Series(batch).groupby(pair, sort=False)
    last = batches.transform("max").to_numpy()
    if repeats == "last":
        return np.where(batch == last, weight, 0.0)
    in_several = batches.transform("min").to_numpy() < last
    return np.where(in_several, 1 / batches.transform("size").to_numpy(), weight)
