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
    label_bits, annotator_bits = (n_classes - 1).bit_length(), (n_annotators - 1).bit_length()
    # Sorting one packed key is several times faster than an argsort, and more so in 32 bits.
    is_narrow = n_items.bit_length() + annotator_bits + label_bits <= 32
    key: Any = item.astype(np.uint32 if is_narrow else np.int64)
    key <<= annotator_bits
    np.bitwise_or(key, annotator, out=key, dtype=key.dtype, casting="unsafe")
    if repeats == "last":
        last = len(key) - 1 - np.unique(key[::-1], return_index=True)[1]
        key, label = key[last], label[last]
        stated = stated and stated.among(last)
    key <<= label_bits
    np.bitwise_or(key, label, out=key, dtype=key.dtype, casting="unsafe")
    if stated is not None:
        stated = stated.among(np.argsort(key, kind="stable"))
    key.sort()
    label = _lowest_bits(key, label_bits)
    key >>= label_bits
    repeated = np.flatnonzero(key[1:] == key[:-1])
    annotator = _lowest_bits(key, annotator_bits)
    key >>= annotator_bits
    indptr: Any = np.zeros(n_items + 1, np.int32 if len(key) < 2**31 else np.int64)
    np.cumsum(np.bincount(key, minlength=n_items), out=indptr[1:])
    weight = None
    if repeats == "share" and len(repeated):
        # A run of r positions in a row stands for r + 1 votes by one annotator.
        run = np.cumsum(np.diff(repeated, prepend=-2) > 1) - 1
        weight = np.ones(len(key))
        weight[repeated] = weight[repeated + 1] = 1 / (np.bincount(run)[run] + 1)
    gold = np.full(n_items, NO_GOLD, np.int32)
    return CodedVotes(indptr, label, annotator, weight, gold, n_classes, n_annotators, stated)


def _lowest_bits(key: Ints, bits: int) -> Ints:
    return np.bitwise_and(key, 2**bits - 1, out=np.empty(len(key), np.int32), casting="unsafe")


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
