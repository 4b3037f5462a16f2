"""From one table and the given options to its Spec, or to the readings to choose from."""

from collections.abc import Iterator
from typing import Any

from ..._messages import Message, advise, preview, warn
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
from .odd_rows import refuse_odd_ends, refuse_shifted_rows
from .pooled import count_readings, list_readings
from .probabilities import point_out, with_probabilities
from .sense import Reading, Trust, fault_in_labels, sensible
from .survey import Survey
from .wide import lone_readings, transposed_readings, wide_readings

PLAIN = {
    "long": long_readings,
    "wide": wide_readings,
    "transposed": transposed_readings,
    "counts": count_readings,
    "lists": list_readings,
}
NAME_THE_COLUMNS = (
    "name the columns of votes with {annotators} or, for a row per vote, with {item}, {annotator} "
    "and {label}."
)


def check_header(survey: Survey) -> None:
    """Refuse a first row that holds the same values as the rows below it."""
    document, names = survey.document, survey.names
    is_named = any(_names.find(names, role) for role in ("item", "annotator", "label"))
    is_given = survey.options.header_row is not None or survey.voters or not document.header_row
    if is_given or is_named or not names[0]:
        return
    repeated = [name for name in names if survey[name].recurs and not survey[name].fault] or names
    first, known = [document.repeated.get(n, n) for n in repeated], survey.vocabulary(repeated)
    if 2 * sum(word(name) in known for name in first) > len(first):
        cause = f"The first row, with {preview(first)}, looks like the rows below it."
        raise Choice(cause, [{"header_row": 0}, {"header_row": document.header_row}])


def _proposals(survey: Survey) -> list[Reading]:
    """Return every reading that the options allow."""
    options, layout = survey.options, survey.options.layout
    if options.transpose and layout not in (None, "wide", "transposed"):
        raise ValueError(advise("Only a wide table can be transposed.", "Leave out {layout}."))
    layout = "transposed" if options.transpose else layout or ("wide" if survey.voters else None)
    if layout:
        found = list(PLAIN[layout](survey))
    else:
        found = list(list_readings(survey)) or list(long_readings(survey))
        if survey.labels or survey.annotator:
            return found
        found += [*count_readings(survey), *wide_readings(survey)]
    is_weak = all(r.trust == Trust.GUESSED and not r.agreement.is_clear for r in found)
    if is_weak and layout in (None, "wide") and not survey.voters:
        return list(lone_readings(survey)) or found
    return found


def nested(document: Document, options: Options) -> Iterator[Document]:
    """Yield a document and, unless records= has chosen, each list of records inside it."""
    yield document
    if options.records is None and isinstance(document.content, list):
        for path in inner_lists(document.content[:TOP_ROWS]):
            yield from nested(below(document, path), options)


def _no_reading(surveys: list[Survey]) -> Message:
    survey = surveys[0]
    if names := panels.shares(survey, survey.open):
        remedy = (
            "If they are each class's share of the votes, multiply them by the number of votes, "
            "and give {layout}. If they are one voter's probabilities, give {proba}."
        )
        given = {"layout": "counts", "proba": _names.briefly(names, survey.names)}
        return advise(f"The columns {preview(names, 12)} add up to 1.", remedy, **given)
    faults = [fault_in_labels(s, [n]) for s in surveys for n in _names.find(s.open, "label")]
    faults += [
        fault_in_labels(survey, [n]) for n in survey.open if survey[n].fault == "nested data"
    ]
    cause = [
        f"No reading of the columns {preview(survey.names, 12)} makes sense.",
        *filter(None, faults),
    ]
    remedy = (
        f"If they hold votes as they are, {NAME_THE_COLUMNS} If no option fits, reshape the table "
        "in pandas, and give the data frame to sklearn_iaa.Project or read_annotations."
    )
    return advise(" ".join(cause[:2]), remedy)


def _options_to_add(reading: Reading, top: Document) -> dict[str, Any]:
    given, path = reading.survey.options, reading.survey.document.path
    options = ({"records": path} if path != top.path else {}) | reading.options
    return {name: value for name, value in options.items() if getattr(given, name) in (None, False)}


def _check_not_rounded(survey: Survey, name: str) -> None:
    """Refuse rounded ids. Another column, such as the text, may still tell the items apart."""
    if rounded := rounded_ids(survey[name].column):
        size = survey[name].n_distinct
        others = [n for n in survey.free if n != name and size <= survey[n].n_distinct <= 2 * size]
        raise Choice(ROUNDED.format(preview(rounded)), [{"item": [name, n]} for n in others])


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
        raise ValueError(_no_reading(surveys))
    ways = [_options_to_add(reading, document) for reading in found]
    reading, doubt = found[0], next((reading.doubt for reading in found if reading.doubt), "")
    if len(found) > 1 or (doubt and ways[0]):
        raise Choice(doubt, ways)
    if doubt:
        warn(f"{doubt} They were read as repeated votes.", InputWarning)
    survey, spec = reading.survey, reading.spec
    if len(spec.item) == 1:
        _check_not_rounded(survey, spec.item[0])
    refuse_shifted_rows(survey)
    if spec.layout == "wide" and options.classes is None:
        refuse_odd_ends(survey, spec.columns("label"))
    if survey.confidence or survey.proba:
        spec = with_probabilities(survey, spec)
    elif spec.layout in ("long", "wide"):
        point_out(survey, spec)
    return survey.document, spec, ways[0]
