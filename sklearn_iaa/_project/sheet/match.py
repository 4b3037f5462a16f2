"""Finding the item of each row of gold, so that no answer lands on another."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..._arrays import Bools, Ints
from ..._messages import count, preview, warn
from ...exceptions import InputWarning
from ...io._names import matching
from .identity import (
    FINGERPRINT,
    Identity,
    columns_hash,
    hashed,
    hashed_rows,
    parse_fingerprints,
)

NO_ITEM = -1
# A spreadsheet keeps this many digits of a number.
_DIGITS = 15


@dataclass(frozen=True, eq=False)
class Rows:
    """A table of gold, with all that its rows say about their items."""

    name: str  # for messages
    frame: pd.DataFrame  # text
    ids: pd.Series
    text_columns: list[str]  # those that the votes have too
    are_ids_exact: bool = False  # they never passed through a spreadsheet
    are_ids_loose: bool = False  # they may have been given anew, so the text counts for more

    @cached_property
    def fingerprints(self) -> pd.DataFrame:
        """The parts of each row's fingerprint."""
        found = matching(self.frame, FINGERPRINT)
        return parse_fingerprints(self.frame[found[0]] if found else pd.Series("", self.ids.index))


def _only(values: pd.Index, wanted: pd.Index) -> Ints:
    """Return the place of each wanted value, if it occurs exactly once."""
    places = np.flatnonzero(~values.duplicated(keep=False) & values.notna())
    return np.append(places, NO_ITEM)[values[places].get_indexer(wanted)]


def _numbers(ids: pd.Index) -> pd.Index:
    return pd.Index(pd.to_numeric(ids.astype(object), errors="coerce"), dtype=float)


def _are_as_saved(texts: pd.Index) -> bool:
    """Tell that a spreadsheet may have rewritten numbers: none is written as it never would be."""
    pairs = zip(texts, _numbers(texts), strict=True)
    return all(np.isnan(number) or text == f"{number:.{_DIGITS}g}" for text, number in pairs)


def refuse_merged_classes(name: str, labels: pd.Series, classes: Any) -> None:
    """Refuse answers such as 1.1 in a text file, where a spreadsheet may have made them of 1.10."""
    known, given = pd.Index(classes).astype(str), pd.Index(labels.unique(), dtype=object)
    is_twin = _numbers(known).duplicated(keep=False) & _numbers(known).notna()
    if given.isin(known[is_twin]).any() and _are_as_saved(given):
        raise ValueError(
            f"A spreadsheet that saves {name} writes the classes {preview(known[is_twin])} as one "
            "number. Write those answers after an apostrophe, as in '1.10, or use an .xlsx sheet."
        )


def _by_id(rows: Rows, items: pd.Index) -> tuple[Ints, Bools]:
    """Return the item that each id names, and mark the ids that may stand for several.

    A spreadsheet takes 007 and 3.10 for numbers, and saves them as 7 and 3.1.
    """
    ids = pd.Index(rows.ids, dtype=object)
    found = items.get_indexer(ids)
    found[found < 0] = items.get_indexer(ids[found < 0].str.removeprefix("'"))
    numbers = _numbers(ids)
    if rows.are_ids_exact or numbers.isna().all() or not _are_as_saved(ids[found >= 0]):
        return found, np.zeros(len(ids), dtype=bool)
    theirs = _numbers(items)
    is_unclear = numbers.isin(theirs[theirs.duplicated()].dropna())
    # Past those digits, equal numbers need not be the same id.
    by_value = np.where(abs(numbers) < 10**_DIGITS, _only(theirs, numbers), NO_ITEM)
    return np.where(found < 0, by_value, found), is_unclear


def _by_fingerprint(rows: Rows, items: pd.Index, named: Ints) -> Ints:
    """Return the item of each fingerprint. ``named`` has the items that the ids name."""
    wanted = pd.Index(rows.fingerprints["id"], dtype=object)
    has_print = wanted != ""
    if (named[has_print] >= 0).all() and wanted[has_print].equals(hashed(items[named[has_print]])):
        return named
    found = _only(hashed(items), wanted)
    is_torn = (found >= 0) & (named >= 0) & (found != named)
    is_torn &= _numbers(items[found]) != _numbers(items[named])
    if is_torn.any():
        raise ValueError(
            f"In {rows.name}, the rows {preview(rows.frame.index[is_torn])} have the id of one "
            f"item and the {FINGERPRINT} of another, as when only some columns are sorted. Undo "
            f"that or, if each answer is beside its id, delete the column {FINGERPRINT!r}."
        )
    return found


def _texts(rows: Rows, identity: Identity) -> tuple[pd.Index, list[str], str]:
    """Return a hash of each row's text or "", the votes' columns for it, and where it is kept."""
    prints, names = rows.fingerprints, identity.telling_columns
    is_current = prints["columns"] == columns_hash(names)
    if not (is_current.any() or rows.text_columns or identity.has_row_numbers):
        is_current = ~prints["columns"].isin(["", columns_hash([])])  # they may have been renamed
    if names and is_current.any():
        return pd.Index(prints["text"].where(is_current, ""), dtype=object), names, FINGERPRINT
    if (shown := rows.frame[rows.text_columns]).empty:
        return pd.Index([""] * len(shown), dtype=object), [], ""
    # An encoding that lacks a script leaves question marks in its place.
    is_legible = [any(row) and "??" not in "".join(row) for row in shown.to_numpy(object)]
    return hashed_rows(shown).where(is_legible, ""), rows.text_columns, ", ".join(shown)


