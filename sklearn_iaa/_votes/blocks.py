"""Sums over blocks of items.

A model is fitted only through sums over items, so the same code serves one block in
memory and many blocks on a cluster.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol, TypeVar

import numpy as np

from .coded import NO_GOLD, CodedVotes

SumsT = TypeVar("SumsT", bound=tuple[Any, ...])


class SumOverBlocks(Protocol):
    """Call ``function(block, *args)`` on each block of votes and add the results."""

    def __call__(self, function: Callable[..., SumsT], /, *args: Any) -> SumsT: ...


def single_block(votes: CodedVotes) -> SumOverBlocks:
    """Return the ``SumOverBlocks`` of a single block."""
    return lambda function, *args: function(votes, *args)


def blind_to_gold(sum_blocks: SumOverBlocks) -> SumOverBlocks:
    """Return the ``SumOverBlocks`` of the same votes without their gold labels."""
    return lambda function, *args: sum_blocks(_without_gold, function, *args)


def _without_gold(votes: CodedVotes, function: Callable[..., Any], *args: Any) -> Any:
    return function(replace(votes, gold=np.full_like(votes.gold, NO_GOLD)), *args)


def add(first: SumsT, second: SumsT) -> SumsT:
    """Add two tuples of sums, field by field."""
    fields = (a + b for a, b in zip(first, second, strict=True))
    make: Any = getattr(first, "_make", tuple)
    return make(fields)
