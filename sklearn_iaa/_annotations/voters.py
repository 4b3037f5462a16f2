"""Voters who give a table of probabilities, alone or beside other votes."""

from typing import Any

import numpy as np
import pandas as pd

from .._messages import preview
from .concat import concat
from .contents import Contents
from .rows import check_same_rows, find_ids, is_keyed
from .tables.proba import as_proba_frames, classes_of, read_voter


def from_proba(voters: Any, classes: Any) -> Contents:
    """Do as :meth:`Annotations.from_proba` describes."""
    frames = as_proba_frames(voters)
    classes = classes_of(frames, classes)
    # A frame's index tells the order of the rows, and so goes before an array.
    first = next((name for name in frames if isinstance(voters[name], pd.DataFrame)), None)
    name = next(iter(frames)) if first is None else first
    read = read_voter(name, frames[name], classes, first is not None)
    empty = read.coded.only(np.zeros(len(read.coded.label), bool))
    return _joined(
        read._replace(
            coded=empty, annotators=pd.Index(list(frames), tupleize_cols=False), notes={}
        ),
        voters,
        frames,
        classes,
    )


def with_proba(source: Contents, voters: Any) -> Contents:
    """Do as :meth:`Annotations.with_proba` describes."""
    frames = as_proba_frames(voters)
    source.coded.require_annotator()
    if taken := [name for name in frames if name in source.annotators.to_flat_index()]:
        raise ValueError(f"{preview(taken)} voted already. Give each voter a name of its own.")
    source = source._replace(annotators=source.annotators.to_flat_index())
    return _joined(source, voters, frames, source.classes)


def _joined(source: Contents, voters: Any, frames: dict[Any, Any], classes: Any) -> Contents:
    """Add each voter's rows to the items of ``source``, and append the items that are new."""
    items, parts = source.items, []
    for name, frame in frames.items():
        given, what = voters[name], f"proba[{name!r}]"
        if isinstance(given, pd.DataFrame) and is_keyed(given, source, what):
            rows, items = _rows_by_id(frame.index, items, name)
        elif len(frame) == len(source.items):
            check_same_rows(given, source, what)
            rows = np.arange(len(frame))
        else:
            raise ValueError(
                f"The probabilities of {name!r} have {len(frame):,} rows for "
                f"{len(source.items):,} items. Give a row of NaN where there is no vote, or a "
                "frame that is indexed by item, which may bring new items."
            )
        parts.append(read_voter(name, frame, classes, True)._replace(items=pd.Index(rows)))
    # Joined by row numbers, since ids may repeat.
    numbered = source._replace(items=pd.RangeIndex(len(source.items)))
    joined = concat([numbered, *parts], "share", True)
    return joined._replace(
        items=items,
        annotators=joined.annotators.rename(source.annotators.name),
        has_item_ids=source.has_item_ids,
        notes=source.notes | joined.notes,
        row_order_guessed=source.row_order_guessed
        or (len(items) > len(source.items) and _order_is_new(items, frames)),
    )


def _order_is_new(items: pd.Index, frames: dict[Any, pd.DataFrame]) -> bool:
    return not any(frame.index.equals(items) for frame in frames.values())


def _rows_by_id(index: pd.Index, items: pd.Index, name: Any) -> tuple[Any, pd.Index]:
    """Return the row of each id, and the items with the new ids at their end."""
    for ids in (index, items):
        if ids.has_duplicates:
            raise ValueError(
                f"The items {preview(ids[ids.duplicated()])} have several rows, so the "
                f"probabilities of {name!r} cannot be matched by id. Keep one row for each."
            )
    rows = find_ids(index, items)
    is_new = rows < 0
    if is_new.all():
        raise ValueError(
            f"The probabilities of {name!r} are for the items {preview(index)}, and none is among "
            f"{preview(items)}. Index them by item, as in pd.DataFrame(proba, index=ids)."
        )
    new = index[is_new]
    if items.inferred_type == "string":
        new = new.astype(str)
    rows[is_new] = len(items) + np.arange(len(new))
    return rows, items.append(new).set_names(items.names) if len(new) else items
