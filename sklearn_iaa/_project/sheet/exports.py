"""An annotation tool's export as a table of gold."""

from typing import Any

import numpy as np
import pandas as pd

from ..._annotations import coded_votes
from ..._messages import Message, preview, warn
from ...exceptions import InputWarning
from ...io import _names
from ...io._sheets import Sheet, item_ids
from ...io._study import Study
from .identity import FINGERPRINT, Identity
from .label_studio import unescaped
from .match import Rows

TOOLS = ("label-studio", "prodigy", "argilla")
_VERDICTS = {"accept", "reject"}
_LONGEST_LABEL = 40


def _is_trusted(task: pd.Series, is_truth: pd.Series, is_submitted: pd.Series) -> pd.Series:
    """Mark the submitted answers; what is marked as ground truth overrules its task's others."""
    return is_truth | (is_submitted & ~task.isin(task[is_truth]))


def flatten(sheet: Sheet) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    """Return the tasks' data, their answers, and the tool's ids, with a row for each annotation.

    A task that nobody has answered keeps a row, whose answers are None.
    """
    frame = sheet.frame
    if "annotation_id" in frame:  # Label Studio's flat exports, with answers and data alike
        flags = frame.reindex(columns=["ground_truth", "was_cancelled"], fill_value="")
        flags = flags.map(str.casefold)
        frame = frame[
            _is_trusted(
                frame["id"], flags["ground_truth"] == "true", flags["was_cancelled"] != "true"
            )
        ]
        if flags["ground_truth"].isin(["true", "false", ""]).all():  # a flag, and no label
            frame = frame.drop(columns="ground_truth", errors="ignore")
        return frame.drop(columns="id"), frame.drop(columns="id").map(unescaped), frame["id"]
    given: Any = sheet.answers
    ids = given.groupby("row")["item"].first().reindex(frame.index, fill_value="")
    given = given[_is_trusted(given["row"], given["reason"] == "gold", given["reason"] == "")]
    given = given.assign(turn=given.groupby(["row", "annotator", "question"]).cumcount())
    answers = given.pivot(index=["row", "annotator", "turn"], columns="question", values="label")
    answers = answers.drop(columns="", errors="ignore").fillna("").droplevel([1, 2]).map(unescaped)
    rows = frame.index.append(answers.index[answers.index.duplicated()]).sort_values()
    unanswered = pd.DataFrame(None, frame.index.difference(answers.index), answers.columns)
    answers = pd.concat([answers.astype(object), unanswered]).sort_index(kind="stable")
    return frame.loc[rows], answers, ids.loc[rows]


def closed_questions(answers: pd.DataFrame, wanted: Any) -> list[str]:
    """Return the questions that were answered with a choice, and not with a remark."""
    lengths = answers.map(len, na_action="ignore").replace(0, None).astype(float).mean()
    closed = [n for n in answers if _names.matching(wanted, n) or not lengths[n] > _LONGEST_LABEL]
    return closed or list(answers)


def refuse_verdicts(name: str, gold: pd.Series, study: Study) -> None:
    """Refuse a binary task's "accept" and "reject" as the gold of votes for other classes."""
    if not len(gold) or not gold.isin(_VERDICTS).all():
        return
    voted = (v.classes[np.unique(coded_votes(v).label)] for v in study.questions.values())
    if _VERDICTS.isdisjoint(str(label).casefold() for labels in voted for label in labels):
        raise ValueError(
            f"The gold in {name} only accepts or rejects suggestions. Export a choice task, or "
            "save the right labels in a table with the columns 'item' and 'gold'."
        )


def _unmatched(name: str, data: pd.DataFrame) -> ValueError:
    return ValueError(
        f"The tasks in {name} cannot be matched to the votes by their fields "
        f"{preview(list(data), 12)}. Give them a field 'item' with the votes' ids."
    )


def _by_item_field(name: str, given: pd.Series, identity: Identity) -> pd.Series:
    """Read a field "item", which holds the tool's ids or repeats a field of the votes' tasks."""
    items = identity.study.items
    theirs = item_ids(identity.cells(["item"]), ["item"])
    theirs = theirs[~theirs.duplicated(keep=False) & (theirs != "")]
    if not given.isin(theirs).any():
        return given
    # Any other task keeps a name for the warning, but none that could be the tool's id.
    through_field = given.map(pd.Series(theirs.index, theirs)).fillna("item " + given)
    if given.isin(items).any() and through_field.tolist() != given.tolist():
        raise ValueError(
            Message(
                f"The field 'item' in {name} may hold the tool's ids for the votes' tasks, or "
                "their own field 'item'. For the field, give ",
                {"item": "item"},
                ". For the tool's ids, save the answers in a table with a column 'item'.",
            )
        )
    return through_field


def _of_the_same_tool(
    name: str, data: pd.DataFrame, ids: pd.Series, own: list[Any], identity: Identity
) -> Rows:
    """Match tasks to votes that keep the tool's ids, which another project may use again."""
    fields = list(dict.fromkeys(field for account in own for field in account.data_fields))
    shared = identity.cells([field for field in fields if field in data and field != "item"])
    # A field that many items share, such as a batch, may well differ in a second round.
    telling = [field for field in shared if 2 * shared[field].nunique() > len(shared)]
    is_known = ids.isin(identity.study.items).any()
    if own[0].layout == "prodigy" and is_known:  # whose ids are hashes of the data
        return Rows(name, data, ids, [])
    if telling:
        return Rows(name, data, ids, telling, are_ids_loose=True)
    if "item" in data:
        return Rows(name, data, _by_item_field(name, item_ids(data, ["item"]), identity), [])
    if is_known and own[0].layout == "label-studio" and fields and shared.columns.empty:
        raise _unmatched(name, data)
    return Rows(name, data, ids, [])


def task_rows(
    name: str, tool: str, data: pd.DataFrame, ids: pd.Series, identity: Identity | None
) -> Rows | pd.DataFrame:
    """Return the tasks with their items, or a table in which a column names the items."""
    accounts = identity.study.accounts if identity and FINGERPRINT not in data else []
    # In a flat export "id" is the task's number, and in a nested one a field of its data.
    own = [
        account
        for account in accounts
        if account.layout == tool
        and account.item_columns in ([], ["id"] * ("annotation_id" in account.fields))
    ]
    if identity and own:
        return _of_the_same_tool(name, data, ids, own, identity)
    usual = accounts[0].item_columns if accounts else []
    if usual and set(usual) <= set(data):
        return data
    named = ["item"] if "item" in data else _names.find(data, "item")
    if "annotation_id" in data and not (named and _names.find([*named, "id"], "item") == named):
        warn(
            f"The gold in {name} was matched by its 'id', which may be Label Studio's own number "
            "for a task. If so, import the tasks with a field 'item' that holds your ids.",
            InputWarning,
        )
        return data.assign(item=ids)
    if (
        identity
        and accounts
        and not (len(named) == 1 and data[named[0]].isin(identity.study.items).any())
    ):
        # Under any other name, numbers could be equal to the votes' ids by chance.
        held = {field: cells[cells.isin(identity.study.items)] for field, cells in data.items()}
        found = [field for field, cells in held.items() if not all(map(str.isdecimal, cells))]
        named = found if len(found) == 1 else named
    if len(named) != 1:
        raise _unmatched(name, data)
    return data.assign(item=data[named[0]])
