"""Votes that come with a confidence, or with a probability for each class."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._arrays import Floats, Ints, normalize
from ..._messages import Message, preview
from ..._theory.posterior import most_voted
from ..._votes.coded import NO_GOLD, CodedVotes, Stated
from .. import guards
from ..contents import Contents
from ..frames import as_cells, as_pandas
from ..labels import BLANK, check_classes, locate
from ..rows import find_ids

# Stated probabilities are rounded, and those of a model's top tokens leave a little out.
_SUM_TOLERANCE = 0.1
# So many labels that are not the likeliest class are no slips, if they are also the rule.
_TELLING_MISMATCHES = 10


def proba_columns(proba: Any, classes: Any) -> dict[Any, Hashable]:
    """Return the column of each class, from the argument ``proba=``."""
    if isinstance(proba, Mapping) and len(proba) > 1:
        return dict(proba)
    names = list(proba) if pd.api.types.is_list_like(proba) else []
    if len(names) < 2 or (classes is not None and len(classes) != len(names)):
        raise ValueError(
            f"Got proba={proba!r}, expected a column for each class, as in "
            "{'no': 'p_no', 'yes': 'p_yes'}. For one column, with the probability of the label "
            "that was given, use confidence=."
        )
    is_named = classes is None or set(classes) == set(names)
    return dict(zip(names if is_named else classes, names, strict=True))


def _shares(table: pd.DataFrame, what: str) -> Floats:
    """Return a table's numbers, which are from 0 to 1, or NaN where a cell is blank."""
    numbers = np.empty(table.shape)
    for place, (_, column) in enumerate(table.items()):
        numbers[:, place] = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        if column.dtype.kind not in "fiu":
            text = column[np.isnan(numbers[:, place])].dropna()
            if len(text := text[text.astype(str).str.strip() != ""]):
                raise _bad_row(what, text, "Write numbers from 0 to 1, or leave it blank.")
    if (bad := (numbers < 0).any(axis=1)).any():
        remedy = "Turn log-probabilities into probabilities by exp, and logits by softmax."
    elif (bad := (numbers > 1 + 1e-6).any(axis=1)).any():
        remedy = "Divide percentages by 100, and turn other scores into numbers from 0 to 1."
    else:
        return np.minimum(numbers, 1, out=numbers)
    raise _bad_row(what, table[bad], remedy)


def _bad_row(what: str, bad: pd.Series | pd.DataFrame, remedy: str) -> ValueError:
    row, values = preview(bad.index[:1])[1:-1], preview(np.ravel(bad.iloc[:1].to_numpy()))
    others = f", and {len(bad) - 1:,} more rows are like it" if len(bad) > 1 else ""
    return ValueError(
        f"Expected probabilities in {what}, but row {row} has {values}{others}. {remedy}"
    )


def from_confidence(column: pd.Series, label: Ints, n_classes: int) -> Stated:
    """Give each label its confidence, and spread the rest evenly over the other classes."""
    confidence = _shares(column.to_frame(), f"the column {column.name!r}")[:, 0]
    rows = np.flatnonzero(~np.isnan(confidence) & (label != BLANK))
    guards.refuse_too_many_probabilities(len(rows), n_classes)
    if n_classes == 1 and (confidence[rows] < 1).any():
        raise ValueError(
            Message(
                "Every vote is for one class, so a doubt has no other class to go to. List all "
                "the classes in ",
                {"classes": ...},
                ".",
            )
        )
    # Someone who says "yes, 20% sure" is unsure, and does not mean "no".
    own = np.maximum(confidence[rows], 1 / max(n_classes, 1))
    rest = np.minimum((1 - own) / max(n_classes - 1, 1), own)
    proba = np.repeat(rest[:, None], n_classes, axis=1)
    proba[np.arange(len(rows)), label[rows]] = own
    return Stated(rows, proba)


def from_vectors(table: pd.DataFrame, place: Ints, n_classes: int, what: str) -> Stated:
    """Read the rows that are not blank; ``place`` holds the class code of each column."""
    numbers = _shares(table, what)
    rows = np.flatnonzero(~np.isnan(numbers).all(axis=1))
    guards.refuse_too_many_probabilities(len(rows), n_classes)
    proba = np.zeros((len(rows), n_classes))
    proba[:, place] = np.nan_to_num(numbers[rows], copy=False)
    total = proba.sum(axis=1)
    if (bad := np.abs(total - 1) > _SUM_TOLERANCE + 1e-9).any():
        raise _bad_row(
            what,
            table.iloc[rows[bad]],
            f"That sums to {total[bad][0]:.3g}, not 1. Give a column for every class, divide "
            "each row by its sum, and leave a row blank where there is no vote.",
        )
    return Stated(rows, normalize(proba))


