"""From a row per vote, in any order, to votes stored by item."""

from typing import Any

import numpy as np

from .._arrays import Ints
from .coded import NO_GOLD, CodedVotes, Stated


def collect(
    item: Ints,
    annotator: Ints,
    label: Ints,
    shape: tuple[int, int, int],
    repeats: str = "share",
    stated: Stated | None = None,
) -> CodedVotes:
    """Order coded votes by item, annotator and label, and settle the repeats.

    ``shape`` holds the numbers of items, annotators and classes.
    """
    n_items, n_annotators, n_classes = shape
    label_bits, annotator_bits = n_classes.bit_length(), n_annotators.bit_length()
    # Sorting one packed key is several times faster than an argsort.
    key = item.astype(np.int64)
    key <<= annotator_bits
    key |= annotator
    if repeats == "last":
        last = len(key) - 1 - np.unique(key[::-1], return_index=True)[1]
        key, label = key[last], label[last]
        stated = stated and stated.among(last)
    key <<= label_bits
    key |= label
    if stated is not None:
        stated = stated.among(np.argsort(key, kind="stable"))
    key.sort()
    label = np.bitwise_and(key, 2**label_bits - 1, out=np.empty(len(key), np.int32))
    key >>= label_bits
    repeated = key[1:] == key[:-1]
    annotator = np.bitwise_and(key, 2**annotator_bits - 1, out=np.empty_like(label))
    key >>= annotator_bits
    indptr: Any = np.zeros(n_items + 1, np.int32 if len(key) < 2**31 else np.int64)
    np.cumsum(np.bincount(key, minlength=n_items), out=indptr[1:])
    weight = None
    if repeats == "share" and repeated.any():
        weight = np.ones(len(key))
        second = np.flatnonzero(repeated) + 1
        shared = np.union1d(second - 1, second)
        group = np.cumsum(~np.isin(shared, second)) - 1
        weight[shared] = 1 / np.bincount(group)[group]
    gold = np.full(n_items, NO_GOLD, np.int32)
    return CodedVotes(indptr, label, annotator, weight, gold, n_classes, n_annotators, stated)


def concatenate(blocks: list[CodedVotes]) -> CodedVotes:
    """Join blocks of items whose annotators and classes are coded alike."""
    first, lengths = blocks[0], np.concatenate([np.diff(block.indptr) for block in blocks])
    named = first.annotator is not None
    return CodedVotes(
        np.concatenate([[0], np.cumsum(lengths)]),
        np.concatenate([block.label for block in blocks]),
        np.concatenate([block.require_annotator() for block in blocks]) if named else None,
        np.concatenate([block.weight for block in blocks]),
        np.concatenate([block.gold for block in blocks]),
        first.n_classes,
        first.n_annotators,
        concatenate_stated(blocks),
    )


def concatenate_stated(blocks: list[CodedVotes]) -> Stated | None:
    """Join the probabilities of blocks whose votes are put end to end."""
    starts = np.cumsum([0] + [len(block.label) for block in blocks])
    parts = [
        (block.stated.vote + start, block.stated.proba)
        for block, start in zip(blocks, starts, strict=False)
        if block.stated is not None
    ]
    return Stated(*map(np.concatenate, zip(*parts, strict=True))) if parts else None
