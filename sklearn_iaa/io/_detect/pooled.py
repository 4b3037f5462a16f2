"""The readings of a table whose rows hold an item's votes together: as counts, or as lists."""

from collections.abc import Iterator
from itertools import chain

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
from .rows import row_readings
from .sense import Agreement, Reading, Trust, agreement
from .survey import FEW, SAMPLE_ROWS, Survey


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


def _counts(survey: Survey, names: list[str], found: Agreement, trust: Trust) -> Iterator[Reading]:
    given = map(text_of, _names.listed(survey.names, survey.options.classes))
    classes = tuple(survey.own_names(names) if len(names) > 1 else given)
    spec = Spec("counts", votes=tuple(Voting(n, gold=survey.gold) for n in names), classes=classes)
    # Counts are never assumed, since numbers could always be labels.
    doubt = f"The numbers in {preview(names, 12)} may count the votes for each class."
    return row_readings(survey, spec, found, trust, "" if survey.options.layout else doubt)


def _count_columns(survey: Survey) -> dict[str, Ints]:
    """Return the columns of whole numbers. A few faulty cells are refused later, by their row."""
    ids, found = [*_names.find(survey.open, "item"), survey.first], dict[str, Ints]()
    for name in survey.open:
        has_digits = any(map(str.isdecimal, survey[name].top)) or survey[name].is_numeric
        if has_digits and not (_names.is_id(name) or (name in ids and survey[name].is_unique)):
            counts = counts_in(survey[name].column[survey.sample])
            is_whole = 5 * (counts < 0).sum() < min(survey[name].n_filled, len(counts))
            found |= {name: counts} if is_whole and (np.ptp(counts) or not counts[0]) else {}
    could = [name for name in survey.open if not survey[name].fault]
    derived = panels.tallies(survey, could) if len(found) > 1 else []
    return {name: counts for name, counts in found.items() if name not in derived}


def count_readings(survey: Survey) -> Iterator[Reading]:
    """Yield the readings in which each of some columns counts the votes for a class."""
    classes, is_asked = survey.options.classes, survey.options.layout == "counts"
    if is_asked and (survey.labels or classes is not None):
        names = survey.labels[:1] or _names.require_all(survey.names, classes, "classes")
        yield from _counts(survey, names, Agreement(n_pairs=1), Trust.VOUCHED)
        return
    if len(numbers := _count_columns(survey)) < 2:
        return
    names, table = list(numbers), np.column_stack(list(numbers.values()))
    for run in (slice(*ends) for ends in panels.runs(len(names))):
        if _add_up(table[:, run], np.delete(table, run, axis=1)):
            yield from _counts(survey, names[run], _as_counts(table[:, run]), Trust.VOUCHED)
            return
    # Some item has no vote for a class, while a total, a length or a year is never 0.
    with_zero = [name for name in names if numbers[name].min() <= 0]
    for some in [with_zero] * (len(with_zero) > 1) + [names] * (is_asked and with_zero != names):
        counts = np.column_stack([numbers[name] for name in some])
        # Gaps between labels would look like agreement too.
        is_full = counts.min() >= 0 and all(survey[name].is_full for name in some)
        if is_asked or (is_full and len(counts) >= FEW and _as_counts(counts).is_clear):
            yield from _counts(survey, some, Agreement(n_pairs=1), Trust.PLAIN)


def _lists(survey: Survey, labels: list[str]) -> Iterator[Reading]:
    lists, who = survey[labels[0]].lists, survey.annotator
    lengths = list(map(len, lists))
    if not (who or survey.options.anonymous):  # a column of names has an entry for each vote
        could = [n for n in survey.free if n not in labels and _names.mentions(n, "person")]
        could = [n for n in could if list(map(len, survey[n].lists)) == lengths and lengths]
        who = next((name for name in could if not survey[name].holds_votes(name)), None)
    entries = pd.factorize(np.array(list(chain(*lists)), dtype=object))[0]
    found = agreement(np.repeat(np.arange(len(lists)), lengths), entries)
    pairs = zip(labels, survey.own_names(labels) if len(labels) > 1 else labels, strict=True)
    votes = tuple(Voting(n, q, who, gold=survey.gold_of(q, len(labels))) for n, q in pairs)
    yield from row_readings(survey, Spec("lists", votes=votes), found, Trust.VOUCHED)
    if survey.options.layout or len(labels) > 1 or len(set(lengths)) > 1:
        return
    if all(map(str.isdecimal, chain(*lists))):
        counts = np.array(lists, dtype=float).astype(int)
        if _add_up(counts, counts[:, :0]):
            yield from _counts(survey, labels, _as_counts(counts), Trust.VOUCHED)
    # A few long lists beside their names may each be an annotator's.
    if len(survey.names) == 2 and lengths[0] > 2 * survey.n_rows:
        yield Reading(survey, Spec("transposed"), Agreement(n_pairs=1), Trust.VOUCHED)


def list_readings(survey: Survey) -> Iterator[Reading]:
    """Yield the readings in which a cell holds several votes."""
    options, asked, records = survey.options, survey.asked, survey.document.content
    # Lists of objects are records of their own.
    nested = inner_lists(records[:SAMPLE_ROWS]) if isinstance(records, list) else []
    could = asked or [n for n in survey.open if n not in nested and not _names.mentions(n, "aside")]
    names = [name for name in could if survey[name].holds_votes(name)]
    # Beside a column that says who gave them, several labels are one answer.
    whos = [survey.annotator] if survey.annotator else _names.find(survey.free, "annotator")
    is_long = survey.annotator or any(survey[n].recurs for n in _names.find(survey.free, "item"))
    if options.layout:
        names = asked or names or _names.find(survey.open, "label")
    elif options.checkboxes is not None or (is_long and not all(survey[n].lists for n in whos)):
        return
    is_open = len(names) > 1 and not asked and options.question is None
    for labels in [[name] for name in names] * is_open + [names] * bool(names):
        yield from _lists(survey, labels)
