"""Measure labels, models and groups with intervals, from the votes and a little random gold."""

from ._decisions import (
    classification_report,
    compare_groups,
    compare_models,
    confusion_matrix,
    triage,
)
from ._estimates import accuracy, class_shares, mean_score
from ._selection import select_annotators

__all__ = [
    "accuracy",
    "class_shares",
    "classification_report",
    "compare_groups",
    "compare_models",
    "confusion_matrix",
    "mean_score",
    "select_annotators",
    "triage",
]
