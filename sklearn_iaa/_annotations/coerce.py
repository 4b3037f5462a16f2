"""Whatever a user passes as votes, as Annotations."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .container import Annotations, annotations_from, with_classes
from .frames import as_cells
from .labels import check_classes
from .tables import read_wide


def is_flat(votes: Any) -> bool:
    """Tell one label per item from a table."""
    if isinstance(votes, Annotations | Mapping):
        return False
    if isinstance(votes, list | tuple):
        return not any(map(pd.api.types.is_list_like, votes[:1]))
    return len(votes.shape if hasattr(votes, "shape") else as_cells(votes).shape) == 1


def as_annotations(votes: Any, classes: Any = None, *, flat_ok: bool = False) -> Annotations:
    """Read Annotations, a wide table or, with ``flat_ok``, one label per item."""
    if isinstance(votes, Annotations):
        if classes is None:
            return votes
        return with_classes(votes, np.sort(check_classes(classes)))
    if flat_ok and is_flat(votes):
        is_series = isinstance(votes, pd.Series)
        column = votes.to_frame(0) if is_series else as_cells(votes)[:, None]
        return annotations_from(read_wide(column, classes, None, negative_ok=True))
    return Annotations.from_wide(votes, classes=classes)
