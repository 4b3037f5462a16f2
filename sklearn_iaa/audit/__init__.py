"""Answer "how many?" and "how good?" with intervals, from the votes and a little random gold."""

from ._estimates import accuracy, class_shares, mean_score
from ._selection import select_annotators

__all__ = ["accuracy", "class_shares", "mean_score", "select_annotators"]
