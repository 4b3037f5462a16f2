"""Aggregate more votes than fit in one machine's memory. It needs the ``dask`` extra."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from ._annotations import annotations_from, check_order, find_ids, guards, keyed_by_item
from ._annotations.contents import Contents
from ._annotations.labels import BLANK, MAX_CLASSES, encode_labels, factorize
from ._annotations.tables import encode_ids
from ._annotations.tables.long import check_columns, check_roles, columns_of, labels_in, read_stated
from ._extras import needs_extra
from ._label_table import label_table
from ._messages import preview, warn
from ._noise.base import fit_on_blocks, unfrozen
from ._noise.parameter import check_noise
from ._validation import check_choice
from ._votes.blocks import add
from ._votes.coded import NO_GOLD, CodedVotes, Stated
from ._votes.collect import collect
from .exceptions import InputWarning

with needs_extra("dask", "sklearn_iaa.dask"):
    import dask
    import dask.dataframe as dd

__all__ = ["aggregate"]

_FAN_IN = 4
Block = tuple[CodedVotes, pd.Index]


class _Coding(NamedTuple):
    """All that a worker needs in order to code its rows as the others do."""

    roles: dict[str, Any]
    code_of: pd.Series  # the class code of each label
    annotators: pd.Index
    classes: NDArray[Any]


def aggregate(
    votes: Any,
    noise: Any = None,
    *,
    item: Hashable = "task",
    annotator: Hashable = "worker",
    label: Hashable = "label",
    classes: Any = None,
    missing_values: Any = None,
    gold: Any = None,
    repeats: str = "share",
    order: Any = None,
    confidence: Hashable = None,
    proba: Any = None,
) -> tuple[Any, Any]:
    """Fit a noise model on a Dask DataFrame of votes, and label its items.

    It runs on the current Dask client or scheduler, and gives the in-memory results.
    The workers keep the coded votes, about 10 bytes each and 8 for each stated probability,
    for as long as the returned table lives.

    Only sums, the names of classes and annotators, and the votes on at most
    5,000 gold items reach the client. Beyond that many, the sample of gold that corrects
    the model depends on the partitions, so results differ slightly from those in memory.

    Parameters
    ----------
    votes : dask.dataframe.DataFrame
        A row per vote, in any order.
    noise : noise model, default=None
        None means ``AnnotatorNoiseEstimator()``. A ``FrozenEstimator`` is not refitted.
    item, annotator, label, classes, missing_values, order, confidence, proba
        As in :meth:`Annotations.from_long`.
    gold : mapping or pandas.Series, default=None
        Trusted labels by item.
    repeats : {"share", "count"}, default="share"
        As in :meth:`Annotations.from_long`; partitions have no "last".

    Returns
    -------
    noise : noise model
        The fitted copy.
    labels : dask.dataframe.DataFrame
        Lazy, with a row per item in no particular order, and the columns ``item``,
        ``label``, ``confidence``, ``n_votes``, ``tie``, ``proba_<class>`` and, on an
        ordered scale, ``score``.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> from sklearn_iaa.dask import aggregate
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> table = simulate_votes([0, 1] * 500, [[0.9, 0.1], [0.1, 0.9]], random_state=0).to_long()
    >>> noise, labels = aggregate(dd.from_pandas(table, npartitions=3))
    >>> round(noise.kappa_, 1), labels.compute().shape
    (0.6, (1000, 7))
    """
    check_choice("repeats", repeats, ("share", "count"))
    if not isinstance(votes, dd.DataFrame):
        raise TypeError(
            f"Expected a Dask DataFrame, got {type(votes).__name__}. "
            "In memory, use PosteriorLabeler."
        )
    roles = check_roles(
        classes, item=item, annotator=annotator, label=label, confidence=confidence, proba=proba
    )
    if annotator is None:
        raise ValueError("Got annotator=None, expected the name of a column.")
    roles = check_columns(votes.columns, roles)
    votes = votes[columns_of(roles)]
    noise = check_noise(noise)
    is_frozen, model = isinstance(noise, FrozenEstimator), unfrozen(clone(noise))
    named = model.classes_ if is_frozen else model.classes
    trusted = keyed_by_item({} if gold is None else gold)

    shared_roles = dask.delayed(roles, traverse=False)
    distinct = _fold(
        [dask.delayed(_distinct)(part, shared_roles) for part in votes.to_delayed()], _union
    )
    labels, annotators = (
        distinct[0].append(pd.Index(trusted.unique())).unique(),
        encode_ids(distinct[1].to_series())[1],
    )
    named = classes if named is None else named
    if named is None and pd.api.types.is_list_like(order):
        named = order
    if named is None and "proba" in roles:
        named = list(roles["proba"])
    codes, classes = encode_labels(
        np.arange(len(labels)), labels, named, missing_values, fractions_ok=order is True
    )
    if not len(classes):
        raise ValueError("The table holds no votes: every label is blank. Check the columns.")
    if named is None:
        voted = codes[: len(distinct[0])]
        guards.check_unvoted_gold(pd.Index(trusted), classes, classes[voted[voted != BLANK]])
    order = check_order(order, classes)
    annotators, code_of = annotators.rename(annotator), pd.Series(codes, labels)
    coding = _Coding(roles, code_of, annotators, classes)
    blocks = _blocks(votes, coding, trusted.map(code_of), repeats)

    def sum_blocks(function: Callable[..., Any], /, *args: Any) -> Any:
        call = dask.delayed((function, args), traverse=False)
        return _fold([dask.delayed(_apply)(block, call) for block in blocks], add)

    if len(trusted) and (unused := len(trusted) - sum_blocks(_count_gold)[0]):
        warn(f"gold names {unused:,} unknown items. Their labels are not used.", InputWarning)
    if not is_frozen:
        fit_on_blocks(model, sum_blocks, classes, annotators, order)
    context = (model, annotators, classes, order)
    sample = _block(
        _encode(votes._meta, coding), (len(annotators), len(classes)), trusted[:0], repeats
    )
    shared = dask.delayed(context, traverse=False)
    parts = [dask.delayed(_label)(block, shared) for block in blocks]
    return model, dd.from_delayed(parts, meta=_label(sample, context), verify_meta=False)


def _fold(parts: list[Any], combine: Callable[[Any, Any], Any]) -> Any:
    """Combine results on the workers, so that only one reaches the client."""
    while len(parts) > 1:
        groups = (parts[start : start + _FAN_IN] for start in range(0, len(parts), _FAN_IN))
        parts = [dask.delayed(reduce)(combine, group) for group in groups]
    return parts[0].compute()


def _distinct(part: pd.DataFrame, roles: dict[str, Any]) -> tuple[pd.Index, pd.Index]:
    # One label past the limit is enough for its error.
    labels = factorize(labels_in(part, roles))[1][: 2 * MAX_CLASSES]
    return labels, factorize(part[roles["annotator"]])[1]


def _union(first: tuple[pd.Index, ...], second: tuple[pd.Index, ...]) -> tuple[pd.Index, ...]:
    return tuple(
        a.append(b).unique() if len(a) and len(b) else max(a, b, key=len)
        for a, b in zip(first, second, strict=True)
    )


def _encode(part: pd.DataFrame, coding: _Coding) -> pd.DataFrame:
    """Code annotators and labels, which makes the shuffle several times smaller."""
    roles, code_of, annotators, classes = coding
    label, labels = factorize(labels_in(part, roles))
    label = np.append(code_of.reindex(labels).to_numpy(), BLANK).astype(np.int16)[label]
    label, stated = read_stated(part, roles, label, classes)
    who, names = factorize(part[roles["annotator"]])
    who = np.append(annotators.get_indexer(names), BLANK).astype(np.int32)[who]
    item = part[roles["item"]]
    if (orphans := (label != BLANK) & ((who == BLANK) | item.isna().to_numpy())).any():
        raise ValueError(
            "Some votes have no item or no annotator, such as "
            f"{preview(part[orphans].to_numpy().tolist(), 1)}. Fill it in, or drop those rows."
        )
    if isinstance(item.dtype, pd.CategoricalDtype):
        item = item.astype(item.cat.categories.dtype)
    columns = {"item": item.array, "annotator": who, "label": label}
    if roles.keys() & {"confidence", "proba"}:
        proba = np.full((len(part), len(classes)), np.nan)
        if stated is not None:
            proba[stated.vote] = stated.proba
        columns |= {f"proba_{code}": column for code, column in enumerate(proba.T)}
    return pd.DataFrame(columns)


def _blocks(votes: Any, coding: _Coding, gold: pd.Series, repeats: str) -> list[Any]:
    """Bring each item's votes together, and keep them on the workers."""
    shared = dask.delayed(coding, traverse=False)
    coded = [dask.delayed(_encode)(part, shared) for part in votes.to_delayed()]
    meta = _encode(votes._meta, coding)
    by_item = dd.from_delayed(coded, meta=meta, verify_meta=False).shuffle(
        "item", ignore_index=True
    )
    shape, trusted = (
        (len(coding.annotators), len(coding.classes)),
        dask.delayed(gold, traverse=False),
    )
    return list(
        dask.persist(
            *(dask.delayed(_block)(part, shape, trusted, repeats) for part in by_item.to_delayed())
        )
    )


