"""The container of votes, and the ways from tables into it."""

from .container import (
    Annotations,
    annotations_from,
    class_ranks,
    class_scores,
    coded_votes,
    contents_of,
    in_own_order,
    majority_codes,
    with_classes,
    with_contents,
)
from .order import check_order
from .rows import align_to_items, check_same_rows, find_ids, keyed_by_item, order_is_open

__all__ = [
    "Annotations",
    "align_to_items",
    "annotations_from",
    "check_order",
    "check_same_rows",
    "class_ranks",
    "class_scores",
    "coded_votes",
    "contents_of",
    "find_ids",
    "in_own_order",
    "keyed_by_item",
    "majority_codes",
    "order_is_open",
    "with_classes",
    "with_contents",
]
