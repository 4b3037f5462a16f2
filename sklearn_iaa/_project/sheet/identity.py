"""What tells one item from another: its id, its text, and the hashes that sheets keep of both.

Stored sheets depend on every hash here, so none may change.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd

from ..._arrays import Ints
from ..._messages import Message, count, preview
from ...io._study import Study

# The columns in which a sheet remembers how each row was chosen, and for which item.
DRAWN, FINGERPRINT = "drawn", "fingerprint"
RANDOM, DOUBTFUL = "random", "doubtful"
# The seed, and hashes of the id, of the names of the text's columns, and of the text. It starts
# with a letter, so that no spreadsheet takes it for a number.
_FINGERPRINT = r"^s(?P<seed>\d+)-(?P<id>\w{12})-(?P<columns>\w{4})(?P<text>\w{12})$"
# A spreadsheet may cut a longer cell.
_COMPARED_CHARACTERS = 30_000
# Between two files, this share of the texts may have been corrected.
_CORRECTED = 0.1


def hashed(texts: Iterable[str]) -> pd.Index:
    """Return twelve hexadecimal digits for each text."""
    found = [blake2b(text.encode(errors="replace"), digest_size=6).hexdigest() for text in texts]
    return pd.Index(found, dtype=object)


def hashed_rows(table: pd.DataFrame) -> pd.Index:
    """Hash each row, whatever its case and spacing, and the apostrophe that escapes a formula."""
    return hashed(
        "\0".join("".join(cell[:_COMPARED_CHARACTERS].split()).lstrip("'") for cell in row).lower()
        for row in table.to_numpy(object)
    )


def columns_hash(names: Sequence[str]) -> str:
    """Return four digits that stand for some columns."""
    return hashed(["\0".join(names)])[0][:4]


def parse_fingerprints(cells: pd.Series) -> pd.DataFrame:
    """Return the columns seed, id, columns and text, which are empty where there is none."""
    codes, texts = pd.factorize(cells)
    parts = pd.Series(texts, dtype=object).str.extract(_FINGERPRINT).fillna("")
    return parts.iloc[codes]


@dataclass(frozen=True, eq=False)
class Identity:
    """The items of a study, by all that is known of them."""

    study: Study
    _turns: dict[int, Ints] = field(default_factory=dict, init=False, repr=False)

    @property
    def has_row_numbers(self) -> bool:
        """Whether the ids change as soon as a row is added or deleted."""
        return any(account.has_row_numbers for account in self.study.accounts)

    @cached_property
    def text_columns(self) -> list[str]:
        """The columns that hold the items' text. One such as "ann_reason" is an annotator's."""
        found = {}
        for account in self.study.accounts:
            for name in account.text_columns:
                starts = [name[: gap.start()] for gap in re.finditer(r"[\W_]", name)]
                found[name] = not account.annotators.isin(starts).any()
        return [name for name, is_the_items in found.items() if is_the_items]

    @property
    def telling_columns(self) -> list[str]:
        """The columns that a fingerprint holds: the text or, for want of an id too, the row."""
        if self.text_columns or not self.has_row_numbers:
            return sorted(self.text_columns)
        return sorted(self.study.accounts[0].fields)

    def cells(self, names: Sequence[str]) -> pd.DataFrame:
        """Return every item's text in some columns, from the first file that has any."""
        parts = [account.texts(list(names)) for account in self.study.accounts]
        if len(parts) == 1:
            return parts[0].reindex(self.study.items, fill_value="")
        joined = pd.concat(parts)
        first = joined.mask(joined == "").groupby(level=0, sort=False).first()
        return first.reindex(self.study.items).fillna("")

    @cached_property
    def _lasting_names(self) -> list[str]:
        batch = slice(self.study.n_batch)
        if not (self.has_row_numbers and self.text_columns):
            return self.study.items[batch].tolist()
        texts = hashed_rows(self.cells(self.telling_columns)[batch]).to_series()
        return [f"{text}/{n}" for text, n in texts.groupby(level=0).cumcount().items()]

    def turns(self, seed: int) -> Ints:
        """Return the place of each of the batch's items in the project's random order.

        The order of two items depends on nothing but their ids, or their texts where they have no
        ids. So it stays the same when items are added, deleted or moved.
        """
        if seed not in self._turns:
            keys = b"".join(
                blake2b(f"{seed}:{name}".encode(errors="replace"), digest_size=8).digest()
                for name in self._lasting_names
            )
            self._turns[seed] = np.frombuffer(keys, ">u8").argsort(kind="stable").argsort()
        return self._turns[seed]

    def fingerprints(self, rows: Ints, seed: int) -> list[str]:
        """Return the text by which each row of a sheet finds its item again."""
        names = self.telling_columns
        ids, texts = hashed(self.study.items[rows]), hashed_rows(self.cells(names).iloc[rows])
        columns = columns_hash(names)
        return [f"s{seed}-{item}-{columns}{text}" for item, text in zip(ids, texts, strict=True)]


def _refuse_different_texts(first: Any, second: Any) -> None:
    names = [name for name in first.text_columns if name in second.text_columns]
    # In a file of one annotator's, a text may be their own remark.
    is_personal = len(first.annotators) == len(second.annotators) == 1
    if not names or (is_personal and not first.annotators.equals(second.annotators)):
        return
    if not len(shared := first.items.intersection(second.items, sort=False)):
        return
    one, other = (account.texts(names).loc[shared] for account in (first, second))
    differs = {
        name: (hashed_rows(one[[name]]) != hashed_rows(other[[name]]))
        & (one[name] != "").to_numpy()
        & (other[name] != "").to_numpy()
        for name in names
    }
    name = min(names, key=lambda name: differs[name].sum())
    if differs[name].mean() > _CORRECTED:
        item = shared[differs[name]][0]
        raise ValueError(
            Message(
                f"{first.name} and {second.name} use {count(int(differs[name].sum()), 'id')} for "
                f"different items: {item!r} has the {name} "
                f"{preview([one[name][item], other[name][item]])}. Give each item an id of its "
                "own, or tell them apart by their text with ",
                {"item": [*first.item_columns, name]},
                ".",
            )
        )


def refuse_reused_ids(study: Study) -> None:
    """Refuse files in which the same ids stand for different texts, as when ids restart weekly."""
    if len(study.accounts) < 2 or sum(len(a.items) for a in study.accounts) <= len(study.items):
        return
    files = [account for account in study.accounts if account.text_columns]
    first_in = np.full(len(study.items), len(files))  # by item: the first file that has it
    for number, second in enumerate(files):
        places = study.items.get_indexer(second.items)
        first_in[places] = np.minimum(first_in[places], number)
        for first in (files[n] for n in np.unique(first_in[places]) if n < number):
            _refuse_different_texts(first, second)
