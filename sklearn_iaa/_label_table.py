"""The table of results that the command line and Dask both give."""

from typing import Any

import numpy as np
import pandas as pd

from ._annotations import Annotations, class_scores, coded_votes
from ._arrays import Floats
from ._noise.evidence import Evidence
from ._theory.posterior import row_max


def table_of_proba(votes: Annotations, proba: Floats, classes: Any) -> pd.DataFrame:
    """Return a row per item: its label, how sure that is, and every class's probability.

    An ordered scale also gets ``score``, the expected value or rank.
    """
    confidence = row_max(proba)
    head = {
        "label": pd.Index(classes)[proba.argmax(axis=1)],
        "confidence": confidence,
        "n_votes": coded_votes(votes).n_votes.astype(np.int64),
        "tie": (proba == confidence[:, None]).sum(axis=1) > 1,
    }
    if (scores := class_scores(votes)) is not None:
        head["score"] = proba @ scores[pd.Index(votes.classes).get_indexer(classes)]
    tail = pd.DataFrame(proba, columns=[f"proba_{label}" for label in classes], copy=False)
    return pd.concat([pd.DataFrame(head), tail], axis=1)


def label_table(votes: Annotations, evidence: Evidence) -> pd.DataFrame:
    """Return that table for a model's evidence, with the ids first."""
    table = table_of_proba(votes, evidence.posterior(), evidence.classes)
    table.insert(0, "item", votes.items.to_flat_index())
    return table