def _block(part: pd.DataFrame, shape: tuple[int, int], gold: pd.Series, repeats: str) -> Block:
    item, items = encode_ids(part["item"])
    guards.refuse_oversize(len(items), shape[1])
    voted = part["label"].to_numpy() != BLANK
    who, label = (part[name].to_numpy(np.int32)[voted] for name in ("annotator", "label"))
    proba, stated = part.filter(like="proba_").to_numpy(), None
    if proba.size and len(rows := np.flatnonzero(~np.isnan(proba[voted, 0]))):
        stated = Stated(rows, proba[voted][rows])
    votes = collect(item[voted], who, label, (len(items), *shape), repeats, stated)
    if len(gold):
        votes = replace(
            votes, gold=np.append(gold, NO_GOLD).astype(np.int32)[find_ids(items, gold.index)]
        )
    return votes, items


def _apply(block: Block, call: tuple[Callable[..., Any], tuple[Any, ...]]) -> Any:
    # A copy, so that what it caches does not stay in the worker's memory.
    return call[0](replace(block[0]), *call[1])


def _count_gold(votes: CodedVotes) -> tuple[int]:
    return (int(np.count_nonzero(votes.has_gold)),)


def _label(block: Block, context: tuple[Any, pd.Index, NDArray[Any], Any]) -> pd.DataFrame:
    model, annotators, classes, order = context
    votes = annotations_from(
        Contents(replace(block[0]), block[1], annotators, classes, True, {}, order)
    )
    return label_table(votes, model.transform(votes))
