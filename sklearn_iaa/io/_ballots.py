"""Ballots, the one table that every reader makes, and how it becomes Annotations.

A ballot has an item, an annotator, a label, a question, a gold label, and a reason if it
is no vote. Any may be empty. Its index is the row or record that it came from.
"""

from typing import Any

import numpy as np
import pandas as pd

from .._annotations import Annotations, contents_of, with_contents
from .._messages import preview, warn
from ..exceptions import InputWarning
from . import _labels
from ._cells import as_ids, as_text, each_distinct
from ._options import Options

FIELDS = ("item", "annotator", "label", "question", "gold", "reason")


def ballots(index: Any, **columns: Any) -> pd.DataFrame:
    """Return ballots from some of their columns, or from a value for all."""
    cells = {
        name: values.to_numpy() if isinstance(values, pd.Series) else values
        for name, values in columns.items()
    }
    return pd.DataFrame(dict.fromkeys(FIELDS, "") | cells, index, dtype=object)


def from_rows(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """Return ballots from dicts, each of which has a "row" too."""
    return pd.DataFrame(rows, columns=["row", *FIELDS], dtype=object).set_index("row")


def _one_question(table: pd.DataFrame, wanted: str | None, notes: dict[str, Any]) -> pd.DataFrame:
    questions = [name for name in table["question"].unique() if name]
    if wanted is None and len(questions) > 1:
        raise ValueError(
            f"The file holds several questions: {preview(questions, 20)}. "
            "Choose one with question=."
        )
    if wanted is not None and wanted not in questions:
        raise ValueError(
            f"The file has no question {wanted!r}; "
            f"it has {preview(questions, 20) if questions else 'none'}. Change or drop question=."
        )
    if questions:
        notes["question"] = wanted or questions[0]
        other = ~table["question"].isin(["", notes["question"]])
        table.loc[other, ["reason", "gold"]] = "other questions", ""
    return table


def _given_gold(gold: pd.Series | None, items: pd.Index) -> pd.Series:
    if gold is None:
        return pd.Series([], dtype=object)
    given = pd.Series(as_text(gold), as_ids(gold.index.to_series()), dtype=object)
    given = given[given != ""]
    if len(unknown := given.index[~given.index.isin(items)]):
        cause = (
            f"The gold labels name {len(unknown):,} items that the file lacks, "
            f"such as {preview(unknown)}"
        )
        if len(unknown) == len(given):
            raise ValueError(f"{cause}. Use the file's ids, such as {preview(items)}.")
        warn(f"{cause}. They are not used.", InputWarning)
    return given.drop(unknown)


def to_annotations(
    raw: pd.DataFrame, gold: pd.Series | None, options: Options, notes: dict[str, Any]
) -> Annotations:
    """Count the ballots, and account in ``notes`` for each that is no vote."""
    columns = {
        name: (as_ids if name in ("item", "annotator") else as_text)(raw[name]) for name in FIELDS
    }
    table = _one_question(pd.DataFrame(columns, raw.index, dtype=object), options.question, notes)
    items = pd.Index([item for item in table["item"].unique() if item], name="item")
    notes["skipped"].update(table["reason"][table["reason"] != ""].value_counts().to_dict())
    cast = table[table["reason"] == ""]
    given, own = _given_gold(gold, items), table.set_index("item")["gold"]
    gold = pd.concat([own[(own != "") & (own.index != "") & ~own.index.isin(given.index)], given])

    gaps = notes.get("blanks", 0) > 0 or bool((cast["label"] == "").any())
    meaning, classes = _labels.interpret(
        np.concatenate([cast["label"], gold]), options, notes, gaps
    )
    label = each_distinct(meaning.get, cast["label"])
    voted = pd.notna(label)
    for role in "item", "annotator":
        if len(orphans := cast.index[voted & (cast[role] == "")].unique()):
            raise ValueError(
                f"The votes in rows {preview(orphans)} have no {role}. "
                "Fill it in, or delete those rows."
            )
    if not voted.any():
        raise ValueError(
            f"The file holds no votes (of {len(table):,} entries, {len(cast):,} are blank). "
            "Check the export, or name the column with label=."
        )
    votes = Annotations.from_long(
        {
            "task": cast["item"].to_numpy()[voted],
            "worker": cast["annotator"].to_numpy()[voted],
            "label": label[voted],
        },
        items=items,
        classes=classes,
        gold=pd.Series(each_distinct(meaning.get, gold), gold.index, dtype=object).dropna(),
        repeats=options.repeats,
    )
    notes["blanks"] = notes.get("blanks", 0) + int((~voted).sum())
    notes["skipped"] = dict(+notes["skipped"])
    annotators = votes.annotators.rename("annotator")
    return with_contents(votes, annotators=annotators, notes=contents_of(votes).notes | notes)