def _refuse(rows: Rows, marked: Bools, cause: str) -> None:
    if marked.any():
        raise ValueError(f"In {rows.name}, the rows {preview(rows.frame.index[marked])} {cause}")


def _by_text(
    rows: Rows, identity: Identity, found: Ints, is_open: Bools, is_answered: Bools
) -> tuple[Ints, Bools]:
    """Move each row to the item that has its text, and mark those whose text is gone.

    ``is_open`` marks the rows whose ids settle nothing.
    """
    texts, names, place = _texts(rows, identity)
    has_text = (texts != "") & (found >= 0) & ~is_open
    if not names:
        return np.where(is_open, NO_ITEM, found), has_text
    cells = identity.cells(names)
    differs = has_text & (texts != hashed_rows(cells.iloc[found]))
    if not (differs | is_open).any():
        return found, differs
    if place == FINGERPRINT and not identity.text_columns:
        _refuse(
            rows,
            differs,
            "were drawn when the votes had other rows at those numbers, and without ids or text "
            "nothing shows where they went. Give the votes as they were or, if no row has moved, "
            f"delete the column {FINGERPRINT!r}.",
        )
        return np.where(is_open, NO_ITEM, found), differs
    theirs = hashed_rows(cells)
    by_text = _only(theirs, texts)
    is_lost, is_moved = differs & (by_text < 0), differs & (by_text >= 0)
    if 2 * is_lost.sum() > has_text.sum() + (is_open & (by_text >= 0)).sum():
        _refuse(
            rows,
            is_lost,
            f"were written for other items than the votes have under those ids: their "
            f"{preview(names)} differ. Give the votes for which they were written or, if the "
            f"items are the same, delete the column {place!r} from the gold.",
        )
    if n_moved := int((is_moved & is_answered).sum()):
        warn(
            f"The ids have changed since {rows.name} was written, so {count(n_moved, 'answer')} "
            f"went to the items with the same {preview(names)}.",
            InputWarning,
        )
    if is_moved.any():  # then a text that several items share vouches for none of them
        is_lost |= has_text & (by_text < 0)
    elif place != FINGERPRINT and not rows.are_ids_loose:  # somebody has edited a few texts
        differs = is_lost = np.zeros_like(differs)
    return np.where(differs | is_lost | is_open, by_text, found), is_lost


def _warn_of_unknown(rows: Rows, is_unknown: Bools, is_any_known: bool, items: pd.Index) -> None:
    unknown = pd.Index(rows.ids[is_unknown].unique(), dtype=object)
    cause = (
        f"The gold labels name {count(len(unknown), 'item')} that the votes lack, such as "
        f"{preview(unknown)}"
    )
    if not is_any_known:
        if rows.are_ids_exact or unknown.str.casefold().isin(items.str.casefold()).any():
            raise ValueError(f"{cause}. Use the ids of the votes, such as {preview(items)}.")
        cause += f", and none that they have, such as {preview(items)}"
    warn(f"{cause}. They are not used.", InputWarning)


def match_rows(rows: Rows, identity: Identity, is_answered: Bools) -> Ints:
    """Return each row's place among the items. Every answer without one is refused or named."""
    items, prints = identity.study.items, rows.fingerprints
    has_print, is_blank = (prints["id"] != "").to_numpy(), (rows.ids == "").to_numpy()
    found, is_unclear = _by_id(rows, items)
    found = np.where(has_print, _by_fingerprint(rows, items, found), found)
    is_blank, is_unclear = is_blank & ~has_print, is_unclear & ~has_print
    if identity.has_row_numbers and not _texts(rows, identity)[1]:
        _refuse(
            rows,
            has_print & is_answered,
            "cannot be checked against the votes, which have no ids and whose columns have "
            f"changed. If no row of the votes has moved, delete the column {FINGERPRINT!r}.",
        )
    is_open = is_blank | is_unclear | ((found < 0) & rows.are_ids_loose)
    found, is_lost = _by_text(rows, identity, found, is_open, is_answered)
    is_left = is_answered & (found < 0)
    _refuse(rows, is_left & is_blank, "have an answer but no id. Fill in their ids.")
    _refuse(
        rows,
        is_left & is_unclear,
        f"have ids such as {preview(rows.ids[is_left & is_unclear].tolist(), 3)}, which a "
        "spreadsheet makes of several of the votes' ids, as it makes 3.1 of 3.10. Write each id "
        "as the votes do, after an apostrophe: '3.10.",
    )
    if (is_lost := is_lost & is_left).any():
        warn(
            f"In {rows.name}, the rows {preview(rows.frame.index[is_lost])} answer a text that "
            "the votes no longer have, or have more than once. Their answers are not used.",
            InputWarning,
        )
    if (is_unknown := is_left & ~is_lost).any():
        _warn_of_unknown(rows, is_unknown, bool((is_answered & (found >= 0)).any()), items)
    return found


def checked_ids(rows: Rows, is_answered: Bools) -> pd.Series:
    """Return the ids as they stand, where there is no list of items to look them up in."""
    wanted = rows.fingerprints["id"].to_numpy(object)
    ids = rows.ids.where(wanted != hashed(bare := rows.ids.str.removeprefix("'")), bare)
    is_changed = ((wanted != "") & (wanted != hashed(ids))) | (ids == "").to_numpy()
    _refuse(rows, is_changed & is_answered, "have lost their ids. Write them as the votes do.")
    return ids
