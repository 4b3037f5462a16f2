"""Ids as plain arrays, since pandas does not promise to open its older pickles."""

from typing import Any

import pandas as pd


def index_to_state(index: pd.Index) -> dict[str, Any]:
    """Return the names and values of each level."""
    levels = [index.get_level_values(level).to_numpy() for level in range(index.nlevels)]
    return {"names": list(index.names), "levels": levels}


def index_from_state(state: dict[str, Any]) -> pd.Index:
    """Undo ``index_to_state``."""
    if len(state["levels"]) > 1:
        return pd.MultiIndex.from_arrays(state["levels"], names=state["names"])
    return pd.Index(state["levels"][0], name=state["names"][0], tupleize_cols=False)
