"""How one file was read, and what it says about its items besides the votes."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas import Categorical

from . import _names
from ._columns import cells, compact, filled, groups, texts, uses, varies_within
from ._detect.files import Plan
from ._detect.survey import Profile
from ._exports import TOOLS
from ._formats.records import PARENT
from ._forms import Poll

# Several words, one word without digits, or a file's name; but no code such as "job-17".
_DESCRIPTION = re.compile(r"[^\W\d_]\s|\s[^\W\d_]|^[^\W\d_]+$|\.[a-z]\w{2,3}$", re.IGNORECASE)


def texts_by_item(item: Categorical, column: Categorical, n_items: int) -> Any:
    """Return the text of each item, by its code; where its rows differ, all their texts."""
    rows = np.flatnonzero(filled(column) & filled(item))
    rows = rows[np.unique(groups(item.codes[rows], column.codes[rows]), return_index=True)[1]]
    found = pd.Series(texts(column)[column.codes[rows]], item.codes[rows], dtype=object)
    several = found.index.duplicated(keep=False)
    found = pd.concat([found[~several], found[several].groupby(level=0).agg(" | ".join)])
    return found.reindex(range(n_items), fill_value="").to_numpy(object)


def each_once(ids: Categorical) -> Categorical:
    """Return the ids that are not empty, with their texts in the order of their first rows."""
    return compact(ids if (is_filled := filled(ids)).all() else ids[is_filled])


class Account:
    """How one file, one member of a ZIP, one sheet or one data frame was read."""

    def __init__(self, plan: Plan, poll: Poll) -> None:
        document, spec, self.poll = plan.document, plan.spec, poll
        self.name, self.format, self.layout = document.title, document.format, spec.layout
        self.sheet, self.encoding = document.sheet, document.encoding
        self.is_history, self.spec, self.options = plan.is_history, spec, plan.options
        # The columns of a wide table's votes are the annotators, and are not listed again.
        roles: dict[str, list[str]] = spec.roles | (
            {"label": []} if spec.layout in ("wide", "transposed") else {}
        )
        self.columns = {r: n[0] if len(n) == 1 else n for r, n in roles.items() if n}
        self.skipped, self.has_row_numbers = +document.skipped, spec.has_row_numbers
        self.ignored_columns = [name for name in poll.ignored_columns if name != PARENT]
        self.item_columns, self.fields = list(poll.item_columns), list(poll.fields)

    @cached_property
    def items(self) -> pd.Index:
        """The file's ids, each once."""
        return pd.Index(texts(each_once(self.poll.items)), dtype=str, name="item")

    @property
    def annotators(self) -> pd.Index:
        """The names of those who voted."""
        return pd.Index(list(uses(cells(self.poll.ballots, "annotator"))), dtype=object)

    @property
    def data_fields(self) -> list[str]:
        """The fields that were imported with a tool's tasks, and not written by the tool."""
        is_own = getattr(TOOLS.get(self.layout), "is_own_field", lambda name: False)
        answers = uses(cells(self.poll.ballots, "question"))
        return [name for name in self.fields if not is_own(name) and name not in answers]

    def varies(self, name: str) -> bool:
        """Tell whether an item's rows differ in a column, empty cells aside."""
        column = cells(self.poll.fields, name)
        return varies_within(self.poll.items.codes[filled(column)], column.codes[filled(column)])

    @cached_property
    def text_columns(self) -> list[str]:
        """The ignored columns that hold each item's text or address: words that differ by item."""
        names = self.data_fields if self.layout in TOOLS else self.ignored_columns
        first = np.unique(self.poll.items.codes, return_index=True)[1] if names else None
        found: list[str] = []
        for name in (name for name in names if name not in self.item_columns):
            its = Profile(cells(self.poll.fields, name)[first])
            has_words = 2 * len(list(filter(_DESCRIPTION.search, its.top))) > len(its.top)
            is_own = _names.is_content(name) or (has_words and not _names.mentions(name, "aside"))
            is_text = its.fault == "free text" or (is_own and not its.recurs)
            found += [name] * (is_text and not self.varies(name))
        return found

    def texts(self, names: Sequence[str]) -> pd.DataFrame:
        """Return each item's text in some columns."""
        rows, item, n_items = filled(self.poll.items), each_once(self.poll.items), len(self.items)
        found = {n: texts_by_item(item, cells(self.poll.fields, n)[rows], n_items) for n in names}
        return pd.DataFrame(found, self.items, dtype=object)
