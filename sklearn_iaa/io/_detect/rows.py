"""What names the items of a table with a row per item."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..._messages import preview
from .. import _names
from .._columns import filled, n_groups, uses
from .._formats.records import PARENT
from .._forms import Spec
from .sense import Agreement, Reading, Trust, further_keys
from .survey import FEW, Survey


def plain_ids(survey: Survey, names: Sequence[str]) -> tuple[str, ...]:
    """Return a column that tells all rows apart, and that can be ids."""
    unique = [name for name in names if survey[name].is_unique]
    # An index that a program saved holds ids, unless it only counts the rows.
    ids = [name for name in unique if _names.is_id(name) or not (name or survey.counts_rows(name))]
    # A column of sentences gives way to one of ids.
    usual = [name for name in _names.find(unique, "item") if not (ids and _names.is_content(name))]

    def is_serial(name: str) -> bool:
        """Further right, only rising numbers and codes such as "A-17" count."""
        top = list(survey[name].top)
        is_rising = all(map(str.isdecimal, top)) and top == sorted(top, key=float)
        is_code = all(re.fullmatch(r"[^\W\d]\S*", text) for text in top)
        return not name or ((is_code or is_rising) and survey.n_rows >= FEW / 2)

    full = [n for n in unique if survey[n].is_full and not _names.mentions(n, "aside")]
    first = [name for name in full if name == survey.first]
    return tuple((usual or ids or first or list(filter(is_serial, full)))[:1])


def row_ids(survey: Survey, used: Sequence[str]) -> list[tuple[tuple[str, ...], str | None, str]]:
    """Return each way to name the rows' items: its columns, that of the question, and a doubt."""
    free = [name for name in survey.free if name not in used and name != PARENT]
    # A column with a few values, such as "task" or "Key", names no items of a large table.
    fewest, inherited = min(FEW, survey.n_rows // FEW + 1), survey.document.inherited
    varied = [name for name in free if survey[name].n_distinct > fewest and name not in inherited]
    is_given = survey.item is not None
    item = survey.item or (() if is_given else tuple(_names.find(varied, "item")[:1]))
    unique = () if is_given else plain_ids(survey, free)
    is_unique = len(item) == 1 and survey[item[0]].is_unique
    if is_unique or not item or (unique and _names.is_item(unique[0])):
        return [(unique or item, None, "")]
    rows = np.flatnonzero(filled(survey[item[0]].column))
    codes = {name: survey[name].codes[rows] for name in {*item, *free, *used}}

    def n_kinds(*names: str) -> int:
        return n_groups(*(codes[name] for name in names))

    questions = [n for n in _names.find(free, "question") if not survey[n].fault]
    asking = next((name for name in questions if n_kinds(*item, name) > n_kinds(*item)), None)
    keys = [*item, *filter(None, [asking])]
    # Rows that are copies of each other are no sign of a wrong id.
    if n_kinds(*keys, *used) == n_kinds(*keys) and (is_given or 2 * n_kinds(*keys) > len(rows)):
        return [(item, asking, "")]
    again = [text for text, n in uses(survey[item[0]].column).items() if n > 1]
    doubt = f"The items {preview(again)} have several rows, which may be different items."
    if is_given:
        return [(item, asking, doubt)]
    spare = [n for n in free if not (_names.mentions(n, "aside") or survey[n].is_unique)]
    spare.sort(key=lambda name: survey[name].n_distinct)
    added = further_keys([codes[name] for name in keys], {name: codes[name] for name in spare})
    if added and n_kinds(*keys, *added) == len(rows):
        return [((*item, *added), asking, "")]
    return [((*item, *added) if added else unique, None, doubt), (item, asking, doubt)]


def row_readings(
    survey: Survey, spec: Spec, found: Agreement, trust: Trust = Trust.PLAIN, doubt: str = ""
) -> Iterator[Reading]:
    """Complete a Spec with each way to name the items."""
    for item, asking, about_ids in row_ids(survey, spec.columns("label") + spec.columns("who")):
        own = Trust.GUESSED if about_ids else min(trust, Trust.PLAIN) if len(item) > 1 else trust
        if asking and spec.layout != "wide":  # counts and lists hold one question
            item, asking = (*item, asking), None
        yield Reading(
            survey, replace(spec, item=item, question=asking), found, own, doubt or about_ids
        )
