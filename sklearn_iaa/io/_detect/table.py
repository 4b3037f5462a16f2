"""From one table and the given options to its Spec, or to the readings to choose from."""

from collections.abc import Iterator
from typing import Any

from ..._messages import Message, preview, warn
from ...exceptions import InputWarning
from .. import _names
from .._cells import word
from .._columns import ROUNDED, rounded_ids
from .._formats.records import inner_lists
from .._forms import Choice, Document, Spec
from .._options import Options
from . import panels
from .documents import below
from .header import TOP_ROWS
from .long import long_readings
from .pooled import count_readings, list_readings
from .probabilities import point_out, with_probabilities
from .sense import Reading, fault_in_labels, sensible
from .survey import Survey
from .wide import wide_readings

PLAIN = ("long", "wide", "transposed", "counts", "lists")


def check_header(survey: Survey) -> None:
    """Refuse a first row that holds the same values as the rows below it."""
    document, names = survey.document, survey.names
    is_named = not names[0] or any(
        _names.find(names, role) for role in ("item", "annotator", "label")
    )
    if survey.options.header_row is not None or not document.header_row or is_named:
        return
    repeated = [name for name in names if survey[name].recurs or survey.n_rows < 3]
    repeated = [name for name in repeated if not survey[name].fault] or names
    known = set().union(*(survey[name].vocabulary for name in repeated))
    original = [document.repeated.get(name, name) for name in repeated]
    if 2 * sum(word(name) in known for name in original) > len(repeated) and not survey.voters:
        cause = f"The first row, {preview(original)}, looks like the rows below it, and may be no header."
        raise Choice(cause, [{"header_row": 0}, {"header_row": document.header_row}])


def _proposals(survey: Survey) -> Iterator[Reading]:
    """Yield every reading that the options allow."""
    options, layout = survey.options, survey.options.layout
    if options.transpose or survey.voters or layout in ("wide", "transposed"):
        if layout not in (None, "wide", "transposed") and options.transpose:
            raise ValueError(
                Message("Only a wide table can be transposed. Leave out ", {"layout": ...}, ".")
            )
        if layout in (None, "wide", "transposed"):
            yield from wide_readings(survey)
            return
    lists = list(list_readings(survey)) if layout in (None, "lists") else []
    yield from lists
    is_long = bool(survey.labels or survey.annotator)
    if layout == "long" or not (layout or lists):
        yield from long_readings(survey)
    if layout == "counts" or not (layout or is_long):
        yield from count_readings(survey)
    if not (layout or is_long):
        yield from wide_readings(survey)


def nested(document: Document, options: Options) -> Iterator[Document]:
    """Yield a document and, unless records= has chosen, each list of records inside it."""
    yield document
    if options.records is None and isinstance(document.content, list):
        for path in inner_lists(document.content[:TOP_ROWS]):
            yield from nested(below(document, path), options)


def _no_reading(surveys: list[Survey], readings: list[Reading]) -> Choice:
    survey = surveys[0]
    if names := panels.shares(survey, survey.open):
        cause = Message(
            f"The columns {preview(names, 12)} add up to 1. If they are each class's share of the "
            "votes, multiply them by the number of votes, and give ",
            {"layout": "counts"},
            ". If they are one voter's probabilities, give ",
            {"proba": _names.briefly(names, survey.names)},
            ".",
        )
        return Choice(cause)
    unread = [fault_in_labels(s, [name]) for s in surveys for name in _names.find(s.open, "label")]
    fault = next((f" {text}" for text in unread + [r.fault for r in readings] if len(text) > 1), "")
    return Choice(
        Message(
            f"No reading of the columns {preview(survey.names, 12)} makes sense.{fault} If they hold "
            "votes as they are, name them with ",
            {"annotators": ...},
            " or, for a row per vote, with ",
            {"item": ...},
            ", ",
            {"annotator": ...},
            " and ",
            {"label": ...},
            ". If no option fits, reshape the table in pandas, and give the data frame to "
            "sklearn_iaa.Project or read_annotations.",
        )
    )


def options_of(reading: Reading, top: Document) -> dict[str, Any]:
    """Return the options that would have to be added to give a reading."""
    given, path = reading.survey.options, reading.survey.document.path
    options = ({"records": path} if path != top.path else {}) | reading.options
    return {name: value for name, value in options.items() if getattr(given, name) in (None, False)}


def read_table(document: Document, options: Options) -> tuple[Document, Spec, dict[str, Any]]:
    """Return the records that hold the votes, their Spec, and the options that would give it."""
    surveys, readings, errors = [], [], []
    for inner in nested(document, options):
        try:
            survey = Survey(inner, options)
        except ValueError as error:  # the options may name fields of other records
            errors.append(error)
            continue
        check_header(survey)
        surveys.append(survey)
        # Unless records= asks for it, a parent's votes are not counted once for each child.
        inherited = inner.inherited if inner is not document else frozenset()
        readings += [r for r in _proposals(survey) if inherited.isdisjoint(r.spec.columns("label"))]
    if not surveys:
        raise errors[-1]
    if not (found := sensible(readings)):
        raise _no_reading(surveys, readings)
    ways = [options_of(reading, document) for reading in found]
    reading, doubt = found[0], next((reading.doubt for reading in found if reading.doubt), "")
    if len(found) > 1 or (doubt and ways[0]):
        raise Choice(doubt, ways)
    if doubt:
        warn(f"{doubt} They were read as repeated votes.", InputWarning)
    survey, spec = reading.survey, reading.spec
    if len(spec.item) == 1 and (rounded := rounded_ids(survey[spec.item[0]].column)):
        # Another column, such as the text, may still tell the items apart.
        ids = survey[spec.item[0]]
        others = (
            n for n in survey.free if ids.n_distinct <= survey[n].n_distinct <= 2 * ids.n_distinct
        )
        raise Choice(
            ROUNDED.format(preview(rounded)),
            [{"item": [*spec.item, n]} for n in others if n not in spec.item],
        )
    if survey.confidence or survey.proba:
        spec = with_probabilities(survey, spec)
    elif spec.layout in ("long", "wide"):
        point_out(survey, spec)
    return survey.document, spec, ways[0]
