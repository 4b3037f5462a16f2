"""The container of votes, and the ways from tables into it."""

from .align import align_to_items, keyed_by_item
from .container import (
    Annotations,
    annotations_from,
    class_ranks,
    class_scores,
    coded_votes,
    contents_of,
    majority_codes,
    with_classes,
    with_contents,
)
from .order import check_order

__all__ = [
    "Annotations",
    "align_to_items",
    "annotations_from",
    "check_order",
    "class_ranks",
    "class_scores",
    "coded_votes",
    "contents_of",
    "keyed_by_item",
    "majority_codes",
    "with_classes",
    "with_contents",
]
