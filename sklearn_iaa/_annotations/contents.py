"""What ``Annotations`` holds."""

from typing import Any, NamedTuple

import pandas as pd
from numpy.typing import NDArray

from .._arrays import Bools, Ints
from .._votes.coded import CodedVotes


class Drawn(NamedTuple):
    """How review sheets drew their random sample. It goes by id, and so lasts through slicing."""

    items: pd.Index
    is_drawn: Bools
    strata: Ints  # each of these groups was drawn at a rate of its own


class Contents(NamedTuple):
    """Coded votes, the names behind the codes, and what was no vote."""

    coded: CodedVotes
    items: pd.Index
    annotators: pd.Index
    classes: NDArray[Any]
    has_item_ids: bool  # False where the items are mere row numbers
    notes: dict[str, Any]  # what reading adds to Annotations.summary
    order: NDArray[Any] | None = None  # the classes from lowest to highest, on a scale
    # Where only the columns' type gave the order: all its categories, voted for or not.
    categories: NDArray[Any] | None = None
    # We chose the order of the rows, and could as well have chosen another.
    row_order_guessed: bool = False
    drawn: Drawn | None = None

    @property
    def scale(self) -> NDArray[Any] | None:
        """Every label with a known place in the order, whether or not it is a class."""
        return self.order if self.order is None or self.categories is None else self.categories
