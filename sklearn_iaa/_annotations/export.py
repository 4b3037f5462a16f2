"""Votes as tables again, and their summary."""

from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from .._messages import preview
from .contents import Contents


def summary(contents: Contents) -> dict[str, Any]:
    """Count what is held, and add what reading noted."""
    votes, notes = contents.coded, deepcopy(contents.notes)
    from_counts = votes.annotator is None
    return {
        "items": votes.n_items,
        "annotators": len(contents.annotators),
        "classes": votes.n_classes,
        "votes": int(votes.n_votes.sum()) if from_counts else len(votes.label),
        "blanks": notes.pop("blanks", 0),
        "repeats": notes.pop("repeats", 0) + int(votes.same_as_previous().sum()),
        "gold": int(np.count_nonzero(votes.has_gold)),
        **({} if votes.stated is None else {"probabilities": len(votes.stated.vote)}),
        **notes,
    }


def to_long(contents: Contents) -> pd.DataFrame:
    """Return a row per vote."""
    votes = contents.coded
    columns = {
        "task": contents.items.to_flat_index()[votes.item],
        "worker": contents.annotators.to_flat_index()[votes.require_annotator()],
        "label": contents.classes[votes.label],
    }
    if votes.stated is not None:
        proba = np.full((len(votes.label), votes.n_classes), np.nan)
        proba[votes.stated.vote] = votes.stated.proba
        columns |= {f"proba_{name}": proba[:, c] for c, name in enumerate(contents.classes)}
    return pd.DataFrame(columns)


def to_wide(contents: Contents) -> pd.DataFrame:
    """Return a row per item and a column per annotator."""
    votes, column = contents.coded, contents.coded.require_annotator()
    if (repeated := votes.same_as_previous()).any():
        raise ValueError(
            f"The items {preview(contents.items[np.unique(votes.item[repeated])])} have "
            "repeated votes, which do not fit in one cell. Use to_long(), or read "
            "the table with repeats='last'."
        )
    cells = np.full((votes.n_items, len(contents.annotators)), None, dtype=object)
    cells[votes.item, column] = contents.classes.astype(object)[votes.label]
    return pd.DataFrame(cells, contents.items, contents.annotators, dtype=object)
