"""The readings of a table whose rows hold an item's votes together: as counts, or as lists."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ..._arrays import Ints
from ..._messages import preview
from .. import _names
from .._cells import text_of
from .._formats.records import inner_lists
from .._forms import Spec, Voting
from .._layouts import counts_in
from . import panels
from .sense import Agreement, Reading, agreement
from .survey import FEW, SAMPLE_ROWS, Survey
from .wide import item_option, row_ids

# Counts are never assumed, since numbers could always be labels.
_MAY_COUNT = "The numbers in {} may count the votes for each class."


def _as_counts(counts: Ints) -> Agreement:
    """Measure the agreement of the votes that numbers would count."""
    counts = np.maximum(counts, 0).astype(float)
    per_item, per_class = counts.sum(axis=1), counts.sum(axis=0)
    chance = per_class @ per_class / max(per_class.sum(), 1) ** 2
    return Agreement.of(per_item @ (per_item - 1) / 2, (counts * (counts - 1)).sum() / 2, chance)


def _add_up(counts: Ints, others: Ints) -> bool:
    """Tell counts whose sum in nearly every row is one number, or that in another column."""
    total = counts.sum(axis=1)
    targets = np.column_stack([np.full(len(total), np.median(total)), others])
    if np.median(total) < 2 or not ((targets == total[:, None]).mean(axis=0) >= 0.9).any():
        return False
    # Scores have a sum too, but they agree along a row, and counts do the reverse.
    is_fixed = len(total) >= FEW and np.ptp(total) == 0 and np.ptp(counts, axis=0).any()
    return is_fixed or (len(total) > 2 and _as_counts(counts).kappa > 0)


def _counts(
    survey: Survey, names: list[str], found: Agreement, *, is_proven: bool
) -> Iterator[Reading]:
    options = survey.options
    classes = [text_of(name) for name in _names.listed(survey.names, options.classes)]
    pinned: dict[str, Any] = {"layout": "counts", "label": names[0]}
    if len(names) > 1:
        # From JSON such as {"counts": {"cat": 2}}, the columns are "counts.cat" and so on.
        start = _names.common_ends(names)[0] if isinstance(survey.document.content, list) else ""
        classes = [name[start.rfind(".") + 1 :] for name in names]
        pinned = {"layout": "counts", "classes": _names.briefly(names, survey.names)}
    votes = tuple(Voting(name, gold=survey.gold) for name in names)
    doubt = "" if options.layout else _MAY_COUNT.format(preview(names, 12))
    for item, _, about_ids in row_ids(survey, names):
        spec = Spec("counts", item, votes, classes=tuple(classes))
        yield Reading(
            survey,
            spec,
            pinned | item_option(survey, item, about_ids),
            found,
            doubt or about_ids,
            is_proven and len(item) < 2 and not about_ids,
            is_guess=bool(about_ids),
        )


def count_readings(survey: Survey) -> Iterator[Reading]:
    """Yield the readings in which each of some columns counts the votes for a class."""
    is_asked = survey.options.layout == "counts"
    if is_asked and (survey.labels or survey.options.classes is not None):
        names = survey.labels[:1] or _names.require_all(
            survey.names, survey.options.classes, "classes"
        )
        yield from _counts(survey, names, Agreement(n_pairs=1), is_proven=True)
        return
    numbers = {
        name: counts_in(survey[name].column[survey.sample])
        for name in survey.open
        if survey[name].n_filled and not _names.is_id(name) and survey[name].fault != "free text"
    }
    # A few faulty cells are refused later, by their row.
    numbers = {
        n: own
        for n, own in numbers.items()
        if 5 * (own < 0).sum() < min(survey[n].n_filled, len(own))
    }
    ids = [*_names.find(numbers, "item"), survey.names[0]]
    derived = panels.tallies(survey, [name for name in survey.open if not survey[name].fault])
    names = [
        name
        for name, own in numbers.items()
        if not (name in ids and survey[name].is_unique)
        and name not in derived
        and (np.ptp(own) or not own[0])
    ]
    if len(names) < 2:
        return
    table = np.column_stack([numbers[name] for name in names])
    for start, stop in panels.runs(len(names)):
        if _add_up(table[:, start:stop], np.delete(table, slice(start, stop), axis=1)):
            found = _as_counts(table[:, start:stop])
            yield from _counts(survey, names[start:stop], found, is_proven=True)
            return
    # Some item has no vote for a class, while a total, a length or a year is never 0.
    has_zero = table.min(axis=0) <= 0
    choices = [has_zero] if has_zero.sum() > 1 else []
    for chosen in choices + [np.ones_like(has_zero)] * (is_asked and not has_zero.all()):
        some, found = np.compress(chosen, names).tolist(), _as_counts(table[:, chosen])
        # Gaps between labels would also look like agreement, and so would numbers with none.
        is_like_counts = found.is_clear and len(table) >= FEW and table[:, chosen].min() >= 0
        if is_asked or (is_like_counts and all(survey[name].is_full for name in some)):
            yield from _counts(survey, some, Agreement(n_pairs=found.n_pairs), is_proven=False)


def _names_column(survey: Survey, label: str) -> str | None:
    """Return the column of names that has an entry for each vote."""
    if survey.annotator or survey.options.anonymous:
        return survey.annotator
    lengths = list(map(len, survey[label].lists))
    could = [n for n in survey.free if n != label and list(map(len, survey[n].lists)) == lengths]
    return next(
        (n for n in could if _names.mentions(n, "person") and not survey[n].holds_votes(n)), None
    )


def _lists(survey: Survey, labels: list[str]) -> Iterator[Reading]:
    who, lists = _names_column(survey, labels[0]), survey[labels[0]].lists
    row = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    found = agreement(row, pd.factorize(np.array(list(chain(*lists)), dtype=object))[0])
    # From JSON, "answers.tone.scores" and "answers.clarity.scores" are two questions.
    start, end = _names.common_ends(labels)
    start, end = (
        (start.rfind(".") + 1, end[end.find(".") :] * ("." in end)) if len(labels) > 1 else (0, "")
    )
    questions = [name[start:].removesuffix(end) for name in labels]
    votes = tuple(
        Voting(n, q, who, gold=survey.gold_of(q, len(labels)))
        for n, q in zip(labels, questions, strict=True)
    )
    options: dict[str, Any] = {"layout": "lists", "label": _names.briefly(labels, survey.names)}
    for item, _, doubt in row_ids(survey, [*labels, *filter(None, [who])]):
        yield Reading(
            survey,
            Spec("lists", item, votes),
            options | item_option(survey, item, doubt),
            found,
            doubt,
            True,
        )


def list_readings(survey: Survey) -> Iterator[Reading]:
    """Yield the readings in which a cell holds several votes."""
    options, is_asked = survey.options, survey.options.layout == "lists"
    if options.checkboxes is not None and not is_asked:
        return
    asked = survey.asked()
    names = [
        n
        for n in asked or survey.open
        if survey[n].holds_votes(n) and (asked or not _names.mentions(n, "aside"))
    ]
    if isinstance(records := survey.document.content, list) and not asked:  # those are read by path
        names = [name for name in names if name not in inner_lists(records[:SAMPLE_ROWS])]
    if is_asked:
        names = asked or names or _names.find(survey.open, "label")
    # Beside a column that says who gave them, several labels are one answer.
    is_long = survey.annotator or any(survey[n].recurs for n in _names.find(survey.free, "item"))
    whos = [survey.annotator] if survey.annotator else _names.find(survey.free, "annotator")
    if not names or (not is_asked and is_long and any(not survey[who].lists for who in whos)):
        return
    if asked or survey.wants_all or (options.question is not None and len(names) > 1):
        sets = [names]
    else:
        sets = [[name] for name in names] + [names] * (len(names) > 1)
    for labels in sets:
        yield from _lists(survey, labels)
        lists = survey[labels[0]].lists
        if is_asked or len(labels) > 1 or len(set(map(len, lists))) > 1:
            continue
        if all(map(str.isdecimal, chain(*lists))) and _add_up(
            table := np.array(lists, dtype=float), table[:, :0]
        ):  # type: ignore[arg-type]
            yield from _counts(survey, labels, _as_counts(table), is_proven=True)  # type: ignore[arg-type]
        if len(survey.names) == 2 and len(lists[0]) > 2 * survey.n_rows:
            # A few long lists beside their names may each be an annotator's.
            yield Reading(
                survey,
                Spec("transposed"),
                {"transpose": True},
                Agreement(n_pairs=1),
                is_vouched=True,
            )
