"""The Specs of a project's files, some of which make sense only beside the others."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np

from ..._messages import Message, advise, preview, warn
from ...exceptions import InputWarning
from .. import _names
from .._cells import word
from .._columns import mapped, stacked, uses
from .._exports import TOOLS, tool_of
from .._forms import Choice, Document, Spec
from .._layouts import ids_in
from .._options import ROW_NUMBER, Options
from .documents import which_tables
from .rows import row_ids
from .sense import agreement, agreement_in_rows, further_keys
from .survey import Survey
from .table import check_header, read_table


@dataclass(frozen=True, eq=False)
class Plan:
    """A table of a project, and how it is to be read."""

    document: Document
    folder: str
    is_history: bool
    spec: Spec = field(default_factory=lambda: Spec(""))
    options: Any = None  # those that would have to be added to give the Spec


@contextmanager
def within(name: str, is_needed: bool = True) -> Iterator[None]:
    """Start an error's message with the name of the table that it is about."""
    try:
        yield
    except ValueError as error:
        if is_needed and len(error.args) == 1 and error.args[0]:
            error.args = (Message(f"In {name}: ", error.args[0]),)
        raise


def check_siblings(documents: list[Document], options: Options) -> None:
    """Refuse a ZIP whose tables do not belong together."""
    is_mixed = documents[0].has_siblings and len({frozenset(d.keys) for d in documents}) > 1
    if is_mixed and any(tool_of(document, options) != "doccano" for document in documents):
        raise which_tables("ZIP", {document.name: document for document in documents})


def _share_items(sizes: list[int], n_items: int) -> bool:
    """Tell tables that label the same items from batches, of which a later one may redo a few."""
    return sum(sizes) > n_items and 2 * (sum(sizes) - n_items) >= sum(sizes) - max(sizes)


def _as_questions(documents: list[Document], options: Options) -> Options:
    """Return the options for tables that are each one annotator's, with a column per question.

    Such tables have the same columns and the same items, and none names its annotator.
    """
    given = options.annotators, options.annotator, options.layout, options.proba, options.transpose
    if any(given) or len(documents) < 2 or any(d.keys != documents[0].keys for d in documents):
        return options
    try:
        surveys = [Survey(document, options) for document in documents]
    except ValueError:
        return options  # it comes again, with the table's name
    first = surveys[0]
    check_header(first)
    if _names.find(first.free, "annotator") or any(first[n].holds_votes(n) for n in first.open):
        return options
    item, _, doubt = row_ids(first, first.labels)[0]
    if (
        not item
        and first.item is None
        and not any(_names.mentions(n, "person") for n in first.open)
    ):
        words = {name: first[name].codes for name in first.free if not first[name].is_numeric}
        item = tuple(further_keys([np.zeros(first.n_rows, int)], words))
    ids = stacked([ids_in(document, Spec("wide", item)) for document in documents])
    could = [name for name in first.open if name not in item and not first[name].fault]
    could, sizes = (
        [n for n in could if not _names.mentions(n, "aside")],
        [s.n_rows for s in surveys],
    )
    if doubt or not (could or first.labels) or not _share_items(sizes, len(uses(ids))):
        return options
    which, found = np.repeat(np.arange(len(sizes)), sizes), {}
    for name in first.labels or could:
        labels = mapped(stacked([survey[name].column for survey in surveys]), word)
        found[name] = agreement(ids.codes, labels.codes, which)
    # Rows that agree across the columns, and not across the tables, are other items' votes.
    is_alike = first.labels or any(its.is_clear for its in found.values())
    is_numbered = not item and first.item is None
    if not is_alike and (is_numbered or agreement_in_rows(first.label_codes(could)).is_clear):
        return options
    # A column that is the same in every table describes the items.
    names = [name for name, its in found.items() if its.kappa < 1 and its.error < np.inf]
    names = first.asked or _names.find(names or could, "label") or names or could
    pinned: dict[str, Any] = {"item": _names.briefly(item, first.names) or ROW_NUMBER}
    pinned = pinned if first.item is None else {}
    if len(names) == 1 or first.asked:
        is_plain = len(could) == 1 and bool(item) and not first.asked
        return options if is_plain else replace(options, **pinned, label=names)
    columns = _names.briefly(names, first.names)
    raise Choice(
        f"Several tables label the same items in the columns {preview(names, 12)}. Those may be "
        "questions, with a table for each annotator, or annotators who voted again.",
        [pinned | {"label": columns}, pinned | {"annotators": columns}],
    )


def _named_after_files(plans: list[Plan]) -> list[Plan]:
    """Tell apart files that label the same items under one heading, such as "sentiment"."""
    places = defaultdict(list)
    for place, plan in enumerate(plans):
        if len(names := {voting.name for voting in plan.spec.votes}) == 1 and "" not in names:
            places[names.pop().casefold()].append(place)
    documents, named = [plan.document for plan in plans], list(plans)
    stems = [document.stem for document in documents]
    are_sheets = all(document.is_named_by_sheet for document in documents)
    if len(set(stems)) < len(stems) and not are_sheets:
        stems = [f"{plan.folder}/{stem}" for plan, stem in zip(plans, stems, strict=True)]
    for group in (group for group in places.values() if len(group) > 1):
        ids = {p: set(uses(ids_in(documents[p], plans[p].spec))) for p in group}
        sizes, n_items = list(map(len, ids.values())), len(set().union(*ids.values()))
        if not (sum(sizes) > n_items if are_sheets else _share_items(sizes, n_items)):
            continue
        if any(stems[p] == stems[q] and ids[p] & ids[q] for p, q in combinations(group, 2)):
            raise ValueError(
                f"Several workbooks label the same items in a sheet {stems[group[0]]!r}, so either "
                "the sheets or the workbooks may stand for annotators. Add a column 'annotator' "
                "to each sheet."
            )
        warn(
            f"Several tables label the same items as {plans[group[0]].spec.votes[0].name!r}, so "
            f"each was read as one annotator's: {preview([stems[place] for place in group])}. If "
            "they are one annotator's repeats, add a column 'annotator'.",
            InputWarning,
        )
        for place in group:
            spec = plans[place].spec
            votes = tuple(voting._replace(name=stems[place]) for voting in spec.votes)
            named[place] = replace(plans[place], spec=replace(spec, votes=votes))
    return named


def detect(plans: list[Plan], options: Options) -> list[Plan]:
    """Return the plans with their Specs."""
    tools = [tool_of(plan.document, options) for plan in plans]
    batch = [plan.document for plan in plans if not plan.is_history]
    own = options if any(tools) else _as_questions(batch, options)
    found = []
    for number, (plan, tool) in enumerate(zip(plans, tools, strict=True), 1):
        document = plan.document
        if tool in TOOLS:
            found.append(replace(plan, spec=Spec(tool), options={"layout": tool}))
            continue
        given = own if document.keys == batch[0].keys else options
        with within(document.title, len(plans) > 1):
            document, spec, added = read_table(document, given)
        if spec.has_row_numbers and own.item is None and len(plans) > 1:
            is_unique = sum(other.document.title == document.title for other in plans) == 1
            spec = replace(spec, id_prefix=f"{document.title if is_unique else number}/")
            cause = f"{document.title} has no ids, so its rows are items like '{spec.id_prefix}1'."
            remedy = "If all files hold the same items in the same rows, give {item}."
            warn(advise(cause, remedy, item=ROW_NUMBER), InputWarning)
        found.append(replace(plan, document=document, spec=spec, options=added))
    return _named_after_files(found)