def likeliest(stated: Stated, label: Ints, names: pd.DataFrame) -> Ints:
    """Return ``label``, in which the rows with probabilities have their likeliest class.

    A tie goes to the label that was given, or else is settled by a hash of the row's ``names``.
    """
    is_top, given = most_voted(stated.proba), label[stated.vote]
    holds = (given != BLANK) & is_top[np.arange(len(given)), given]
    n_others = np.count_nonzero((given != BLANK) & ~holds)
    if n_others > max(_TELLING_MISMATCHES, holds.sum()):
        raise ValueError(
            Message(
                f"In {n_others:,} rows the label is not the class with the highest probability. "
                "Check that ",
                {"proba": ...},
                " gives each class its own column.",
            )
        )
    best = np.where(holds, given, is_top.argmax(axis=1))
    if len(tied := np.flatnonzero(~holds & (is_top.sum(axis=1) > 1))):
        hashes = pd.util.hash_pandas_object(names.iloc[stated.vote[tied]], index=False)
        best[tied] = settle_ties(is_top[tied], hashes.to_numpy())
    label = label.copy()
    label[stated.vote] = best
    return label


def settle_ties(is_top: NDArray[np.bool_], hashes: NDArray[np.uint64]) -> Ints:
    """Pick one marked class in each row. The first would win too often, and skew the shares."""
    rank = np.cumsum(is_top, axis=1)
    # Dropping a byte leaves a number that is still positive as a signed integer.
    choice = (hashes >> 8).astype(np.int64) % rank[:, -1]
    return (rank > choice[:, None]).argmax(axis=1)


def as_proba_frames(voters: Any) -> dict[Hashable, pd.DataFrame]:
    """Return each voter's items x classes table as a frame."""
    if not isinstance(voters, Mapping) or not voters:
        raise ValueError(
            f"Got a {type(voters).__name__}, expected a table of probabilities for each voter, "
            "as in {'model': model.predict_proba(X)}."
        )
    frames = {}
    for name, table in voters.items():
        if not isinstance(table := as_pandas(table), pd.DataFrame):
            table = as_cells(table)
        if table.ndim != 2 or table.shape[1] < 2:
            raise ValueError(
                f"The probabilities of {name!r} have shape {table.shape}, expected a row per item "
                "and a column per class. For two classes, use np.column_stack([1 - p, p])."
            )
        frames[name] = pd.DataFrame(table)
    return frames


def has_class_names(frame: pd.DataFrame) -> bool:
    """Tell columns that name classes from those that are only numbered."""
    return not frame.columns.equals(pd.RangeIndex(frame.shape[1]))


def read_voter(name: Hashable, frame: pd.DataFrame, classes: NDArray[Any], named: bool) -> Contents:
    """Read one voter's table, whose numbered columns follow ``classes``."""
    ordered = np.sort(classes)
    if has_class_names(frame):
        place = find_ids(frame.columns, pd.Index(ordered))
        if (place < 0).any() or len(set(place)) < len(place):
            raise ValueError(
                f"The probabilities of {name!r} have the columns {preview(frame.columns)}, but "
                f"the classes are {preview(ordered)}. Name each column after its class, and list "
                "classes that have no votes in classes= when reading the votes."
            )
    elif frame.shape[1] == len(classes):
        place = locate(classes.tolist(), ordered)
    else:
        raise ValueError(
            f"The probabilities of {name!r} have {frame.shape[1]} columns for the {len(classes)} "
            f"classes {preview(classes)}. Name the columns, as in "
            "pd.DataFrame(proba, columns=model.classes_)."
        )
    stated = from_vectors(frame, place, len(classes), f"the table of {name!r}")
    n, n_votes = len(frame), len(stated.vote)
    names = pd.DataFrame({"item": frame.index.to_flat_index(), "voter": str(name)})
    label = likeliest(stated, np.full(n, BLANK, np.int32), names)[stated.vote]
    indptr = np.searchsorted(stated.vote, np.arange(n + 1))
    gold = np.full(n, NO_GOLD, np.int32)
    votes = CodedVotes(indptr, label, np.zeros_like(label), None, gold, len(classes), 1)
    if n_votes:
        votes = replace(votes, stated=Stated(np.arange(n_votes), stated.proba))
    voter = pd.Index([name], tupleize_cols=False)
    return Contents(votes, frame.index, voter, ordered, named, {"blanks": n - n_votes})


def classes_of(frames: Mapping[Hashable, pd.DataFrame], classes: Any) -> NDArray[Any]:
    """Return the user's ``classes``, or else those that the columns name, or else 0, 1, ..."""
    if classes is None:
        named = [frame for frame in frames.values() if has_class_names(frame)]
        names = (name for frame in named or frames.values() for name in frame.columns)
        return np.sort(check_classes(list(dict.fromkeys(names))))
    return check_classes(classes)
