"""The readings of a table with a column per annotator, or with a row per annotator."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..._messages import preview
from .. import _names
from .._columns import filled, n_groups, uses
from .._formats.records import PARENT
from .._forms import Spec, Voting
from .._options import ROW_NUMBER
from . import panels
from .sense import Agreement, Reading, agreement_in_rows, fault_in_labels, further_keys
from .survey import FEW, Survey

# The columns that name a row's item, the column of its question, and any doubt about them.
RowIds = tuple[tuple[str, ...], str | None, str]


def _plain_ids(survey: Survey, names: list[str]) -> list[str]:
    """Return a column that tells all rows apart, and that can be ids."""
    unique = [name for name in names if survey[name].is_unique]
    usual = _names.find(unique, "item")[:1]
    # An index that a program saved holds ids, unless it only counts the rows.
    ids = [name for name in unique if _names.is_id(name) or not (name or survey.counts_rows(name))]
    # A column of sentences gives way to one of ids.
    if found := usual if usual and not (ids and _names.is_content(usual[0])) else ids:
        return found[:1]
    for name in sorted(
        (n for n in unique if survey[n].is_full and not _names.mentions(n, "aside")),
        key=lambda n: n != survey.first or bool(survey[n].fault == "free text"),
    ):
        # Further right, only rising numbers and codes such as "A-17" count.
        top = list(survey[name].top)
        is_code = all(re.fullmatch(r"[^\W\d]\S*", text) for text in top)
        is_rising = all(map(str.isdecimal, top)) and top == sorted(top, key=float)
        if name in (survey.first, "") or ((is_code or is_rising) and survey.n_rows >= FEW / 2):
            return [name]
    return []


def row_ids(survey: Survey, used: Sequence[str]) -> list[RowIds]:
    """Return the ways to name each row's item, in a table whose votes are in ``used``."""
    free = [name for name in survey.free if name not in used and name != PARENT]
    # A column with a few values, such as "task" or "Key", names no items of a large table.
    fewest = min(FEW, survey.n_rows // FEW + 1)
    varied = [
        n for n in free if survey[n].n_distinct > fewest and n not in survey.document.inherited
    ]
    item = survey.item if survey.item is not None else tuple(_names.find(varied, "item")[:1])
    unique = [] if survey.item is not None else _plain_ids(survey, free)
    if not item or (len(item) == 1 and survey[item[0]].is_unique):
        return [(tuple(unique) or item, None, "")]
    rows = np.flatnonzero(filled(survey[item[0]].column))
    codes = {name: survey[name].codes[rows] for name in {*item, *free, *used}}
    keys = [codes[name] for name in item]
    asking = next(
        (
            n
            for n in _names.find(free, "question")
            if n not in item and not survey[n].fault and n_groups(*keys, codes[n]) > n_groups(*keys)
        ),
        None,
    )
    keys += [codes[asking]] if asking else []
    # Rows that are copies of each other are no sign of a wrong id.
    if not len(rows) or n_groups(*keys, *(codes[name] for name in used)) == n_groups(*keys):
        if survey.item is not None or 2 * n_groups(*keys) > len(rows):
            return [(item, asking, "")]
    if unique and (_names.is_id(unique[0]) or _names.find(unique, "item")):
        return [(tuple(unique), None, "")]
    spare = [
        n
        for n in free
        if n not in item and not _names.mentions(n, "aside") and not survey[n].is_unique
    ]
    spare.sort(key=lambda name: survey[name].n_distinct)
    added = further_keys(keys, {name: codes[name] for name in spare})
    again = [text for text, n in uses(survey[item[0]].column).items() if n > 1]
    doubt = f"The items {preview(again)} have several rows, which may be different items."
    if survey.item is not None:
        return [(item, asking, doubt)]
    if added and n_groups(*keys, *(codes[name] for name in added)) == len(rows):
        return [((*item, *added), asking, "")]
    return [((*item, *added) if added else tuple(unique), None, doubt), (item, asking, doubt)]


def item_option(survey: Survey, item: tuple[str, ...], doubt: str) -> dict[str, Any]:
    """Return the option that names a row's item, unless it would be found again without."""
    return (
        {"item": _names.briefly(item, survey.names) or ROW_NUMBER} if doubt or len(item) > 1 else {}
    )


def _lone_question(survey: Survey) -> str:
    return next(iter(_names.listed([], survey.options.checkboxes)), "label")


def _keeps_blanks(survey: Survey, names: Sequence[str]) -> bool:
    """Tell whether an empty cell is an answer that ticks nothing, or no answer."""
    is_box = survey.options.checkboxes is not None
    return is_box and not any("[]" in survey[name].column.categories for name in names)


def _votings(survey: Survey, voters: list[str], pairs: list[tuple[str, str]]) -> list[Voting]:
    if not pairs:
        # From JSON such as {"votes": {"Ann": "cat"}}, the columns are "votes.Ann" and so on.
        start = _names.common_ends(voters)[0] if isinstance(survey.document.content, list) else ""
        names = [name[start.rfind(".") + 1 :] for name in voters]
        if len(voters) == 1 and _names.find(voters, "label"):
            names = [survey.document.stem]  # the file is named after its annotator
        question = _lone_question(survey)
        gold = survey.gold or (survey.gold_of(question, 1) if voters else None)
        return [Voting(v, question, name=n, gold=gold) for v, n in zip(voters, names, strict=True)]
    # Beside "label1" and "label2", the columns "worker1" and "worker2" say who gave each.
    given = list(zip(voters, pairs, strict=True))
    who = {slot: name for name, (slot, asked) in given if _names.find([asked], "annotator")}
    given = [(name, pair) for name, pair in given if name not in who.values()]
    n_questions = len({asked for _, (_, asked) in given})
    return [
        Voting(name, asked, who.get(slot), slot, survey.gold_of(asked, n_questions))
        for name, (slot, asked) in given
    ]


def _wide(survey: Survey, voters: list[str], doubt: str = "", pairs: Any = ()) -> Iterator[Reading]:
    votes = _votings(survey, voters, pairs)
    first = [str(v.label) for v in votes if v.question == votes[0].question]
    found = agreement_in_rows(survey.label_codes(first)) if first else Agreement()
    is_given = bool(survey.voters) or not first
    fault = "" if is_given or survey.n_rows < FEW / 2 else fault_in_labels(survey, first)
    options = {"annotators": _names.briefly(voters, survey.names)} if voters else {}
    for item, asking, about_ids in row_ids(survey, voters):
        spec = Spec("wide", item, tuple(votes), asking, keeps_blanks=_keeps_blanks(survey, voters))
        # One column of labels, with several rows for an item, is a long table.
        is_long = len(voters) < 2 and bool(about_ids or len(item) > 1) and not is_given
        pinned = item_option(survey, item, about_ids) | options
        yield Reading(
            survey,
            spec,
            pinned,
            found,
            doubt or about_ids,
            is_guess=bool(about_ids),
            fault=fault or "-" * is_long,
        )


def _panel_readings(survey: Survey, group: list[str], others: list[str]) -> Iterator[Reading]:
    voters, doubtful = panels.split_panel(survey, group)
    if not doubtful:
        yield from _wide(
            survey, voters, panels.misspelled(survey, voters, others) if len(voters) > 1 else ""
        )
        return
    doubt = (
        f"The columns {preview(doubtful, 8)} hold labels like the annotators', but may be gold, "
        "predictions, a majority or something else."
    )
    kinds = panels.families(doubtful)
    choices = [[], *(kinds if 1 < len(kinds) <= 4 else []), doubtful]
    readings = [
        r
        for more in choices
        for r in _wide(survey, [n for n in group if n in voters + more], doubt)
    ]
    # These differ too little for their agreement to choose between them.
    best = max((reading.agreement for reading in readings), key=lambda a: (a.is_clear, a.n_pairs))
    yield from (replace(reading, agreement=best) for reading in readings)
    for name in doubtful if survey.gold is None and survey.options.gold is None else ():
        if _names.mentions(name, "gold"):
            yield replace(readings[0], options=readings[0].options | {"gold": name}, agreement=best)


def _respondent(survey: Survey, used: Sequence[str]) -> str | None:
    """Return the column that names each row's annotator."""
    free = [name for name in survey.free if name not in used and survey[name].is_full]
    usual = _names.find(free, "annotator") or _names.find(free, "respondent")
    return survey.annotator or next(iter(usual or _plain_ids(survey, free)), None)


def _transposed(survey: Survey, names: list[str], doubt: str) -> Reading:
    who, question, gold = _respondent(survey, names), _lone_question(survey), survey.options.gold
    rows = list(uses(survey[who].column)) if who else []
    key = (
        _names.require(rows, gold, "gold") if gold else next(iter(_names.find(rows, "gold")), None)
    )
    votes = tuple(Voting(name, question, who) for name in names)
    spec = Spec("transposed", (), votes, gold_row=key, keeps_blanks=_keeps_blanks(survey, names))
    options = {"transpose": True, "annotators": _names.briefly(names, survey.names)}
    return Reading(survey, spec, options, agreement_in_rows(survey.label_codes(names).T), doubt)


def _transposed_readings(survey: Survey, group: list[str], doubt: str) -> Iterator[Reading]:
    """Yield the columns as items: all of them, or a series of names where others use other labels."""
    series = panels.families(group)
    labels = [set().union(*(survey[name].vocabulary for name in family)) for family in series]
    if len(series[0]) < 3 or 2 * sum(len(f) for f in series if len(f) > 1) < len(group):
        labels = [labels[0]] * len(series)  # the names form no series to speak of
    # Series with the same labels belong together. A lone column may use only some of them.
    for kind in dict.fromkeys(
        frozenset(own)
        for f, own in zip(series, labels, strict=True)
        if len(f) > 2 or f is series[0]
    ):
        same = {
            n for family, own in zip(series, labels, strict=True) if own == kind for n in family
        }
        near = {
            f[0]
            for f, own in zip(series, labels, strict=True)
            if len(f) == 1 < len(own) and own < kind
        }
        for names in [same, same | near][: 1 + bool(near)]:
            yield _transposed(survey, [name for name in group if name in names], doubt)


def _are_rules(survey: Survey, names: list[str]) -> bool:
    """Tell columns that each give one label or abstain."""
    return all(survey[name].n_distinct == 1 and not survey[name].is_full for name in names)


def _orientations(survey: Survey, group: list[str]) -> tuple[bool, bool]:
    """Tell whether the rows may be items, and whether they may be annotators."""

    def most(names: Sequence[str], kind: str) -> bool:
        return 2 * sum(_names.mentions(name, kind) for name in names) > len(names)

    who = _respondent(survey, group)
    if len(group) < 3 or survey.item is not None or survey.proba or most(group, "person"):
        return True, False
    if (who and not survey[who].is_unique) or _are_rules(survey, group):
        return True, False
    labels = survey.label_codes(group)
    in_rows, in_columns = agreement_in_rows(labels), agreement_in_rows(labels.T)
    is_named = bool(
        who and (_names.find([who], "annotator") or most(list(survey[who].top), "person"))
    )
    is_form = bool(_names.find(survey.free, "respondent")) and not _names.find(survey.free, "item")
    if in_rows.is_clear and in_rows.kappa > in_columns.kappa:
        return True, is_named and not in_rows.beats(in_columns)
    is_flat = len(group) > max(survey.n_rows, FEW / 2)
    is_hinted = is_named or is_form or is_flat or most(group, "thing")
    has_item_ids = bool(who and _names.mentions(who, "thing"))
    if in_columns.beats(in_rows):
        return not (is_hinted and not has_item_ids), is_hinted or (
            len(group) >= FEW / 2 and bool(who) and not (has_item_ids or in_rows.is_clear)
        )
    return not (is_named and is_flat), is_named or (
        is_hinted and not has_item_ids and (is_form or is_flat)
    )


def _groups(survey: Survey) -> list[list[str]]:
    """Return the groups of columns that hold like labels, the largest first."""
    names = [n for n in survey.open if not survey[n].fault and not survey[n].holds_votes(n)]
    usual = [name for name in names if not _names.mentions(name, "aside")]
    # Where nearly every name mentions, say, confidence, that is what the annotators were asked.
    names = usual if len(usual) > 1 or len(names) < len(usual) + 3 else names
    ids, first = [], survey.first
    if first in names and survey[first].is_unique and survey[first].is_full:
        shared = set().union(*(survey[n].vocabulary for n in names[1:])) & set(
            survey[first].vocabulary
        )
        is_id = 2 * len(shared) < survey.n_rows or (survey.n_rows > 2 and survey.counts_rows(first))
        ids += [first] * is_id
    if survey.item is None:  # an item's id is no label, unless it only has the name of one
        ids += [
            n for n in _names.find(names, "item") if survey[n].is_unique or not survey[n].recurs
        ]
    names = [name for name in names if name not in ids]
    derived = panels.tallies(survey, names) + panels.shares(survey, names)
    names = [name for name in names if name not in derived]
    voted = [name for name in names if survey[name].n_filled]
    # Rules need not share any label, nor need a few rows. For two columns, one label will do.
    is_pair = len(voted) == 2 and set(survey[voted[0]].vocabulary) & set(
        survey[voted[1]].vocabulary
    )
    if _are_rules(survey, voted) or is_pair:
        return [voted] * bool(voted)
    if survey.n_rows < FEW / 2:
        voted = [
            n for n in voted if not _names.is_id(n) and not _names.find([n], "person")
        ] or voted
        return [voted]
    found = panels.by_vocabulary(survey, voted)
    # In a crowd, an annotator's few labels may be ones that nobody else uses.
    if len(found[0]) > 1 and not any(survey[name].is_full for name in found[0]):
        strays = [g[0] for g in found[1:] if len(g) == 1 and survey[g[0]].n_filled < FEW]
        kin = next(f for f in panels.families(found[0] + strays) if set(f) & set(found[0]))
        strays = [name for name in strays if name in kin]
        found = [
            [n for n in voted if n in found[0] + strays],
            *(g for g in found[1:] if g[0] not in strays),
        ]
    return found


def wide_readings(survey: Survey) -> Iterator[Reading]:
    """Yield the readings in which each of some columns is an annotator's, or an item's."""
    options = survey.options
    is_transposed = options.transpose or options.layout == "transposed"
    if survey.voters:
        if is_transposed:
            yield _transposed(survey, survey.voters, "")
        else:
            yield from _wide(survey, survey.voters, pairs=panels.by_question(survey, survey.voters))
        return
    found = _groups(survey)
    several = [group for group in found if len(group) > 1]
    if is_transposed:
        lists = [[name] for name in survey.open if survey[name].lists]
        for group in several or lists or found:
            yield from _transposed_readings(survey, group, "")
        return
    answers = [
        n for n in survey.open if any(n in g for g in several) and "gold" not in _names.words(n)
    ]
    if pairs := panels.by_question(survey, answers):
        yield from _wide(survey, answers, pairs=pairs)
        return
    lone = [group[0] for group in found if len(group) == 1]
    for group in several:
        may_be_items, may_be_people = (
            (True, False) if options.layout else _orientations(survey, group)
        )
        if may_be_people:
            is_sure = not may_be_items and _names.find(
                [_respondent(survey, group) or ""], "annotator"
            )
            doubt = "" if is_sure else "Each row may be an annotator's, and each column an item."
            for reading in _transposed_readings(survey, group, doubt):
                yield replace(reading, agreement=Agreement(n_pairs=1)) if may_be_items else reading
        if may_be_items:
            yield from _panel_readings(survey, group, lone)
    if not several and not _names.find(
        [n for n in survey.free if survey[n].n_distinct == 1], "person"
    ):  # one annotator's file
        varied = [name for name in lone if survey[name].n_distinct > 1] or lone
        plain = [name for name in varied if not panels.is_suspect(name)] or varied
        for name in _names.find(varied, "label") or plain * (len(plain) == 1 and not survey.proba):
            yield from _wide(survey, [name])
        if survey.proba and not _names.find(varied, "label"):
            yield from _wide(survey, [])
