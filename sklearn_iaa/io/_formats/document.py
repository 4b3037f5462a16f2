"""What a format's reader returns."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from .._table import Table
from .nesting import Records, as_table


@dataclass(frozen=True, eq=False)
class Document:
    """One table or one list of JSON records, and how it was read."""

    content: Table | Records
    skipped: Counter[str] = field(default_factory=Counter)  # rows that are no part of it, by kind
    encoding: str | None = None
    sheet: str | None = None
    name: str = ""
    format: str = ""
    has_siblings: bool = False  # it is one of several in a ZIP
    is_named_by_sheet: bool = False  # it is one of several in a workbook

    @property
    def title(self) -> str:
        """What messages call it."""
        return f"{self.name}[{self.sheet}]" if self.is_named_by_sheet else self.name

    @property
    def stem(self) -> str:
        """The name that tells it from a project's other tables, and may be its annotator's."""
        return str(self.sheet) if self.is_named_by_sheet else PurePosixPath(self.name).stem

    @cached_property
    def table(self) -> Table:
        """The content as a table."""
        return self.content if isinstance(self.content, Table) else as_table(self.content)

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """The content as records. Those from a table hold text."""
        if not isinstance(self.content, Table):
            return self.content
        rows = zip(*(column.tolist() for column in self.content.columns.values()), strict=True)
        return [dict(zip(self.content, row, strict=True)) for row in rows]

    @cached_property
    def keys(self) -> set[str]:
        """The columns, or the keys of the records."""
        return set(self.content) if isinstance(self.content, Table) else set().union(*self.content)
