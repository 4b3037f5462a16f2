"""The container of votes, and the ways from tables into it."""

from .container import (
    Annotations,
    annotations_from,
    coded_votes,
    contents_of,
    majority_codes,
    with_classes,
    with_contents,
)

__all__ = [
    "Annotations",
    "annotations_from",
    "coded_votes",
    "contents_of",
    "majority_codes",
    "with_classes",
    "with_contents",
]
