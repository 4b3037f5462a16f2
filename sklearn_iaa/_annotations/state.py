"""The stored form of ``Annotations``.

Ids are stored as plain arrays, since pandas does not promise to open its older pickles.
"""

from dataclasses import replace
from typing import Any

import pandas as pd

from .._pickling import Migrations, State, migrated, with_version
from .._votes.coded import CodedVotes, Stated
from .contents import Contents, Drawn

_MIGRATIONS: Migrations = {
    1: lambda state: {**state, "order": None, "categories": None},
    2: lambda state: {**state, "stated": None, "row_order_guessed": False, "drawn": None},
}


def contents_to_state(contents: Contents) -> State:
    """Return what a pickle of ``Annotations`` holds."""
    coded, drawn = contents.coded, contents.drawn
    return with_version(
        {
            "votes": {
                "indptr": coded.indptr,
                "label": coded.label,
                "annotator": coded.annotator,
                "weight": coded.weight_if_uneven,
                "gold": coded.gold,
                "n_classes": coded.n_classes,
                "n_annotators": coded.n_annotators,
            },
            "items": index_to_state(contents.items),
            "annotators": index_to_state(contents.annotators),
            "classes": contents.classes,
            "named": contents.has_item_ids,
            "notes": contents.notes,
            "order": contents.order,
            "categories": contents.categories,
            "stated": coded.stated and {"vote": coded.stated.vote, "proba": coded.stated.proba},
            "row_order_guessed": contents.row_order_guessed,
            "drawn": drawn and (index_to_state(drawn.items), drawn.is_drawn, drawn.strata),
        }
    )


def contents_from_state(stored: State) -> Contents:
    """Undo ``contents_to_state``, for any format."""
    state = migrated(stored, _MIGRATIONS)
    keys = "indptr", "label", "annotator", "weight", "gold", "n_classes", "n_annotators"
    stated = state["stated"] and Stated(state["stated"]["vote"], state["stated"]["proba"])
    return Contents(
        replace(CodedVotes(*(state["votes"][key] for key in keys)), stated=stated),
        index_from_state(state["items"]),
        index_from_state(state["annotators"]),
        state["classes"],
        state["named"],
        state["notes"],
        state["order"],
        state["categories"],
        state["row_order_guessed"],
        state["drawn"] and Drawn(index_from_state(state["drawn"][0]), *state["drawn"][1:]),
    )


def index_to_state(index: pd.Index) -> dict[str, Any]:
    """Return the names and values of each level."""
    levels = [index.get_level_values(level).to_numpy() for level in range(index.nlevels)]
    return {"names": list(index.names), "levels": levels}


def index_from_state(state: dict[str, Any]) -> pd.Index:
    """Undo ``index_to_state``."""
    if len(state["levels"]) > 1:
        return pd.MultiIndex.from_arrays(state["levels"], names=state["names"])
    return pd.Index(state["levels"][0], name=state["names"][0], tupleize_cols=False)
