"""From a document to ballots. Each layout or tool has a file here, and a line in ``LAYOUTS``.

Such a file has two functions. ``recognise(document, options)`` tells whether a document has
that layout, and raises an error with advice if another reading is as plausible.
``read(document, options)`` returns a ``Reading``.
"""

from .._ballots import Reading
from .._formats.document import Document
from .._options import Options
from . import (
    appen,
    argilla,
    counts,
    doccano,
    label_studio,
    lists,
    long,
    mturk,
    prodigy,
    toloka,
    transposed,
    wide,
)

# In the order in which they are tried.
LAYOUTS = {
    "label-studio": label_studio,
    "prodigy": prodigy,
    "argilla": argilla,
    "mturk": mturk,
    "toloka": toloka,
    "appen": appen,
    "doccano": doccano,
    "lists": lists,
    "transposed": transposed,
    "long": long,
    "counts": counts,
    "wide": wide,
}
PLAIN = ("lists", "transposed", "long", "counts", "wide")


def layout_of(document: Document, options: Options) -> str:
    """Return the layout that the user named, or else the first that is recognised."""
    if options.transpose:
        if options.layout not in (None, "wide", "transposed"):
            raise ValueError("Only a wide table can be transposed. Leave out layout=.")
        return "transposed"
    if options.layout is not None:
        return options.layout
    if options.annotators is not None:
        return "wide"
    # Naming the annotators' column reads an export as a plain table.
    tried = LAYOUTS if options.annotator is None else ("appen", *PLAIN)
    return next(name for name in tried if LAYOUTS[name].recognise(document, options))


def read_layout(layout: str, document: Document, options: Options) -> Reading:
    """Read a document in a layout."""
    if layout in PLAIN:
        return LAYOUTS[layout].read(document, options)
    try:
        return LAYOUTS[layout].read(document, options)
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(
            f"The file is not laid out as a {layout} export is ({type(error).__name__}: {error}). "
            "Export it again, or name another layout with layout=."
        ) from None
